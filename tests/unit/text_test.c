#include "unit.h"

#include "base/text.h"
#include "base/version.h"

TEST(versions_compare_field_by_field)
{
    assert_true(version_compare("12.10", "12.9") > 0);
    assert_true(version_compare("12", "12.0.0") == 0);
    assert_true(version_compare("550.54", "550") > 0);
    assert_true(version_compare("535.261.03", "535.261.3") == 0);
    assert_true(version_compare("9.2", "10") < 0);
}

TEST(a_version_is_taken_from_the_start_of_a_text)
{
    assert_string_equal(version_at("12.4, V12.4.131"), "12.4");
    assert_string_equal(version_at("11.8."), "11.8");
    assert_null(version_at("v12"));
    assert_string_equal(version_major_minor("12"), "12.0");
}

TEST(control_characters_and_broken_utf8_are_shown_as_escapes)
{
    assert_string_equal(printable("a\033[2Jb\n", 99), "a\\x1b[2Jb\\x0a");
    assert_string_equal(printable("caf\xc3\xa9 \xc2\x9b", 99), "caf\xc3\xa9 \\xc2\\x9b");
    assert_string_equal(printable(format("%c%c%c", 0xe2, 0x80, 0xae), 99), "\\xe2\\x80\\xae");
    assert_string_equal(printable("caf\xe9", 99), "caf\\xe9");
}

TEST(long_text_is_cut_between_characters)
{
    assert_string_equal(printable("ab\xc3\xa9xyz", 3), "ab\xc3\xa9...");
    assert_string_equal(printable("abc", 3), "abc");
}

TEST(a_line_is_found_by_its_whole_key)
{
    const char *text = "GPU Firmware: \t 1\r\nGPU: 0000:06:00.0 \r\nEmpty:\nLast 7";
    assert_string_equal(line_value(text, "GPU", ':'), "0000:06:00.0");
    assert_string_equal(line_value(text, "Empty", ':'), "");
    assert_string_equal(line_value(text, "Last", ' '), "7");
    assert_null(line_value(text, "Firmware", ':'));
}

TEST(numbers_past_their_limit_are_rejected)
{
    uint64_t number;
    assert_true(parse_number("255", 255, &number) && number == 255);
    assert_false(parse_number("256", 255, &number));
    assert_false(parse_number("99999999999999999999999", UINT64_MAX, &number));
    assert_false(parse_number("-1", UINT64_MAX, &number));
}

RUN_TESTS(cmocka_unit_test(versions_compare_field_by_field),
          cmocka_unit_test(a_version_is_taken_from_the_start_of_a_text),
          cmocka_unit_test(control_characters_and_broken_utf8_are_shown_as_escapes),
          cmocka_unit_test(long_text_is_cut_between_characters), cmocka_unit_test(a_line_is_found_by_its_whole_key),
          cmocka_unit_test(numbers_past_their_limit_are_rejected))
