/* Runs in test containers.
 *   probe load NAME...   prints the file that dlopen picks for each
 *   probe open NODE...   prints "allowed" or "barred": with no driver behind a node, only the cgroup's EPERM tells */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool load(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    struct link_map *map = NULL;
    char path[PATH_MAX];
    const bool loaded = library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && realpath(map->l_name, path);
    puts(loaded ? path : "not found");
    return loaded;
}

static bool try_open(const char *path)
{
    const bool allowed = open(path, O_RDWR | O_CLOEXEC) >= 0 || errno == ENXIO || errno == ENODEV;
    printf("%s %s\n", path, allowed ? "allowed" : errno == EPERM ? "barred" : strerror(errno));
    return allowed;
}

int main(int argc, char **argv)
{
    bool fine = argc > 2;
    for (int i = 2; i < argc; i++)
        fine &= strcmp(argv[1], "load") == 0 ? load(argv[i]) : try_open(argv[i]);
    return !fine;
}
