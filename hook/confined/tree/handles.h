/* Open files of an unpacked image. Their bytes lie somewhere in a content file, and not all of them may be there, so
 * they have handles in place of descriptors (FILE_FIRST_HANDLE).
 *
 * No read gives bytes that are not the file's. A read of what an extract lacks is logged, so that `check` reads the
 * layer again. It also makes file_reads_were_sound false, so that no verdict rests on it. */
#pragma once

#include "base/file.h"
#include "confined/tree/content.h"

/* Makes the calls that take a descriptor take a handle as well. */
void handles_serve(struct file_calls *calls);

/* `held` is where the file's first bytes lie: all of them, if inspection can read such a file. `file` must live until
 * exit. A handle need not be closed. */
int handle_open(const struct content_file *file, struct range held, uint64_t size);
