#include "verdict/inferred.h"

void inferred_judge(const struct situation *situation, struct verdict *verdict)
{
    if (situation->request->inspect.source &&
        !parse_inspect_policy(join(situation->request->inspect.words, ","), &(enum policy){0}))
        findings_add(&verdict->findings,
                     (struct finding){"bad-inspect", SEVERITY_WARNING,
                                      format("%s has an unknown value", situation->request->inspect.source),
                                      "warn, enforce or off", quoted(join(situation->request->inspect.words, ",")),
                                      "correct or remove it"});
}
