/* ffmpeg's use of NVIDIA's video engines. It loads the driver's libraries by name, so its needs do not show them. */
#pragma once

#include "confined/inspect/binary.h"

/* Adds a component if the program in `reading->process` is or links an ffmpeg with NVENC. Nearly all are, so a start
 * reads one only if the command asks for NVENC or NVDEC, or the container for `video`. */
void ffmpeg_inspect(const struct reading *reading, struct membership membership);
/* The ffmpeg that a media server would start later, or NULL. */
const char *ffmpeg_of_server(const struct entry *entry);
/* The word of a command that asks for an encoder or, failing that, for a decoder; or NULL. */
const char *ffmpeg_use(const struct entry *entry);
