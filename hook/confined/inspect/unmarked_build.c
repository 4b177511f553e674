#include "confined/inspect/unmarked_build.h"

#include <elf.h>
#include <errno.h>
#include <string.h>

#include "model/places.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

enum {
    MOST_DEPTH = 64,
    MOST_LINE = 512
};

/* "cuda", "cuda:0" or "SIRT_CUDA", but neither a sentence nor a variable's name such as "CUDA_HOME". */
static bool names_cuda(const char *text)
{
    const size_t length = strspn(text, NAME_CHARACTERS), word = strlen("cuda");
    const char *end = text + length + (text[length] == ':' ? 1 + strspn(text + length + 1, DIGITS) : 0);
    return (*end == '"' || *end == '\'') && length >= word && after_nocase(text + length - word, "cuda") &&
           (length == word || text[length - word - 1] == '_') && !after_nocase(text, "no_");
}

/* The module of a call such as module.function(..., "cuda"), or NULL. */
static const char *module_asked(const char *line, const struct imports *imports)
{
    const char *open = strchr(line, '(');
    if (!open || strlen(line) > MOST_LINE || strstr(line, " if ") || strstr(line, " or "))
        return NULL;
    const char *callee = open;
    while (callee > line && strchr(NAME_CHARACTERS ".", callee[-1]))
        callee--;
    const char *module = copy_part(callee, strspn(callee, NAME_CHARACTERS));
    for (const char *at = open + 1; *at && !strchr("()[{", *at); at++)
        if ((*at == '"' || *at == '\'') && names_cuda(at + 1))
            return strings_contain(imports->foreign, module) && strings_contain(imports->sure, module) ? module : NULL;
    return NULL;
}

static bool opens_branch(const char *statement)
{
    return has_word("if elif else while try except match", copy_part(statement, strspn(statement, NAME_CHARACTERS))) &&
           !starts_with(statement, "if __name__");
}

/* The module that the sources are sure to ask for CUDA, or NULL. Any mention of "cpu" or "gpu", and any `except`,
 * may be a fallback, and gives NULL. */
static const char *module_sure_to_be_asked(const struct imports *imports)
{
    const char *module = NULL;
    EACH (text, imports->texts) {
        size_t branch = SIZE_MAX; /* the indent of the outermost one that is open */
        for (char *rest = format("%s", *text), *line; (line = strsep(&rest, "\r\n"));) {
            line[strcspn(line, "#")] = '\0';
            const size_t indent = strspn(line, " \t");
            if (line[indent] && indent <= branch)
                branch = opens_branch(line + indent) ? indent : SIZE_MAX;
            if (starts_with(line + indent, "except") || strcasestr(line, "cpu") || strcasestr(line, "gpu"))
                return NULL;
            if (!strcasestr(line, "cuda"))
                continue;
            module = branch == SIZE_MAX ? module_asked(line, imports) : NULL;
            if (!module)
                return NULL;
        }
    }
    return module;
}

/* Every way to the driver begins with cuInit, whether it is linked, looked up by name or called through ctypes. */
static bool file_may_start_cuda(const struct listing *listing, const char *folder, const char *name)
{
    char head[SELFMAG];
    struct stat status;
    if (!listing_status(listing, name, &status))
        return true;
    const bool source = ends_with(name, ".py");
    if (source && (uint64_t)status.st_size > MIB) /* too large to be read */
        return true;
    if (!source && !strstr(name, ".so") && !(status.st_mode & S_IXUSR))
        return false;
    const ssize_t count = listing_peek(listing, name, head, sizeof head);
    const bool code = source || (count == sizeof head && memcmp(head, ELFMAG, SELFMAG) == 0);
    return count < 0 || (code && file_text_after(path_join(folder, name), "cuInit", 0));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH */
static bool folder_may_start_cuda(const struct scan *scan, const char *folder, unsigned depth)
{
    struct listing listing;
    if (path_is_kernels(folder) || equal(folder, PRIVATE_DIR))
        return false;
    if (depth > MOST_DEPTH || !listing_open(folder, &listing))
        return true;
    bool may = false;
    for (struct listed item; !may && listing_next(&listing, &item);)
        may = scan_is_overdue(scan) ||
              (item.type == S_IFDIR && folder_may_start_cuda(scan, path_join(folder, item.name), depth + 1)) ||
              (item.type == S_IFREG && file_may_start_cuda(&listing, folder, item.name));
    may = may || errno;
    listing_close(&listing);
    return may;
}

/* A package with no compiled code may be the client of a GPU somewhere else. */
const char *unmarked_build_in(const struct environment *environment, const struct scan *scan, const char *folder)
{
    const char *module = module_sure_to_be_asked(&environment->imports);
    const char *package = module ? python_find(&environment->python, module) : NULL;
    if (!package || !paths_matching(path_join(package, "*.so")).count)
        return NULL;
    return folder_may_start_cuda(scan, folder, 0) ? NULL : module;
}
