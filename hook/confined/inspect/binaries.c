#include "confined/inspect/binaries.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "model/gpu_libraries.h"

static struct binary *binary_read(const char *path, uint64_t size)
{
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    struct object object;
    if (fd < 0 || !object_read_sized(fd, size, &object) || !object.native || !object.loadable)
        return NULL;
    struct binary *binary = allocate(1, sizeof *binary);
    *binary = (struct binary){object, copy_part(path, strlen(path))};
    return binary;
}

struct binary *binary_at(struct binaries *binaries, const char *path)
{
    bool is_new;
    void **named = map_slot(&binaries->by_path, path, &is_new);
    struct stat status;
    if (!is_new || !file_status(path, &status) || !S_ISREG(status.st_mode))
        return *named;
    char identity[2 * sizeof "ffffffffffffffff"];
    snprintf(identity, sizeof identity, "%" PRIx64 " %" PRIx64, (uint64_t)status.st_ino, (uint64_t)status.st_dev);
    void **known = map_slot(&binaries->by_identity, identity, &is_new);
    if (is_new)
        *known = binary_read(path, (uint64_t)status.st_size);
    return *named = *known;
}

const char *binaries_folder(struct binaries *binaries, const char *folder)
{
    bool is_new;
    void **known = map_slot(&binaries->folders, folder, &is_new);
    if (is_new && is_directory(folder))
        *known = path_is_plain(folder) ? copy_part(folder, strlen(folder)) : path_real(folder);
    return *known;
}

bool object_uses_gpu(const struct object *object)
{
    EACH (section, object->sections)
        if (section->kind != SECTION_RODATA)
            return true;
    EACH (name, object->needed)
        if (gpu_library_named(*name) || starts_with(*name, "libcuda.so"))
            return true;
    return false;
}

bool is_torch_library(const char *name)
{
    return starts_with(name, "libtorch.") || starts_with(name, "libtorch_") || starts_with(name, "libc10");
}

bool object_uses_torch(const struct object *object)
{
    EACH (name, object->needed)
        if (is_torch_library(*name))
            return true;
    return false;
}
