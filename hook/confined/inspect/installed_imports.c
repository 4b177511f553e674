#include "confined/inspect/installed_imports.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/map.h"
#include "confined/inspect/modules.h"
#include "confined/inspect/readable.h"

#define MOST_BYTES (256 * MIB)

enum {
    MOST_IMPORTS = 65536,
    MOST_PARSED = 262144,
    MOST_PACKAGES = 1024,
    MOST_UNMET = 8
};

/* The standard modules that cannot do without their compiled part, which links a library of the system's. */
static const char needs_compiled_part[] = "bz2 ctypes curses lzma sqlite3 ssl tkinter";

/* A top-level module or package. */
struct top {
    const char *name, *site; /* `site` is NULL unless it is a folder or a .py file */
    bool changes_path;
    void *absent; /* from "torch/testing" to the struct import that asks for it */
};

struct step {
    struct import import; /* never relative */
    const struct top *importer;
};

enum form {
    FORM_OTHER, /* compiled, an attribute, made as the package runs, or absent */
    FORM_SOURCE,
    FORM_FOLDER
};

struct walk {
    const struct python *python;
    const struct imports *own;
    const struct installation *installation;
    LIST(struct step) steps;
    LIST(struct top *) tops;
    void *seen, *forms, *tops_by_name, *compiled;
    size_t bytes, parsed;
    struct installed_imports result;
};

static void add_step(struct walk *walk, struct import import, const struct top *importer)
{
    bool is_new;
    walk->result.cut_short |= walk->steps.count == MOST_IMPORTS;
    if (walk->steps.count == MOST_IMPORTS)
        return;
    char *key = format("%d%s", import.member, import.module);
    map_slot(&walk->seen, key, &is_new);
    free(key);
    if (is_new)
        PUSH(walk->steps, {import, importer});
}

static bool changes_path(const char *text)
{
    static const char *const changes[] = {".insert", ".append", ".extend", " =", " +=", "[:"};
    for (const char *at = text; (at = strstr(at, "sys.path")); at++)
        EACH_IN_ARRAY (change, changes)
            if (starts_with(at + strlen("sys.path"), *change))
                return true;
    return strstr(text, "meta_path") || strstr(text, "addsitedir");
}

static void cut_at(char *text, const char *marker)
{
    char *at = strstr(text, marker);
    if (at)
        *at = '\0';
}

/* False when there is no such file. */
static bool read_source(struct walk *walk, struct top *top, const char *path)
{
    struct stat status;
    if (!file_status(path, &status) || !S_ISREG(status.st_mode))
        return false;
    walk->bytes += (size_t)status.st_size;
    const bool room = walk->bytes < MOST_BYTES && walk->parsed < MOST_PARSED;
    char *text = room && (size_t)status.st_size <= MIB ? file_text(path, MIB) : NULL;
    walk->result.cut_short |= !text;
    if (!text)
        return true;
    struct imports found = {.only_sure = true};
    imports_parse(text, path, true, &found);
    if (!ends_with(path, "/__init__.py")) { /* a function of any other module is seldom called as it is imported */
        cut_at(text, "\ndef ");
        cut_at(text, "\nclass ");
    }
    top->changes_path |= changes_path(text);
    free(text);
    walk->result.cut_short |= found.cut_short;
    walk->parsed += found.all.count;
    EACH (import, found.all) {
        if (import->folder) {
            const char *inside = after(after(import->folder, top->site), "/");
            if (!inside)
                continue;
            char *module = format("%s.%s", inside, import->module);
            for (char *slash = module; (slash = strchr(slash, '/'));)
                *slash = '.';
            *import = (struct import){module, .source = path, .sure = true, .member = import->member};
        }
        add_step(walk, *import, top);
    }
    free(found.all.items);
    return true;
}

/* Records the compiled module at `path`, which has no suffix. Among builds for several Pythons, the one for this
 * Python is preferred. Each folder is listed once. */
static bool note_compiled(struct walk *walk, const char *path)
{
    const char *folder = path_parent(path), *own = NULL, *other = NULL;
    struct strings **files = (struct strings **)map_slot(&walk->compiled, folder, NULL);
    if (!*files) {
        *files = allocate(1, sizeof **files);
        **files = paths_matching(path_join(folder, "*.so"));
    }
    EACH (file, **files) {
        if (!starts_with(after(*file, path), "."))
            continue;
        if (python_own_module_name(walk->python, *file))
            other = *file;
        else
            own = *file;
    }
    if (own || other)
        strings_add_once(&walk->result.compiled, or_else(own, other));
    return own || other;
}

/* Reads the module at that path, which has no suffix, when it is first met. */
static enum form visit(struct walk *walk, struct top *top, const char *path)
{
    static enum form forms[] = {FORM_OTHER, FORM_SOURCE, FORM_FOLDER};
    const enum form *known = map_value(&walk->forms, path);
    if (known)
        return *known;
    const bool folder = is_directory(path);
    enum form form = folder ? FORM_FOLDER : FORM_OTHER;
    if (!(folder && read_source(walk, top, path_join(path, "__init__.py"))) &&
        read_source(walk, top, format("%s.py", path)))
        form = FORM_SOURCE;
    if (form == FORM_OTHER)
        note_compiled(walk, path);
    *map_slot(&walk->forms, path, NULL) = &forms[form];
    return form;
}

/* A folder with no __init__.py counts only when no site has more. */
static const char *site_with(const struct python *python, const char *name)
{
    EACH (site, python->sites)
        if (is_regular_file(format("%s/%s/__init__.py", *site, name)) ||
            is_regular_file(format("%s/%s.py", *site, name)))
            return *site;
    EACH (site, python->sites)
        if (is_directory(path_join(*site, name)))
            return *site;
    return NULL;
}

/* Whether the importer's METADATA requires the module. A distribution's name usually contains its module's: PyYAML
 * has yaml, and pillow has PIL. */
static bool is_required(const struct walk *walk, const struct top *importer, const char *name)
{
    const struct installed *owner = installation_owner(walk->installation, importer->name);
    char *text = owner ? file_text(path_join(owner->record, "METADATA"), MIB) : NULL;
    bool required = false;
    for (char *rest = text, *line; !required && (line = strsep(&rest, "\n"));) {
        for (char *dash = line; (dash = strchr(dash, '-'));)
            *dash = '_';
        required = starts_with(line, "Requires_Dist:") && !strstr(line, "extra ==") &&
                   strcasestr(line + strlen("Requires_Dist:"), name);
    }
    free(text);
    return required;
}

static void add_unmet(struct walk *walk, struct unmet_import unmet)
{
    if (walk->result.unmet.count < MOST_UNMET)
        PUSH(walk->result.unmet, unmet);
    else
        walk->result.cut_short = true;
}

/* Checks an import by an installed package; missing.c checks the application's own. A package that changes sys.path,
 * as setuptools does, is assumed to bundle whatever it imports without requiring. */
static void check_installed(struct walk *walk, struct step step, const char *name)
{
    if (!step.importer || module_may_exist(walk->python, walk->own->folders, name))
        return;
    const bool required = is_required(walk, step.importer, name);
    step.import.module = name;
    if (required || !step.importer->changes_path)
        add_unmet(walk, (struct unmet_import){step.import, .doubtful = !required || step.importer->changes_path});
}

/* The top-level module of that name, or NULL past MOST_PACKAGES. A standard module, or one of the application's own,
 * has no site. */
static struct top *top_of(struct walk *walk, struct step step, const char *name)
{
    struct top *top = map_value(&walk->tops_by_name, name);
    walk->result.cut_short |= !top && walk->tops.count == MOST_PACKAGES;
    if (top || walk->tops.count == MOST_PACKAGES)
        return top;
    top = allocate(1, sizeof *top);
    top->name = format("%s", name);
    *map_slot(&walk->tops_by_name, name, NULL) = top;
    PUSH(walk->tops, top);
    if (has_word(needs_compiled_part, name) && walk->python->tag) {
        const char *folder = format("%s/lib/%s/lib-dynload", last_of(walk->python->prefixes), walk->python->tag);
        note_compiled(walk, format("%s/_%s", folder, name));
    }
    if (module_is_standard(name) || strings_contain(walk->own->own, name))
        return top;
    PUSH(walk->result.packages, top->name);
    top->site = site_with(walk->python, name);
    if (top->site) { /* OpenCV's package loads the module of its own name by hand */
        note_compiled(walk, format("%s/%s/%s", top->site, name, name));
        return top;
    }
    EACH (site, walk->python->sites)
        if (note_compiled(walk, path_join(*site, name)))
            return top;
    check_installed(walk, step, top->name);
    return top;
}

static void follow(struct walk *walk, struct step step)
{
    char *name = copy_part(step.import.module, strcspn(step.import.module, "."));
    struct top *top = top_of(walk, step, name);
    free(name);
    if (!top || !top->site)
        return;
    if (step.importer && step.importer != top)
        PUSH(walk->result.modules, step.import.module);
    char *path = format("%s/%s", top->site, step.import.module), *const inside = path + strlen(top->site) + 1;
    for (char *dot = inside;; *dot = '/') {
        dot = strchr(dot, '.');
        if (dot)
            *dot = '\0';
        const enum form form = visit(walk, top, path);
        if (form == FORM_OTHER) {
            struct import **asker = (struct import **)map_slot(&top->absent, inside, NULL);
            if (!*asker || (*asker)->member) {
                *asker = allocate(1, sizeof **asker);
                **asker = step.import;
                (*asker)->module = copy_part(step.import.module, strlen(inside));
                (*asker)->member &= !dot;
            }
        }
        if (form != FORM_FOLDER || !dot)
            break;
    }
    free(path);
}

/* `from package import name` needs no file when the package has an attribute of that name. */
static bool may_be_attribute(const struct import *import, const char *path)
{
    const char *init = path_join(path_parent(path), "__init__.py");
    char *text = import->member && !equal(init, import->source) ? file_text(init, MIB) : NULL;
    const bool may = text && (strstr(text, path_name(path)) || strstr(text, "import *"));
    free(text);
    return may;
}

/* Reports a file that a record lists, that is imported, and that is gone. `file` is relative to the site. The module
 * may still be there in another form, such as NAME.pyc. */
static void check_listed(struct walk *walk, struct top *top, char *file)
{
    if (!ends_with(file, ".py") && !ends_with(file, ".so"))
        return;
    char *end = ends_with(file, "/__init__.py") ? strrchr(file, '/') : strchr(path_name(file), '.');
    const char cut = *end;
    *end = '\0';
    struct import *import = map_value(&top->absent, file);
    const char *path = import && import->sure ? path_join(top->site, file) : NULL;
    *end = cut;
    if (!path || is_regular_file(path_join(top->site, file)) || paths_matching(format("%s.*[co]", path)).count ||
        may_be_attribute(import, path))
        return;
    add_unmet(walk, (struct unmet_import){*import, path_join(top->site, file)});
    import->sure = false;
}

/* The name of a conda package usually contains its module's, as pytorch contains torch. */
static void check_conda_records(struct walk *walk, struct top *top)
{
    const char *prefix = path_parent(path_parent(path_parent(top->site)));
    const struct strings records =
        paths_matching(format("%s/conda-meta/*%s*.json", prefix, copy_part(top->name, strcspn(top->name, "_"))));
    EACH (record, records) {
        char *text = file_text(*record, READABLE_RECORD_BYTES);
        for (char *rest = text; rest && (rest = strstr(rest, "site-packages/"));) {
            rest += strlen("site-packages/");
            check_listed(walk, top, strsep(&rest, "\""));
        }
        free(text);
    }
}

/* An imported module may have no file by design. Only the package's record shows that a file has been deleted. */
static void check_records(struct walk *walk, struct top *top)
{
    bool has_record = false;
    EACH (installed, walk->installation->all) {
        if (!strings_contain(installed->modules, top->name) || !path_within(installed->record, top->site))
            continue;
        char *text = file_text(path_join(installed->record, "RECORD"), READABLE_RECORD_BYTES);
        has_record |= text && *text;
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            check_listed(walk, top, strsep(&line, ","));
        free(text);
    }
    if (!has_record)
        check_conda_records(walk, top);
}

struct installed_imports installed_imports_follow(const struct python *python, const struct imports *imports,
                                                  const struct installation *installation)
{
    struct walk walk = {python, imports, installation};
    EACH (import, imports->all)
        if (import_will_run(imports, import) && !import->folder)
            add_step(&walk,
                     (struct import){import->module, .source = import->source, .sure = true, .member = import->member},
                     NULL);
    for (size_t i = 0; i < walk.steps.count; i++)
        follow(&walk, walk.steps.items[i]);
    EACH (top, walk.tops)
        if ((*top)->absent)
            check_records(&walk, *top);
    return walk.result;
}
