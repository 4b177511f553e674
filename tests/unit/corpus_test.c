#include "unit.h"

#include "../fuzz/fuzz.h"
#include "base/file.h"

#define CORPUS "tests/fuzz/corpus"

/* A target aborts at a broken promise, as the sanitizers do at a stray access. */
TEST(every_parser_keeps_its_promises_on_its_seeds_whole_and_cut_short)
{
    const struct strings names = directory_names(CORPUS);
    assert_int_not_equal(names.count, 0);
    EACH (name, names) {
        fuzz_target *target = fuzz_target_named(*name);
        const struct strings seeds = paths_matching(format(CORPUS "/%s/*", *name));
        assert_true(target && seeds.count);
        EACH (path, seeds) {
            struct bytes seed = {0};
            assert_true(file_read(*path, 64 * KIB, &seed, &(struct error){0}));
            do {
                seed.data = reallocate(seed.data, seed.size + 1, 1);
                seed.data[seed.size] = '\0';
                target(seed);
            } while (seed.size-- > 0);
        }
    }
}

RUN_TESTS(cmocka_unit_test(every_parser_keeps_its_promises_on_its_seeds_whole_and_cut_short))
