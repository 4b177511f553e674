/* The documents and layers of an image by name, wherever they lie, each checked against its digest.
 * A compressed layer has two digests. Both are checked, at some cost in time, since an engine rejects a layer that
 * fails either. */
#pragma once

#include "base/json.h"
#include "confined/unpack/layer.h"
#include "confined/unpack/protocol.h"

/* How a manifest refers to a blob. */
struct blob_reference {
    const char *name;
    const char *digest;  /* of the blob as it is stored; may be NULL */
    int64_t size;        /* or -1 */
    const char *diff_id; /* a layer's digest once decompressed; may be NULL */
};

/* One child reads one image, so these share their state. An archive is looked through here. */
bool blobs_open(int channel, enum unpack_source source, bool cached, struct budget *budget, struct error *error);

/* `error->code` is ENOENT when there is no such blob. */
json_t *blobs_document(const struct blob_reference *reference, struct error *error);
struct layer *blobs_layer(const struct blob_reference *reference, struct error *error);
