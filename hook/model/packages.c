#include "model/packages.h"

#include <fnmatch.h>
#include <string.h>

#include "base/platform.h"
#include "base/version.h"
#include "model/capability.h"

const struct driver_part driver_parts[] = {
    {.capability = CAN_COMPUTE, .kind = FILE_LIBRARY, .name = "libcuda.so.1"},
    /* libcuda loads this one by name, and without it fails only when a program has no cubin for the GPU. */
    {.capability = CAN_COMPUTE, .kind = FILE_LIBRARY, .name = "libnvidia-ptxjitcompiler.so.1"},
    {.capability = CAN_UTILITY, .kind = FILE_PROGRAM, .name = "nvidia-smi", .optional = true},
    {.capability = CAN_VIDEO, .kind = FILE_LIBRARY, .name = "libnvidia-encode.so.1"},
    {.capability = CAN_VIDEO, .kind = FILE_LIBRARY, .name = "libnvcuvid.so.1"},
    {.capability = CAN_GRAPHICS, .kind = FILE_LIBRARY, .name = "libEGL_nvidia.so.0"},
    {.capability = CAN_NGX, .kind = FILE_LIBRARY, .name = "libnvidia-ngx.so.1"},
    {.capability = CAN_COMPAT32 | CAN_COMPUTE, .kind = FILE_LIBRARY32, .name = "libcuda.so.1"},
    {.capability = CAN_COMPAT32 | CAN_VIDEO, .kind = FILE_LIBRARY32, .name = "libnvidia-encode.so.1"},
    {.capability = CAN_COMPAT32 | CAN_GRAPHICS, .kind = FILE_LIBRARY32, .name = "libGLX_nvidia.so.0"},
    {0},
};

enum family {
    DEBIAN,
    UBUNTU,
    RPM_FUSION,
    NVIDIA_RPM,
    FAMILIES
};

/* From Debian 12's package lists, and the packaging sources of Ubuntu (595), RPM Fusion and NVIDIA's own repository.
 * Ubuntu's names end with the branch. */
static const struct {
    const char *pattern, *packages[FAMILIES];
} files[] = {
    {"libcuda.*", {"libcuda1", "libnvidia-compute", "cuda-libs", "cuda-libs"}},
    {"libnvidia-ptxjitcompiler.*", {"libnvidia-ptxjitcompiler1", "libnvidia-compute", "cuda-libs", "cuda-libs"}},
    {"nvidia-smi", {"nvidia-smi", "nvidia-utils", "cuda", "cuda"}},
    {"libnvidia-encode.*", {"libnvidia-encode1", "libnvidia-encode", "cuda-libs", "cuda-libs"}},
    {"libnvcuvid.*", {"libnvcuvid1", "libnvidia-decode", "cuda-libs", "cuda-libs"}},
    {"libEGL_nvidia.*", {"libegl-nvidia0", "libnvidia-gl", "libs", "libs"}},
    /* Debian's libglx-nvidia0 lacks the SPIR-V compiler and EGL, which Vulkan needs. This package depends on all three.
     */
    {"libGLX_nvidia.*", {"nvidia-driver-libs", "libnvidia-gl", "libs", "libs"}},
    {"libnvidia-ngx.*", {"libnvidia-ngx1", "libnvidia-gl", "libs", "libs"}},
    {"libnvidia-glsi.*", {"libnvidia-eglcore", "libnvidia-gl", "libs", "libs"}},
    {"libnvidia-eglcore.*", {"libnvidia-eglcore", "libnvidia-gl", "libs", "libs"}},
    {"libnvidia-glcore.*", {"libnvidia-glcore", "libnvidia-gl", "libs", "libs"}},
    {"libnvidia-tls.*", {"libnvidia-glcore", "libnvidia-gl", "libs", "libs"}},
};

bool driver_has_part(const struct driver *driver, const struct driver_part *part)
{
    /* Only the driver for x86-64 has 32-bit libraries, so on arm64 none is missing. */
    if (part->kind == FILE_LIBRARY32 && PLATFORM_ELF_MACHINE != EM_X86_64)
        return true;
    EACH (file, driver->files)
        if (file->kind == part->kind && (equal(file->soname, part->name) || equal(file->name, part->name)))
            return true;
    /* Either of the two libraries gives Vulkan and OpenGL. */
    return part->capability == CAN_GRAPHICS && driver_library(driver, "libGLX_nvidia.so.0");
}

/* On Ubuntu, a package of the other flavour conflicts with the installed driver, and apt would remove that. */
static const char *package_name(const struct driver *driver, const char *const *packages, bool bits32)
{
    const struct strings ids = split(driver->distribution, "\"'" BLANKS);
    const char *deb = bits32 ? ":i386" : "", *rpm = bits32 ? ".i686" : "";
    const unsigned branch = version_field(or_else(driver->installed, driver->version), 0);
    if (strings_contain(ids, "ubuntu"))
        return format("%s-%u%s (%s-%u-server%s if the driver's other packages end in -server)", packages[UBUNTU],
                      branch, deb, packages[UBUNTU], branch, deb);
    if (strings_contain(ids, "debian"))
        return format("%s%s", packages[DEBIAN], deb);
    if (strings_contain(ids, "fedora") || strings_contain(ids, "rhel"))
        return format("nvidia-driver-%s%s (xorg-x11-drv-nvidia-%s%s if the driver is RPM Fusion's)",
                      packages[NVIDIA_RPM], rpm, packages[RPM_FUSION], rpm);
    if (strings_contain(ids, "arch"))
        return bits32 ? "lib32-nvidia-utils" : "nvidia-utils";
    return NULL;
}

/* In words, the package that holds a file of the driver: by name where this host's distribution is known. */
static const char *package_of(const struct driver *driver, enum file_kind kind, const char *name)
{
    const char *package = NULL;
    EACH_IN_ARRAY (file, files)
        if (fnmatch(file->pattern, name, 0) == 0)
            package = package_name(driver, file->packages, kind == FILE_LIBRARY32);
    if (!package)
        return "the driver package that holds it";
    return format("the package %s%s", package,
                  strstr(package, ":i386") ? " (first run `dpkg --add-architecture i386 && apt update`)" : "");
}

/* The advice names a version, since installing a package of another version would replace the rest of the driver. */
const char *package_advice(const struct driver *driver, enum file_kind kind, const char *name)
{
    if (driver->installed)
        return format(
            "make sure that %s is installed on the host in the new version, %s, and finish the pending reboot",
            package_of(driver, kind, name), driver->installed);
    return format("install %s on the host, in version %s; if the driver came from NVIDIA's .run file, run that again",
                  package_of(driver, kind, name), driver->version);
}
