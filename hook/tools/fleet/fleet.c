#include "tools/fleet/fleet.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "tools/fleet/node_labels.h"
#include "tools/saved_host.h"

#define MOST_FILE_BYTES (512 * MIB) /* kubectl prints up to 100 KiB a node */

enum {
    MOST_DEPTH = 8
};

struct loading {
    struct fleet *fleet;
    struct assumptions given;
    bool has_nodes;
    json_t *names; /* a set */
    json_t *lists; /* the lists of earlier saved hosts, by their checksums */
};

/* Why a file of hosts may not be JSON, or NULL. */
static const char *likely_cause(struct bytes text)
{
    if (!text.size)
        return "it is empty, so the command that wrote it may have failed";
    if (starts_with(text.data, UTF16_MARK) || !text.data[0] || (text.size > 1 && !text.data[1]))
        return "it is UTF-16, as PowerShell's > writes it, so convert it with `iconv -f UTF-16 -t UTF-8`";
    if (starts_with(text.data, "apiVersion:") || starts_with(text.data, "NAME "))
        return "kubectl needs `-o json`";
    return NULL;
}

static json_t *read_document(const char *path, struct error *error)
{
    scoped_fd const int fd = equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct bytes text;
    if (fd < 0) {
        error_set(error, true, "cannot read %s", path);
        return NULL;
    }
    path = equal(path, "-") ? "standard input" : path;
    if (!file_read_fd(fd, MOST_FILE_BYTES, &text, error)) {
        error_prefix(error, "%s", path);
        return NULL;
    }
    json_t *document = json_parse_object(text, path, 0, error);
    if (!document && likely_cause(text))
        error->message = format("%s; %s", error->message, likely_cause(text));
    free(text.data);
    return document;
}

/* Most of a saved host is its driver's files, which thousands of hosts have alike. */
static void share_lists(json_t *saved, json_t *lists)
{
    const char *key;
    json_t *list;
    json_object_foreach (saved, key, list) {
        if (!json_is_array(list))
            continue;
        char *text = json_format(list, JSON_COMPACT), *sum = format("%" PRIx64, checksum(0, text, strlen(text)));
        json_t *earlier = json_object_get(lists, sum);
        if (json_equal(earlier, list))
            json_object_set(saved, key, earlier);
        else
            json_object_set(lists, sum, list);
        free(text);
        free(sum);
    }
}

/* A host that was saved without "processor" usually still shows its processor in its libraries' paths. */
static const struct processor *processor_of(json_t *saved, const struct host *host)
{
    const struct processor *both[] = {processor_named("amd64"), processor_named("arm64")};
    if (json_string_at(saved, "processor"))
        return processor_named(json_string_at(saved, "processor"));
    EACH (file, host->driver.files)
        EACH_IN_ARRAY (processor, both)
            if (file->kind == FILE_LIBRARY && file->path && strstr(file->path, (*processor)->triplet))
                return *processor;
    return NULL;
}

static bool add_saved(struct loading *loading, const char *path, json_t *saved, struct error *error)
{
    struct host *host = allocate(1, sizeof *host);
    share_lists(saved, loading->lists);
    if (!saved_host_read(saved, host, error))
        return false;
    const char *name = path_name(path), *dot = strrchr(name, '.');
    name = equal_nocase(dot, ".json") && dot != name ? copy_part(name, (size_t)(dot - name)) : name;
    name = json_object_get(loading->names, name) ? path : name;
    json_object_set_new_nocheck(loading->names, name, json_null());
    PUSH(loading->fleet->hosts, {name, host, processor_of(saved, host)});
    return true;
}

static bool add_file(struct loading *loading, const char *path, struct error *error)
{
    json_t *document = read_document(path, error);
    if (!document)
        return false;
    const bool nodes = nodes_are_in(document);
    const bool added =
        nodes ? nodes_add(document, loading->given, loading->fleet, error) : add_saved(loading, path, document, error);
    loading->fleet->open_ended |= nodes;
    loading->has_nodes |= nodes;
    if (nodes)
        json_decref(document);
    return added || fail_within(error, "%s", equal(path, "-") ? "standard input" : path);
}

/* Whether a file that is not named .json seems to describe hosts. Such a file is an error, since skipping it would make
 * the fleet smaller than its owner believes. */
static bool may_hold_hosts(const char *path)
{
    const char *suffix = strrchr(path_name(path), '.');
    if (equal_nocase(suffix, ".yaml") || equal_nocase(suffix, ".yml"))
        return true;
    scoped_fd const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    char head[64] = "";
    if (fd < 0 || read(fd, head, sizeof head - 1) < 0)
        return true;
    const char *start = trim(without_utf8_mark(head));
    /* JSON, YAML, what `kubectl get` and `kubectl describe` print by default, and gzip. */
    static const char *const beginnings[] = {
        "{", UTF16_MARK, "apiVersion:", "---\napiVersion:", "NAME  ", "Name:  ", "\x1f\x8b"};
    EACH_IN_ARRAY (beginning, beginnings)
        if (starts_with(start, *beginning))
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH */
static bool add_folder(struct loading *loading, const char *folder, unsigned depth, struct error *error)
{
    if (depth > MOST_DEPTH)
        return fail(error, "%s lies more than %d folders deep", folder, MOST_DEPTH);
    const struct strings names = directory_names(folder);
    if (!names.count && errno)
        return fail_errno(error, "cannot read %s", folder);
    EACH (name, names) {
        const char *path = path_join(folder, *name);
        bool added = true;
        if (is_directory(path))
            added = **name == '.' || add_folder(loading, path, depth + 1, error);
        else if (equal_nocase(strrchr(*name, '.'), ".json"))
            added = add_file(loading, path, error);
        else if (**name != '.' && may_hold_hosts(path))
            added =
                fail(error, "%s may hold hosts, and only .json files are read; save it as JSON, or move it away", path);
        if (!added)
            return false;
    }
    return true;
}

/* A folder stands for the .json files in it and beneath it. */
static bool add_path(struct loading *loading, const char *path, struct error *error)
{
    if (equal(path, "-") || !is_directory(path))
        return add_file(loading, path, error);
    loading->fleet->open_ended = true;
    const size_t before = loading->fleet->hosts.count;
    if (!add_folder(loading, path, 0, error))
        return false;
    return loading->fleet->hosts.count > before || fail(error, "there is no .json file in %s", path);
}

bool fleet_load(struct strings paths, struct assumptions given, struct fleet *fleet, struct error *error)
{
    struct loading loading = {.fleet = fleet, .given = given, .names = json_object(), .lists = json_object()};
    fleet->from_files = paths.count > 0;
    EACH (path, paths)
        if (!add_path(&loading, *path, error))
            return false;
    if (paths.count && !loading.has_nodes && (given.driver || given.brand)) {
        *error = (struct error){"a saved host has its own brand and driver; --brand and --driver are for nodes",
                                FLEET_MISUSED};
        return false;
    }
    return true;
}
