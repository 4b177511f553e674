/* The process that serves an image's files to the confined reader (confined/tree/server.h). It either unpacks the image
 * first, or serves folders where they lie. */
#pragma once

#include "base/json.h"
#include "confined/tree/folders.h"
#include "confined/unpack/unpack.h"
#include "tools/target/layer_supply.h"

struct image_server {
    struct child child; /* its pid is 0 when there is none */
    int channel;
    struct layer_supply *layers; /* NULL for no cache; it outlives the child */
};

/* Gives the unpacking child the files that confined/unpack/protocol.h names. */
struct supplier {
    /* A descriptor, which becomes the caller's, or -1. The name is the child's, and so is hostile. */
    int (*fetch)(void *state, const char *name, uint64_t size, struct error *error);
    void *state;
    const char *doing; /* for the progress line: "reading NAME" */
    uint64_t size;     /* about how many bytes there are to read, or 0 */
};

/* Each fills in the input's channel. The server lasts until image_server_end or our exit. */
bool image_server_from_folders(struct folders_input input, struct image_server *server, struct error *error);
/* Returns what UNPACK_DONE says of the image. */
json_t *image_server_from_layers(struct unpack_input input, const struct supplier *supplier,
                                 struct image_server *server, struct error *error);
void image_server_end(struct image_server *server);

/* A supplier's `fetch` for a source of one file. Its state points to the descriptor, which it takes. */
int supply_descriptor(void *state, const char *name, uint64_t size, struct error *error);
