#include "confined/inspect/cpu_builds.h"

#include <ctype.h>
#include <string.h>

#include "confined/inspect/owners.h"
#include "confined/inspect/unmarked_build.h"

#define MOST_SETTINGS_BYTES (64 * KIB)

enum {
    MOST_BUILDS = 8 /* that are reported */
};

/* What the command's arguments, settings files and sources ask for; from least to most. */
enum intent {
    INTENT_NONE,
    INTENT_GPU,
    INTENT_CUDA,
};

/* conda's packages that let a build without CUDA use a GPU all the same, as LightGBM's does through OpenCL. */
static const char portable_loaders[] = "ocl-icd khronos-opencl-icd-loader libvulkan-loader";

static const char settings_suffixes[] = ".cfg .conf .ini .json .toml .yaml .yml";

struct finder {
    struct components *components;
    size_t first;
    enum intent intent;
    bool unsettled; /* another build may be installed before the program starts */
};

struct cpu_build {
    const char *manager; /* NULL when no record shows it */
    const char *name, *path;
    const char *evidence; /* in words */
    const char *project;  /* where to install, or the name of the global package to reinstall */
    bool needed;          /* the command is meant to use a GPU through it */
};

/* Whether the word at `at` turns the GPU off, as --no-gpu, use_gpu=False and --n-gpu-layers 0 do. */
static bool is_declined(const char *line, const char *at)
{
    static const char *const refusals[] = {"no-", "no_", "disable-", "disable_"};
    EACH_IN_ARRAY (refusal, refusals)
        if ((size_t)(at - line) >= strlen(*refusal) && after_nocase(at - strlen(*refusal), *refusal))
            return true;
    const char *end = at;
    while (isalpha((unsigned char)*end) || *end == '_' || *end == '-')
        end++;
    const char *value = end + strspn(end, " =:'\"");
    return after_nocase(value, "false") || (*value == '0' && memmem(at, (size_t)(end - at), "layers", 6));
}

static bool mentions(const char *line, const char *word)
{
    enum {
        MOST_MENTIONS = 16
    };
    const char *at = line;
    for (unsigned count = 0; count < MOST_MENTIONS && (at = strcasestr(at, word)); count++, at++)
        if (!is_declined(line, at))
            return true;
    return false;
}

static void add_intent(const char *line, enum intent *intent)
{
    if (mentions(line, "cuda"))
        *intent = INTENT_CUDA;
    else if (*intent == INTENT_NONE && mentions(line, "gpu"))
        *intent = INTENT_GPU;
}

static void add_sources_intent(struct strings texts, const char *comment, enum intent *intent)
{
    EACH (text, texts) {
        for (char *rest = format("%s", *text), *line; (line = strsep(&rest, "\r\n"));) {
            char *remark = strstr(line, comment);
            if (remark)
                *remark = '\0';
            add_intent(line, intent);
        }
    }
}

static enum intent intent_of(const struct command *command, const struct trail *trail)
{
    enum intent intent = INTENT_NONE;
    EACH (entry, command->programs) {
        struct strings words = {0};
        struct strings settings = {0};
        EACH (word, entry->options.args) {
            const char *value = or_else(after(strchr(*word, '='), "="), *word);
            const bool is_settings = has_word(settings_suffixes, or_else(strrchr(value, '.'), ""));
            const char *text = is_settings ? file_text(entry_path(entry, value), MOST_SETTINGS_BYTES) : NULL;
            if (text)
                PUSH(settings, text);
            if (**word != '/')
                PUSH(words, *word);
        }
        add_sources_intent(settings, "#", &intent);
        add_intent(join(words, " "), &intent);
    }
    EACH (run, trail->environments)
        add_sources_intent((*run)->imports.texts, "#", &intent);
    EACH (application, trail->applications)
        add_sources_intent(application->texts, "//", &intent);
    return intent;
}

static void add_build(const struct finder *finder, struct cpu_build build)
{
    const char *key = format("%s's package %s", or_else(build.manager, "Python"), build.name);
    for (size_t i = finder->first; i < finder->components->count; i++)
        if (equal(finder->components->items[i].membership.part, key))
            return;
    const bool sure = build.needed && !finder->unsettled;
    struct component component = {
        "package", build.path, .build = BUILD_CPU,
        .membership = {key, key, build.name, .use = sure ? USE_SURE : USE_POSSIBLE, .late = true}};
    component_add_note(&component, NOTE_MANAGER, build.manager);
    component_add_note(&component, NOTE_EVIDENCE, build.evidence);
    component_add_note(&component, NOTE_NPM_PROJECT, build.project);
    if (finder->components->count - finder->first < MOST_BUILDS)
        PUSH(*finder->components, component);
}

/* conda-forge marks a CPU build with "cpu" at either end of the build string. In the middle, as in Polars'
 * lts_cpu_h1_0, it names a kind of processor. Arrow is left out: its CUDA build only shares buffers with other
 * programs, and computes nothing on a GPU. */
static bool is_cpu_build(const struct owner *package)
{
    return (starts_with(package->build, "cpu") || ends_with(package->build, "_cpu")) &&
           !strstr(package->name, "arrow") && !strstr(package->name, "parquet");
}

/* The package that holds the CPU build for `used`: itself, or one that it depends on. A conda mutex package has no
 * files, so `used` is returned in its place. `marked` gets the package whose build string says "cpu". */
static const struct owner *cpu_build_for(struct owners packages, const struct owner *used, const struct owner **marked)
{
    *marked = is_cpu_build(used) ? used : NULL;
    if (*marked)
        return used;
    EACH (other, packages) {
        if (!is_cpu_build(other) || !strings_contain(used->depends, other->name))
            continue;
        *marked = other;
        if (other->has_files)
            return other;
    }
    return *marked ? used : NULL;
}

static void add_conda_builds(const struct finder *finder, const struct owner_query *query, const char *prefix)
{
    if (!paths_matching(path_join(prefix, "conda-meta/*cpu*.json")).count)
        return;
    const struct owners packages = owners_of_conda(query, prefix);
    bool portable = false;
    EACH (package, packages)
        portable |= package->reached && has_word(portable_loaders, package->name);
    const bool wants_gpu = finder->intent >= (portable ? INTENT_CUDA : INTENT_GPU);
    EACH (used, packages) {
        const struct owner *marked = NULL;
        const struct owner *holder = used->started || used->imported ? cpu_build_for(packages, used, &marked) : NULL;
        if (holder)
            add_build(finder,
                      (struct cpu_build){"conda", holder->name, marked->record,
                                         format("the build %s of %s", marked->build, marked->name),
                                         .needed = wants_gpu || (used->started && holder == used && !portable)});
    }
}

/* A venv may hide a module of the conda prefix that it was made from. */
static struct owner_query query_for(const struct trail *trail, const char *prefix)
{
    struct owner_query query = {.python = prefix};
    EACH (program, trail->programs)
        PUSH(query.files, or_else(path_real(*program), *program));
    EACH (run, trail->environments) {
        EACH (module, (*run)->imports.foreign) {
            const char *folder = python_find(&(*run)->python, *module);
            const char *real = folder ? path_real(folder) : NULL;
            if (real && path_within(real, path_join(prefix, "lib")))
                PUSH(query.modules, *module);
        }
    }
    return query;
}

/* The local version follows a plus sign: 2.5.1+cpu, or 2.1.2+pt25cpu. */
static void add_pip_builds(const struct finder *finder, struct environment *environment)
{
    const struct installation *records = environment_records(environment, true);
    EACH (module, environment->imports.foreign) {
        const struct installed *owner = installation_owner(records, *module);
        const char *local = owner ? strchr(path_name(owner->record), '+') : NULL;
        if (local && strstr(local, "cpu"))
            add_build(finder, (struct cpu_build){"pip", owner->id.name, owner->record,
                                                 format("the local version %.*s", (int)strcspn(local, "."), local),
                                                 .needed = finder->intent != INTENT_NONE});
    }
}

static bool has_any(struct strings words, const char *wanted)
{
    EACH (word, words)
        if (has_word(wanted, *word))
            return true;
    return false;
}

/* npm packages ship GPU code as optional dependencies that are named for a platform, such as
 * @node-llama-cpp/linux-x64-cuda. Returns the first one for CUDA on this processor, or NULL if one for any GPU is
 * installed. */
static const char *absent_gpu_dependency(const char *folder, bool arm)
{
    json_t *manifest = npm_manifest(folder), *range;
    const char *name, *absent = NULL;
    bool installed = false;
    json_object_foreach (json_object_get(manifest, "optionalDependencies"), name, range) {
        const struct strings words = split(name, "@/-_." DIGITS);
        const bool here = strstr(name, "linux") && strstr(name, arm ? "arm64" : "x64");
        if (!here || !has_any(words, "cuda gpu rocm vulkan"))
            continue;
        installed = installed || npm_find(folder, name);
        if (!absent && has_any(words, "cuda gpu"))
            absent = format("%s", name);
    }
    json_decref(manifest);
    return installed ? NULL : absent;
}

static void add_npm_builds(const struct finder *finder, const struct node_application *application, bool arm)
{
    EACH (folder, application->packages.folders) {
        const char *absent = absent_gpu_dependency(*folder, arm), *modules = strstr(*folder, "/node_modules/");
        if (!absent || !modules)
            continue;
        const char *project = modules == *folder ? "/" : copy_part(*folder, (size_t)(modules - *folder));
        const bool global = ends_with(project, "/lib") && !is_regular_file(path_join(project, "package.json"));
        add_build(finder, (struct cpu_build){"npm", npm_name_at(*folder), *folder,
                                             format("an installation without its optional dependency %s", absent),
                                             global ? npm_package_name(after(modules, "/node_modules/")) : project,
                                             .needed = finder->intent != INTENT_NONE});
    }
}

/* Whether something else may be what the GPU is for, or a CPU-only build has been found by its files. */
static bool has_other_purpose(const struct inspection *inspection)
{
    EACH (component, inspection->components) {
        const struct membership *membership = &component->membership;
        if (membership->use == USE_UNSEEN && (membership->excuse || component->vendor_library))
            continue;
        if (component_is_for_gpu(component) || component_has_code(component) || component->loads_kernels ||
            component->build == BUILD_CPU)
            return true;
    }
    EACH (gap, inspection->gaps)
        if (gap->hides_code)
            return true;
    return inspection->graphics.count;
}

void cpu_builds_inspect(const struct reading *reading, const struct command *command, const struct trail *trail)
{
    struct inspection *inspection = reading->inspection;
    if (has_other_purpose(inspection))
        return;
    struct finder finder = {&inspection->components, inspection->components.count, intent_of(command, trail)};
    EACH (entry, command->programs)
        finder.unsettled |= entry->unsettled || entry->synced;
    EACH (run, trail->environments)
        finder.unsettled |= imports_say(&(*run)->imports, "pip install|\"pip\"|'pip'");
    EACH (prefix, reading->scan->prefixes) {
        const struct owner_query query = query_for(trail, *prefix);
        add_conda_builds(&finder, &query, *prefix);
    }
    EACH (run, trail->environments)
        add_pip_builds(&finder, *run);
    EACH (application, trail->applications)
        add_npm_builds(&finder, application, inspection->arm);
    if (inspection->components.count || inspection->gaps.count || !trail->accounted || trail->dynamic ||
        finder.unsettled || command->programs.count != 1 || !command->main.sure || !trail->environments.count)
        return;
    const struct environment *run = trail->environments.items[0];
    const char *module = unmarked_build_in(run, reading->scan, command->main.options.scan.folder);
    if (module)
        add_build(&finder, (struct cpu_build){NULL, module, python_find(&run->python, module),
                                              "an image in which nothing calls CUDA's driver", .needed = true});
}
