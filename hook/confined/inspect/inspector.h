/* The entry points of inspection: of an image, of one file, and of an image's cuDNN. */
#pragma once

#include "confined/image/image.h"
#include "confined/inspect/inspection.h"

/* "/" is the image. The version of the cuDNN that the container would load, or NULL. */
const char *inspect_cudnn(const struct image *image, const struct image_options *options);
/* With a goal of no GPUs, the result depends on no host, and verdict/ can judge it against any number of them. */
struct inspection inspect_image(const struct image *image, const struct image_options *options,
                                const struct kernel_goal *goal);

/* One open file outside any image. The descriptor stays the caller's. */
bool inspect_file(int fd, const char *path, struct inspection *inspection, struct error *error);
