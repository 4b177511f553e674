/* Says which files inspection may read the content of. Of other files it needs only the name and the mode, so the
 * unpacker can leave their content out. The choice goes by content, because a link can give a file any name. */
#pragma once

#include "base/text.h"

/* No larger list of a package's files is read. */
#define READABLE_RECORD_BYTES (16 * MIB)

enum {
    READABLE_HEAD_BYTES = 512
};

/* `head` is the file's first READABLE_HEAD_BYTES, or all of a shorter file. */
bool readable_by_inspection(uint64_t size, struct bytes head);
