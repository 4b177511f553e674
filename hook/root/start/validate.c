/* The rules:
 *  1. A container whose grant was refused stays refused, and one whose grant selected nothing gets no step.
 *  2. A step names a host file or a node only by its place in the grant. The source, its type, and whether it is
 *     writable or remade, are then taken from the grant and never from the child.
 *  3. A node goes at its own path. Nothing else goes in /dev, but for the links to DRM nodes in /dev/dri/by-path. The
 *     runtime has yet to use /dev/null and /dev/console, with more rights than the container will have.
 *  4. A tmpfs goes only on three known folders, and nothing else of /proc or /sys is touched. The runtime has yet to
 *     write the container's security profile through /proc.
 *  5. A file is never setuid, and a source is used a few times at most.
 * libgraft then resolves each path inside the container's root, and writes in no volume. Within that root a hostile
 * child may write what it likes, as the image's author could have. */
#include "root/start/validate.h"

#include <string.h>

#include "base/path.h"
#include "model/places.h"

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyz-" DIGITS

enum {
    MOST_USES = 8,
    MOST_ID_BYTES = 64
};

static const char *const tmpfs_folders[] = {PRIVATE_DIR, PROC_DRIVER_DIR, FIRMWARE_DIR};

static const char *text_at(struct bytes answer, answer_text offset)
{
    return offset && offset <= answer.size ? answer.data + offset : NULL;
}

static bool is_tmpfs_folder(const char *path)
{
    EACH_IN_ARRAY (folder, tmpfs_folders)
        if (equal(path, *folder))
            return true;
    return false;
}

static bool may_touch(const char *path)
{
    return !path_is_kernels(path) || path_within(path, PROC_DRIVER_DIR);
}

static bool is_granted_link(const struct grant *grant, const char *path, const char *target)
{
    EACH (node, grant->nodes)
        if (equal(path, node->by_path) && equal(after(target, "../"), path_name(node->path)))
            return true;
    return grant->cdi_hooks && equal(path_parent(path), "/dev/dri/by-path");
}

static bool take_node(const struct grant *grant, uint32_t place, struct graft_step *step)
{
    if (place >= grant->nodes.count)
        return false;
    const struct granted_node *node = &grant->nodes.items[place];
    if (!equal(step->path, node->path))
        return false;
    *step = (struct graft_step){.kind = GRAFT_NODE,
                                .flags = node->remake ? GRAFT_OWN_NODE : 0,
                                .path = node->path,
                                .source = node->source,
                                .device = node->device};
    return true;
}

static bool take_file(const struct grant *grant, uint32_t place, struct graft_step *step)
{
    if (place >= grant->files.count || !may_touch(step->path))
        return false;
    const struct granted_file *file = &grant->files.items[place];
    step->source = file->path;
    step->type = file->type;
    if (file->writable)
        step->flags |= GRAFT_WRITABLE;
    return true;
}

/* `uses` counts for the grant's files, and then for its nodes. */
static bool take_step(struct bytes answer, const struct grant *grant, const struct answer_step *sent, unsigned *uses,
                      struct graft_step *step)
{
    const char *data = text_at(answer, sent->data);
    *step = (struct graft_step){.kind = sent->kind, .flags = sent->flags, .path = text_at(answer, sent->path)};
    if (!path_is_plain(step->path) || (sent->flags & ~(uint32_t)(GRAFT_OPTIONAL | GRAFT_KEEP)))
        return false;
    switch (sent->kind) {
    case GRAFT_TMPFS:
        return is_tmpfs_folder(step->path);
    case GRAFT_BIND:
        return take_file(grant, sent->source, step) && ++uses[sent->source] <= MOST_USES;
    case GRAFT_NODE:
        return take_node(grant, sent->source, step) && ++uses[grant->files.count + sent->source] == 1;
    case GRAFT_FILE:
        if (!data || sent->size > answer.size - sent->data)
            return false;
        if (sent->mode & ~0755U)
            return false;
        step->data = data;
        step->size = sent->size;
        step->mode = sent->mode;
        return may_touch(step->path);
    case GRAFT_LINK:
        step->source = data;
        return data && (may_touch(step->path) || is_granted_link(grant, step->path, data));
    case GRAFT_UNLINK:
        step->source = PRIVATE_DIR;
        return may_touch(step->path);
    default:
        return false;
    }
}

static bool take_finding(struct bytes answer, const struct answer_finding *sent, struct findings *findings)
{
    const struct finding finding = {.id = text_at(answer, sent->id),
                                    .severity = sent->severity ? SEVERITY_REFUSAL : SEVERITY_WARNING,
                                    .summary = text_at(answer, sent->summary),
                                    .need = text_at(answer, sent->need),
                                    .have = text_at(answer, sent->have),
                                    .fix = text_at(answer, sent->fix)};
    if (!finding.id || !finding.summary || strlen(finding.id) > MOST_ID_BYTES ||
        finding.id[strspn(finding.id, ID_CHARACTERS)])
        return false;
    findings_add(findings, finding);
    return true;
}

static bool is_sound_header(const struct answer_header *header, size_t answer_size)
{
    if (header->finding_count > MOST_FINDINGS || header->step_count > ANSWER_MOST_STEPS)
        return false;
    if (header->outcome > OUTCOME_CANNOT_RUN || header->second_answer > SECOND_ANSWER_ENFORCES)
        return false;
    const size_t findings_size = header->finding_count * sizeof(struct answer_finding);
    const size_t steps_size = header->step_count * sizeof(struct answer_step);
    return sizeof *header + findings_size + steps_size <= answer_size;
}

bool answer_validate(struct bytes answer, const struct grant *grant, struct judgement *judgement, struct error *error)
{
    const struct answer_header *header = (const void *)answer.data;
    if (answer.size < sizeof *header || !is_sound_header(header, answer.size))
        return fail(error, "its answer is malformed");
    const struct answer_finding *findings = (const void *)(header + 1);
    const struct answer_step *steps = (const void *)(findings + header->finding_count);
    *judgement = (struct judgement){.second_answer = header->second_answer,
                                    .outcome = header->outcome,
                                    .code = text_at(answer, header->code),
                                    .toolkit = text_at(answer, header->toolkit),
                                    .compat = text_at(answer, header->compat),
                                    .coverage = text_at(answer, header->coverage)};
    for (size_t i = 0; i < header->finding_count; i++)
        if (!take_finding(answer, &findings[i], &judgement->findings))
            return fail(error, "its answer has a malformed finding");
    if (findings_refuse(judgement->findings))
        return true;
    if (grant->refused || (header->step_count && !grant->selected))
        return fail(error, "its answer serves a container that was granted nothing");
    unsigned *uses = allocate(grant->files.count + grant->nodes.count, sizeof *uses);
    judgement->plan =
        (struct plan){.items = allocate(header->step_count, sizeof(struct graft_step)), .count = header->step_count};
    for (size_t i = 0; i < header->step_count; i++)
        if (!take_step(answer, grant, &steps[i], uses, &judgement->plan.items[i]))
            return fail(error, "its answer goes beyond the grant, at %s",
                        quoted(or_else(text_at(answer, steps[i].path), "")));
    return true;
}

bool ratings_validate(struct bytes answer, struct candidates candidates, struct error *error)
{
    const struct rating *ratings = (const void *)answer.data;
    if (answer.size != candidates.count * sizeof *ratings)
        return fail(error, "its answer does not rate each GPU once");
    for (size_t i = 0; i < candidates.count; i++)
        if (ratings[i].suitability > SUITS_REFUSED || !memchr(ratings[i].reason, '\0', sizeof ratings[i].reason))
            return fail(error, "its answer has a malformed rating");
    for (size_t i = 0; i < candidates.count; i++)
        candidates.items[i].rating = ratings[i];
    return true;
}
