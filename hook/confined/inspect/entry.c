#include "confined/inspect/entry.h"

#include <string.h>

enum {
    MOST_INTERPRETER_LINE = 256,
    MOST_FOLDERS = 256
};

const char *entry_variable(const struct entry *entry, const char *name)
{
    const char *value = env_value(entry->options.env, name);
    return value && *value ? value : NULL;
}

const char *entry_path(const struct entry *entry, const char *path)
{
    if (equal(path, "."))
        return or_else(entry->options.cwd, "/");
    return *path == '/' ? path : path_join(or_else(entry->options.cwd, "/"), or_else(after(path, "./"), path));
}

static bool is_program(const char *path)
{
    struct stat status;
    return file_status(path, &status) && S_ISREG(status.st_mode) && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

const char *entry_search(const struct entry *entry, const char *name)
{
    if (strchr(name, '/'))
        return is_program(entry_path(entry, name)) ? entry_path(entry, name) : NULL;
    const struct strings folders = split(or_else(entry_variable(entry, "PATH"), USUAL_PATH), ":");
    for (size_t i = 0; i < folders.count && i < MOST_FOLDERS; i++) {
        const char *path = path_join(entry_path(entry, folders.items[i]), name);
        if (is_program(path))
            return path;
    }
    return NULL;
}

enum account_field {
    ACCOUNT_NAME = 0,
    ACCOUNT_UID = 2
};

/* The fields of the first line of /etc/passwd that has this value, or none. Empty fields are left out. */
static struct strings account_with(enum account_field field, const char *value)
{
    const struct strings accounts = split(file_text("/etc/passwd", MIB), "\n");
    EACH (account, accounts) {
        const struct strings fields = split(*account, ":");
        if (fields.count >= 6 && equal(fields.items[field], value))
            return fields;
    }
    return (struct strings){0};
}

struct account entry_account(const char *user)
{
    const char *name = copy_part(user, strcspn(user, ":"));
    uint64_t uid;
    const bool numeric = parse_number(name, UINT32_MAX, &uid);
    const struct strings fields = account_with(numeric ? ACCOUNT_UID : ACCOUNT_NAME, name);
    if (!fields.count || !parse_number(fields.items[ACCOUNT_UID], UINT32_MAX, &uid))
        return (struct account){numeric ? (uid_t)uid : UNKNOWN_UID};
    return (struct account){(uid_t)uid, fields.items[fields.count - 2], last_of(fields)};
}

uid_t entry_uid_of(const char *image_user)
{
    const uid_t uid = entry_account(image_user).uid;
    return uid == UNKNOWN_UID ? 0 : uid;
}

/* Without HOME, the runtime takes the home from /etc/passwd. `split` drops an empty comment field, so the fields are
 * counted from the end. */
const char *entry_home(const struct entry *entry)
{
    if (entry_variable(entry, "HOME"))
        return entry_variable(entry, "HOME");
    const struct strings account = account_with(ACCOUNT_UID, format("%u", entry->options.uid));
    if (account.count)
        return account.items[account.count - 2];
    return entry->options.uid == 0 ? "/root" : "/";
}

struct interpreter_line entry_interpreter(const char *path)
{
    char line[MOST_INTERPRETER_LINE + 1] = "";
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    if (fd < 0 || file_read_at(fd, 0, line, sizeof line - 1) < 2 || !starts_with(line, "#!"))
        return (struct interpreter_line){0};
    const char *text = copy_part(line + 2, strcspn(line + 2, "\n"));
    return (struct interpreter_line){split(text, BLANKS), ends_with(text, "\r")};
}
