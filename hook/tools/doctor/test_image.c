#include "tools/doctor/test_image.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/self.h"
#include "base/write.h"
#include "root/route/programs.h"
#include "tools/doctor/step.h"

#ifdef __aarch64__
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE "amd64"
#endif

static int note_library(struct dl_phdr_info *library, size_t size, void *paths)
{
    (void)size;
    if (*library->dlpi_name == '/')
        strings_add_once(paths, library->dlpi_name);
    return 0;
}

/* The paths of the libraries that this program and libcuda need, and of the loader. They are loaded here, so that the
 * loader finds and lists them. */
static struct strings libraries_needed(void)
{
    static const char *const of_libcuda[] = {"libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"};
    struct strings paths = {0};
    EACH_IN_ARRAY (name, of_libcuda)
        dlopen(*name, RTLD_LAZY);
    dl_iterate_phdr(note_library, &paths);
    return paths;
}

static bool add_file(const char *source, const char *target, struct error *error)
{
    struct bytes content;
    return file_read(source, 256 * MIB, &content, error) && directory_make(path_parent(target), 0755, error) &&
           file_replace(target, content.data, content.size, 0755, error);
}

const char *test_image_make(const char *folder, const char *name, struct error *error)
{
    const char *root = path_join(folder, "root"), *layer = path_join(folder, "layer.tar");
    const struct strings libraries = libraries_needed();
    struct strings folders = {0};
    EACH (library, libraries) {
        strings_add_once(&folders, path_parent(*library));
        if (!add_file(*library, path_join(root, *library), error))
            return NULL;
    }
    if (!add_file(program_self(), path_join(root, TEST_IMAGE_PROGRAM), error) ||
        !add_file(program_beside_self(TOOLS_PROGRAM), path_join(root, TOOLS_PROGRAM), error) ||
        !step(error, "tar", "-C", root, "--owner=0", "--group=0", "--mode=755", "-cf", layer, ".", NULL))
        return NULL;
    const char *sum = step(error, "sha256sum", layer, NULL);
    if (!sum)
        return NULL;
    /* The label makes the image unlike any other, so that removing it removes nothing else. */
    const json_t *config =
        json_pack("{s:s, s:s, s:{s:s, s:[s]}, s:{s:[sss], s:[s], s:{s:s}}}", "architecture", ARCHITECTURE, "os",
                  "linux", "rootfs", "type", "layers", "diff_ids", format("sha256:%.64s", sum + (*sum == '\\')),
                  "config", "Entrypoint", TEST_IMAGE_PROGRAM, "doctor", "--inside", "Env",
                  format("LD_LIBRARY_PATH=%s", join(folders, ":")), "Labels", "gpu-hook.doctor", name);
    const json_t *manifest =
        json_pack("[{s:s, s:[s], s:[s]}]", "Config", "config.json", "RepoTags", name, "Layers", path_name(layer));
    const char *archive = path_join(folder, "image.tar");
    return save_json(path_join(folder, "config.json"), config, error) &&
                   save_json(path_join(folder, "manifest.json"), manifest, error) &&
                   step(error, "tar", "-C", folder, "-cf", archive, "config.json", "manifest.json", path_name(layer),
                        NULL)
               ? archive
               : NULL;
}
