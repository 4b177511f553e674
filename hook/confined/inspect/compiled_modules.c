#include "confined/inspect/compiled_modules.h"

#include <string.h>

#include "base/version.h"

enum {
    MOST_REPORTED = 3 /* one missing library fails many modules */
};

/* Whether the fault is sure to fail the import. A missing library is not certain when a Python package has a copy,
 * which may be loaded first by its path. */
static bool is_certain(const struct link_fault *fault)
{
    if (fault->by_name || fault->lazy)
        return false;
    return fault->kind != LINK_MISSING || !fault->copy || !strstr(fault->copy, "-packages/");
}

/* For a module that already has components for its GPU code. If it cannot load, its import fails the command even if
 * no kernel is ever called, so its use becomes sure. */
static void make_faults_sure(struct components components, size_t first, const struct binary *module,
                             struct binaries *binaries)
{
    for (size_t i = first; i < components.count; i++) {
        const struct component *component = &components.items[i];
        bool fails = component_note(component, NOTE_PYTHON) != NULL;
        EACH (fault, component->faults)
            fails = fails || is_certain(fault);
        if (!fails || binary_at(binaries, component->membership.variant) != module)
            continue;
        EACH (other, components) {
            if (equal(other->membership.part, component->membership.part)) {
                other->membership.use = USE_SURE;
                other->membership.excuse = NULL;
            }
        }
    }
}

/* NumPy's __multiarray_api.h puts the first text into every module that is built with it, and the second from NumPy
 * 2.0 on. */
static bool is_for_numpy_1(const char *path)
{
    return file_text_after(path, "module compiled against ABI version", 0) &&
           !file_text_after(path, "numpy._core._multiarray_umath", 0);
}

static struct component load(const struct reading *outer, const char *path, const char *numpy)
{
    const char *inside = after(strstr(path, "-packages/"), "-packages/");
    const char *name = or_else(inside, path_name(path));
    const char *package = copy_part(name, strcspn(name, "/.")), *key = format("%s, as it loads", path);
    struct component component = {"extension", path,
                                  .membership = {key, key, package, package, .use = USE_SURE, .late = true},
                                  .unsettled = outer->entry->unsettled || outer->process->search->image->is_musl};
    struct process process = process_fork(outer->process);
    struct reading reading = *outer;
    struct component loaded = {.path = path};
    reading.process = &process;
    binary_load(&reading, path, &loaded);
    process_end(&process);
    EACH (fault, loaded.faults)
        if (is_certain(fault))
            PUSH(component.faults, *fault);
    const struct binary *binary = binary_at(process.binaries, path);
    if (!binary || binary->object.damaged)
        component.unread = format("%s, which is damaged or is for another processor", path);
    if (python_own_module_name(outer->python, path))
        component_add_note(&component, NOTE_PYTHON, python_release(outer->python));
    if (numpy && inside && !equal(package, "numpy") && is_for_numpy_1(path))
        component_add_note(&component, NOTE_NUMPY, numpy);
    return component;
}

static bool has_same_fault(struct components components, size_t first, const struct component *component)
{
    for (size_t i = first; i < components.count && component->faults.count; i++)
        EACH (fault, components.items[i].faults)
            if (components.items[i].membership.use == USE_SURE &&
                equal(fault->library, component->faults.items->library))
                return true;
    return false;
}

void compiled_modules_inspect(const struct reading *reading, const struct environment *environment, size_t first)
{
    struct components *components = &reading->inspection->components;
    const char *marker = python_find(reading->python, "numpy");
    const char *numpy = marker ? python_version_of(path_parent(marker), "numpy") : NULL;
    const size_t own = components->count;
    EACH (path, environment->indirect.compiled) {
        const struct binary *binary = binary_at(reading->process->binaries, *path);
        const bool judged = binary && binary->visited;
        struct component component = load(reading, *path, version_field(numpy, 0) >= 2 ? numpy : NULL);
        if (judged) {
            make_faults_sure((struct components){components->items, own}, first, binary, reading->process->binaries);
            component.faults = (struct link_faults){0};
        }
        const bool fails = component.faults.count || component.unread || component_note(&component, NOTE_NUMPY) ||
                           (!judged && component.notes.count);
        if (fails && components->count < own + MOST_REPORTED && !has_same_fault(*components, first, &component))
            PUSH(*components, component);
    }
}
