/* Reads the facts that a verdict and a plan depend on. "/" is the image. */
#pragma once

#include "confined/image/image.h"
#include "model/grant.h"

struct image_options image_options_of(const struct container *container, unsigned capabilities);
/* The facts that do not depend on the host. The cuDNN version is left out, because finding it takes inspection. */
struct image image_read(const struct image_options *options);
/* A copy that also says which of that host's programs and libraries the image has itself. */
struct image image_beside_host(struct image image, const struct host *host, const struct grant *grant);
