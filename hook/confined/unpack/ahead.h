/* A stream stage that reads ahead in a second thread, so that one part of a layer is decompressed while the previous
 * part is hashed, parsed and written. Only one stream can be read at a time. */
#pragma once

#include "confined/unpack/stream.h"

/* Starts the thread, which first calls `confine`: a seccomp filter and capabilities are a thread's own. */
bool ahead_start_thread(bool (*confine)(struct error *error), struct error *error);

/* `from` belongs to the thread until ahead_end. Every block but the last is full. `on_block` may be NULL. */
struct stream *ahead_begin(struct stream *from, void (*on_block)(void));
void ahead_end(void);
