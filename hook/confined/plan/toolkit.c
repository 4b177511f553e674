/* A host toolkit, offered at /usr/local/cuda, where PyTorch, CMake and CuPy look by default. */
#include <string.h>

#include "confined/plan/parts.h"
#include "confined/verdict/nvcc_path.h"

#define TOOLKIT PRIVATE_DIR "/cuda"

/* nvcc finds its parts beside the name that it was started by, so it cannot compile when it is started through a link.
 * Hence this wrapper. */
static const char wrapper[] = LAUNCHER_START "cuda/bin/nvcc \"$@\"\n";

/* For a toolkit assembled from parts, whose own profile names the host's /usr. */
static const char profile[] = "TOP = $(_HERE_)/..\n"
                              "CICC_PATH = $(TOP)/nvvm/bin\n"
                              "NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\n"
                              "PATH += $(CICC_PATH):$(_HERE_):\n"
                              "INCLUDES += \"-I$(TOP)/include\" $(_SPACE_)\n"
                              "LIBRARIES =+ $(_SPACE_) \"-L$(TOP)/lib64/stubs\" \"-L$(TOP)/lib64\"\n";

static void mount_toolkit(struct draft *draft, const struct toolkit *toolkit)
{
    if (!toolkit->parts.count)
        draft_bind(draft, TOOLKIT, toolkit->path);
    EACH (part, toolkit->parts)
        draft_bind(draft, path_join(TOOLKIT, part->name), part->source);
    if (toolkit->parts.count)
        draft_file(draft, TOOLKIT "/bin/nvcc.profile", profile, 0644);
    draft_file(draft, "bin/nvcc", wrapper, 0755);
}

/* Links the toolkit's files into one folder of the image's /usr/local/cuda, where the image lacks them. Run-time
 * libraries are left out, or ldconfig would prefer the host's to the image's. */
static void complete_folder(struct draft *draft, const char *folder, const char *source, bool exists)
{
    const char *path = path_join(CUDA_HOME_DIR, folder);
    if (!exists) {
        draft_link(draft, path, path_join(TOOLKIT, source), 0);
        return;
    }
    EACH (entry, draft->verdict->toolkit->entries) {
        const char *name = after(after(*entry, folder), "/");
        if (name && !strstr(name, ".so."))
            draft_link(draft, path_join(path, name),
                       equal(*entry, "bin/nvcc") ? "bin/nvcc" : format(TOOLKIT "/%s/%s", source, name), GRAFT_KEEP);
    }
}

static void offer_run_time_libraries(struct draft *draft, const struct toolkit *toolkit)
{
    PUSH(draft->fallback_dirs, path_join(TOOLKIT, toolkit->library_dir));
    EACH (entry, toolkit->entries) {
        const char *name = after(*entry, "lib64/");
        if (starts_with(name, "lib") && strstr(name, ".so."))
            PUSH(draft->fallbacks.entries,
                 {.name = name, format(TOOLKIT "/%s/%s", toolkit->library_dir, name), PLATFORM_LDCACHE_FLAGS});
    }
}

void draft_toolkit(struct draft *draft)
{
    const struct toolkit *toolkit = draft->verdict->toolkit;
    const struct toolchain *image = &draft->situation->image->toolchain;
    if (!toolkit)
        return;
    mount_toolkit(draft, toolkit);
    offer_run_time_libraries(draft, toolkit);
    if (!image->has_home && equal(toolkit->include_dir, "include") && equal(toolkit->library_dir, "lib64")) {
        draft_link(draft, CUDA_HOME_DIR, TOOLKIT, 0);
    } else {
        complete_folder(draft, "bin", "bin", image->has_bin);
        complete_folder(draft, "include", toolkit->include_dir, image->has_include);
        complete_folder(draft, "lib64", toolkit->library_dir, image->has_lib64);
        draft_link(draft, CUDA_HOME_DIR "/nvvm", TOOLKIT "/nvvm", GRAFT_KEEP);
    }
    if (nvcc_path_wants_link(draft->situation))
        draft_link(draft, NVCC_LINK, "bin/nvcc", GRAFT_KEEP);
}
