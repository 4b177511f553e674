#include "confined/inspect/toolkit.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "confined/image/loader.h"
#include "confined/image/toolchain.h"
#include "model/cuda.h"
#include "model/gpu_libraries.h"

#define BANNER "Cuda compilation tools, release "
#define BUILTINS "libnvrtc-builtins.so."

enum {
    MOST_VERSION = 32,
    MOST_BYTES_AT_START = 1 << 20,
    MOST_BYTES = 16 << 20
};

/* The version that follows `text` among a file's constants. Those lie near the start of a program, and some megabytes
 * into NVRTC. */
static const char *version_after_constant(const struct reading *reading, const char *path, const char *text)
{
    const struct binary *binary = binary_at(reading->process->binaries, path);
    const struct section *data = binary ? object_section(&binary->object, SECTION_RODATA) : NULL;
    const uint64_t most = reading->scan ? MOST_BYTES : MOST_BYTES_AT_START;
    const char *rest =
        data ? file_part_after(path, data->offset, data->size < most ? data->size : most, text, MOST_VERSION) : NULL;
    return rest ? version_at(rest) : NULL;
}

static const char *release_in_banner(const struct reading *reading, const char *path)
{
    return version_after_constant(reading, path, BANNER);
}

/* Conda and Debian name NVRTC's file for its release. In a wheel, only the library of built-ins beside it is so named.
 */
static const char *release_of_nvrtc(const struct reading *reading, const char *path)
{
    const char *real = or_else(path_real(path), path);
    const char *own = gpu_library_version(path_name(real));
    if (own && strchr(own, '.') != strrchr(own, '.'))
        return version_major_minor(own);
    const char *major = own ? format("%u", version_field(own, 0)) : NULL;
    const struct strings builtins =
        paths_matching(format("%s/" BUILTINS "%s.*", path_parent(real), or_else(major, "*")));
    const char *first = builtins.count ? version_major_minor(gpu_library_version(path_name(builtins.items[0]))) : NULL;
    if (first && starts_with(path_name(last_of(builtins)), format(BUILTINS "%s", first)))
        return first;
    return or_else(reading->scan ? release_in_banner(reading, path) : NULL, major);
}

const char *toolkit_release(const struct reading *reading, const char *path)
{
    if (!path)
        return NULL;
    /* Debian's nvcc is a script that starts this one. */
    if (equal(path, "/usr/bin/nvcc") && entry_interpreter(path).words.count)
        path = "/usr/lib/nvidia-cuda-toolkit/bin/nvcc";
    return starts_with(path_name(path), "libnvrtc") ? release_of_nvrtc(reading, path)
                                                    : release_in_banner(reading, path);
}

const char *toolkit_absent_builtins(const struct reading *reading, const char *nvrtc)
{
    if (!nvrtc || !reading->scan)
        return NULL;
    const char *folder = path_parent(or_else(path_real(nvrtc), nvrtc));
    const struct strings beside = paths_matching(format("%s/libnvrtc-builtins*", folder));
    EACH (path, beside)
        if (is_regular_file(*path))
            return NULL;
    const char *version = version_after_constant(reading, nvrtc, "nvrtc-builtins.so.");
    const char *name = version ? format(BUILTINS "%s", version) : NULL;
    return name && !search_find(reading->process->search, name) ? name : NULL;
}

struct compiler toolkit_nvrtc(const struct reading *reading, enum compiler_output output, enum newer_gpu newer)
{
    struct compiler compiler = {.name = "NVRTC", .output = output, .newer = newer};
    EACH (file, reading->process->loaded)
        if (file->binary && (starts_with(path_name(file->name), "libnvrtc.") ||
                             (starts_with(file->name, "libnvrtc-") && !starts_with(file->name, "libnvrtc-builtins"))))
            compiler.path = file->path;
    compiler.cuda = toolkit_release(reading, compiler.path);
    compiler.lacks = toolkit_absent_builtins(reading, compiler.path);
    return compiler;
}

static bool has_option(const struct entry *entry, const char *option)
{
    const char *flags =
        format("%s %s %s", join(entry->options.args, " "), or_else(entry_variable(entry, "NVCC_PREPEND_FLAGS"), ""),
               or_else(entry_variable(entry, "NVCC_APPEND_FLAGS"), ""));
    return strstr(flags, option) != NULL;
}

/* nvcc needs gcc even to compile only a kernel. conda's activation script names a compiler of its own, and we may
 * not have followed that script. */
static void read_host_compiler(const struct entry *entry, const char *nvcc, struct component *component)
{
    const char *gcc = path_real(entry_search(entry, "gcc"));
    if (entry_variable(entry, "NVCC_CCBIN") || has_option(entry, "-ccbin") || has_option(entry, "--compiler-bindir"))
        return;
    if (gcc && !path_within(gcc, "/usr"))
        return;
    const char *version = toolchain_read(or_else(entry_variable(entry, "PATH"), USUAL_PATH)).gcc_version;
    if (!version && nvcc && paths_matching(path_join(path_parent(nvcc), "*-conda-linux-gnu-c++")).count)
        component->unread = "whether nvcc is told of conda's C++ compiler";
    else if (!version)
        component_add_note(component, NOTE_LACKS, LACKS_GCC);
    else if (!has_option(entry, "-allow-unsupported-compiler"))
        component_add_note(component, NOTE_GCC, version);
}

void toolkit_add_nvcc(const struct reading *reading, const char *path, struct component *component)
{
    PUSH(component->compilers, {.name = "nvcc",
                                .path = path,
                                .cuda = toolkit_release(reading, path),
                                .output = OUTPUT_CUBIN,
                                .newer = NEWER_FAILS});
    read_host_compiler(reading->entry, path, component);
}

static bool compiles_source(const struct entry *entry)
{
    EACH (word, entry->options.args)
        if (ends_with(*word, ".cu") && equal(path_name(entry->program), "nvcc"))
            return true;
    return false;
}

const char *toolkit_nvcc_output(const struct entry *entry)
{
    const struct strings words = entry->options.args;
    if (!compiles_source(entry))
        return NULL;
    for (size_t i = 1; i < words.count; i++)
        if (equal(words.items[i - 1], "-o"))
            return words.items[i];
    return "a.out";
}

static void add_target(const char *name, const char *isa, struct kernels *kernels)
{
    char *suffix;
    const unsigned long sm = strtoul(strchr(name, '_') + 1, &suffix, 10);
    struct kernel_target target = {.sm = (unsigned)sm, .isa = isa, .real = true};
    if (*suffix == 'a' || *suffix == 'f')
        target.suffix = *suffix;
    kernels->partial |= !sm || sm > KERNELS_HIGHEST_SM || !kernels_add_target(kernels, target);
    kernels->real = true;
}

/* The code that nvcc's options ask for ("GPU Compilation" in its manual). With none it builds for its oldest usual GPU.
 */
static struct kernels targets_of(struct strings args, const struct cuda_release *release)
{
    struct kernels kernels = {0};
    const struct strings words = split(join(args, " "), " =,[]\"");
    const char *arch = version_field(release->version, 0) >= 13 ? "sm_75" : "sm_52";
    bool in_code = false;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i], *before = words.items[i - 1];
        const bool is_target = starts_with(word, "sm_") || starts_with(word, "compute_");
        in_code = is_target && (in_code || has_word("code -code --gpu-code", before));
        if (in_code)
            add_target(word, *word == 'c' ? release->ptx_isa : NULL, &kernels);
        if (has_word("-arch --gpu-architecture", before))
            arch = word;
    }
    if (!kernels.real && starts_with(arch, "sm_"))
        add_target(arch, NULL, &kernels);
    if (!strings_contain(words, "code") && !strings_contain(words, "-code") && !strings_contain(words, "--gpu-code") &&
        (starts_with(arch, "sm_") || starts_with(arch, "compute_")))
        add_target(arch, release->ptx_isa, &kernels);
    return kernels;
}

bool toolkit_inspect_nvcc(const struct reading *reading, struct membership membership)
{
    const struct entry *entry = reading->entry;
    if (!compiles_source(entry))
        return false;
    struct component component = {
        .kind = "compiler", .path = entry->program, .membership = membership, .build = BUILD_CUDA};
    component.membership.part = component.membership.variant = format("%s, as it compiles", membership.part);
    component.membership.name = "what nvcc builds";
    component.membership.reach = REACH_POSSIBLE;
    component.unsettled = entry->unsettled;
    toolkit_add_nvcc(reading, entry->program, &component);
    struct compiler *nvcc = component.compilers.items;
    const struct cuda_release *release = nvcc->cuda ? cuda_release_named(nvcc->cuda) : NULL;
    if (release)
        component.kernels = targets_of(entry->options.args, release);
    EACH (target, component.kernels.targets)
        if (cuda_has_dropped(nvcc->cuda, target->sm) || cuda_predates(nvcc->cuda, target->sm))
            component.unread = format("whether nvcc %s takes the target sm_%u", nvcc->cuda, target->sm);
    if (component.kernels.real) {
        component.cuda = nvcc->cuda;
        nvcc->output = OUTPUT_KERNELS;
    }
    binary_add_framework(reading, reading->process->loaded.count, component);
    return true;
}
