#include "confined/inspect/frameworks.h"

#include <ctype.h>
#include <string.h>

#include "confined/inspect/frameworks/readers.h"

/* Of a framework with no reader, only the version is known. */
static const struct {
    const char *module;
    framework_reader *read;
} readers[] = {
    {"torch", torch_read},   {"tensorflow", tensorflow_read},
    {"jaxlib", jax_read},    {"onnxruntime", onnxruntime_read},
    {"cupy", cupy_read},     {"ctranslate2", ctranslate2_read},
    {"theano", theano_read}, {"pygpu", pygpu_read},
};

/* Looks for __init__.py, because an uninstall can leave the package's folder behind. */
static const char *package_folder(const struct python *python, const char *module)
{
    const char *marker = python_find(python, path_join(module, "__init__.py"));
    return marker ? path_parent(marker) : NULL;
}

bool frameworks_present(const struct python *python)
{
    EACH (known, known_packages)
        if (known->framework && package_folder(python, known->module))
            return true;
    return false;
}

const struct component *frameworks_found(const struct inspection *inspection, const char *kind,
                                         const struct python *python)
{
    EACH (component, inspection->components)
        if (equal(component->kind, kind) && strings_contain(python->sites, path_parent(component->path)))
            return component;
    return NULL;
}

/* The option or the call by which the command demands a GPU of the framework, or NULL. */
static const char *gpu_demand(const struct entry *entry, const struct imports *imports,
                              const struct known_package *known)
{
    const struct strings words = entry->options.args;
    bool is_its_tool = false;
    for (size_t i = 0; known->gpu_options && i < words.count; i++) {
        const char *word = words.items[i], *option = copy_part(word, strcspn(word, "="));
        const char *value = or_else(after(word + strlen(option), "="), i + 1 < words.count ? words.items[i + 1] : "");
        if (is_its_tool && has_word(known->gpu_options, option) && isdigit((unsigned char)*value))
            return option;
        is_its_tool |= i <= 3 && has_word(known->users, path_name(word));
    }
    return known->gpu_calls && imports_say(imports, known->gpu_calls) ? "a call in its source" : NULL;
}

static void add_framework(const struct reading *outer, struct environment *environment,
                          const struct known_package *known, const char *folder)
{
    struct component component = {
        known->module, folder, .membership = environment_membership(environment, known->module, outer->scan != NULL)};
    component.membership.part = component.membership.variant = folder;
    struct reading reading = *outer;
    reading.site = path_parent(folder);
    reading.process = allocate(1, sizeof *reading.process);
    /* CTranslate2 imports PyTorch when it can, and so finds the libraries that PyTorch has loaded. */
    const bool after_torch = environment->torch && equal(known->module, "ctranslate2");
    *reading.process = process_fork(after_torch ? environment->torch : outer->process);
    reading.process->loads_wheels = known->loads_wheels;
    const size_t first = reading.process->loaded.count;
    EACH_IN_ARRAY (reader, readers)
        if (equal(reader->module, known->module))
            reader->read(&reading, &component);
    component_add_note(&component, NOTE_GPU_DEMAND, gpu_demand(reading.entry, &environment->imports, known));
    if (!component.version)
        component.version = python_version_of(reading.site, known->module);
    component.membership.name = component.version ? format("%s %s", known->title, component.version) : known->title;
    if (environment->role != ROLE_OTHER || component.build >= BUILD_ROCM)
        binary_add_framework(&reading, first, component);
    if (equal(known->module, "torch"))
        environment->torch = reading.process;
    if (reading.process->loads_wheels && component.build >= BUILD_ROCM)
        PUSH(environment->preloaders,
             {known->module, component.version, component.cuda, component.membership, reading.process});
    reading.process->loads_wheels = false;
}

void frameworks_inspect(const struct reading *reading, struct environment *environment)
{
    EACH (known, known_packages) {
        const char *folder = known->framework ? package_folder(reading->python, known->module) : NULL;
        if (folder && !frameworks_found(reading->inspection, known->module, reading->python))
            add_framework(reading, environment, known, folder);
    }
}
