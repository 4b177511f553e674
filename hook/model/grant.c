#include "model/grant.h"

/* More denials than this could not be shown. The first refusal is kept even past the limit, so that warnings cannot
 * crowd it out. */
enum {
    MOST_DENIALS = 16
};

bool denial_refuses(enum denial_kind kind)
{
    return kind < DENIED_NOT_A_GRANT;
}

void grant_deny(struct grant *grant, struct denial denial)
{
    const bool refuses = denial_refuses(denial.kind);
    if (grant->denials.count < MOST_DENIALS || (refuses && !grant->refused))
        PUSH(grant->denials, denial);
    grant->refused = grant->refused || refuses;
}

void grant_choose(struct grant *grant, struct candidates candidates)
{
    grant->devices = pick_choose(candidates, grant->to_pick);
    if (grant->devices.count < grant->to_pick) {
        grant_deny(grant, (struct denial){.kind = DENIED_TOO_FEW, .candidates = candidates});
        grant->selected = false;
    }
    grant->to_pick = 0;
}
