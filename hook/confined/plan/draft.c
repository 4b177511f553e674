#include "confined/plan/draft.h"

#include <string.h>

/* Jetson's lists and saved hosts may spell a path with doubled or trailing slashes, which root would reject. */
static const char *tidy(const char *path)
{
    if (path_is_plain(path))
        return path;
    const char *plain = "/";
    const struct strings parts = split(path, "/");
    EACH (part, parts) {
        if (equal(*part, ".."))
            plain = path_parent(plain);
        else if (!equal(*part, "."))
            plain = path_join(plain, *part);
    }
    return plain;
}

const char *private_path(const char *name)
{
    return tidy(*name == '/' ? name : path_join(PRIVATE_DIR, name));
}

bool draft_has_library(const struct draft *draft, const char *name, uint32_t flags)
{
    EACH (entry, draft->libraries.entries)
        if (entry->flags == flags && equal(entry->name, name))
            return true;
    return false;
}

void draft_bind(struct draft *draft, const char *name, const char *source)
{
    PUSH(draft->mounts, {.kind = GRAFT_BIND, .path = private_path(name), .source = source});
}

void draft_file(struct draft *draft, const char *name, const char *text, mode_t mode)
{
    PUSH(draft->mounts,
         {.kind = GRAFT_FILE, .path = private_path(name), .data = text, .size = strlen(text), .mode = mode});
}

void draft_private_link(struct draft *draft, const char *name, const char *target)
{
    PUSH(draft->mounts, {.kind = GRAFT_LINK, .path = private_path(name), .source = target});
}

void draft_link(struct draft *draft, const char *path, const char *name, unsigned flags)
{
    if (!path_is_kernels(tidy(path)))
        PUSH(draft->links,
             {.kind = GRAFT_LINK, .flags = GRAFT_OPTIONAL | flags, .path = tidy(path), .source = private_path(name)});
}

const char *icd_text(const char *library, const char *api_version)
{
    return json_format(json_pack("{s:s, s:{s:s, s:s*}}", "file_format_version", "1.0.0", "ICD", "library_path", library,
                                 "api_version", api_version),
                       JSON_INDENT(4));
}
