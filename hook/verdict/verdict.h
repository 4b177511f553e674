/* Whether a container may start, and with what. A pure function of the request, the host and the image. */
#pragma once

#include "image/image.h"
#include "request/request.h"
#include "verdict/finding.h"

/* What must be known of the host and the image to judge a request. */
struct needs {
    unsigned capabilities;
    bool cudnn;
};

struct verdict {
    struct findings findings;
    bool inject; /* false when refused, or when nothing is asked for */
    unsigned capabilities;
    LIST(struct gpu) gpus;         /* NVIDIA's */
    const char *cuda_version;      /* of the libcuda that the container will load */
    const struct toolkit *toolkit; /* points into the host; NULL when none is to be mounted */
};

/* The three inputs of a verdict and of a plan. */
struct situation {
    const struct request *request;
    const struct host *host;
    const struct image *image;
};

struct needs verdict_needs(const struct request *request);
/* When the request wants no GPU, the host and the image are not looked at. */
struct verdict verdict_reach(const struct situation *situation);

enum severity severity_of(enum policy policy);
