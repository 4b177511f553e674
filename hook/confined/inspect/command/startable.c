#include "confined/inspect/command/startable.h"

#include <limits.h>

#include "confined/inspect/object.h"

const char *elf_interpreter(const char *path)
{
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    struct object object;
    struct window window;
    char name[PATH_MAX];
    window_open(&window, fd);
    return fd >= 0 && object_read(fd, &object) && object.interpreter &&
                   window_string(&window, object.interpreter, name, sizeof name)
               ? copy_part(name, sizeof name)
               : NULL;
}

bool loader_is_private(const char *loader)
{
    static const char *const stores[] = {"/nix/store", "/gnu/store", "/home/linuxbrew"};
    EACH_IN_ARRAY (store, stores)
        if (path_within(loader, *store))
            return true;
    return false;
}

/* The CR becomes a part of the line's last word. Only `env -S` and Perl's options take it for a space. */
static bool cr_breaks_line(struct strings words)
{
    return words.count == 1 || !(starts_with(words.items[1], "-S") || ends_with(words.items[0], "/perl"));
}

struct obstacle obstacle_of(const struct entry *entry, const char *path, struct interpreter_line line)
{
    if (line.crlf && line.words.count && cr_breaks_line(line.words))
        return (struct obstacle){path};
    if (!entry->options.scan.folder)
        return (struct obstacle){0};
    const char *name = line.words.count ? line.words.items[0] : elf_interpreter(path);
    const char *interpreter = name ? entry_path(entry, name) : NULL;
    return interpreter && !is_regular_file(interpreter)
               ? (struct obstacle){path, interpreter, .unsettled = entry->unsettled}
               : (struct obstacle){0};
}
