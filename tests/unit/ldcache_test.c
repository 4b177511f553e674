#include "unit.h"

#include <string.h>

#include "base/ldcache.h"
#include "base/platform.h"

static struct bytes machine_cache(void)
{
    struct bytes file = {0};
    assert_true(file_read(LDCACHE_PATH, LDCACHE_MOST_BYTES, &file, &(struct error){0}));
    return file;
}

static bool first(const struct ldcache_entry *added, const struct ldcache_entry *existing, const void *answer)
{
    (void)added, (void)existing;
    return *(const bool *)answer;
}

TEST(sorting_gives_the_order_that_ldconfig_wrote)
{
    struct ldcache real, again;
    assert_true(ldcache_parse(machine_cache(), &real));
    struct ldcache reversed = {0};
    for (size_t i = real.entries.count; i-- > 0;)
        PUSH(reversed.entries, real.entries.items[i]);
    const struct ldcache sorted = ldcache_merge(&(struct ldcache){0}, &reversed, first, &(bool){true});
    assert_true(ldcache_parse(ldcache_format(&sorted), &again));
    assert_int_equal(again.entries.count, real.entries.count);
    for (size_t i = 0; i < real.entries.count; i++)
        assert_string_equal(again.entries.items[i].name, real.entries.items[i].name);
}

TEST(the_caller_decides_who_wins_a_name)
{
    struct ldcache real, added = {0};
    assert_true(ldcache_parse(machine_cache(), &real));
    PUSH(added.entries, {.name = "libc.so.6", "/new", PLATFORM_LDCACHE_FLAGS});
    const struct ldcache ahead = ldcache_merge(&real, &added, first, &(bool){true});
    const struct ldcache behind = ldcache_merge(&real, &added, first, &(bool){false});
    assert_string_equal(ldcache_lookup(&ahead, "libc.so.6"), "/new");
    assert_true(ends_with(ldcache_lookup(&behind, "libc.so.6"), "/libc.so.6"));
}

TEST(a_cache_cut_short_is_rejected)
{
    const struct bytes whole = machine_cache();
    for (size_t size = 0; size < 600; size++) {
        struct ldcache cache;
        assert_false(ldcache_parse((struct bytes){memcpy(allocate(size + 1, 1), whole.data, size), size}, &cache));
        assert_int_equal(cache.entries.count, 0);
    }
}

RUN_TESTS(cmocka_unit_test(sorting_gives_the_order_that_ldconfig_wrote),
          cmocka_unit_test(the_caller_decides_who_wins_a_name), cmocka_unit_test(a_cache_cut_short_is_rejected))
