#include "confined/inspect/installed_imports.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/back_ends.h"
#include "confined/inspect/known_packages.h"
#include "confined/inspect/map.h"
#include "confined/inspect/modules.h"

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

struct steps {
    struct step *items;
    size_t count;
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
    struct steps steps, arms;  /* `arms` are the imports in switches, which wait until the others are followed */
    struct strings overridden; /* the packages whose back end another package may choose */
    struct strings entered;    /* the names that sources put into sys.modules */
    LIST(struct top *) tops;
    void *seen, *forms, *tops_by_name, *compiled, *choices;
    size_t bytes, parsed, followed;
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

static void note_entered(struct walk *walk, const char *text)
{
    while ((text = after(strstr(text, "sys.modules["), "sys.modules[")) && walk->entered.count < MOST_PACKAGES)
        if (*text == '"' || *text == '\'')
            strings_add_once(&walk->entered, copy_part(text + 1, dotted_length(text + 1)));
}

/* A lone `if` adds something optional. A switch has imports under two words at least. */
static bool has_switch(const struct imports *found)
{
    const char *first = NULL;
    EACH (import, found->all) {
        first = or_else(first, import->arm);
        if (import->arm && !equal(import->arm, first))
            return true;
    }
    return false;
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
    note_entered(walk, text);
    back_ends_note_overridden(top->name, text, &walk->overridden);
    top->changes_path |= source_changes_path(text, ends_with(path, "/__init__.py"));
    free(text);
    walk->result.cut_short |= found.cut_short;
    walk->parsed += found.all.count;
    const bool switches = has_switch(&found);
    EACH (import, found.all) {
        if (import->folder) {
            const char *inside = after(after(import->folder, top->site), "/");
            if (!inside)
                continue;
            char *module = format("%s.%s", inside, import->module);
            for (char *slash = module; (slash = strchr(slash, '/'));)
                *slash = '.';
            import->module = module;
            import->folder = NULL;
        }
        if (!import->arm)
            add_step(walk, *import, top);
        else if (switches)
            PUSH(walk->arms, {*import, top});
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
    step.import.module = name;
    if (!step.importer->changes_path || is_required(walk, step.importer, name))
        add_unmet(walk, (struct unmet_import){step.import, .doubtful = step.importer->changes_path});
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
        const char *folder = path_join(top->site, name), *release = after(walk->python->tag, "python");
        if (!note_compiled(walk, path_join(folder, name)) && release)
            note_compiled(walk, format("%s/python-%s/%s", folder, release, name));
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

static void follow_steps(struct walk *walk)
{
    while (walk->followed < walk->steps.count)
        follow(walk, walk->steps.items[walk->followed++]);
}

static const char *choice_of(struct walk *walk, const struct entry *entry, const char *package)
{
    bool is_new;
    void **choice = map_slot(&walk->choices, package, &is_new);
    if (is_new && !strings_contain(walk->overridden, package))
        *choice = back_end_of(package, entry, walk->own);
    return *choice;
}

/* Follows the arms that a package's settings choose. Returns the arms of the packages whose choice is not known. */
static struct steps follow_chosen_arms(struct walk *walk, const struct entry *entry)
{
    struct steps undecided = {0};
    struct strings offered = {0};
    for (size_t i = 0; i < walk->arms.count; i++) {
        struct step step = walk->arms.items[i];
        const char *package = step.importer->name;
        const char *choice = choice_of(walk, entry, package);
        if (!choice) {
            PUSH(undecided, step);
            continue;
        }
        strings_add_once(&walk->result.decided, package);
        if (!equal(step.import.arm, choice))
            continue;
        strings_add_once(&offered, package);
        step.import.sure = true;
        add_step(walk, step.import, step.importer);
        follow_steps(walk);
    }
    EACH (package, walk->result.decided)
        if (!strings_contain(offered, *package))
            PUSH(walk->result.open,
                 format("whether %s has a back end named \"%.64s\"", *package, choice_of(walk, entry, *package)));
    return undecided;
}

/* Any of these arms may run, so a framework that one lacks is left open. Nothing else that they reach counts: SymPy and
 * others switch among the optional libraries that they have found. */
static struct installed_imports with_open_arms(struct walk *walk, struct steps arms)
{
    struct installed_imports result = walk->result;
    EACH (step, arms) {
        walk->result = (struct installed_imports){0};
        add_step(walk, step->import, step->importer);
        follow_steps(walk);
        EACH (unmet, walk->result.unmet)
            if (known_framework_is_imported_as(unmet->import.module))
                PUSH(result.open, format("whether %s chooses \"%.64s\", which needs %s, a module that is not installed",
                                         step->importer->name, step->import.arm, unmet->import.module));
        result.cut_short |= walk->result.cut_short;
    }
    return result;
}

/* Whether some package enters the module in sys.modules, or changes sys.path and has a copy of the module. */
static bool may_be_provided(const struct walk *walk, const char *name)
{
    static const char *const depths[] = {"", "*/", "*/*/"};
    EACH (top, walk->tops)
        EACH_IN_ARRAY (depth, depths)
            if ((*top)->changes_path &&
                (paths_matching(format("%s/%s/%s%s", (*top)->site, (*top)->name, *depth, name)).count ||
                 paths_matching(format("%s/%s/%s%s.*", (*top)->site, (*top)->name, *depth, name)).count))
                return true;
    return strings_contain(walk->entered, name);
}

struct installed_imports installed_imports_follow(const struct entry *entry, const struct python *python,
                                                  const struct imports *imports,
                                                  const struct installation *installation)
{
    struct walk walk = {python, imports, installation};
    EACH (import, imports->all)
        if (import_will_run(imports, import) && !import->folder)
            add_step(&walk,
                     (struct import){import->module, .source = import->source, .sure = true, .member = import->member},
                     NULL);
    follow_steps(&walk);
    const struct steps undecided = follow_chosen_arms(&walk, entry);
    EACH (unmet, walk.result.unmet)
        unmet->doubtful |= may_be_provided(&walk, unmet->import.module);
    EACH (top, walk.tops) {
        const struct unmet_imports deleted = deleted_modules(installation, (*top)->site, (*top)->name, &(*top)->absent);
        EACH (unmet, deleted)
            add_unmet(&walk, *unmet);
    }
    return with_open_arms(&walk, undecided);
}
