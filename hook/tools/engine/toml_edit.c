#include "tools/engine/toml_edit.h"

#include <string.h>

#define ADDED " # added by gpu-hook"
#define SET_ASIDE "# set aside by gpu-hook: "

struct strings lines_of(const char *text)
{
    struct strings lines = {0};
    while (text && *text) {
        const size_t length = strcspn(text, "\n") + (strchr(text, '\n') != NULL);
        PUSH(lines, copy_part(text, length));
        text += length;
    }
    return lines;
}

static const char *set_aside(const char *text)
{
    struct strings lines = lines_of(text);
    EACH (line, lines)
        *line = ends_with(trim(*line), ADDED) ? "" : format(SET_ASIDE "%s", *line);
    return join(lines, "");
}

bool toml_set(const char **text, const char *origin, const char *table, const char *key, const char *value,
              struct error *error)
{
    const char *mark = starts_with(*text, UTF8_MARK) ? UTF8_MARK : "";
    const char *old = or_else(*text, "") + strlen(mark);
    const char *newline = strstr(old, "\r\n") ? "\r\n" : "\n";
    old = !*old || ends_with(old, "\n") ? old : format("%s%s", old, newline);
    struct toml toml;
    if (!toml_parse(old, origin, &toml, error))
        return false;
    const char *path = toml_join(table, key);
    const struct toml_entry *present = toml_find(&toml, path);
    if (present && equal(present->value, value))
        return true;

    /* A new key goes after the last of its table, or else with a new header at the end. */
    size_t start = *table ? strlen(old) : 0;
    const char *header = *table ? format("[%s]" ADDED "%s", table, newline) : "";
    EACH (entry, toml) {
        if (entry->kind != TOML_NESTED && equal(entry->table, table)) {
            start = entry->end;
            header = "";
        }
    }
    size_t end = start;
    if (present && present->kind == TOML_VALUE && equal(present->table, table)) {
        start = present->start;
        end = present->end;
    }
    *text = format("%s%.*s%s%s%s%s = %s" ADDED "%s%s", mark, (int)start, old,
                   set_aside(copy_part(old + start, end - start)), header, *table ? "  " : "", toml_join("", key),
                   value, newline, old + end);
    if (toml_parse(*text, origin, &toml, error))
        return true;
    if (!strstr(error->message, "is defined twice"))
        return fail_within(error, "cannot set %s", path);
    return fail(error, "%s: cannot set %s, whose table is written inline or with dotted keys; give it a [header]",
                origin, path);
}

/* Whether a line of ours must stay because the admin's lines depend on it. Without our header, a key that the admin put
 * under it would belong to the table above. Likewise, the version line with which we began a file applies to all that
 * was added to the file. */
static bool governs_other_lines(const char *const *line, const char *const *end)
{
    const bool header = **line == '[';
    if (!header && !starts_with(*line, "version ="))
        return false;
    while (++line < end && !(header && *trim(*line) == '['))
        if (*trim(*line) && *trim(*line) != '#' && !ends_with(trim(*line), ADDED))
            return true;
    return false;
}

const char *toml_revert(const char *text)
{
    const char *mark = starts_with(text, UTF8_MARK) ? UTF8_MARK : "";
    struct strings kept = {0};
    const struct strings lines = lines_of(text + strlen(mark));
    EACH (line, lines)
        if (!ends_with(trim(*line), ADDED) || governs_other_lines(line, lines.items + lines.count))
            PUSH(kept, or_else(after(*line, SET_ASIDE), *line));
    return format("%s%s", mark, join(kept, ""));
}

const char *toml_without_marks(const char *text)
{
    struct strings lines = lines_of(text);
    EACH (line, lines)
        if (ends_with(*line, ADDED "\n"))
            *line = format("%.*s\n", (int)(strlen(*line) - strlen(ADDED "\n")), *line);
    return join(lines, "");
}

/* No entries when the text is not TOML: whoever needs its values says so. */
static struct toml entries_of(const char *text)
{
    struct toml toml;
    return toml_parse(text, "", &toml, &(struct error){0}) ? toml : (struct toml){0};
}

static const char *splice(const char *text, size_t start, size_t end, const char *middle)
{
    return format("%.*s%s%s", (int)start, text, middle, text + end);
}

static bool is_among(const struct toml_entry *entry, struct strings texts)
{
    EACH (text, texts) {
        const struct toml toml = entries_of(*text);
        const struct toml_entry *known = toml_find(&toml, entry->path);
        if (known && equal(known->value, entry->value))
            return true;
    }
    return false;
}

/* Where the lines that were set aside for an entry begin; its own start when there are none. */
static size_t start_of_set_aside(const char *text, const struct toml_entry *entry)
{
    const struct strings lines = lines_of(copy_part(text, entry->start));
    size_t start = entry->start;
    for (size_t i = lines.count; i > 0 && starts_with(lines.items[i - 1], SET_ASIDE); i--)
        start -= strlen(lines.items[i - 1]);
    const struct toml old = entries_of(toml_revert(copy_part(text + start, entry->start - start)));
    return toml_find(&old, toml_join("", entry->name)) ? start : entry->start;
}

const char *toml_release_edited(const char *text, struct strings written)
{
    const struct toml toml = entries_of(text);
    for (size_t i = toml.count; i-- > 0;) {
        const struct toml_entry *entry = &toml.items[i];
        if (entry->kind != TOML_VALUE)
            continue;
        const char *lines = copy_part(text + entry->start, entry->end - entry->start);
        const char *mark = strstr(lines, ADDED);
        const size_t start = start_of_set_aside(text, entry);
        /* If the admin removed the mark, the line that we set aside is dropped too, or an undo would define the key
         * twice. */
        if (mark ? !is_among(entry, written) : start < entry->start)
            text = splice(text, start, entry->end,
                          mark ? splice(lines, (size_t)(mark - lines), (size_t)(mark - lines) + strlen(ADDED), "")
                               : lines);
    }
    return text;
}

const char *toml_replace(const char *text, const char *path, const char *value)
{
    const struct toml toml = entries_of(text);
    const struct toml_entry *entry = toml_find(&toml, path);
    if (!entry || entry->kind != TOML_VALUE)
        return text;
    const char *line = text + entry->start;
    return splice(text, entry->start, entry->end,
                  format("%.*s= %s%s", (int)strcspn(line, "="), line, value, strstr(text, "\r\n") ? "\r\n" : "\n"));
}

const char *toml_remove(const char *text, const char *path)
{
    const struct toml toml = entries_of(text);
    for (size_t i = toml.count; i-- > 0;)
        if (toml.items[i].kind != TOML_NESTED && toml_within(toml.items[i].path, path))
            text = splice(text, toml.items[i].start, toml.items[i].end, "");
    return text;
}

const char *toml_array(struct strings items)
{
    struct strings quoted = {0};
    EACH (item, items)
        PUSH(quoted, toml_quote(*item));
    return format("[%s]", join(quoted, ", "));
}
