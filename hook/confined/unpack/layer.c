#include "confined/unpack/layer.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "model/finding.h"

enum {
    MOST_LINKS = 40
};

/* A file's metadata and content, which its hard links share. */
struct file {
    uint32_t mode; /* 0 for a whiteout */
    uint32_t number;
    uint64_t size;
    union {
        struct {
            const struct content_file *content;
            struct range held;
            uint64_t head;
        };
        const char *target;
        struct {
            void *children; /* a tsearch tree of nodes, which no choice of names can unbalance */
            bool opaque;
        };
    };
};

struct node {
    const char *name;
    struct file file;
    struct node *parent;
};

struct lower_link {
    struct node *node;
    const char *target;
};

struct layer {
    struct node root;
    LIST(struct lower_link) lower_links;
    const struct content_file *content;
    struct budget *budget;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static struct node *child_of(const struct node *folder, const char *name)
{
    struct node *const *found =
        S_ISDIR(folder->file.mode) ? tfind(&(struct node){name}, &folder->file.children, by_name) : NULL;
    return found ? *found : NULL;
}

static struct node *add_child(struct node *folder, const char *name, uint32_t mode, struct budget *budget,
                              struct error *error)
{
    if (!budget_add_entry(budget, error))
        return NULL;
    struct node *node = allocate(1, sizeof *node + strlen(name) + 1);
    *node = (struct node){memcpy(node + 1, name, strlen(name)), {mode, (uint32_t)budget->entries}, folder};
    allocated(tsearch(node, &folder->file.children, by_name));
    return node;
}

/* Takes the next part off a path that the caller may change. NULL at its end. */
static char *next_part(char **path)
{
    return strtok_r(NULL, "/", path);
}

/* Finds the node at a path, and follows no link. */
static struct node *node_at(struct layer *layer, const char *path)
{
    char copy[PATH_MAX], *rest = copy;
    snprintf(copy, sizeof copy, "%s", path);
    struct node *node = &layer->root;
    for (const char *name; node && (name = next_part(&rest));)
        node = child_of(node, name);
    return node;
}

/* A folder that takes the place of something else in its own layer shows nothing of the layers below. */
static void become_folder(struct node *node, uint32_t mode)
{
    if (!S_ISDIR(node->file.mode))
        node->file = (struct file){.number = node->file.number, .children = NULL, .opaque = true};
    node->file.mode = mode;
}

/* Follows the layer's own links, and makes the folders that the archive does not list. */
static struct node *folder_at(struct layer *layer, const char *path, struct budget *budget, struct error *error)
{
    char *copy = format("%s", path), *rest = copy;
    struct node *folder = &layer->root;
    unsigned links = 0;
    for (const char *name; folder && (name = next_part(&rest));) {
        struct node *next = folder;
        if (equal(name, ".."))
            next = folder->parent;
        else if (!equal(name, "."))
            next = child_of(folder, name);
        if (!budget_step(budget, error)) {
            folder = NULL;
        } else if (!next) {
            folder = add_child(folder, name, S_IFDIR | 0755, budget, error);
        } else if (S_ISLNK(next->file.mode) && ++links <= MOST_LINKS) {
            rest = format("%s/%s", next->file.target, rest);
            free(copy);
            copy = rest;
            folder = *rest == '/' ? &layer->root : folder;
        } else if (S_ISDIR(next->file.mode) || !next->file.mode) {
            become_folder(next, next->file.mode ? next->file.mode : S_IFDIR | 0755);
            folder = next;
        } else {
            error_set(error, false, "it has entries in %s, which is no folder", quoted(path));
            folder = NULL;
        }
    }
    free(copy);
    return folder;
}

/* Splits a clean path in two, and gives the folder. */
static struct node *parent_at(struct layer *layer, char *path, const char **name, struct budget *budget,
                              struct error *error)
{
    char *slash = strrchr(path, '/');
    *slash = '\0';
    struct node *folder = folder_at(layer, path, budget, error);
    *slash = '/';
    *name = slash + 1;
    return folder;
}

static bool add_whiteout(struct node *folder, const char *name, struct budget *budget, struct error *error)
{
    struct node *node = equal(name, WHITEOUT_OPAQUE) ? folder : child_of(folder, after(name, WHITEOUT_PREFIX));
    if (node && S_ISDIR(node->file.mode))
        node->file.opaque = true;
    return node || add_child(folder, after(name, WHITEOUT_PREFIX), 0, budget, error);
}

static bool share_file(struct node *node, const struct node *original, const char *target, struct error *error)
{
    if (!original || !original->file.mode || S_ISDIR(original->file.mode))
        return fail(error, "%s is a hard link to %s, which is no file of the image", quoted(node->name),
                    quoted(target));
    node->file = original->file;
    return true;
}

/* Rewrites a clean path, in PATH_MAX bytes, so that its folder leads through none of the layer's links. A part that the
 * layer lacks is taken for a folder of a layer below. */
static bool bypass_links(struct layer *layer, const char *path, char *direct, struct error *error)
{
    char *copy = format("%s", path), *rest = copy, *end = direct;
    const struct node *folder = &layer->root;
    unsigned links = 0, lacking = 0;
    bool sound = true;
    for (const char *name; sound && (name = next_part(&rest)) && (sound = budget_step(layer->budget, error));) {
        const struct node *next = lacking ? NULL : child_of(folder, name);
        if (equal(name, ".") || (equal(name, "..") && end == direct))
            continue;
        if (equal(name, "..")) {
            end = memrchr(direct, '/', (size_t)(end - direct));
            if (lacking)
                lacking--;
            else
                folder = folder->parent;
        } else if (next && S_ISLNK(next->file.mode) && *rest && ++links <= MOST_LINKS) {
            rest = format("%s/%s", next->file.target, rest);
            free(copy);
            copy = rest;
            if (*rest == '/') {
                folder = &layer->root;
                end = direct;
            }
        } else if ((size_t)(end - direct) + strlen(name) + 2 > PATH_MAX) {
            sound = fail(error, "a hard link leads through %s to a name longer than Linux allows", quoted(path));
        } else {
            end = stpcpy(stpcpy(end, "/"), name);
            if (next)
                folder = next;
            else
                lacking++;
        }
    }
    *end = '\0';
    free(copy);
    return sound;
}

static bool add_hard_link(struct layer *layer, struct node *node, const char *target, struct error *error)
{
    char path[PATH_MAX];
    if (!bypass_links(layer, target, path, error))
        return false;
    const struct node *original = node_at(layer, path);
    if (original && original->file.mode)
        return share_file(node, original, path, error);
    node->file = (struct file){0};
    PUSH(layer->lower_links, {node, format("%s", path)});
    return true;
}

static bool add_entry(void *state, const struct layer_entry *entry, struct error *error)
{
    struct layer *layer = state;
    struct budget *budget = layer->budget;
    char path[PATH_MAX];
    const char *name;
    memcpy(path, entry->path, strlen(entry->path) + 1);
    struct node *folder = budget_step(budget, error) ? parent_at(layer, path, &name, budget, error) : NULL;
    if (!folder)
        return false;
    if (starts_with(name, WHITEOUT_PREFIX))
        return add_whiteout(folder, name, budget, error);
    struct node *node = child_of(folder, name);
    if (node ? !budget_add_entry(budget, error)
             : !(node = add_child(folder, name, entry->hard_link ? 0 : entry->mode, budget, error)))
        return false;
    if (entry->hard_link)
        return add_hard_link(layer, node, entry->target, error);
    if (S_ISDIR(entry->mode)) {
        become_folder(node, entry->mode);
        return true;
    }
    node->file = (struct file){entry->mode, (uint32_t)budget->entries};
    if (S_ISLNK(entry->mode)) {
        node->file.target = format("%s", entry->target);
        node->file.size = strlen(entry->target);
    } else if (S_ISREG(entry->mode)) {
        node->file.size = entry->size;
        node->file.content = layer->content;
        node->file.held = entry->held;
        node->file.head = entry->head;
    }
    return true;
}

struct layer *layer_load(const struct content_file *content, uint64_t index, struct budget *budget, struct error *error)
{
    struct layer *layer = allocate(1, sizeof *layer);
    *layer = (struct layer){.root = {"", {S_IFDIR | 0755}, &layer->root}, .content = content, .budget = budget};
    return layer_file_walk(content, index, add_entry, layer, error) ? layer : NULL;
}

bool layer_stack_push(struct layer_stack *stack, struct layer *layer, struct error *error)
{
    EACH (link, layer->lower_links) {
        const struct node *original = NULL;
        for (size_t below = stack->layers.count; below > 0 && !original; below--) {
            if (!budget_step(layer->budget, error))
                return false;
            original = node_at(stack->layers.items[below - 1], link->target);
        }
        /* A later entry of the layer may have replaced the link. */
        if (!link->node->file.mode && !share_file(link->node, original, link->target, error))
            return false;
    }
    PUSH(stack->layers, layer);
    return true;
}

static const struct node *served_node(const struct layer_stack *stack, size_t from_top, const char *path, mode_t type)
{
    const struct node *node = node_at(stack->layers.items[stack->layers.count - 1 - from_top], path);
    errno = ENOENT;
    return node && (node->file.mode & S_IFMT) == type ? node : NULL;
}

/* twalk passes its callback nothing of ours, and twalk_r is too new. */
static struct tree_listing *being_listed;

static void list_node(const void *slot, VISIT visit, __attribute__((unused)) int depth)
{
    if (visit != postorder && visit != leaf)
        return;
    const struct node *node = *(const struct node *const *)slot;
    const struct file *file = &node->file;
    char head[TREE_HEAD_BYTES];
    uint32_t extra = S_ISLNK(file->mode) ? (uint32_t)file->size : 0;
    if (S_ISREG(file->mode) && file->size >= sizeof head && content_read(file->content, file->head, head, sizeof head))
        extra = sizeof head;
    tree_listing_add(being_listed, node->name, (struct tree_record){file->size, 0, file->number, file->mode, extra},
                     S_ISLNK(file->mode) ? file->target : head);
}

static bool list(void *stack, size_t layer, const char *path, struct tree_listing *listing)
{
    const struct node *folder = served_node(stack, layer, path, S_IFDIR);
    if (!folder)
        return false;
    listing->opaque = folder->file.opaque;
    being_listed = listing;
    twalk(folder->file.children, list_node);
    being_listed = NULL;
    return true;
}

static int open_file(void *state, size_t layer, const char *path, struct tree_part *part)
{
    const struct layer_stack *stack = state;
    const struct node *node = served_node(stack, layer, path, S_IFREG);
    if (!node)
        return -1;
    const struct content_file *content = node->file.content;
    *part = (struct tree_part){
        .is_part = true, .is_extract = content->extract != NULL, .number = content->number, .held = node->file.held};
    return dup(content->fd);
}

struct tree_server layer_stack_server(struct layer_stack *stack)
{
    return (struct tree_server){stack, stack->layers.count, list, open_file};
}
