#include "confined/inspect/command/absent.h"

#include <ctype.h>
#include <string.h>

#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/follower.h"
#include "confined/inspect/command/wrappers.h"

enum {
    MOST_FOLDERS = 64
};

/* Shell builtins that are not followed. They need no file on PATH. */
static const char other_builtins[] = ". bg bind caller compgen complete compopt dirs fc fg help history logout source "
                                     "suspend times unalias";
/* An empty or absent folder usually suggests a volume. These are exceptions: many images leave them so. */
static const char usual_folders[] = USUAL_PATH ":/usr/games:/usr/local/games:/usr/local/nvidia/bin:/usr/local/cuda/bin";
static const char environment_folders[] = "/opt/*/bin /opt/*/envs/*/bin /root/*/bin /root/*/envs/*/bin /*/.venv/bin";

/* Whether the name has only ordinary characters. Any other may belong to shell syntax that was not expanded. */
static bool is_plain(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("/._+-", *at))
            return false;
    return *name && *name != '-';
}

/* Whether the command fails without that file, and nothing that ran before can have made it. */
static bool is_needed(const struct shell *shell, const char *name, enum truth reached)
{
    const struct follower *follower = shell->context;
    return follower->options->scan.folder && reached == YES && shell->vital && !follower->setup_depth &&
           is_plain(name) && !follower->image_may_differ && !follower->unsettled && !follower->command.programs.count &&
           !follower->command.lost.count && !strstr(name, "nvidia") && !equal(path_name(name), "nvcc") &&
           !tool_is_mounted(path_name(name));
}

static bool awaits_volume(const char *folder)
{
    struct listing listing;
    struct listed item;
    if (!listing_open(folder, &listing))
        return true;
    const bool empty = !listing_next(&listing, &item);
    listing_close(&listing);
    return empty;
}

/* The folder on the way to `folder` that we cannot enter, and that only root may, if the user is not root; or NULL. */
static const char *closed_to_user(const struct shell *shell, const char *folder)
{
    const struct follower *follower = shell->context;
    struct stat status;
    if (!follower->options->scan.folder || !shell->scope.uid || !is_known(folder))
        return NULL;
    while (folder[1] && !file_status(folder, &status))
        folder = path_parent(folder);
    const bool closed =
        folder[1] && S_ISDIR(status.st_mode) && !status.st_uid && !(status.st_mode & (S_IXGRP | S_IXOTH));
    return closed && !file_status(format("%s/.", folder), &status) ? folder : NULL;
}

/* Another file of that name: on the image's own PATH or in an environment, or for a path, beside the script. */
static const char *copy_of(const struct shell *shell, const char *name, bool on_path)
{
    const struct follower *follower = shell->context;
    if (!on_path) {
        const char *script = shell->scope.script;
        const char *beside = script && *script == '/' ? path_real(path_join(path_parent(script), name)) : NULL;
        return *name != '/' && beside && is_regular_file(beside) ? beside : NULL;
    }
    const char *copy = entry_search(&(struct entry){*follower->options}, name);
    const struct strings patterns = split(environment_folders, " ");
    EACH (pattern, patterns)
        copy = copy ? copy : last_of(paths_matching(path_join(*pattern, name)));
    return copy;
}

/* The file that the name would run if it had execute permission, or NULL. */
static const char *not_executable(const struct shell *shell, const char *name)
{
    const char *path = strchr(name, '/') ? scope_path(&shell->scope, name) : scope_search(&shell->scope, name);
    return path && is_regular_file(path) ? path : NULL;
}

/* Records the obstacle, unless one of the folders may yet provide the file. `unusable` is the result of
 * not_executable. */
static void report_absent(const struct shell *shell, const char *name, struct strings folders, bool on_path,
                          const char *unusable)
{
    struct obstacle obstacle = {on_path ? name : scope_path(&shell->scope, name), .copy = copy_of(shell, name, on_path),
                                .final = true};
    const struct strings usual = split(usual_folders, ":");
    if (folders.count > MOST_FOLDERS)
        return;
    EACH (given, folders) {
        const char *folder = scope_path(&shell->scope, *given), *path = path_join(folder, path_name(name));
        const char *closed = closed_to_user(shell, folder);
        struct stat status;
        if (closed) {
            obstacle.closed = closed;
            PUSH(obstacle.searched, path);
            continue;
        }
        if (unusable && equal(path_real(path), path_real(unusable)) && file_status(path, &status)) {
            obstacle.path = path_real(unusable);
            obstacle.mode = format("%03o", status.st_mode & ACCESSPERMS);
        } else if (!is_known(path) || path_is_kernels(path) || file_link_status(path, &status)) {
            return;
        }
        /* A folder that is closed to us may hold the file. */
        if (is_directory(folder) && !file_status(format("%s/.", folder), &status))
            return;
        if (!obstacle.copy && !(on_path && strings_contain(usual, folder)) && awaits_volume(folder))
            return;
        PUSH(obstacle.searched, or_else(path_reached(path), path));
    }
    if (obstacle.searched.count)
        follower_add_obstacle(shell->context, obstacle, YES);
}

/* Reports a name that got a carriage return from a settings file with CR LF endings. No volume would bring such a
 * file. */
static void report_name_with_cr(const struct shell *shell, const char *name, enum truth reached)
{
    struct follower *follower = shell->context;
    const char *clean = join(split(name, "\r"), "");
    if (follower->crlf_file && strchr(name, '\r') && is_needed(shell, clean, reached))
        follower_add_obstacle(follower, (struct obstacle){follower->crlf_file, .name_with_cr = clean, .final = true},
                              YES);
}

void absent_script(const struct shell *shell, const char *name, enum truth reached)
{
    report_name_with_cr(shell, name, reached);
    struct strings folders = {0};
    PUSH(folders, path_parent(scope_path(&shell->scope, name)));
    if (is_needed(shell, name, reached))
        report_absent(shell, name, folders, false, NULL);
}

void absent_program(const struct shell *shell, const char *name, enum truth reached)
{
    const struct entry entry = scope_entry(&shell->scope);
    const bool may_be_builtin = shell->depth && (has_word(other_builtins, name) || wrapper_is_conda(name) ||
                                                 values_after(shell->scope.inherited, "BASH_FUNC_").count);
    const bool on_path = !strchr(name, '/');
    const char *unusable = not_executable(shell, name);
    struct strings folders = {0};
    if (on_path)
        folders = split(or_else(entry_variable(&entry, "PATH"), USUAL_PATH), ":");
    else
        PUSH(folders, path_parent(scope_path(&shell->scope, name)));
    report_name_with_cr(shell, name, reached);
    if (!(on_path && may_be_builtin) && is_needed(shell, name, reached))
        report_absent(shell, name, folders, on_path, unusable);
    struct follower *follower = shell->context;
    const char *closed = NULL;
    for (size_t i = 0; i < folders.count && i < MOST_FOLDERS && !closed; i++)
        closed = closed_to_user(shell, scope_path(&shell->scope, folders.items[i]));
    if (unusable)
        follower_note(&follower->command.lost, format("%s, which is not executable", unusable));
    else if (closed && !equal(name, "nvcc"))
        follower_note(&follower->command.lost, format("%s, since the container's user may not enter %s", name, closed));
    else
        follower_miss(follower, name);
}
