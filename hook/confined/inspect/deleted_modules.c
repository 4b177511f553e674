#include "confined/inspect/deleted_modules.h"

#include <stdlib.h>
#include <string.h>

#include "confined/inspect/map.h"
#include "confined/inspect/readable.h"

struct audit {
    const struct installation *installation;
    const char *site, *name;
    void **absent;
    struct unmet_imports deleted;
};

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
static void check_listed(struct audit *audit, char *file)
{
    if (!ends_with(file, ".py") && !ends_with(file, ".so"))
        return;
    char *end = ends_with(file, "/__init__.py") ? strrchr(file, '/') : strchr(path_name(file), '.');
    const char cut = *end;
    *end = '\0';
    struct import *import = map_value(audit->absent, file);
    const char *path = import && import->sure ? path_join(audit->site, file) : NULL;
    *end = cut;
    if (!path || is_regular_file(path_join(audit->site, file)) || paths_matching(format("%s.*[co]", path)).count ||
        may_be_attribute(import, path))
        return;
    PUSH(audit->deleted, {*import, path_join(audit->site, file)});
    import->sure = false;
}

/* The name of a conda package usually contains its module's, as pytorch contains torch. */
static void check_conda_records(struct audit *audit)
{
    const char *prefix = path_parent(path_parent(path_parent(audit->site)));
    const struct strings records =
        paths_matching(format("%s/conda-meta/*%s*.json", prefix, copy_part(audit->name, strcspn(audit->name, "_"))));
    EACH (record, records) {
        char *text = file_text(*record, READABLE_RECORD_BYTES);
        for (char *rest = text; rest && (rest = strstr(rest, "site-packages/"));) {
            rest += strlen("site-packages/");
            check_listed(audit, strsep(&rest, "\""));
        }
        free(text);
    }
}

/* An imported module may have no file by design. Only the package's record shows that a file has been deleted. */
static void check_records(struct audit *audit)
{
    bool has_record = false;
    EACH (installed, audit->installation->all) {
        if (!strings_contain(installed->modules, audit->name) || !path_within(installed->record, audit->site))
            continue;
        char *text = file_text(path_join(installed->record, "RECORD"), READABLE_RECORD_BYTES);
        has_record |= text && *text;
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            check_listed(audit, strsep(&line, ","));
        free(text);
    }
    if (!has_record)
        check_conda_records(audit);
}

struct unmet_imports deleted_modules(const struct installation *installation, const char *site, const char *name,
                                     void **absent)
{
    struct audit audit = {installation, site, name, absent};
    if (*absent)
        check_records(&audit);
    return audit.deleted;
}
