#include "confined/inspect/distributions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "confined/inspect/modules.h"
#include "confined/inspect/readable.h"

enum {
    MOST_INSTALLED = 4096,
    MOST_MODULES = 256,
    MOST_NAME = 128
};

/* As metadata_distribution spells a name. */
static void normalise(const char *text, char name[MOST_NAME])
{
    size_t length = 0;
    for (; length < MOST_NAME - 1 && text[length] &&
           (isalnum((unsigned char)text[length]) || strchr("._-", text[length]));
         length++)
        name[length] = (char)(isalnum((unsigned char)text[length]) ? tolower((unsigned char)text[length]) : '-');
    name[length] = '\0';
}

const char *distribution_name(const char *text)
{
    char name[MOST_NAME];
    normalise(text, name);
    return format("%s", name);
}

/* A distribution's top-level modules. Each line of top_level.txt, and of RECORD, begins with a module's name. */
static struct strings modules_of(const char *record)
{
    struct strings modules = {0};
    char *text = file_text(path_join(record, "top_level.txt"), MIB);
    if (!text)
        text = file_text(path_join(record, "RECORD"), READABLE_RECORD_BYTES);
    for (char *rest = text, *line; modules.count < MOST_MODULES && (line = strsep(&rest, "\r\n"));) {
        line[strcspn(line, "/.,-")] = '\0';
        if (*line && !strings_contain(modules, line))
            PUSH(modules, copy_part(line, MOST_NAME));
    }
    free(text);
    return modules;
}

static void list_site(const char *site, bool whole, struct installation *installation)
{
    struct listing listing;
    if (!listing_open(site, &listing))
        return;
    for (struct listed item; listing_next(&listing, &item);) {
        struct installed installed = {0};
        if (!metadata_distribution(item.name, &installed.id))
            continue;
        if (installation->all.count == MOST_INSTALLED) {
            installation->complete = false;
            break;
        }
        installed.record = path_join(site, item.name);
        if (whole)
            installed.modules = modules_of(installed.record);
        PUSH(installation->all, installed);
    }
    listing_close(&listing);
}

/* Without a list of its modules, cupy-cuda12x is taken to own cupy, unless a distribution has that very name. */
static bool owns(const struct installation *installation, const struct installed *installed, const char *module)
{
    char name[MOST_NAME];
    normalise(module, name);
    if (installed->modules.count)
        return strings_contain(installed->modules, module);
    const char *rest = after(installed->id.name, name);
    if (!rest || !*rest)
        return rest != NULL;
    EACH (other, installation->all)
        if (equal(other->id.name, name))
            return false;
    return *rest == '-';
}

const struct installed *installation_owner(const struct installation *installation, const char *module)
{
    const struct installed *owner = NULL;
    EACH (installed, installation->all)
        if ((!owner || installed->reached) && owns(installation, installed, module))
            owner = installed;
    return owner;
}

/* Marks a distribution's requirements as reached. METADATA has lines such as "Requires-Dist: name; extra == 'x'". An
 * egg's requires.txt has one name on each line, with the extras under headings such as [x]. */
static void follow_requirements(struct installation *installation, const struct installed *installed, bool extras,
                                struct installed **queue, size_t *count)
{
    const bool egg = ends_with(installed->record, ".egg-info");
    char *text = file_text(path_join(installed->record, egg ? "requires.txt" : "METADATA"), MIB);
    installation->complete &= text || (egg && is_directory(installed->record));
    bool extra = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *required = egg ? line : after_nocase(line, "Requires-Dist:");
        char name[MOST_NAME];
        if (!egg)
            extra = required && strstr(required, "extra ==");
        else if (*line == '[')
            extra = line[1] != ':';
        if (!required || (extra && !extras))
            continue;
        normalise(required + strspn(required, " \t"), name);
        EACH (other, installation->all) {
            /* onnxruntime-gpu stands in for onnxruntime. */
            if (!other->reached && *name && (equal(other->id.name, name) || strings_contain(other->modules, name))) {
                other->reached = true;
                queue[(*count)++] = other;
            }
        }
    }
    free(text);
}

struct installation installation_read(const struct python *python, const struct imports *imports, bool whole)
{
    struct installation installation = {.complete = whole};
    EACH (site, python->sites)
        list_site(*site, whole, &installation);
    struct installed **queue = allocate(installation.all.count + 1, sizeof(void *));
    size_t count = 0;
    EACH (module, imports->possible) {
        if (module_is_standard(*module))
            continue;
        EACH (installed, installation.all) {
            if (!installed->reached && owns(&installation, installed, *module)) {
                installed->reached = true;
                queue[count++] = installed;
            }
        }
        /* A package with no record may require anything. */
        if (whole && !strings_contain(imports->own, *module) && !installation_owner(&installation, *module) &&
            module_may_exist(python, (struct strings){0}, *module))
            installation.complete = false;
    }
    const size_t imported = count;
    for (size_t i = 0; i < count; i++)
        follow_requirements(&installation, queue[i], i < imported, queue, &count);
    return installation;
}
