#include "tools/engine/changes.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "root/user.h"
#include "tools/engine/toml_edit.h"

#define FIRST_MARK "# gpu-hook: begin"
#define LAST_MARK "# gpu-hook: end"
#define MOST_RECORD_BYTES (16 * MIB)

enum {
    RECORD_FORMAT = 2
};

static const char *const kind_names[] = {[CHANGE_OWN] = "own",
                                         [CHANGE_LINK] = "link",
                                         [CHANGE_JSON] = "json",
                                         [CHANGE_TOML] = "toml",
                                         [CHANGE_LINES] = "lines"};

bool contents_equal(const char *a, const char *b)
{
    return a == b || equal(a, b);
}

bool change_read(const struct change *change, const char **content, struct error *error)
{
    *content = NULL;
    if (change->kind == CHANGE_LINK) {
        char *target = allocate(PATH_MAX, 1);
        /* A file that is not a link reads as an empty target, which never equals one of our links. */
        if (readlink(change->path, target, PATH_MAX - 1) >= 0 || errno == EINVAL)
            *content = target;
        return *content || errno == ENOENT || fail_errno(error, "cannot read %s", change->path);
    }
    struct bytes text;
    if (!file_read(change->path, path_within(change->path, RECORD_DIR) ? MOST_RECORD_BYTES : MIB, &text, error))
        return error->code == ENOENT;
    *content = text.data;
    return strlen(text.data) == text.size || fail(error, "%s is not UTF-8 text: it has NUL bytes", change->path);
}

void change_append(struct change *change, const char *lines)
{
    const char *old = or_else(change->wanted, "");
    change->wanted =
        format("%s%s" FIRST_MARK "\n%s" LAST_MARK "\n", old, *old && !ends_with(old, "\n") ? "\n" : "", lines);
}

static const char *without_appended(const char *text)
{
    const char *first = strstr(text, FIRST_MARK), *last = first ? strstr(first, LAST_MARK) : NULL;
    return last ? format("%.*s%s", (int)(first - text), text, or_else(after(strchr(last, '\n'), "\n"), "")) : text;
}

static const char *without_marked_lines(enum change_kind kind, const char *text)
{
    if (kind == CHANGE_TOML)
        return toml_revert(text);
    return kind == CHANGE_LINES ? without_appended(text) : text;
}

struct change *changes_find(const struct changes *changes, const char *path)
{
    EACH (known, changes->files)
        if (equal((*known)->path, path))
            return *known;
    return NULL;
}

struct change *changes_file(struct changes *changes, const char *path, enum change_kind kind, struct error *error)
{
    struct change *change = changes_find(changes, path);
    if (change)
        return change;
    change = allocate(1, sizeof *change);
    *change = (struct change){.path = path, .kind = kind};
    if (!change_read(change, &change->current, error))
        return NULL;
    if (change->current && kind != CHANGE_OWN)
        change->base = change->wanted = without_marked_lines(kind, change->current);
    PUSH(changes->files, change);
    return change;
}

static bool want(struct change *change, const char *content, const char *purpose)
{
    if (!change)
        return false;
    change->wanted = content;
    if (purpose)
        strings_add_once(&change->purpose, purpose);
    return true;
}

bool changes_own_file(struct changes *changes, const char *path, const char *content, const char *purpose,
                      struct error *error)
{
    return want(changes_file(changes, path, CHANGE_OWN, error), content, purpose);
}

bool changes_link(struct changes *changes, const char *path, const char *target, const char *purpose,
                  struct error *error)
{
    return want(changes_file(changes, path, CHANGE_LINK, error), target, purpose);
}

bool change_read_json(const char *content, const char *path, struct document *document, struct error *error)
{
    char *text = format("%s", *trim(or_else(content, "")) ? content : "{}");
    return document_parse((struct bytes){text, strlen(text)}, path, JSON_REJECT_DUPLICATES, document, error);
}

const char *change_write_json(const char *content, const struct document *document)
{
    struct document old;
    if (change_read_json(content, "", &old, &(struct error){0}) && json_equal(old.root, document->root))
        return content;
    const char *second_line = strchr(or_else(content, ""), '\n');
    const size_t indent = second_line ? strspn(second_line + 1, " ") : 0;
    return document_format(document, JSON_INDENT(indent ? indent : 4));
}

/* Puts back each member that we changed and that is still as we left it. */
// NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth
static void revert_members(json_t *current, const json_t *before, json_t *after)
{
    const char *name;
    json_t *ours;
    json_object_foreach (after, name, ours) {
        json_t *now = json_object_get(current, name), *old = json_object_get(before, name);
        if (json_equal(now, ours) && old)
            json_object_set(current, name, old);
        else if (json_equal(now, ours))
            json_object_del(current, name);
        else if (json_is_object(now) && json_is_object(ours))
            revert_members(now, old, ours);
    }
}

static bool revert_json(struct change *change, const char *before, struct strings written, struct error *error)
{
    struct document now, old, ours;
    if (!change_read_json(change->base, change->path, &now, error) ||
        !change_read_json(before, change->path, &old, error))
        return false;
    EACH (text, written) {
        if (!change_read_json(*text, change->path, &ours, error))
            return false;
        revert_members(now.root, old.root, ours.root);
    }
    change->base = change_write_json(change->base, &now);
    return true;
}

/* A record's entry has the file's content "before" and "after" the set-up. While a run is under way it also has
 * "previous", the content that this run found. */
static bool revert(struct change *change, json_t *entry, struct error *error)
{
    const char *before = json_string_at(entry, "before");
    /* Several records of the first format can name our settings, and each reverts what the later one left. */
    const char *found = change->record ? change->base : change->current;
    struct strings written = {0};
    bool untouched = false;
    static const char *const keys[] = {"after", "previous"};
    EACH_IN_ARRAY (key, keys) {
        const json_t *text = json_object_get(entry, *key);
        untouched = untouched || (text && contents_equal(found, json_string_value(text)));
        if (json_is_string(text))
            PUSH(written, json_string_value(text));
    }
    change->record = entry;
    if (untouched)
        change->base = before;
    else if (found && change->kind == CHANGE_TOML)
        change->base = toml_revert(toml_release_edited(found, written));
    else if (found && change->kind == CHANGE_JSON && !revert_json(change, before, written, error))
        return false;
    change->wanted = change->base;
    return true;
}

bool changes_revert(struct changes *changes, const char *path, json_t *entry, struct error *error)
{
    enum change_kind kind = CHANGE_OWN;
    while (kind < COUNT(kind_names) && !equal(kind_names[kind], json_string_at(entry, "kind")))
        kind++;
    if (kind == COUNT(kind_names))
        return fail(error, "%s is damaged: %s has no kind", changes->record_path, path);
    struct change *change = changes_file(changes, path, kind, error);
    return change && revert(change, entry, error);
}

const char *changes_record_path(const char *name)
{
    const char *own = equal(name, ROOTLESS_DOCKER) && geteuid() != 0 ? user_state_dir() : NULL;
    return own ? format("%s/setup/%s.json", own, name) : format(RECORD_DIR "/%s.json", name);
}

bool changes_recorded(const char *name)
{
    return is_regular_file(changes_record_path(name));
}

static json_t *parse_record(const struct changes *changes, struct error *error)
{
    char *text = format("%s", or_else(changes->record_text, "{}"));
    return json_parse_object((struct bytes){text, strlen(text)}, changes->record_path, 0, error);
}

bool changes_open(const char *name, struct changes *changes, struct error *error)
{
    *changes = (struct changes){.record_path = changes_record_path(name)};
    json_t *record = change_read(&(struct change){changes->record_path}, &changes->record_text, error)
                         ? parse_record(changes, error)
                         : NULL;
    if (!record)
        return false;
    changes->options = json_at(record, "options");
    changes->unfinished = json_is_true(json_at(record, "unfinished"));
    return true;
}

json_t *changes_entries(const struct changes *changes)
{
    return json_at(parse_record(changes, &(struct error){0}), "files");
}

/* Each value with its path, in no file's order. NULL when the text is not TOML. */
static const char *toml_meaning(const char *text)
{
    struct toml toml;
    struct strings values = {0};
    if (!toml_parse(text, "", &toml, &(struct error){0}))
        return NULL;
    EACH (entry, toml)
        if (entry->kind == TOML_VALUE)
            PUSH(values, format("%s=%s", entry->path, entry->value));
    strings_sort(values);
    return join(values, "\n");
}

/* TOML and JSON files are compared by their values, because an admin's later edits may move our entries about. */
bool change_pending(const struct change *change)
{
    struct document wanted;
    if (change->current && change->wanted && change->kind == CHANGE_TOML)
        return !equal(toml_meaning(change->current), toml_meaning(change->wanted));
    if (change->current && change->wanted && change->kind == CHANGE_JSON &&
        change_read_json(change->wanted, change->path, &wanted, &(struct error){0}))
        return change_write_json(change->current, &wanted) != change->current;
    return !contents_equal(change->current, change->wanted);
}

bool written_later(const char *path, const char *other)
{
    struct stat a, b;
    return file_status(path, &a) && file_status(other, &b) &&
           (a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec > b.st_mtim.tv_sec
                                                 : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec);
}

bool change_intact(const struct change *change)
{
    struct change recorded = *change;
    recorded.wanted = json_string_at(change->record, "after");
    return !change->record || !change_pending(&recorded);
}

bool changes_format(const struct changes *changes, bool unfinished, const char **text, struct error *error)
{
    json_t *files = json_object();
    EACH (item, changes->files) {
        const struct change *change = *item;
        const bool pending = change_pending(change);
        const char *after = pending ? change->wanted : change->current;
        if (contents_equal(change->base, change->wanted) && !(unfinished && pending))
            continue;
        json_t *entry =
            json_pack("{s:s, s:s?, s:s?}", "kind", kind_names[change->kind], "before", change->base, "after", after);
        if (entry && unfinished && json_object_set_new(entry, "previous", json_pack("s?", change->current)) < 0)
            entry = NULL;
        if (json_object_set_new(files, change->path, entry) < 0)
            return fail(error, "%s is not UTF-8 text", change->path);
    }
    *text = json_format(json_pack("{s:i, s:o*, s:O*, s:o}", "format", RECORD_FORMAT, "unfinished",
                                  unfinished ? json_true() : NULL, "options", changes->options, "files", files),
                        JSON_INDENT(2));
    return true;
}
