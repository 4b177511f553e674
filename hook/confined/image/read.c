#include "confined/image/read.h"

#include "base/elf_section.h"
#include "base/file.h"
#include "confined/image/cdi_work.h"
#include "confined/image/compat.h"
#include "confined/image/folders.h"
#include "confined/image/loader.h"
#include "confined/image/manifests.h"
#include "confined/image/toolchain.h"
#include "model/capability.h"
#include "model/places.h"

#define MOST_RECORD_BYTES MIB
#define MUSL_LOADER format("/lib/ld-musl-%s.so.1", image_processor->name)

enum {
    MOST_EARLIER_LINKS = 16384
};

static void read_graphics(struct image *image)
{
    image->has_glx_needs =
        loader_find(image, "libX11.so.6") && loader_find(image, "libXext.so.6") && loader_find(image, "libEGL.so.1");
    manifests_read_own(image);
}

static void read_libraries(const struct mesa *mesa, struct image *image)
{
    const char *libc = mesa->libraries.count ? loader_find(image, "libc.so.6") : NULL;
    image->glibc_version = libc ? elf_glibc_version(libc) : NULL;
    EACH (library, mesa->libraries)
        if (loader_find(image, library->name))
            PUSH(image->present_libraries, library->name);
}

static void read_programs(const struct grant *grant, struct image *image)
{
    if (!is_regular_file("/bin/sh"))
        return;
    EACH (file, grant->driver_files) {
        const char *path = file->kind == FILE_PROGRAM ? path_join(PROGRAM_DIR, file->name) : NULL;
        const char *text = is_regular_file(path) ? file_text(path, KIB) : "";
        if (path && text && (!*text || starts_with(text, LAUNCHER_START)))
            PUSH(image->replaceable_programs, file->name);
    }
}

static void read_earlier_starts(struct image *image)
{
    const struct strings recorded = split(file_text(LINK_RECORD, MOST_RECORD_BYTES), "\n");
    EACH (path, recorded)
        if (path_is_plain(*path) && !path_is_kernels(*path) && image->earlier_links.count < MOST_EARLIER_LINKS)
            PUSH(image->earlier_links, *path);
    if (image->earlier_libraries.entries.count)
        image->earlier_fallback_dirs = split(file_text(LAST_LOADER_CONF, 4 * KIB), "\n");
}

struct image_options image_options_of(const struct container *container, unsigned capabilities)
{
    return (struct image_options){.env = container->env,
                                  .args = container->args,
                                  .cwd = container->cwd,
                                  .uid = container->user.uid,
                                  .capabilities = capabilities,
                                  .scan = container->scan,
                                  .cdi_container = container->launcher.leaves_cdi_hooks ? container : NULL};
}

static struct image read_loader(void)
{
    struct image image = {.library_dir = loader_default_dir()};
    image.loader = loader_index(image.library_dir, &image.earlier_libraries);
    return image;
}

struct image image_read(const struct image_options *options)
{
    struct image image = read_loader();
    folders_read(options->env, &image);
    read_earlier_starts(&image);
    image.has_proc_driver = is_directory(PROC_DRIVER_DIR);
    /* gcompat's libc.so.6 is musl under another name. */
    const char *libc = is_regular_file(MUSL_LOADER) ? or_else(path_real(loader_find(&image, "libc.so.6")), "") : NULL;
    image.is_musl = libc && !elf_glibc_version(libc);
    image.musl_path = image.is_musl ? file_text(MUSL_PATH_FILE, 16 * KIB) : NULL;
    if (options->capabilities & CAN_COMPUTE)
        compat_read(options->env, &image);
    if (options->cdi_container)
        cdi_work_read(options->cdi_container, &image);
    manifests_read_named(options->env, &image);
    if (options->capabilities & CAN_GRAPHICS)
        read_graphics(&image);
    if (options->capabilities & CAN_NVCC)
        image.toolchain = toolchain_read(or_else(env_value(options->env, "PATH"), "/usr/local/bin:/usr/bin:/bin"));
    return image;
}

struct image image_beside_host(struct image image, const struct host *host, const struct grant *grant)
{
    read_programs(grant, &image);
    if (grant->capabilities & CAN_GRAPHICS)
        read_libraries(&host->mesa, &image);
    return image;
}
