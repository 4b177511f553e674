#include "tools/target/stored_image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "confined/unpack/digest.h"
#include "tools/target/registry.h"

#define MAGIC(offset, text)                                                                                            \
    {                                                                                                                  \
        offset, sizeof text - 1, text                                                                                  \
    }

/* gzip, zstd, xz, bzip2 and tar. */
static const struct {
    size_t offset, size;
    const char *bytes;
} magics[] = {MAGIC(0, "\x1f\x8b"), MAGIC(0, "\x28\xb5\x2f\xfd"),
              MAGIC(0, "\xfd"
                       "7zXZ"),
              MAGIC(0, "BZh"), MAGIC(257, "ustar")};

static bool looks_like_archive(const char *path)
{
    char head[512] = {0};
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    if (fd >= 0 && read(fd, head, sizeof head) > 0)
        EACH_IN_ARRAY (magic, magics)
            if (memcmp(head + magic->offset, magic->bytes, magic->size) == 0)
                return true;
    return false;
}

static bool is_layout(const char *folder)
{
    return is_regular_file(path_join(folder, "oci-layout")) && is_directory(path_join(folder, "blobs"));
}

/* As the shell's <(...) gives. Opening a named pipe could wait for ever, so that takes a prefix. */
static bool is_inherited_pipe(const char *path)
{
    struct stat status;
    return (path_within(path, "/dev") || path_within(path, "/proc/self")) && stat(path, &status) == 0 &&
           S_ISFIFO(status.st_mode);
}

static bool take_path(const char *path, const char *reference, struct stored_image *image)
{
    *image = (struct stored_image){is_layout(path) ? SOURCE_LAYOUT : SOURCE_ARCHIVE, path, reference};
    return image->source == SOURCE_LAYOUT || equal(path, "-") || looks_like_archive(path) || is_inherited_pipe(path);
}

/* As for skopeo, the path ends at the first colon; but a file whose own name has one is found too. */
bool stored_image_named(const char *name, struct stored_image *image)
{
    if (starts_with(name, "docker://")) {
        *image = (struct stored_image){SOURCE_REGISTRY, name};
        return true;
    }
    const char *prefixed =
        or_else(after(name, "oci:"), or_else(after(name, "oci-archive:"), after(name, "docker-archive:")));
    const char *path = or_else(prefixed, name), *colon = access(path, F_OK) == 0 ? NULL : strchr(path, ':');
    if (!colon)
        return take_path(path, NULL, image) || prefixed;
    /* Without a prefix, app:1 is an engine's image even when a layout named app lies here. */
    path = copy_part(path, (size_t)(colon - path));
    return (take_path(path, colon[1] ? colon + 1 : NULL, image) &&
            (image->source == SOURCE_ARCHIVE || strchr(path, '/'))) ||
           prefixed;
}

static int fetch_from_layout(void *state, const char *name, __attribute__((unused)) uint64_t size, struct error *error)
{
    const char *digest = digest_in_name(name);
    errno = ENOENT;
    const int fd = digest || equal(name, "index.json")
                       ? folder_open_beneath(*(int *)state, digest ? digest_path(digest) : name, 0)
                       : -1;
    if (fd < 0 && (errno == ELOOP || errno == ENOTDIR || errno == EINVAL))
        error_set(error, false, "the layout's %s is a link, lies behind one or is no regular file", name);
    else if (fd < 0)
        error_set(error, true, "cannot open the layout's %s", name);
    return fd;
}

json_t *stored_image_read(const struct stored_image *image, struct unpack_input input, struct image_server *server,
                          struct error *error)
{
    input.source = image->source;
    input.reference = image->reference;
    if (image->source == SOURCE_REGISTRY)
        return registry_read(image->path, input, server, error);
    scoped_fd int fd = equal(image->path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(image->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        error_set(error, true, "cannot open %s", image->path);
        return NULL;
    }
    if (isatty(fd)) {
        error_set(error, false, "it is a terminal, and an archive was expected: docker save IMAGE | gpu-hook check -");
        return NULL;
    }
    if (S_ISDIR(status.st_mode) && image->source != SOURCE_LAYOUT) {
        error_set(error, false, "%s is a folder but no OCI layout, which has oci-layout and blobs/", image->path);
        return NULL;
    }
    const struct supplier supplier = {image->source == SOURCE_LAYOUT ? fetch_from_layout : supply_descriptor, &fd,
                                      format("reading %s", image->path),
                                      S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0};
    json_t *summary = image_server_from_layers(input, &supplier, server, error);
    json_object_set_new(summary, "Piped", json_boolean(!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)));
    return summary;
}
