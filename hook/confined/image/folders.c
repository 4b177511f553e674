#include "confined/image/folders.h"

#include "base/file.h"
#include "base/platform.h"

/* Nix gives this as RUNPATH to each program that needs a GPU's driver, and NixOS puts the driver there. */
#define NIX_DRIVER_DIR "/run/opengl-driver/lib"

static void add_folder(struct image *image, const char *folder)
{
    if (equal(folder, image->library_dir))
        return;
    const char *real = path_reached(folder);
    EACH (known, image->more_library_dirs)
        if (equal(real, path_reached(*known)))
            return;
    if (real && !equal(real, path_reached(image->library_dir)))
        PUSH(image->more_library_dirs, folder);
}

/* A Nix or Guix image finds the driver only through LD_LIBRARY_PATH. The image may have been made for a CDI spec, which
 * mounts the driver in the host's folder, or for GKE, which uses /usr/local/nvidia. */
static void add_named_folders(struct strings env, const char *multiarch, struct image *image)
{
    const struct strings named = split(env_value(env, "LD_LIBRARY_PATH"), ":;");
    const char *const usual[] = {multiarch, "/usr/lib64", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib"};
    EACH_IN_ARRAY (folder, usual)
        if (strings_contain(named, *folder) || strings_contain(named, format("%s/", *folder)))
            add_folder(image, *folder);
}

/* NVIDIA's hook chooses its folders by /etc/debian_version, wherever the C library lies (libnvidia-container's
 * nvc_container.c). So it uses /usr/lib64 in Alpine, Nix and scratch images, and /usr/lib/x86_64-linux-gnu in Ubuntu
 * 20.04, whose C library is in /lib. */
void folders_read(struct strings env, struct image *image)
{
    const char *multiarch = path_join("/usr/lib", image_processor->triplet);
    const bool lib64 = ends_with(image->library_dir, "/lib64");
    const bool usual_layout = lib64 || ends_with(image->library_dir, image_processor->triplet);
    const bool debian = !lib64 && is_regular_file("/etc/debian_version");
    add_folder(image, debian ? multiarch : "/usr/lib64");
    if (debian)
        image->library32_dir = "/usr/lib/i386-linux-gnu";
    else
        image->library32_dir = lib64 ? "/usr/lib" : "/usr/lib32";
    image->has_store = is_directory("/nix/store") || (!usual_layout && is_directory("/gnu/store"));
    if (!image->has_store)
        return;
    add_folder(image, NIX_DRIVER_DIR);
    add_named_folders(env, multiarch, image);
}
