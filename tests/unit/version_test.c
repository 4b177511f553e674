#include "unit.h"

#include "base/text.h"
#include "base/version.h"

enum {
    FIELDS = 4,
    SAMPLES = 150
};

struct sample {
    unsigned fields[FIELDS];
    const char *text;
};

/* The same numbers on every run and machine. */
static unsigned next_random(void)
{
    static uint64_t seed = 20240101;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33);
}

/* Few distinct numbers, so that ties and common prefixes are frequent; with and without leading zeros. */
static struct sample random_sample(void)
{
    static const unsigned numbers[] = {0, 0, 1, 3, 9, 10, 99, 100, 261, 4000000000U};
    struct sample sample = {0};
    struct strings written = {0};
    for (unsigned i = 0, count = 1 + next_random() % FIELDS; i < count; i++) {
        sample.fields[i] = numbers[next_random() % COUNT(numbers)];
        PUSH(written, format("%0*u", (int)(next_random() % 3), sample.fields[i]));
    }
    sample.text = join(written, ".");
    return sample;
}

static int compare_fields(const struct sample *a, const struct sample *b)
{
    for (size_t i = 0; i < FIELDS; i++)
        if (a->fields[i] != b->fields[i])
            return a->fields[i] < b->fields[i] ? -1 : 1;
    return 0;
}

/* That order is total, so agreeing with it on every pair makes ours antisymmetric and transitive too. */
TEST(versions_order_as_their_numbers_do_however_they_are_written)
{
    struct sample samples[SAMPLES];
    EACH_IN_ARRAY (sample, samples)
        *sample = random_sample();
    EACH_IN_ARRAY (a, samples) {
        assert_true(version_valid(a->text));
        for (unsigned i = 0; i < FIELDS; i++)
            assert_int_equal(version_field(a->text, i), a->fields[i]);
        EACH_IN_ARRAY (b, samples)
            assert_int_equal(version_compare(a->text, b->text), compare_fields(a, b));
    }
}

RUN_TESTS(cmocka_unit_test(versions_order_as_their_numbers_do_however_they_are_written))
