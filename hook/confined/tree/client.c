#include "confined/tree/client.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "confined/tree/handles.h"
#include "confined/tree/server.h"

#define MOST_LISTING_BYTES (256 * MIB)

enum {
    MOST_LINKS = 40
};

struct entry {
    const char *name; /* its record lies before it, and the extra bytes after */
    uint32_t mode, layer;
    struct folder *folder; /* when it is one */
};

/* A folder of the merged tree. It is listed when it is first looked into. */
struct folder {
    struct entry *parent, *self;
    LIST(uint32_t) layers;      /* that have a folder at this path, from the top */
    LIST(struct entry) entries; /* by name */
    bool listed;
    int failure; /* the errno of its listing */
};

/* Where a path has led: an entry, and the folder that holds it. */
struct place {
    struct entry *entry, *parent;
};

/* What base/file.c takes for a DIR. */
struct cursor {
    struct entry *folder;
    size_t next;
    struct dirent current;
};

static int channel;
static struct folder root_folder;
static struct entry root = {"", S_IFDIR | 0755, .folder = &root_folder};

static bool fail_with_errno(int cause)
{
    errno = cause;
    return false;
}

static struct tree_record record_of(const struct entry *entry)
{
    struct tree_record record = {.mode = entry->mode};
    if (entry != &root)
        memcpy(&record, entry->name - sizeof record, sizeof record);
    return record;
}

static const char *extra_of(const struct entry *entry)
{
    return entry->name + strlen(entry->name) + 1;
}

/* Writes the path of a place at the end of `buffer`, which has PATH_MAX bytes, and returns where the path starts. */
static const char *path_of(struct place place, char *buffer)
{
    char *start = buffer + PATH_MAX - 1;
    *start = '\0';
    for (; place.entry != &root; place = (struct place){place.parent, place.parent->folder->parent}) {
        const size_t length = strlen(place.entry->name);
        if (length >= (size_t)(start - buffer)) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        start = memcpy(start - length, place.entry->name, length);
        *--start = '/';
    }
    return *start ? start : "/";
}

/* A server that has gone is an I/O error, which base/file.c never takes for a missing file. */
static bool ask(enum tree_question question, uint32_t layer, struct place place, struct message *reply)
{
    char buffer[PATH_MAX];
    const char *path = path_of(place, buffer);
    if (!path || !message_ask(channel, question, layer, path, MOST_LISTING_BYTES, reply))
        return path && fail_with_errno(EIO);
    if (reply->kind)
        free(reply->data.data);
    return !reply->kind || fail_with_errno((int)reply->kind);
}

static bool take_records(struct bytes records, uint32_t layer, struct folder *folder)
{
    for (size_t at = 0; at < records.size;) {
        struct tree_record record;
        if (records.size - at < sizeof record)
            return fail_with_errno(EIO);
        memcpy(&record, records.data + at, sizeof record);
        const char *name = records.data + at + sizeof record;
        at += sizeof record + strlen(name) + record.extra + 2;
        if (at > records.size)
            return fail_with_errno(EIO);
        if (*name && strlen(name) <= NAME_MAX)
            PUSH(folder->entries, {name, record.mode, layer});
    }
    return true;
}

/* Within one layer a file sorts before a whiteout of the same name, because the whiteout hides only the layers
 * below. */
static int by_name_then_layer(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const int order = strcmp(a->name, b->name);
    if (order)
        return order;
    if (a->layer != b->layer)
        return a->layer < b->layer ? -1 : 1;
    return !a->mode - !b->mode;
}

/* Keeps only the top layer's entry for each name. If that entry is a folder, the folders of the same name in the layers
 * directly below are merged into it. */
static void merge(struct folder *folder)
{
    struct entry *all = folder->entries.items;
    const size_t count = folder->entries.count;
    if (count)
        qsort(all, count, sizeof *all, by_name_then_layer);
    folder->entries.count = 0;
    for (size_t first = 0, next = 0; first < count; first = next) {
        struct entry top = all[first];
        if (S_ISDIR(top.mode))
            top.folder = allocate(1, sizeof *top.folder);
        for (bool merging = true; next < count && equal(all[next].name, top.name); next++)
            if ((merging = merging && S_ISDIR(all[next].mode) && top.folder))
                PUSH(top.folder->layers, all[next].layer);
        if (top.folder) {
            top.folder->parent = folder->self;
            top.folder->self = &all[folder->entries.count];
        }
        if (top.mode)
            all[folder->entries.count++] = top;
    }
}

static bool enter(const struct entry *entry)
{
    struct folder *folder = entry->folder;
    if (!folder)
        return fail_with_errno(ENOTDIR);
    if (folder->listed)
        return !folder->failure || fail_with_errno(folder->failure);
    folder->listed = true;
    EACH (layer, folder->layers) {
        struct message reply;
        if (!ask(TREE_LIST, *layer, (struct place){folder->self, folder->parent}, &reply) ||
            !take_records(reply.data, *layer, folder))
            return fail_with_errno(folder->failure = errno);
        if (reply.number)
            break;
    }
    merge(folder);
    return true;
}

static int by_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct entry *)entry)->name);
}

static bool step(struct place *place, const char *name)
{
    const struct folder *folder = place->entry->folder;
    if (!enter(place->entry))
        return false;
    if (equal(name, ".."))
        *place = (struct place){folder->parent, folder->parent->folder->parent};
    else if (!equal(name, "."))
        *place = (struct place){folder->entries.count ? bsearch(name, folder->entries.items, folder->entries.count,
                                                                sizeof(struct entry), by_name)
                                                      : NULL,
                                place->entry};
    return place->entry || fail_with_errno(ENOENT);
}

/* As the kernel resolves a path in a chroot whose working directory is its root. */
static bool resolve(const char *path, bool follow_last, struct place *place)
{
    /* The rest of each path that a link has interrupted, to be resolved after the link's target. */
    const char *pending[MOST_LINKS];
    size_t depth = 0, links = 0;
    *place = (struct place){&root, &root};
    if (!*path || strlen(path) >= PATH_MAX)
        return fail_with_errno(*path ? ENAMETOOLONG : ENOENT);
    while (*path || depth) {
        if (!*path && depth)
            path = pending[--depth];
        path += strspn(path, "/");
        const size_t length = strcspn(path, "/");
        char name[NAME_MAX + 1] = "."; /* what a slash at the end stands for */
        if (length > NAME_MAX)
            return fail_with_errno(ENAMETOOLONG);
        if (length)
            *(char *)mempcpy(name, path, length) = '\0';
        path += length;
        if (!step(place, name))
            return false;
        if (!S_ISLNK(place->entry->mode) || !(follow_last || *path || depth))
            continue;
        if (++links > MOST_LINKS)
            return fail_with_errno(ELOOP);
        if (*path)
            pending[depth++] = path;
        path = extra_of(place->entry);
        if (!*path)
            return fail_with_errno(ENOENT);
        struct entry *from = *path == '/' ? &root : place->parent;
        *place = (struct place){from, from->folder->parent};
    }
    return true;
}

static int status_of(const struct entry *entry, struct stat *status)
{
    const struct tree_record record = record_of(entry);
    *status = (struct stat){.st_dev = record.device,
                            .st_ino = record.inode,
                            .st_mode = record.mode,
                            .st_nlink = 1,
                            .st_size = (off_t)record.size};
    return 0;
}

/* Takes over `fd`. The first descriptor for each content file stays open, and later ones are closed. */
static int open_part(const struct tree_part *part, int fd, uint64_t size)
{
    static struct content_file *files[CONTENT_MOST_FILES];
    struct content_file **file = &files[part->number];
    if (*file) {
        close(fd);
    } else {
        *file = allocate(1, sizeof **file);
        **file = (struct content_file){(uint32_t)part->number, fd, part->is_extract ? extract_open(fd) : NULL};
    }
    errno = EIO;
    return part->is_extract && !(*file)->extract ? -1 : handle_open(*file, part->held, size);
}

static int open_place(struct place place)
{
    struct message reply;
    if (!S_ISREG(place.entry->mode)) {
        errno = place.entry->folder ? EISDIR : EINVAL;
        return -1;
    }
    if (!ask(TREE_OPEN, place.entry->layer, place, &reply))
        return -1;
    struct tree_part part = {.number = CONTENT_MOST_FILES};
    if (reply.data.size == sizeof part)
        memcpy(&part, reply.data.data, sizeof part);
    free(reply.data.data);
    if (reply.fd < 0 || part.number >= CONTENT_MOST_FILES) {
        errno = reply.fd < 0 ? EMFILE : EIO; /* there is no other reason for a descriptor not to arrive */
        return -1;
    }
    return part.is_part ? open_part(&part, reply.fd, record_of(place.entry).size) : reply.fd;
}

static int tree_open(const char *path)
{
    struct place place;
    return resolve(path, true, &place) ? open_place(place) : -1;
}

static int tree_stat(const char *path, struct stat *status)
{
    struct place place;
    return resolve(path, true, &place) ? status_of(place.entry, status) : -1;
}

static int tree_lstat(const char *path, struct stat *status)
{
    struct place place;
    return resolve(path, false, &place) ? status_of(place.entry, status) : -1;
}

static ssize_t tree_readlink(const char *path, char *target, size_t size)
{
    struct place place;
    if (!resolve(path, false, &place) || !(S_ISLNK(place.entry->mode) || fail_with_errno(EINVAL)))
        return -1;
    size = strnlen(extra_of(place.entry), size);
    memcpy(target, extra_of(place.entry), size);
    return (ssize_t)size;
}

static char *tree_realpath(const char *path, char *real)
{
    struct place place;
    const char *found = resolve(path, true, &place) ? path_of(place, real) : NULL;
    return found ? memmove(real, found, strlen(found) + 1) : NULL;
}

static DIR *tree_opendir(const char *path)
{
    struct place place;
    if (!resolve(path, true, &place) || !enter(place.entry))
        return NULL;
    struct cursor *cursor = allocate(1, sizeof *cursor);
    cursor->folder = place.entry;
    return (DIR *)cursor;
}

static struct dirent *tree_readdir(DIR *directory)
{
    struct cursor *cursor = (struct cursor *)directory;
    const struct folder *folder = cursor->folder->folder;
    if (cursor->next == folder->entries.count)
        return NULL;
    const struct entry *entry = &folder->entries.items[cursor->next++];
    cursor->current.d_ino = cursor->next;
    cursor->current.d_type = (unsigned char)IFTODT(entry->mode);
    memcpy(cursor->current.d_name, entry->name, strlen(entry->name) + 1);
    return &cursor->current;
}

static int tree_closedir(DIR *directory)
{
    free(directory);
    return 0;
}

static int tree_status_in(DIR *directory, const char *name, struct stat *status)
{
    struct place place = {((struct cursor *)directory)->folder, &root};
    return step(&place, name) ? status_of(place.entry, status) : -1;
}

static ssize_t tree_peek_in(DIR *directory, const char *name, void *head, size_t size)
{
    struct place place = {((struct cursor *)directory)->folder, &root};
    if (!step(&place, name))
        return -1;
    const struct tree_record record = record_of(place.entry);
    size = size < record.size ? size : record.size;
    if (S_ISREG(record.mode) && size <= record.extra) {
        memcpy(head, extra_of(place.entry), size);
        return (ssize_t)size;
    }
    scoped_fd const int fd = open_place(place);
    return fd < 0 ? -1 : file_read_at(fd, 0, head, size);
}

bool tree_attach(int server, struct error *error)
{
    static struct file_calls calls = {
        .open = tree_open,
        .stat = tree_stat,
        .lstat = tree_lstat,
        .readlink = tree_readlink,
        .realpath = tree_realpath,
        .opendir = tree_opendir,
        .readdir = tree_readdir,
        .closedir = tree_closedir,
        .status_in = tree_status_in,
        .peek_in = tree_peek_in,
    };
    struct message reply;
    channel = server;
    if (!message_ask(channel, TREE_COUNT, 0, "", 0, &reply) || reply.number > TREE_MOST_LAYERS)
        return fail(error, "the process that holds its files does not answer");
    root_folder = (struct folder){&root, &root};
    for (uint32_t layer = 0; layer < reply.number; layer++)
        PUSH(root_folder.layers, layer);
    handles_serve(&calls);
    file_calls = &calls;
    return true;
}
