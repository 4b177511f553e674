#include "confined/inspect/scan.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include "base/platform.h"
#include "confined/inspect/binaries.h"
#include "model/places.h"

enum {
    MOST_SECONDS = 45, /* of the minute that `check` allows */
    MOST_DEPTH = 128,
    MOST_FILES = 4096,
    MOST_SITES = 256,
    MOST_LIBRARIES = 65536,
    MOST_NAMED = 3,
    MOST_KEPT = 256, /* of the paths in a tally, so that each can be waived */
    FILES_PER_CLOCK = 1024,
    SMALLEST_UNMARKED = 16 * 1024 /* a smaller file is opened only if its mode or its name says that it is code */
};

/* Most files of an environment end so, and none of them is a program or a library. */
static const char passed_suffixes[] = "py pyc pyi pxd pyx h hh hpp hxx cuh inc inl c cc cpp cu cmake a o debug txt md "
                                      "rst html css js ts map json yaml yml xml toml csv gz mo pm pod png svg jpg";

/* Things that were passed over, of which the first few are named. */
struct tally {
    struct strings first;
    uint64_t count;
};

struct walk {
    struct scan scan;
    const struct image_scan *scope;
    char path[PATH_MAX];
    size_t libraries;
    uid_t uid; /* of the container's user */
    bool overdue;
    struct tally closed, private, caches, stubs, deep, damaged, foreign, surplus;
};

static int64_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

bool scan_is_overdue(const struct scan *scan)
{
    return seconds_now() > scan->deadline;
}

static const char *here(const struct walk *walk)
{
    return copy_part(walk->path, sizeof walk->path);
}

static void tally_add(struct tally *tally, const struct walk *walk)
{
    if (tally->count++ < MOST_KEPT)
        PUSH(tally->first, here(walk));
}

static const char *tally_words(const struct tally *tally, const char *what)
{
    const char *more = tally->count > MOST_NAMED ? format(" and %zu more", (size_t)tally->count - MOST_NAMED) : "";
    const struct strings named = {tally->first.items, *more ? MOST_NAMED : tally->first.count};
    return format("%s: %s%s", what, join(named, ", "), more);
}

static void report_gap(struct walk *walk, const struct tally *tally, const char *what)
{
    if (!tally->count)
        return;
    struct gap gap = {.what = tally_words(tally, what), .hides_code = true};
    if (tally->count == tally->first.count)
        gap.paths = tally->first;
    PUSH(walk->scan.gaps, gap);
}

static void excuse(struct walk *walk, const struct tally *tally, const char *what)
{
    if (tally->count)
        PUSH(walk->scan.excused, tally_words(tally, what));
}

/* Records a file or folder that we cannot read. The container may still be able to use it, unless its mode also
 * shuts out the container's user. */
static void note_closed(struct walk *walk)
{
    struct stat status;
    const bool private = walk->uid && file_status(walk->path, &status) && status.st_uid != walk->uid &&
                         !(status.st_mode & (S_IRWXG | S_IRWXO));
    tally_add(private ? &walk->private : &walk->closed, walk);
}

static void note_library(struct walk *walk, const char *name)
{
    bool is_new;
    void **place = walk->libraries < MOST_LIBRARIES ? map_slot(&walk->scan.libraries, name, &is_new) : NULL;
    if (!place || (!is_new && strcmp(walk->path, *place) > 0)) /* so that the order of a listing does not matter */
        return;
    walk->libraries++;
    *place = copy_part(walk->path, sizeof walk->path);
}

static void read_elf(struct walk *walk)
{
    scoped_fd const int fd = file_open_regular(walk->path, &(struct error){0});
    struct object object;
    if (fd < 0 || !object_read(fd, &object))
        return;
    const bool wanted = object_uses_gpu(&object) || object_uses_torch(&object);
    walk->scan.elf_files++;
    if (wanted && !object.native)
        tally_add(&walk->foreign, walk);
    else if (wanted && walk->scan.files.count == MOST_FILES)
        tally_add(&walk->surplus, walk);
    else if (wanted)
        PUSH(walk->scan.files, here(walk));
    else if (object.damaged && object.native)
        tally_add(&walk->damaged, walk);
    object_free(&object);
}

static void visit_file(struct walk *walk, const struct listing *listing, const struct listed *item)
{
    const char *dot = strrchr(item->name, '.');
    if (dot && has_word(passed_suffixes, dot + 1))
        return;
    const bool library = strstr(item->name, ".so") != NULL;
    struct stat status;
    Elf64_Ehdr head;
    if (library && item->type != S_IFREG)
        note_library(walk, item->name);
    if (item->type != S_IFREG)
        return;
    if (!library && listing_status(listing, item->name, &status) && status.st_size < SMALLEST_UNMARKED &&
        !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return;
    const ssize_t count = listing_peek(listing, item->name, &head, sizeof head);
    if (count < 0 && errno != ENOENT)
        note_closed(walk);
    if (count != sizeof head || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
        (head.e_type != ET_DYN && head.e_type != ET_EXEC))
        return;
    const bool native = head.e_machine == image_processor->elf_machine;
    if (native && library)
        note_library(walk, item->name);
    if (native && equal(dot, ".node") && walk->scan.addons.count < MOST_FILES)
        PUSH(walk->scan.addons, here(walk));
    read_elf(walk);
}

/* A package manager's cache holds each package apart from what it needs, so nothing in it can be loaded. */
static bool is_cache(const char *path, const char *name)
{
    if (equal(name, "pkgs"))
        return is_regular_file(path_join(path, "urls.txt")) || is_directory(path_join(path, "../conda-meta"));
    return ends_with(path, "/.cache/uv") || ends_with(path, "/.cache/pip") || ends_with(path, "/.cache/rattler");
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH */
static void visit_folder(struct walk *walk, size_t length, unsigned depth)
{
    const char *path = length ? walk->path : "/", *name = path_name(path);
    struct listing listing;
    if (path_is_kernels(path) || equal(path, PRIVATE_DIR))
        return;
    if (equal(name, "stubs") && strstr(path, "/lib")) {
        tally_add(&walk->stubs, walk);
        return;
    }
    if (depth > MOST_DEPTH || is_cache(path, name)) {
        tally_add(depth > MOST_DEPTH ? &walk->deep : &walk->caches, walk);
        return;
    }
    if (!listing_open(path, &listing)) {
        note_closed(walk);
        return;
    }
    /* Past MOST_SITES, a site's files are judged one by one, and a conda prefix's files have no owner. */
    if ((equal(name, "site-packages") || equal(name, "dist-packages")) && walk->scan.sites.count < MOST_SITES)
        PUSH(walk->scan.sites, here(walk));
    if (equal(name, "conda-meta") && walk->scan.prefixes.count < MOST_SITES)
        PUSH(walk->scan.prefixes, path_parent(path));
    for (struct listed item; !walk->overdue && listing_next(&listing, &item);) {
        if (length + strlen(item.name) + 2 > sizeof walk->path) {
            tally_add(&walk->deep, walk);
            continue;
        }
        const char *end = stpcpy(stpcpy(walk->path + length, "/"), item.name);
        if (item.type == S_IFDIR)
            visit_folder(walk, (size_t)(end - walk->path), depth + 1);
        else
            visit_file(walk, &listing, &item);
        walk->path[length] = '\0';
        walk->scan.seen += item.type != S_IFDIR;
        if (walk->scan.seen % FILES_PER_CLOCK == 0)
            walk->overdue = scan_is_overdue(&walk->scan);
        if (walk->scope->files)
            *walk->scope->files = walk->scan.seen;
    }
    listing_close(&listing);
}

struct scan scan_image(const struct image_options *options)
{
    const struct image_scan *scope = &options->scan;
    struct walk *walk = allocate(1, sizeof *walk);
    walk->scope = scope;
    walk->uid = options->uid;
    walk->scan.deadline = seconds_now() + MOST_SECONDS;
    if (!equal(scope->folder, "/"))
        strncpy(walk->path, scope->folder, sizeof walk->path - 1);
    visit_folder(walk, strlen(walk->path), 0);
    report_gap(walk, &walk->closed, "what could not be read");
    report_gap(walk, &walk->deep, "folders that are nested too deeply");
    report_gap(walk, &walk->damaged, "damaged ELF files");
    report_gap(walk, &walk->surplus, format("GPU code past the first %d files", MOST_FILES));
    excuse(walk, &walk->private, "what the container's user may not use");
    excuse(walk, &walk->caches, "package caches, from which nothing is loaded");
    excuse(walk, &walk->stubs, "folders of stubs, which are for the linker alone");
    excuse(walk, &walk->foreign, format("GPU code for another processor than %s", image_processor->name));
    strings_sort(walk->scan.files);
    strings_sort(walk->scan.addons);
    strings_sort(walk->scan.sites);
    return walk->scan;
}

struct strings scan_files_in(const struct scan *scan, const char *path)
{
    struct strings files = {0};
    EACH (file, scan->files)
        if (path_within(*file, path))
            PUSH(files, *file);
    return files;
}
