/* What a reader has read of the scratch files, and which extracts lacked something that it wanted. The log lies in
 * memory that later children share, so it survives their crash. An image that takes a child over can write anything
 * there. That changes how much of a layer is kept, and never what its bytes are. */
#pragma once

#include "confined/tree/content.h"

/* Starts an empty log in place of any earlier one. With none, nothing is logged. */
bool read_log_begin(void);

/* A full log drops further reads. The cache entry then lacks those ranges, which the next reader notices like any other
 * missing range. */
void read_log_add(uint32_t file, struct range range);
/* Pushes the ranges of that content file. */
void read_log_collect(uint32_t file, struct ranges *ranges);

void read_log_note_lack(uint32_t file);
bool read_log_lacked(uint32_t file);
