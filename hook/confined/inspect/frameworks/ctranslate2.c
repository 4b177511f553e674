/* CTranslate2, which faster-whisper is built on. It asks the loader for cuBLAS and cuDNN by name, and unlike the other
 * frameworks does not look in NVIDIA's wheels. */
#include "base/version.h"
#include "confined/image/loader.h"
#include "confined/inspect/cudnn.h"
#include "confined/inspect/frameworks/readers.h"

/* Newest first. From its CHANGELOG.md and python/tools/prepare_build_environment_linux.sh. */
static const struct release {
    const char *from, *cuda, *cudnn, *cudnn_part;
} releases[] = {
    {"4.6.3", "12"},
    {"4.5", "12", "9", "libcudnn_ops.so.9"},
    {"4.0", "12", "8", "libcudnn_ops_infer.so.8"},
    {"3.0", "11", "8", "libcudnn_ops_infer.so.8"},
};

/* Only convolutions use cuDNN. Whisper's models have them, and translation models do not. */
static void read_cudnn(const struct reading *reading, const struct search *plain, const struct release *release,
                       struct component *component)
{
    const char *found = search_find(plain, release->cudnn_part);
    const char *in_wheel = found ? NULL : search_find(reading->process->search, release->cudnn_part);
    /* If PyTorch has run a convolution first, it has already loaded cuDNN from the wheel. */
    const bool may_be_loaded = in_wheel && python_find(reading->python, "torch");
    component->cudnn = (struct cudnn_need){release->cudnn,
                                           .optional = may_be_loaded || !python_find(reading->python, "faster_whisper"),
                                           .lacking = found ? NULL : release->cudnn_part, .copy = in_wheel,
                                           .other = found ? NULL : cudnn_other(reading->process->search)};
    if (found)
        component->cudnn.found = cudnn_version_at(format("%s/libcudnn.so.%s", path_parent(found), release->cudnn));
    component->unsettled |= plain->unsettled;
}

void ctranslate2_read(const struct reading *outer, struct component *component)
{
    const struct search *usual = outer->process->search;
    const struct search plain = {usual->image, usual->library_path, .cwd = usual->cwd, .prefix = usual->prefix,
                                 .unsettled = usual->unsettled};
    const struct strings bundled = directory_names(path_join(outer->site, "ctranslate2.libs"));
    const struct release *release = releases;
    bool has_library = false;
    component->version = or_else(version_at(metadata_assignment(package_text(component, "version.py"), "__version__")),
                                 python_version_of(outer->site, "ctranslate2"));
    EACH (name, bundled)
        if (starts_with(*name, "libctranslate2"))
            has_library = binary_add(outer, format("%s/ctranslate2.libs/%s", outer->site, *name), true, component);
    while (component->version && release < releases + COUNT(releases) &&
           version_compare(component->version, release->from) < 0)
        release++;
    /* Only the wheels for x86-64 have CUDA. */
    const bool cuda = has_library ? component->build == BUILD_CUDA : !outer->inspection->arm;
    if (!cuda || release == releases + COUNT(releases) ||
        version_field(component->version, 0) != version_field(release->from, 0))
        return;
    component->build = BUILD_CUDA;
    component->cuda = or_else(component->cuda, release->cuda);
    if (release->cudnn)
        read_cudnn(outer, &plain, release, component);
    outer->process->search = &plain;
    binary_add_need(outer, format("libcublas.so.%u", version_field(component->cuda, 0)), component);
    outer->process->search = usual;
}
