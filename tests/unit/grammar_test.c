#include "unit.h"

#include "confined/verdict/grammar.h"

/* Groups in brackets, each term as key, operator bits and value; "!" for a malformed one. */
static const char *shape(const char *text, bool nvidia)
{
    static const char *const keys[] = {"cuda", "driver", "arch", "brand",  "sm",   "gfx",
                                       "gpus", "memory", "nvcc", "vulkan", "cudnn"};
    const struct requirement requirement = requirement_parse(text, nvidia);
    const char *result = "";
    EACH (group, requirement) {
        struct strings terms = {0};
        EACH (term, *group)
            PUSH(terms, term->fault ? "!" : format("%s %u %s", keys[term->key], term->accepts, term->value));
        result = format("%s[%s]", result, join(terms, ","));
    }
    return result;
}

static bool meets(const char *actual, const char *text)
{
    return term_accepts(&requirement_parse(text, false).items[0].items[0], actual);
}

TEST(a_comma_binds_tighter_than_a_space)
{
    assert_string_equal(shape("cuda>=10.0 brand=tesla,driver>=384,driver<385", true),
                        "[cuda 6 10.0][brand 2 tesla,driver 6 384,driver 1 385]");
    assert_string_equal(shape("  ,, CUDA>1,, ", true), "[cuda 4 1]");
}

TEST(padding_around_an_operator_changes_nothing)
{
    assert_string_equal(shape("cuda >= 12.2\r", true), "[cuda 6 12.2]");
}

TEST(a_space_after_a_comma_is_or_to_nvidia_and_padding_to_us)
{
    assert_string_equal(shape("cuda>=12, arch>=8", true), "[cuda 6 12][arch 6 8]");
    assert_string_equal(shape("cuda>=12, arch>=8", false), "[cuda 6 12,arch 6 8]");
}

TEST(malformed_terms_are_marked)
{
    static const char *const terms[] = {"cuda",    "cuda>=", ">=1",        "cuda=>1",        "cuda>=1.x", "arch>=sm_86",
                                        "brand>a", "foo=1",  "memory>=16", "memory>=1.2.3G", "sm>=8",     "gpus>=1.5"};
    EACH_IN_ARRAY (term, terms)
        assert_string_equal(shape(*term, false), "[!]");
    assert_string_equal(shape("cuda==12", true), "[!]");
    assert_string_equal(shape("cuda==12", false), "[cuda 2 12]");
}

TEST(a_driver_is_compared_on_every_field_as_upstream)
{
    assert_true(meets("550.54", "driver>550"));
    assert_false(meets("550.54", "driver=550"));
    assert_false(meets("550.54", "driver<=550"));
    assert_true(meets("550.54", "driver!=550"));
}

TEST(sm_memory_and_brand_are_read_as_people_write_them)
{
    assert_true(meets("86", "sm=8.6") && meets("86", "SM=sm_86") && meets("120", "sm>90"));
    assert_true(meets("15360", "memory>=16GB") && !meets("15360", "memory>=16GiB") && meets("1536", "memory=1.5g"));
    assert_true(meets("tesla", "brand=Tesla") && meets("geforce", "brand!=tesla"));
    assert_false(meets(NULL, "brand!=tesla"));
}

RUN_TESTS(cmocka_unit_test(a_comma_binds_tighter_than_a_space),
          cmocka_unit_test(padding_around_an_operator_changes_nothing),
          cmocka_unit_test(a_space_after_a_comma_is_or_to_nvidia_and_padding_to_us),
          cmocka_unit_test(malformed_terms_are_marked),
          cmocka_unit_test(a_driver_is_compared_on_every_field_as_upstream),
          cmocka_unit_test(sm_memory_and_brand_are_read_as_people_write_them))
