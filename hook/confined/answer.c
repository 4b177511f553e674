#include "confined/answer.h"

#include <string.h>

#include "confined/verdict/coverage.h"

enum {
    MOST_TEXT = 1024 /* of a finding; more is never shown */
};

/* The texts are gathered first, so that a large loader cache is copied only once. */
struct piece {
    const void *data;
    size_t size;
};

struct writer {
    LIST(struct piece) pieces;
    size_t size;
    size_t next_file; /* steps mostly follow the order of the grant */
};

static answer_text add_data(struct writer *writer, const void *data, size_t size)
{
    const size_t offset = writer->size;
    PUSH(writer->pieces, {data, size});
    writer->size += size + 1;
    return (answer_text)offset;
}

static answer_text add_text(struct writer *writer, const char *text, size_t most)
{
    if (!text)
        return 0;
    text = strlen(text) > most ? printable(text, most) : text;
    return add_data(writer, text, strlen(text));
}

/* The index in the grant of a step's node or file. One that the grant lacks gets an index that root rejects. */
static uint32_t place_in_grant(struct writer *writer, const struct grant *grant, const struct graft_step *step)
{
    for (size_t i = 0; step->kind == GRAFT_NODE && i < grant->nodes.count; i++)
        if (equal(grant->nodes.items[i].path, step->path))
            return (uint32_t)i;
    for (size_t tried = 0; step->kind == GRAFT_BIND && tried < grant->files.count; tried++) {
        const size_t i = writer->next_file++ % grant->files.count;
        if (equal(grant->files.items[i].path, step->source))
            return (uint32_t)i;
    }
    return UINT32_MAX;
}

static struct answer_step write_step(struct writer *writer, const struct grant *grant, const struct graft_step *step)
{
    struct answer_step written = {.kind = step->kind,
                                  .flags = step->flags,
                                  .mode = step->mode,
                                  .path = add_text(writer, step->path, SIZE_MAX),
                                  .source = place_in_grant(writer, grant, step),
                                  .size = (uint32_t)step->size};
    if (step->kind == GRAFT_FILE)
        written.data = add_data(writer, step->data, step->size);
    if (step->kind == GRAFT_LINK)
        written.data = add_text(writer, step->source, SIZE_MAX);
    return written;
}

static const char *code_in_words(const struct verdict *verdict, const struct inspection *inspection)
{
    return inspection && inspection->components.count ? outcome_name(verdict->outcome) : NULL;
}

static const char *coverage_text(const struct verdict *verdict, const struct inspection *inspection)
{
    return inspection && inspection->whole ? json_format(coverage_to_json(inspection, verdict), JSON_COMPACT) : NULL;
}

struct bytes answer_write(const struct verdict *verdict, const struct inspection *inspection, struct plan plan,
                          enum second_answer second_answer)
{
    const size_t count = verdict->findings.count;
    struct answer_finding *findings = allocate(count, sizeof *findings);
    struct answer_step *steps = allocate(plan.count, sizeof *steps);
    struct writer writer = {.size =
                                sizeof(struct answer_header) + count * sizeof *findings + plan.count * sizeof *steps};
    const struct answer_header header = {
        .finding_count = (uint32_t)count,
        .step_count = (uint32_t)plan.count,
        .second_answer = second_answer,
        .outcome = verdict->outcome,
        .code = add_text(&writer, code_in_words(verdict, inspection), MOST_TEXT),
        .toolkit = add_text(&writer, verdict->toolkit ? verdict->toolkit->path : NULL, SIZE_MAX),
        .compat = add_text(&writer, verdict->libcuda.from_host ? verdict->cuda_version : NULL, MOST_TEXT),
        .coverage = add_text(&writer, coverage_text(verdict, inspection), SIZE_MAX)};
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &verdict->findings.items[i];
        findings[i] = (struct answer_finding){.severity = finding->severity,
                                              .id = add_text(&writer, finding->id, MOST_TEXT),
                                              .summary = add_text(&writer, finding->summary, MOST_TEXT),
                                              .need = add_text(&writer, finding->need, MOST_TEXT),
                                              .have = add_text(&writer, finding->have, MOST_TEXT),
                                              .fix = add_text(&writer, finding->fix, MOST_TEXT)};
    }
    for (size_t i = 0; i < plan.count; i++)
        steps[i] = write_step(&writer, verdict->grant, &plan.items[i]);

    const struct bytes answer = {allocate(writer.size + 1, 1), writer.size};
    char *end = mempcpy(answer.data, &header, sizeof header);
    end = mempcpy(end, findings, count * sizeof *findings);
    end = mempcpy(end, steps, plan.count * sizeof *steps);
    EACH (piece, writer.pieces)
        end = (char *)mempcpy(end, piece->data, piece->size) + 1;
    return answer;
}
