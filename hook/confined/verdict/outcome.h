/* Why an image "runs": the obligations that must hold, and the one function that turns them into an outcome.
 *
 *   image, command -> obligations -> judges -> proved | failed | excused | open -> outcome_of
 *
 * obligations.c makes the list, and judges/ rules on each piece of code. */
#pragma once

#include "confined/inspect/inspection.h"
#include "model/answer.h"

/* From best to worst. Zero is open, so whatever no judge has ruled on is open. */
enum state {
    STATE_EXCUSED = -4, /* it need not hold */
    STATE_HOLDS,        /* proved, and it has no kernels: a program that loads, a compiler that is there */
    STATE_RUNS,         /* proved, with a binary for each GPU */
    STATE_PTX,          /* proved, and the driver has to compile it first */
    STATE_OPEN,         /* neither proved nor failed */
    STATE_PARTLY,       /* some of its operations fail */
    STATE_FAILED,
};

struct ruling {
    enum state state;
    const char *reason; /* in words: why it is excused or open, or what fails */
};

/* One thing that must hold: a piece of GPU code, a program or an import, a limit that was hit, a warning of the host.
 */
struct obligation {
    const char *name, *path; /* NULL unless it is a part of the image */
    struct ruling ruling;
    const char *excuse; /* why it need not hold, whatever the ruling; or NULL */
    enum use use;
    bool only_if_called; /* it fails only once its kernels are called, and the command is not seen to call them */
    bool candidate;      /* it may be the code that the command is for */
};

struct obligations {
    struct obligation *items;
    size_t count;
};

static inline struct ruling worse(struct ruling one, struct ruling other)
{
    if (one.state == other.state)
        return one.reason ? one : other;
    return one.state > other.state ? one : other;
}

static inline struct ruling proved(enum state state)
{
    return (struct ruling){.state = state};
}

static inline struct ruling left_open(const char *reason)
{
    return (struct ruling){STATE_OPEN, reason};
}

static inline struct ruling excused(const char *reason)
{
    return (struct ruling){STATE_EXCUSED, reason};
}

enum outcome outcome_of(struct obligations obligations);
/* The outcome of one part on its own. */
enum outcome outcome_of_state(enum state state);
/* What keeps the outcome from being "runs", apart from failures. Each reason is a phrase. */
struct strings outcome_open_reasons(struct obligations obligations);
