#include "confined/inspect/binding.h"

#include <stdlib.h>
#include <string.h>

#include "model/gpu_libraries.h"

enum {
    MOST_NAME = 4096,
    MOST_SHOWN = 200,
    MOST_LIKELY = 16
};

/* The libraries that symbols are being looked up in. The one that last had a symbol is asked first. */
struct tables {
    const struct process *process;
    struct binary *likely[MOST_LIKELY];
    size_t count;
};

static bool defines(struct binary *binary, const char *name)
{
    scoped_fd const int fd =
        binary->mapped && binary->symbols.gnu ? -1 : file_open_regular(binary->path, &(struct error){0});
    if (!binary->mapped)
        binary->symbols = symbols_map(fd, &binary->object);
    binary->mapped = true;
    return symbols_define(&binary->symbols, fd, &binary->object, name);
}

static void tables_add(struct tables *tables, const struct loaded *library)
{
    if (tables->count < MOST_LIKELY)
        tables->likely[tables->count++] = library->binary;
}

/* The loader takes a symbol from any file in the process, so all are asked before one is called missing. */
static bool is_defined(struct tables *tables, const char *name)
{
    for (size_t i = 0; i < tables->count; i++) {
        struct binary *binary = tables->likely[i];
        if (defines(binary, name)) {
            tables->likely[i] = tables->likely[0];
            tables->likely[0] = binary;
            return true;
        }
    }
    EACH (loaded, tables->process->loaded)
        if (loaded->binary && defines(loaded->binary, name))
            return true;
    return false;
}

static bool has_version(const struct object *library, uint32_t hash)
{
    EACH (version, library->versions)
        if (*version == hash)
            return true;
    return !library->versions.count; /* the loader lets a library with no versions at all pass */
}

/* `version` is NULL when a symbol is missing, rather than a symbol version. The fault names the next copy of the
 * library on the search path only if that copy would fix it. */
static struct link_fault fault_of(const struct process *process, size_t index, const struct loaded *library,
                                  const char *name, const struct version_need *version)
{
    const char *copy = process_next_copy(process, index, library->name, library->binary);
    struct binary *next = copy ? binary_at(process->binaries, copy) : NULL;
    const bool better = next && (version ? has_version(&next->object, version->hash) : defines(next, name));
    return (struct link_fault){version ? LINK_VERSION : LINK_SYMBOL,
                               process->loaded.items[index].path,
                               library->path,
                               copy_part(name, MOST_SHOWN),
                               better ? copy : NULL,
                               library->by_variable};
}

/* When a library lacks several symbol versions, the latest is reported: a library that has it has the earlier ones
 * too. */
static bool check_versions(const struct process *process, size_t index, struct link_faults *faults)
{
    const struct loaded *file = &process->loaded.items[index], *library = NULL;
    const struct version_need *latest = NULL;
    const char *named = NULL;
    char shown[MOST_SHOWN] = "";
    EACH (need, file->binary->object.version_needs) {
        if (need->library != named && latest)
            break;
        if (need->library != named)
            library = process_find(process, named = need->library);
        if (!library || !library->binary || has_version(&library->binary->object, need->hash))
            continue;
        char name[MOST_SHOWN] = "";
        scoped_fd const int fd = file_open_regular(file->path, &(struct error){0});
        struct window names;
        window_open(&names, fd);
        object_string(&names, &file->binary->object, need->name, name, sizeof name);
        if (latest && !symbol_version_is_later(name, shown))
            continue;
        latest = need;
        memcpy(shown, name, sizeof shown);
    }
    if (latest)
        PUSH(*faults, fault_of(process, index, library, shown, latest));
    return !latest;
}

/* A mangled name in one of PyTorch's namespaces, or a function of its stable C interface. */
static bool is_torch_symbol(const char *name)
{
    const char *rest = after(name, "_Z");
    rest = rest ? rest + strspn(rest, "GIKNORSTVZ") : "";
    return starts_with(rest, "3c10") || starts_with(rest, "2at") || starts_with(rest, "5torch") ||
           starts_with(rest, "6caffe2") || starts_with(name, "aoti_torch_");
}

/* NVIDIA's and AMD's libraries begin their symbols with their own name: ncclBcast, __nvJitLinkAddData_12_4. */
static bool is_named_for(const char *symbol, const char *library)
{
    const char *stem = or_else(after(library, "lib"), library);
    return strncasecmp(symbol + strspn(symbol, "_"), stem, starts_with(stem, "cudart") ? 4 : strcspn(stem, ".-")) == 0;
}

static const struct version_need *version_of(const struct object *object, const struct wanted_symbol *symbol)
{
    EACH (need, object->version_needs)
        if (need->index == symbol->version)
            return need;
    return NULL;
}

/* The first symbol that the file needs of that library, or of PyTorch if it is NULL, and that nothing defines. */
static bool find_undefined(struct tables *tables, const struct loaded *file, const char *library, char name[MOST_NAME],
                           bool *data)
{
    const struct object *object = &file->binary->object;
    scoped_fd const int fd = file_open_regular(file->path, &(struct error){0});
    const struct wanted_symbols wanted = symbols_wanted(fd, object);
    bool versioned = false, found = false;
    struct window names;
    window_open(&names, fd);
    EACH (need, object->version_needs)
        versioned = versioned || equal(need->library, library);
    for (size_t i = 0; i < wanted.count && !found; i++) {
        const struct version_need *need = wanted.items[i].version > 1 ? version_of(object, &wanted.items[i]) : NULL;
        if (need ? !equal(need->library, library) : versioned)
            continue;
        found = object_string(&names, object, wanted.items[i].name, name, MOST_NAME) && strlen(name) < MOST_NAME - 1 &&
                (need || (library ? is_named_for(name, library) : is_torch_symbol(name))) && !is_defined(tables, name);
        *data = wanted.items[i].data;
    }
    free(wanted.items);
    return found;
}

bool binding_loads_kernels(const struct loaded *file)
{
    static const char *const loaders[] = {"cuModuleLoad",  "cuLibraryLoad",       "cudaLibraryLoad",
                                          "hipModuleLoad", "nvrtcCompileProgram", "hiprtcCompileProgram"};
    scoped_fd const int fd = file_open_regular(file->path, &(struct error){0});
    const struct wanted_symbols wanted = symbols_wanted(fd, &file->binary->object);
    bool found = false;
    struct window names;
    window_open(&names, fd);
    for (size_t i = 0; i < wanted.count && !found; i++) {
        char name[MOST_SHOWN] = "";
        object_string(&names, &file->binary->object, wanted.items[i].name, name, sizeof name);
        EACH_IN_ARRAY (loader, loaders)
            found = found || starts_with(name, *loader);
    }
    free(wanted.items);
    return found;
}

/* Whether a missing symbol fails only when it is first called. Only a program binds lazily: Python, and programs
 * that load back ends, open libraries with RTLD_NOW. */
static bool is_lazy(const struct process *process, size_t index, bool data)
{
    const struct loaded *all = process->loaded.items;
    size_t root = index;
    while (*all[root].name != '/' && all[root].parent != NO_PARENT)
        root = all[root].parent;
    return all[root].binary->object.program && !all[index].binary->object.bind_now && !data;
}

static void check_library(const struct process *process, size_t index, const struct loaded *library, bool late,
                          struct link_faults *faults)
{
    struct tables tables = {process};
    char name[MOST_NAME];
    bool data;
    tables_add(&tables, library);
    if (!library->binary->object.damaged &&
        find_undefined(&tables, &process->loaded.items[index], library->name, name, &data)) {
        struct link_fault fault = fault_of(process, index, library, name, NULL);
        fault.lazy = is_lazy(process, index, data);
        fault.late = late;
        PUSH(*faults, fault);
    }
}

/* To save time, a start checks symbols only where two installations may be mixed: when LD_LIBRARY_PATH brings the
 * library, or when one vendor library needs another from a different folder. */
static void check_vendor_libraries(const struct process *process, size_t index, struct link_faults *faults)
{
    const struct loaded *file = &process->loaded.items[index];
    EACH (name, file->binary->object.needed) {
        const struct loaded *library = gpu_library_named(*name) ? process_find(process, *name) : NULL;
        if (!library || !library->binary || faults->count)
            continue;
        const bool apart = !equal(path_parent(library->path), path_parent(file->path));
        const bool early = apart && (library->by_variable || gpu_library_named(path_name(file->path)));
        if (early || process->everywhere)
            check_library(process, index, library, !early, faults);
    }
}

static void check_torch(const struct process *process, size_t index, struct link_faults *faults)
{
    struct tables tables = {process};
    const struct loaded *main = NULL;
    bool whole = true, data;
    EACH (loaded, process->loaded) {
        if (!is_torch_library(path_name(loaded->name)))
            continue;
        whole = whole && loaded->binary && !loaded->binary->object.damaged;
        main = loaded;
        if (loaded->binary)
            tables_add(&tables, loaded);
    }
    char name[MOST_NAME];
    if (main && whole && find_undefined(&tables, &process->loaded.items[index], NULL, name, &data))
        PUSH(*faults, {LINK_TORCH_SYMBOL, process->loaded.items[index].path, path_parent(main->path),
                       copy_part(name, MOST_SHOWN), .lazy = is_lazy(process, index, data)});
}

void binding_check(const struct process *process, size_t index, bool extension, struct link_faults *faults)
{
    struct binary *binary = process->loaded.items[index].binary;
    uint64_t providers = 1 + extension;
    bool complete = true;
    EACH (name, binary->object.needed) {
        const struct loaded *library = process_find(process, *name);
        const struct binary *provider = library ? library->binary : NULL;
        complete = complete && library && (provider || library->from_driver);
        providers = checksum(providers, &provider, sizeof(void *));
    }
    if (providers != binary->providers) {
        binary->providers = providers;
        binary->symbol_faults = (struct link_faults){0};
        if (check_versions(process, index, &binary->symbol_faults) && complete)
            check_vendor_libraries(process, index, &binary->symbol_faults);
        if (extension)
            check_torch(process, index, &binary->symbol_faults);
    }
    EACH (fault, binary->symbol_faults)
        PUSH(*faults, *fault);
}
