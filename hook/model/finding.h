/* One thing that the user should know: what is needed, what is there, and how to fix it.
 * The texts may hold anything that a container or image said; whoever shows them makes them printable. */
#pragma once

#include "base/json.h"

enum {
    MOST_FINDINGS = 12
};

enum severity {
    SEVERITY_WARNING,
    SEVERITY_REFUSAL,
};

/* What a finding does to the outcome of the code that it is about. A finding about the host applies to all of the
 * image's code. */
enum effect {
    EFFECT_NONE,     /* it runs all the same */
    EFFECT_SLOW,     /* it runs through PTX */
    EFFECT_OPEN,     /* it may well work, but is not proved to */
    EFFECT_PARTIAL,  /* some of its operations fail */
    EFFECT_FAILS,    /* it cannot run, but a start is never refused for that */
    EFFECT_UNLOADED, /* it cannot run, unless something that starts it sets a library path */
    EFFECT_FATAL,    /* it cannot run, however it is started */
};

struct finding {
    const char *id; /* stable; docs/reference/troubleshooting.md lists each */
    enum severity severity;
    const char *summary; /* stands alone, since a Kubernetes event shows nothing else */
    const char *need, *have, *fix;
    enum effect effect;
    const char *override; /* a variable that lifts the refusal, in case it is needless; not shown */
};

struct findings {
    struct finding *items;
    size_t count;
};

/* Keeps refusals first, and drops a repeat and whatever exceeds what a runtime can relay. */
void findings_add(struct findings *findings, struct finding finding);
bool findings_refuse(struct findings findings);
/* Every text is printable and bounded. */
json_t *findings_to_json(struct findings findings);

/* A user's word, cut to a length that leaves room for the rest of a message. */
const char *quoted(const char *word);
