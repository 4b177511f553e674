#include "tools/running/shares.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/child.h"
#include "base/clock.h"

enum {
    MOST_USERS = 1024,
    MOST_PRINTED = 8,
    WAIT_MS = 3000,
    HURRY_AFTER_MS = 2000,
    HURRIED_WAIT_MS = 500
};
#define MOST_CHILD_MEMORY (48 * MIB)
#define MOST_ANSWER (4 * MIB)

void omissions_print(struct omissions omissions)
{
    fflush(stdout);
    for (size_t i = 0; i < omissions.count && i < MOST_PRINTED; i++) {
        const struct omission *omission = &omissions.items[i];
        if (omission->uid == ANY_USER)
            fprintf(stderr, "gpu-hook: left out: %s\n", omission->what);
        else
            fprintf(stderr, "gpu-hook: left out, of user %u: %s\n", omission->uid, omission->what);
    }
    if (omissions.count > MOST_PRINTED)
        fprintf(stderr, "gpu-hook: left out: %zu more such things\n", omissions.count - MOST_PRINTED);
}

bool share_spend(struct share *share, size_t cost)
{
    if (cost > share->left) {
        share->ran_out = true;
        return false;
    }
    share->left -= cost;
    return true;
}

void share_skip(struct share *share, const char *what)
{
    strings_add_once(&share->skipped, what);
}

struct turn {
    const struct budget *budget;
    uid_t uid;
    size_t allowed;
    bool hurried;
    uint64_t took_ms;
    json_t *answer;      /* NULL when the child gave none */
    const char *failure; /* and then why */
};

static bool read_in_child(const void *input, struct bytes *answer, struct error *error)
{
    const struct turn *turn = input;
    if (setrlimit(RLIMIT_DATA, &(struct rlimit){.rlim_cur = MOST_CHILD_MEMORY, .rlim_max = MOST_CHILD_MEMORY}) < 0)
        return fail_errno(error, "cannot limit memory");
    struct share share = {.uid = turn->uid, .left = turn->allowed, .hurried = turn->hurried, .items = json_array()};
    turn->budget->read(turn->budget->input, &share);
    const json_t *result =
        json_pack("{s:o, s:I, s:b, s:o}", "items", share.items, "spent", (json_int_t)(turn->allowed - share.left),
                  "ran_out", share.ran_out, "skipped", json_from_strings(share.skipped));
    char *text = json_format(result, JSON_COMPACT);
    *answer = (struct bytes){.data = text, .size = strlen(text)};
    return true;
}

/* The time that the turns have taken. The slowest user's does not count, so no one user can hurry the others. */
struct pace {
    uint64_t in_all_ms, slowest_ms;
};

static bool is_late(const struct pace *pace)
{
    return pace->in_all_ms - pace->slowest_ms > HURRY_AFTER_MS;
}

/* A failure leaves an earlier answer standing. */
static void take_turn(struct turn *turn, struct pace *pace)
{
    const uint64_t began = clock_ms();
    turn->hurried = is_late(pace);
    const struct child_job job = {.work = read_in_child,
                                  .input = turn,
                                  .timeout_ms = turn->hurried ? HURRIED_WAIT_MS : WAIT_MS,
                                  .most_bytes = MOST_ANSWER};
    struct bytes text = {0};
    struct error error = {0};
    json_t *answer = child_run(&job, &text, &error) ? json_parse_object(text, "the answer", 0, &error) : NULL;
    free(text.data);
    const uint64_t took = clock_ms() - began;
    turn->took_ms += took;
    pace->in_all_ms += took;
    if (turn->took_ms > pace->slowest_ms)
        pace->slowest_ms = turn->took_ms;
    if (!answer) {
        turn->failure = error.message;
        return;
    }
    json_decref(turn->answer);
    turn->answer = answer;
}

static bool ran_out(const struct turn *turn)
{
    return json_is_true(json_at(turn->answer, "ran_out"));
}

static size_t equal_share(const struct budget *budget, size_t left, size_t users)
{
    return users && left / users < budget->each ? left / users : budget->each;
}

static void note_omissions(const struct turn *turn, struct omissions *omissions)
{
    const char *subject = turn->budget->subject;
    if (!turn->answer)
        PUSH(*omissions, {turn->uid, format("all %s (%s)", subject, turn->failure)});
    if (ran_out(turn))
        PUSH(*omissions, {turn->uid, format("the %s past one user's share", subject)});
    const struct strings skipped = json_to_strings(json_at(turn->answer, "skipped"));
    EACH (what, skipped)
        PUSH(*omissions, {turn->uid, *what});
}

struct users_items shares_read(const struct budget *budget, struct uids users, struct omissions *omissions)
{
    if (users.count > MOST_USERS) {
        PUSH(*omissions, {ANY_USER, format("the %s of %zu users past the first %d", budget->subject,
                                           users.count - MOST_USERS, MOST_USERS)});
        users.count = MOST_USERS;
    }
    struct pace pace = {0};
    LIST(struct turn) turns = {0};
    size_t left = budget->in_all, wanting = 0;
    EACH (uid, users) {
        struct turn turn = {.budget = budget, .uid = *uid, .allowed = equal_share(budget, budget->in_all, users.count)};
        take_turn(&turn, &pace);
        if (ran_out(&turn))
            wanting++;
        else
            left -= (size_t)json_integer_value(json_at(turn.answer, "spent"));
        PUSH(turns, turn);
    }
    /* Most users need little, and what they left over goes to the users who ran out. */
    const size_t larger = equal_share(budget, left, wanting);
    struct users_items found = {0};
    EACH (turn, turns) {
        if (ran_out(turn) && larger > turn->allowed && !is_late(&pace)) {
            turn->allowed = larger;
            take_turn(turn, &pace);
        }
        note_omissions(turn, omissions);
        json_t *items = json_at(turn->answer, "items");
        if (json_array_size(items))
            PUSH(found, {.uid = turn->uid, .items = items});
    }
    return found;
}
