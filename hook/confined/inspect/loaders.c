#include "confined/inspect/loaders.h"

#include "model/places.h"

static const char *const system_folders[] = {"/lib", "/lib64", "/usr/lib", "/usr/lib64"};

static bool is_system_path(const char *path)
{
    EACH_IN_ARRAY (folder, system_folders)
        if (path_within(path, *folder))
            return true;
    return false;
}

/* Whether the folder will have the driver's libcuda. Root may still be making the links while this runs, so they are
 * assumed to exist. */
static bool will_have_driver(const struct image *image, const char *folder)
{
    const char *file = path_reached(path_join(folder, "libcuda.so.1"));
    if (!file)
        return false;
    const char *real = path_parent(file);
    EACH (served, image->more_library_dirs)
        if (equal(real, path_reached(*served)))
            return true;
    return path_within(real, PRIVATE_DIR) || equal(real, WSL_LIB) || equal(real, path_reached(image->library_dir)) ||
           is_regular_file(file);
}

static bool variables_lead_to_driver(const struct search *search)
{
    EACH (folder, search->library_path)
        if (will_have_driver(search->image, *folder))
            return true;
    EACH (preload, search->preloads)
        if (starts_with(path_name(*preload), "libcuda.so") && will_have_driver(search->image, path_parent(*preload)))
            return true;
    return false;
}

static void inspect_entry(const struct reading *reading, const struct entry *entry, const char *program)
{
    const char *loader = path_real(elf_interpreter(program));
    if (!loader || is_system_path(loader))
        return;
    const struct search search = search_usual(reading->process->search->image, entry, NULL);
    if (variables_lead_to_driver(&search))
        return;
    if (loader_is_private(loader) && !search.unsettled)
        reading->inspection->private_loader = (struct private_loader){program, loader, search.library_path};
    else
        PUSH(reading->inspection->gaps, {format("whether the loader %s finds the driver", loader)});
}

static bool has_gpu_code(const struct inspection *inspection, const struct entry *entry)
{
    EACH (component, inspection->components)
        if (component->build == BUILD_CUDA && (entry->python || equal(component->membership.variant, entry->program)))
            return true;
    return false;
}

/* A script's earlier programs count only if they have GPU code. A shell that waits stands for what a person starts. */
void loaders_inspect(const struct reading *reading, const struct command *command)
{
    if (!reading->scan && !reading->process->search->image->has_store)
        return;
    EACH (entry, command->programs)
        if (entry + 1 == command->programs.items + command->programs.count || has_gpu_code(reading->inspection, entry))
            inspect_entry(reading, entry, entry->program);
    const char *shell = command->idle && !command->programs.count ? entry_search(&command->main, "sh") : NULL;
    if (shell)
        inspect_entry(reading, &command->main, shell);
}
