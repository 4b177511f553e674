#include "confined/inspect/intact.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/owners.h"
#include "confined/inspect/readable.h"

enum {
    MOST_REPORTED = 8, /* packages */
    MOST_PATHS = 64    /* of one package's lost files */
};

/* Images are commonly stripped of these, and no program needs them as it runs. */
static const char unneeded_folders[] =
    "benchmarks demo demos doc docs example examples man samples stubs test testdata testing tests";
static const char kernel_suffixes[] = ".bc .cl .co .cubin .fatbin .hsaco .ptx .spv";
static const char source_suffixes[] = ".cu .cuh .h .hpp";

struct audit {
    struct inspection *inspection;
    const struct scan *scan;
    struct strings compiling; /* the folders of the packages that compile CUDA C++ as they run */
    size_t reported;
    struct strings unreported; /* the paths of what is wrong beyond MOST_REPORTED */
};

static void report_all(struct audit *audit, const char *what, struct strings paths)
{
    if (audit->reported++ < MOST_REPORTED) {
        PUSH(audit->inspection->gaps, {.what = what, .paths = paths});
        return;
    }
    EACH (path, paths)
        PUSH(audit->unreported, *path);
}

static void report(struct audit *audit, const char *what, const char *path)
{
    struct strings paths = {0};
    PUSH(paths, path);
    report_all(audit, what, paths);
}

static bool is_in_unneeded_folder(const char *file)
{
    const struct strings names = split(path_parent(file), "/");
    EACH (name, names)
        if (has_word(unneeded_folders, *name))
            return true;
    return false;
}

/* Whether a program may need the file at run time. Libraries, modules and kernels always count. If a package
 * compiles as it runs, so do its headers and the toolkit's headers and programs. */
static bool may_be_needed(const struct audit *audit, const char *package, const char *file)
{
    const char *name = path_name(file), *suffix = or_else(strrchr(name, '.'), "");
    const bool in_site = strstr(file, "-packages/") != NULL;
    if (equal(suffix, ".so") || equal(suffix, ".py") || has_word(kernel_suffixes, suffix))
        return !equal(suffix, ".py") || (in_site && !starts_with(name, "test_") && !equal(name, "conftest.py"));
    if (strstr(name, ".so."))
        return true;
    const bool of_toolkit = starts_with(package, "cuda-") || starts_with(package, "nvidia-cuda-");
    bool own = false;
    EACH (folder, audit->compiling)
        own = own || path_within(file, *folder);
    if (has_word(source_suffixes, suffix))
        return own || (of_toolkit && audit->compiling.count);
    return of_toolkit && audit->compiling.count && has_word("cicc cudafe++ fatbinary ptxas", name);
}

/* A module may be there as NAME.pyc alone. */
static bool is_lost(const char *path)
{
    struct stat status;
    if (file_link_status(path, &status))
        return S_ISREG(status.st_mode) && !status.st_size && strstr(path_name(path), ".so");
    return !ends_with(path, ".py") || !is_regular_file(format("%sc", path));
}

/* A waiver must cover every lost file. If there are too many to list, it must cover the folder that they share. */
static void check_files(struct audit *audit, const char *package, const char *root, struct strings files)
{
    struct strings lost = {0};
    const char *shared = NULL;
    size_t count = 0;
    EACH (listed, files) {
        const char *file = *listed + (**listed == '/');
        char *path = format("%s/%s", equal(root, "/") ? "" : root, file);
        if (may_be_needed(audit, package, path) && is_lost(path) && !is_in_unneeded_folder(file)) {
            if (count++ < MOST_PATHS)
                PUSH(lost, format("%s", path));
            shared = or_else(shared, lost.items[0]);
            while (strlen(shared) > 1 && !path_within(path, shared))
                shared = path_parent(shared);
        }
        free(path);
    }
    if (!count)
        return;
    const char *what = format("whether %s can do without %s%s, which its record lists and the image has lost", package,
                              lost.items[0], count > 1 ? format(" and %zu more files", count - 1) : "");
    if (count > MOST_PATHS)
        report(audit, what, shared);
    else
        report_all(audit, what, lost);
}

/* `version` is that of the package that is installed, or NULL. */
static void check_requirement(struct audit *audit, const char *package, const char *record, const char *name,
                              const char *bounds, const char *version)
{
    if (!version)
        report(audit, format("whether %s can do without %s, which it requires and the image lacks", package, name),
               record);
    else if (metadata_excludes(bounds, version))
        report(audit, format("whether %s works with %s %s, as it requires %s", package, name, version, trim(bounds)),
               record);
}

/* Virtual packages such as __glibc describe the machine, and are never installed. pip is skipped, because images
 * often remove it. */
static void check_conda(struct audit *audit, struct owners packages)
{
    EACH (package, packages) {
        if (!package->reached || equal(package->name, "pip") || scan_is_overdue(audit->scan))
            continue;
        struct strings depends = {0}, files = {0};
        char *text = file_text(package->record, READABLE_RECORD_BYTES);
        owners_conda_lists(text, &depends, &files);
        check_files(audit, package->name, package->root, files);
        EACH (depend, depends) {
            const char *name = copy_part(*depend, strcspn(*depend, " =<>[")), *version = NULL;
            const char *bounds = *depend + strlen(name) + strspn(*depend + strlen(name), " ");
            EACH (other, packages)
                version = equal(other->name, name) ? other->version : version;
            if (!starts_with(name, "__") && !equal(name, "pip"))
                check_requirement(audit, package->name, package->record, name, copy_part(bounds, strcspn(bounds, " ")),
                                  version);
        }
        free(files.items);
        free(text);
    }
}

static void check_listed(struct audit *audit, const char *package, const char *root, const char *list, const char *end)
{
    struct strings files = {0};
    char *text = scan_is_overdue(audit->scan) ? NULL : file_text(list, READABLE_RECORD_BYTES);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        PUSH(files, strsep(&line, end));
    check_files(audit, package, root, files);
    free(files.items);
    free(text);
}

/* Debian keeps a program's kernels and other data in a package of their own. */
static void check_dpkg(struct audit *audit, struct strings files)
{
    void *owners = owners_read(&(struct owner_query){.files = files});
    EACH (file, files) {
        struct owner *owner = map_value(&owners, *file);
        if (!owner || owner->reached)
            continue;
        owner->reached = true;
        check_listed(audit, owner->name, "/", owner->record, "");
        check_listed(audit, owner->name, "/", format("%s/%s-data.list", path_parent(owner->record), owner->name), "");
    }
}

/* One distribution may stand in for another, as opencv-python-headless and onnxruntime-gpu do. It then has no version
 * to compare. */
static const char *version_installed(const struct installation *records, const char *name)
{
    const char *version = NULL;
    EACH (other, records->all) {
        if (equal(other->id.name, name))
            return or_else(other->id.version, "");
        if (starts_with(after(other->id.name, name), "-") || starts_with(after(name, other->id.name), "-") ||
            strings_contain(other->modules, name))
            version = "";
    }
    return version;
}

/* A requirement with a marker holds only for some extras, systems or Pythons. */
static void check_requirements(struct audit *audit, const struct installation *records, const struct installed *package)
{
    char *text = file_text(path_join(package->record, "METADATA"), MIB);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *required = after_nocase(line, "Requires-Dist: ");
        if (!required || strpbrk(required, ";@"))
            continue;
        const char *name = distribution_name(required), *bounds = required + strlen(name);
        check_requirement(audit, package->id.name, package->record, name,
                          or_else(after(strchr(bounds, ']'), "]"), bounds), version_installed(records, name));
    }
    free(text);
}

/* Checks only what pip or uv installed. conda's and Debian's packages have a dist-info too, but it describes the
 * build and not the installed files. */
static void check_pip(struct audit *audit, struct environment *environment)
{
    const struct installation *records = environment_records(environment, true);
    EACH (package, records->all) {
        const char *installer = package->reached ? file_text(path_join(package->record, "INSTALLER"), KIB) : NULL;
        if (!installer || !has_word("pip uv", copy_part(installer, strcspn(installer, BLANKS))))
            continue;
        const char *site = path_parent(package->record);
        check_listed(audit, package->id.name, or_else(path_real(site), site), path_join(package->record, "RECORD"),
                     ",");
        bool imported = false;
        EACH (module, environment->indirect.packages)
            imported = imported || installation_owner(records, *module) == package;
        if (imported)
            check_requirements(audit, records, package);
    }
}

/* Reports a file that only root can reach. /home is skipped: unpacking an image for `check` loses the owners, so a
 * home that seems to be root's may be the user's. */
static void check_access(struct audit *audit, struct strings files, uid_t uid)
{
    for (size_t i = 0; uid && i < files.count; i++) {
        const char *file = files.items[i];
        for (const char *path = file; path[1] && !path_within(file, "/home"); path = path_parent(path)) {
            struct stat status;
            if (!file_status(path, &status) || status.st_uid || (status.st_mode & (S_IRWXG | S_IRWXO)))
                continue;
            report(audit, format("whether user %u can use %s, since %s is closed to all but root", uid, file, path),
                   path);
            return;
        }
    }
}

static void add_real(struct strings *files, const char *path)
{
    const char *real = path ? path_real(path) : NULL;
    if (real)
        PUSH(*files, real);
}

void intact_inspect(const struct reading *reading, const struct trail *trail, struct strings loaded, uid_t uid)
{
    struct audit audit = {reading->inspection, reading->scan};
    struct owner_query query = {0};
    if (!trail_reaches_gpu(reading->inspection, 0))
        return;
    EACH (component, reading->inspection->components) {
        EACH (compiler, component->compilers) {
            if (component->membership.use == USE_UNSEEN)
                continue;
            add_real(&query.files, compiler->path);
            if (has_word("NVRTC nvcc", compiler->name) && !component->kernels.real)
                add_real(&audit.compiling, component->path);
        }
    }
    EACH (path, trail->programs)
        add_real(&query.files, *path);
    EACH (path, loaded)
        add_real(&query.files, *path);
    EACH (run, trail->environments) {
        const struct python *python = &(*run)->python;
        check_pip(&audit, *run);
        EACH (source, (*run)->imports.roots)
            add_real(&query.files, *source);
        const struct strings lists[] = {(*run)->imports.foreign, (*run)->indirect.packages};
        EACH_IN_ARRAY (list, lists) {
            EACH (module, *list) {
                const char *file = or_else(python_find(python, path_join(*module, "__init__.py")),
                                           python_find(python, format("%s.py", *module)));
                add_real(&query.files, file);
            }
        }
    }
    EACH (prefix, reading->scan->prefixes)
        check_conda(&audit, owners_of_conda(&query, *prefix));
    check_dpkg(&audit, query.files);
    check_access(&audit, query.files, uid);
    if (audit.unreported.count)
        PUSH(reading->inspection->gaps,
             {.what = "more packages that lack files or requirements", .paths = audit.unreported});
    if (scan_is_overdue(reading->scan))
        PUSH(reading->inspection->gaps, {"the packages' records, which there was no time left to read"});
}
