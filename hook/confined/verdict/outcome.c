#include "confined/verdict/outcome.h"

/* Code that nothing is seen to load can fail, but proves nothing. */
static bool own_use_is_proved(struct obligations obligations)
{
    EACH (one, obligations)
        if (!one->excuse && one->use != USE_UNSEEN &&
            (one->ruling.state == STATE_RUNS || one->ruling.state == STATE_PTX))
            return true;
    return false;
}

/* Something fails that the command is sure to use, or all the code that the command may be for fails. */
static bool cannot_run(struct obligations obligations)
{
    bool some_fail = false, some_may_work = false;
    EACH (one, obligations) {
        if (one->excuse || one->ruling.state == STATE_HOLDS)
            continue;
        const bool fails = one->ruling.state == STATE_FAILED;
        if (fails && one->use == USE_SURE)
            return true;
        some_fail |= one->candidate && fails;
        some_may_work |= one->candidate && !fails;
    }
    return some_fail && !some_may_work;
}

static enum state worst_state(struct obligations obligations)
{
    enum state worst = STATE_HOLDS;
    EACH (one, obligations)
        if (!one->excuse && one->ruling.state > worst)
            worst = one->ruling.state;
    return worst;
}

enum outcome outcome_of(struct obligations obligations)
{
    const enum state worst = worst_state(obligations);
    if (cannot_run(obligations))
        return OUTCOME_CANNOT_RUN;
    if (worst >= STATE_PARTLY)
        return OUTCOME_PARTLY;
    if (worst == STATE_OPEN || !own_use_is_proved(obligations))
        return OUTCOME_UNKNOWN;
    return worst == STATE_PTX ? OUTCOME_PTX : OUTCOME_RUNS;
}

enum outcome outcome_of_state(enum state state)
{
    return outcome_of((struct obligations){&(struct obligation){.ruling.state = state, .use = USE_SURE}, 1});
}

struct strings outcome_open_reasons(struct obligations obligations)
{
    struct strings reasons = {0};
    EACH (one, obligations)
        if (!one->excuse && one->ruling.state == STATE_OPEN)
            strings_add_once(&reasons, one->ruling.reason);
    if (worst_state(obligations) < STATE_OPEN && !own_use_is_proved(obligations))
        PUSH(reasons, "how the command uses a GPU, since no kernels were found in what it loads");
    return reasons;
}
