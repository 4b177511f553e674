/* Predicts which parts of a layer will be read under another command, or with other layers above it. The cache keeps
 * those parts beside what was really read. A wrong guess costs space, or a second reading of the layer, and changes no
 * verdict. */
#pragma once

#include "confined/unpack/layer_file.h"

/* `fd` is a scratch file of one layer. The ranges include its summary and its index. This replaces the read log, and
 * base/file.h's calls. */
bool foresee_reads(int fd, const struct layer_summary *summary, struct ranges *ranges, struct error *error);
