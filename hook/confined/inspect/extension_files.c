#include "confined/inspect/extension_files.h"

#include <string.h>

#include "base/version.h"
#include "confined/inspect/compilers.h"
#include "confined/inspect/frameworks.h"
#include "confined/inspect/submodules.h"
#include "confined/inspect/variants.h"
#include "model/gpu_libraries.h"

enum {
    MOST_SHALLOW_FILES = 64,
    MOST_SHALLOW_DEPTH = 2
};

/* Where packages keep their binaries, when not at the top. */
static const char usual_folders[] = "bin lib lib64 libs ops csrc kernels";

struct package {
    const char *module, *path, *version;
    const char *cuda; /* the CUDA that its version states, if it needs PyTorch's CUDA to have the same minor */
    bool named;       /* the command's sources import it */
    struct membership membership;
};

bool is_binary_name(const char *name)
{
    return ends_with(name, ".so") || strstr(name, ".so.");
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_SHALLOW_DEPTH */
static void list_binaries(const char *folder, unsigned depth, struct strings *files)
{
    struct listing listing;
    if (!listing_open(folder, &listing))
        return;
    for (struct listed item; files->count < MOST_SHALLOW_FILES && listing_next(&listing, &item);) {
        if (item.type != S_IFDIR && is_binary_name(item.name))
            PUSH(*files, path_join(folder, item.name));
        else if (item.type == S_IFDIR && depth < MOST_SHALLOW_DEPTH &&
                 (has_word(usual_folders, item.name) || (strpbrk(item.name, DIGITS) && variant_is_folder(item.name))))
            list_binaries(path_join(folder, item.name), depth + 1, files);
    }
    listing_close(&listing);
}

/* A module such as flash_attn_2_cuda belongs to the package that its name begins with. */
static bool belongs_to(const char *name, const char *module)
{
    const char *rest = after(name, module);
    return rest && (!*rest || *rest == '.' || (*rest == '_' && is_binary_name(name)));
}

static bool is_imported(struct strings names, const char *name)
{
    EACH (module, names)
        if (belongs_to(name, *module))
            return true;
    return false;
}

/* PyTorch's wheels have versions such as 2.8.0+cu128. */
static const char *cuda_in_version(const char *folder)
{
    const char *version = metadata_assignment(file_text(path_join(folder, "version.py"), KIB), "__version__");
    const char *digits = version ? after(strchr(version, '+'), "+cu") : NULL;
    return digits && strspn(digits, DIGITS) == 3 ? format("%.2s.%c", digits, digits[2]) : NULL;
}

static struct package package_at(const struct site *site, const char *name)
{
    struct package package = {copy_part(name, strcspn(name, ".")), path_join(site->reading.site, name),
                              .named = is_imported(site->environment->imports.possible, name)};
    EACH (known, known_packages)
        package.module = belongs_to(name, known->module) ? known->module : package.module;
    EACH (distribution, site->distributions)
        if (belongs_to(name, distribution->name) || equal(after(distribution->name, name), "_python"))
            package.version = distribution->version;
    const struct known_package *known = known_package(package.module);
    const char *title = known ? known->title : package.module;
    package.cuda = known && known->same_cuda > 1 ? cuda_in_version(package.path) : NULL;
    /* A module such as flash_attn_2_cuda goes with the package that is imported. */
    const char *module = package.module;
    EACH (imported, site->environment->imports.possible)
        module = belongs_to(name, *imported) ? *imported : module;
    package.membership = environment_membership(site->environment, module, site->reading.scan != NULL);
    package.membership.package = package.module;
    package.membership.part = package.membership.variant = package.path;
    package.membership.name = package.version ? format("%s %s", title, package.version) : title;
    return package;
}

static struct strings gpu_files_of(const struct site *site, struct package *package)
{
    const struct process *process = site->reading.process;
    struct strings shallow = {0}, files = {0};
    if (is_binary_name(path_name(package->path)))
        PUSH(shallow, package->path);
    else
        list_binaries(package->path, 0, &shallow);
    /* conda puts the library that a package opens by name into the prefix. */
    EACH (folder, process->search->prefix) {
        if (package->named && !shallow.count) {
            PUSH(shallow, format("%s/lib%s.so", *folder, package->module));
            PUSH(shallow, format("%s/lib_%s.so", *folder, package->module));
        }
    }
    EACH (path, shallow) {
        const struct binary *binary = binary_at(process->binaries, *path);
        if (binary && !gpu_library_named(path_name(*path)) &&
            (object_uses_gpu(&binary->object) || object_uses_torch(&binary->object) ||
             (package->named && process_leads_to_gpu(process, *path))))
            PUSH(files, *path);
    }
    const struct strings found = site->reading.scan ? scan_files_in(site->reading.scan, package->path) : files;
    package->membership.late = !files.count;
    package->membership.reach = files.count ? package->membership.reach : REACH_POSSIBLE;
    for (size_t i = 0; site->reading.scan && i < found.count; i++)
        if (!gpu_library_named(path_name(found.items[i])))
            strings_add_once(&files, found.items[i]);
    strings_sort(files);
    return files;
}

/* bitsandbytes/cextension.py takes the one library that is named for PyTorch's CUDA. Newer releases make do with
 * another of the same major. */
static struct strings bitsandbytes_choice(const struct site *site, const struct package *package, struct strings files)
{
    const struct component *torch = frameworks_found(site->reading.inspection, "torch", site->reading.python);
    const char *forced = entry_variable(site->reading.entry, "BNB_CUDA_VERSION");
    if (!torch || !torch->cuda)
        return files;
    const unsigned major = version_field(torch->cuda, 0);
    const char *wanted =
        format("libbitsandbytes_cuda%s", forced ? forced : format("%u%u", major, version_field(torch->cuda, 1)));
    struct strings exact = {0}, near = {0};
    EACH (path, files) {
        const char *rest = after(path_name(*path), wanted);
        if (rest && (*rest == '.' || *rest == '_'))
            PUSH(exact, *path);
        if (!forced && starts_with(path_name(*path), format("libbitsandbytes_cuda%u", major)))
            PUSH(near, *path);
    }
    struct component absent = {"bitsandbytes", package->path, package->version, package->membership,
                               .cuda = torch->cuda};
    component_add_note(&absent, NOTE_LACKS, format("%s.so", wanted));
    if (!exact.count && !near.count && files.count)
        PUSH(site->reading.inspection->components, absent);
    return exact.count ? exact : near;
}

/* By PyTorch's convention, _C is the module that a package cannot do without. */
static bool is_main_module(const struct package *package, const char *path)
{
    const struct known_package *known = known_package(package->module);
    if (known && known->main)
        return starts_with(after(after(path, package->path), "/"), known->main);
    return starts_with(after(path, package->path), "/_C.");
}

static bool is_needed_by_any(struct binaries *binaries, struct strings files, const char *path)
{
    const char *soname = or_else(binary_at(binaries, path)->object.soname, path_name(path));
    EACH (other, files)
        if (*other != path && strings_contain(binary_at(binaries, *other)->object.needed, soname))
            return true;
    return false;
}

/* The files with kernels of their own. `parts` gets their keys, which variants share. */
static struct strings files_with_code(const struct component *first, const struct component *end, struct strings *parts)
{
    struct strings files = {0};
    for (; first < end; first++) {
        if (!first->vendor_library && component_has_code(first)) {
            strings_add_once(&files, first->membership.variant);
            strings_add_once(parts, first->membership.part);
        }
    }
    return files;
}

/* Whether the command's own sources import that very module. */
static bool is_asked_for(const struct site *site, const struct package *package, const char *path)
{
    return path_within(path, package->path) &&
           imports_have(&site->environment->imports, submodule_name(package->path, path));
}

/* Decides which of a package's files must work. With a main module, only that module must. Without one, each file
 * with kernels must, unless the package's sources show it to be optional; a start does not read the sources, so it
 * treats the files as alternatives. Files with no kernels count only in an imported package that has nothing else,
 * and then one that loads is enough. */
static void mark_optional_files(const struct site *site, const struct package *package, struct component *first,
                                const struct component *end, bool has_main)
{
    struct strings parts = {0};
    const struct strings with_code = files_with_code(first, end, &parts);
    const bool several = !has_main && parts.count > 1;
    const struct strings optional =
        several && site->reading.scan ? submodules_optional(package->path, with_code) : (struct strings){0};
    for (struct component *component = first; component < end; component++) {
        struct membership *membership = &component->membership;
        const char *path = membership->variant;
        const bool code = strings_contain(with_code, path), asked = is_asked_for(site, package, path);
        if (is_main_module(package, path) || (code && !has_main && !several))
            continue;
        membership->reach = REACH_POSSIBLE;
        membership->use = membership->use == USE_SURE ? USE_POSSIBLE : membership->use;
        if (has_main || code)
            membership->name = format("%s, %s", membership->name, path_name(path));
        if (asked)
            continue;
        if (has_main)
            membership->excuse = "it is an optional module beside the package's main one";
        else if (strings_contain(optional, path))
            membership->excuse = "its package imports it only within a `try`, and has other kernels";
        else if (!code && (parts.count || !(package->named || known_package(package->module))))
            membership->excuse = EXCUSE_NO_KERNELS;
        else if (!code || !site->reading.scan)
            membership->part = package->path;
        membership->warns &= !membership->excuse;
    }
}

/* Whether the file has kernels, or links another file of the package, which may have them. Otherwise it cannot stand
 * for the package as its main module. */
static bool holds_kernels(struct binaries *binaries, struct strings files, const char *path)
{
    const struct object *object = &binary_at(binaries, path)->object;
    EACH (other, files)
        if (strings_contain(object->needed, or_else(binary_at(binaries, *other)->object.soname, path_name(*other))))
            return true;
    return object_section(object, SECTION_FATBIN) || object_section(object, SECTION_HIP_FATBIN);
}

static void add_file(const struct site *site, const struct package *package, const char *path)
{
    struct reading reading = site->reading;
    struct membership membership = package->membership;
    const struct binary *binary = binary_at(reading.process->binaries, path);
    const struct component *torch = frameworks_found(reading.inspection, "torch", reading.python);
    const struct known_package *known = known_package(package->module);
    if (torch &&
        (object_uses_torch(&binary->object) || (known && !known->without_torch) || is_main_module(package, path))) {
        reading.process = site->environment->torch;
        membership.base = object_uses_torch(&binary->object) ? torch->membership.part : NULL;
    }
    membership.part = variant_key(path);
    membership.variant = path;
    const struct components *components = &reading.inspection->components;
    for (size_t count = binary_add_variant(&reading, path, "extension", membership); count; count--) {
        struct component *component = &components->items[components->count - count];
        if (!equal(component->kind, "extension"))
            continue;
        component->version = package->version;
        if (python_own_module_name(reading.python, path))
            component_add_note(component, NOTE_PYTHON, python_release(reading.python));
        component->cuda = component->cuda ? or_else(package->cuda, component->cuda) : NULL;
    }
}

void extension_files_inspect(const struct site *site, const char *name)
{
    struct binaries *binaries = site->reading.process->binaries;
    struct components *components = &site->reading.inspection->components;
    if (!is_binary_name(name) && !is_directory(path_join(site->reading.site, name)))
        return;
    struct package package = package_at(site, name);
    if (!is_binary_name(name))
        compilers_inspect(&site->reading, package.membership);
    struct strings all = gpu_files_of(site, &package), files = {0};
    EACH (path, all)
        if (binary_at(binaries, *path) && !binary_at(binaries, *path)->visited &&
            !is_regular_file(python_own_module_name(site->reading.python, *path)))
            PUSH(files, *path);
    if (equal(package.module, "bitsandbytes"))
        files = bitsandbytes_choice(site, &package, files);
    bool has_main = false;
    EACH (path, files)
        has_main = has_main || (is_main_module(&package, *path) && holds_kernels(binaries, files, *path));
    const size_t first = components->count;
    EACH (path, files)
        if (has_main ? is_main_module(&package, *path) || site->reading.scan
                     : !binary_at(binaries, *path)->visited && !is_needed_by_any(binaries, files, *path))
            add_file(site, &package, *path);
    if (components->count > first)
        mark_optional_files(site, &package, components->items + first, components->items + components->count, has_main);
    size_t passed = 0;
    EACH (path, all) {
        struct binary *binary = binary_at(binaries, *path);
        passed += binary && !binary->visited;
        if (binary)
            binary->visited = true;
    }
    if (passed && site->reading.scan)
        PUSH(site->reading.inspection->excused,
             format("files of %s that are for another Python or another CUDA: %zu", package.membership.name, passed));
}
