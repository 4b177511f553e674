#include "confined/inspect/missing.h"

#include <string.h>

#include "confined/inspect/command/scope.h"
#include "confined/inspect/modules.h"

/* Where another Python has the module, or NULL. */
static const char *copy_of(const struct reading *reading, const char *module)
{
    for (size_t i = 0; reading->scan && i < reading->scan->sites.count; i++)
        if (is_directory(path_join(reading->scan->sites.items[i], module)))
            return path_join(reading->scan->sites.items[i], module);
    return NULL;
}

/* Packages such as rootutils and pytest put the root of a project on the search path. */
static bool is_in_project(const struct entry *entry, const struct import *import, const char *module)
{
    struct strings folders = {0};
    PUSH(folders, entry_path(entry, "."));
    const bool installed = strstr(import->source, "-packages/") != NULL;
    for (const char *at = import->source; !installed && *at == '/' && at[1]; at = last_of(folders))
        PUSH(folders, path_parent(at));
    EACH (folder, folders) {
        const char *path = path_join(*folder, module);
        if (is_directory(path) || is_regular_file(format("%s.py", path)))
            return true;
    }
    return false;
}

static void add_import(const struct reading *reading, const struct environment *environment, struct unmet_import unmet,
                       const char *module)
{
    const struct import *import = &unmet.import;
    const struct entry *entry = reading->entry;
    const struct imports *imports = &environment->imports;
    const char *key = format("the import of %s", module);
    struct component component = {"import", import->source, .membership = {key, key, key, .use = USE_SURE}};
    component.unsettled = unmet.doubtful || entry->unsettled || entry->synced || imports->cut_short ||
                          imports_change_path(imports) || is_in_project(entry, import, module);
    EACH (folder, environment->python.sites)
        PUSH(component.searched, *folder);
    EACH (folder, imports->folders)
        PUSH(component.searched, *folder);
    /* An entry of PYTHONPATH that is no folder is an archive, or a volume is to bring it. */
    const struct strings named = split(entry_variable(entry, "PYTHONPATH"), ":");
    EACH (folder, named)
        component.unsettled |= !is_directory(entry_path(entry, *folder));
    component_add_note(&component, NOTE_LACKS, module);
    component_add_note(&component, NOTE_GONE, unmet.gone);
    component_add_note(&component, NOTE_PYTHON, environment->python.program);
    component_add_note(&component, NOTE_COPY, copy_of(reading, module));
    PUSH(reading->inspection->components, component);
}

/* Checks the application's own imports: if `certain`, those that are sure to run, and otherwise those in functions,
 * which may never be called. */
static void check_own(const struct reading *reading, struct environment *environment, bool certain,
                      struct strings *checked)
{
    struct imports *imports = &environment->imports;
    EACH (import, imports->all) {
        const char *module = copy_part(import->module, scope_name_length(import->module));
        const bool runs = reading->scan ? import_will_run(imports, import) : import->sure;
        const bool may_run = import->plain && strings_contain(imports->roots, import->source);
        if (!(certain ? runs : may_run) || import->folder || strings_contain(imports->own, module) ||
            strings_contain(*checked, module))
            continue;
        PUSH(*checked, module);
        if (module_may_exist(&environment->python, imports->folders, module))
            continue;
        /* A module that `-m` names is the program itself, which a volume often brings. */
        if (strings_contain(imports->modules, module) && !copy_of(reading, module))
            PUSH(imports->absent, format("the module %s, which is not in the image", module));
        else if (certain)
            add_import(reading, environment, (struct unmet_import){*import}, module);
        else
            PUSH(reading->inspection->gaps,
                 {format("whether %s calls the function that imports %s, which is not installed", import->source,
                         module)});
    }
}

static void check_tried(const struct reading *reading, const struct environment *environment, struct strings checked)
{
    const struct imports *imports = &environment->imports;
    struct imports required = {0};
    EACH (text, imports->texts)
        imports_parse_required(*text, &required);
    EACH (module, required.possible)
        if (!strings_contain(imports->own, *module) && !strings_contain(checked, *module) &&
            !module_may_exist(&environment->python, imports->folders, *module))
            PUSH(reading->inspection->gaps,
                 {format("whether the command stops at the `try` that imports %s, which is not installed", *module)});
}

void missing_imports_inspect(const struct reading *reading, struct environment *environment)
{
    const struct imports *imports = &environment->imports;
    struct strings checked = {0};
    check_own(reading, environment, true, &checked);
    if (!reading->scan)
        return;
    check_own(reading, environment, false, &checked);
    check_tried(reading, environment, checked);
    environment->indirect =
        installed_imports_follow(reading->entry, &environment->python, imports, environment_records(environment, true));
    EACH (unmet, environment->indirect.unmet)
        add_import(reading, environment, *unmet, unmet->import.module);
    EACH (what, environment->indirect.open)
        PUSH(reading->inspection->gaps, {*what});
    if (environment->indirect.cut_short)
        PUSH(reading->inspection->gaps, {"installed Python sources that are too many, too large or unreadable"});
}
