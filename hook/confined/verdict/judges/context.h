/* A judge's context: the component being judged, the variant that it belongs to, the host and the GPUs. judges.c lists
 * the judges. */
#pragma once

#include "confined/verdict/visible.h"

struct judge_context {
    const struct situation *situation;
    const struct verdict *verdict;
    const struct visible *visible;
    enum policy policy;
    const char *cuda;                     /* the driver's */
    struct devices nvidia_gpus, amd_gpus; /* that it is judged on */
    struct components variant;
    struct waivers *waivers;
    struct findings findings;
    const struct component *component;
};

/* Records a finding, and gives the ruling that its effect stands for. It is a refusal when inspection is enforced, and
 * it is certain both that the component fails and that it is used. A variant's files were built alike and fail alike,
 * so of each id only the first finding is kept. */
struct ruling report_finding(struct judge_context *context, struct finding finding);
/* "PyTorch"; NULL when the component is no framework. */
const char *component_framework(const struct judge_context *context);
/* "PyTorch 2.10.0", or a file's name. */
const char *component_title(const struct judge_context *context);
/* Whether another part that a start inspects has this kind of build. The GPU is then presumably meant for that part. */
bool has_other_gpu_user(const struct judge_context *context, enum build build);
/* Whether a library that is missing now may be there when the component starts. */
bool component_is_unsettled(const struct judge_context *context);
/* The framework that the component extends, or NULL. */
const struct component *component_base(const struct judge_context *context);
/* Whether no earlier device in the list has the same sm and gfx. Devices of one kind get the same ruling, so only the
 * first is judged. */
bool is_first_of_its_kind(struct devices devices, const struct device *device);
