#include "unit.h"

#include "root/route/document.h"
#include "root/start/systemd.h"
#include "tools/engine/toml_edit.h"

/* Each value as path=words, or the error. */
static const char *toml_values(const char *text)
{
    struct toml toml;
    struct error error;
    if (!toml_parse(text, "f", &toml, &error))
        return error.message;
    struct strings values = {0};
    EACH (entry, toml)
        if (entry->words.count)
            PUSH(values, format("%s=%s", entry->path, join(entry->words, "|")));
    return join(values, " ");
}

static const char *with(const char *text, const char *table, const char *key, const char *value)
{
    struct error error;
    return toml_set(&text, "f", table, key, value, &error) ? text : error.message;
}

TEST(toml_paths_are_the_same_however_they_are_spelt)
{
    static const char *const spellings[] = {"[a.\"b.c\"]\nd = 1", "\xef\xbb\xbf [ 'a' . 'b.c' ] # x\r\n\td=1\r\n",
                                            "a.'b.c'.\"d\" = 1 # one", "a = {\"b.c\" = { d = 1 }}"};
    EACH_IN_ARRAY (text, spellings)
        assert_string_equal(toml_values(*text), "a.\"b.c\".d=1");
}

TEST(what_stands_in_a_toml_string_is_not_syntax)
{
    assert_string_equal(toml_values("a = \"x \\\" # [y]\"\nb = 'c:\\'"), "a=x \" # [y] b=c:\\");
    assert_string_equal(toml_values("a = '''\n[t]\nb = 1''''\nc = \"\""), "a=[t]\nb = 1' c=");
    assert_string_equal(toml_values("a = [\n 'x', # ]\n [1, 2], {k = true},\n]\nt = 1979-05-27 07:32:00Z"),
                        "a[4].k=true a=x|1|2 t=1979-05-27 07:32:00Z");
}

TEST(the_tables_of_a_toml_array_may_repeat_their_keys)
{
    assert_string_equal(toml_values("[[m]]\nk = 1\n[m.s]\nk = 2\n[[m]]\nk = 3\n[m.s]\nk = 4\n[t]\nk = 5"),
                        "m[0].k=1 m[1].k=2 m[2].k=3 m[3].k=4 t.k=5");
}

TEST(bad_toml_is_named_with_its_line)
{
    assert_string_equal(toml_values("a = 1\na = 2\n"), "f:2: not valid TOML: a is defined twice");
    assert_string_equal(toml_values("[a]\n\n[a]\n"), "f:3: not valid TOML: a is defined twice");
    assert_string_equal(toml_values("a.b = 1\n[a]\n"), "f:2: not valid TOML: a is defined twice");
    assert_string_equal(toml_values("a = \"x\nb = 1"), "f:1: not valid TOML: a string is not closed");
    assert_string_equal(toml_values("a = \"x\\"), "f:1: not valid TOML: a string is not closed");
    assert_string_equal(toml_values("a = 'x' b = 1"), "f:1: not valid TOML: expected the end of the line");
    assert_string_equal(toml_values("a: 1"), "f:1: not valid TOML: expected =");
    assert_string_equal(toml_values("a = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["),
                        "f:1: not valid TOML: values are nested too deeply");
}

TEST(a_toml_edit_goes_in_its_table_and_can_be_reverted)
{
    const char *original = "[a]\r\nk = [\r\n 1,\r\n]\r\n[b]\r\n";
    const char *edited = with(with(with(original, "a", "k", "2"), "a", "n", "3"), "c.d", "e", "4");
    assert_string_equal(toml_values(edited), "a.k=2 a.n=3 c.d.e=4");
    assert_string_equal(with(edited, "a", "k", "2"), edited);
    assert_string_equal(toml_revert(with(edited, "a", "k", "5")), original);
    assert_string_equal(toml_values(toml_revert(format("%stheirs = 6\r\n", edited))), "a.k=1 c.d.theirs=6");
}

static const char *one_line(const char *written)
{
    struct toml toml;
    struct error error;
    return toml_parse(format("k = %s", written), "f", &toml, &error) ? toml_find(&toml, "k")->value : error.message;
}

TEST(a_toml_value_has_one_spelling_on_one_line)
{
    static const char *const cases[][2] = {
        {"'a\\b'", "\"a\\\\b\""},
        {"\"\"\"\r\nx \"y\"\r\nz\"\"\"", "\"x \\\"y\\\"\\nz\""},
        {"\"\"\"a\\  \n\n  b\"\"\"", "\"ab\""},
        {"'''\na\nb'''", "\"a\\nb\""},
        {"\"\"\"\\U0001F600\n\"\"\"", "\"\\U0001F600\\n\""},
        {"[ # c\n 1, 'x',\n [true], {a.b='y'},\n]", "[1, \"x\", [true], {a.b = \"y\"}]"},
    };
    EACH_IN_ARRAY (pair, cases) {
        assert_string_equal(one_line((*pair)[0]), (*pair)[1]);
        assert_string_equal(one_line((*pair)[1]), (*pair)[1]);
    }
}

TEST(a_byte_order_mark_stays_first_through_an_edit)
{
    static const char *const originals[] = {UTF8_MARK "# c\n", UTF8_MARK "k = 1\n"};
    EACH_IN_ARRAY (original, originals) {
        assert_string_equal(toml_values(with(*original, "", "k", "2")), "k=2");
        assert_string_equal(toml_revert(with(*original, "", "k", "2")), *original);
    }
}

TEST(a_line_of_ours_that_the_admin_changed_becomes_theirs)
{
    const char *ours = with("k = 1\nn = 1\n", "", "k", "2");
    const struct strings written = {&ours, 1};
    static const char *const cases[][2] = {
        {"k = 2 # added by gpu-hook\nn = 1\n", "k = 1\nn = 1\n"},
        {"k = 3 # added by gpu-hook\nn = 1\n", "k = 3\nn = 1\n"},
        {"k = 3\nn = 1\n", "k = 3\nn = 1\n"},
        {"n = 1\n", "k = 1\nn = 1\n"},
    };
    EACH_IN_ARRAY (pair, cases)
        assert_string_equal(
            toml_revert(toml_release_edited(format("# set aside by gpu-hook: k = 1\n%s", (*pair)[0]), written)),
            (*pair)[1]);
}

TEST(a_json_document_keeps_numbers_that_jansson_cannot_hold)
{
    char text[] = "{\"a\":[18446744073709551615,-9223372036854775809,1.10,7],\"1e5\":\"\\\\\",\"b\":\"\\\"2.5\"}\n";
    struct document document;
    assert_true(document_parse((struct bytes){text, sizeof text - 1}, "f", 0, &document, &(struct error){0}));
    assert_string_equal(document_format(&document, JSON_COMPACT), text);
}

TEST(a_scope_is_the_containers_only_when_we_are_outside_it)
{
    const char *ours = "0::/user.slice/session-1.scope\n";
    assert_string_equal(systemd_scope("0::/system.slice/docker-1.scope\n", ours), "docker-1.scope");
    assert_string_equal(systemd_scope("0::/machine.slice/libpod-1.scope/container\n", ours), "libpod-1.scope");
    assert_string_equal(systemd_scope("5:devices:/\n1:name=systemd:/a.slice/b.scope\n", ours), "b.scope");
    assert_null(systemd_scope("0::/user.slice/session-1.scope/job\n", ours));
    assert_null(systemd_scope("0::/docker/1\n", ours));
    assert_null(systemd_scope(NULL, NULL));
}

RUN_TESTS(cmocka_unit_test(toml_paths_are_the_same_however_they_are_spelt),
          cmocka_unit_test(what_stands_in_a_toml_string_is_not_syntax),
          cmocka_unit_test(the_tables_of_a_toml_array_may_repeat_their_keys),
          cmocka_unit_test(bad_toml_is_named_with_its_line),
          cmocka_unit_test(a_toml_edit_goes_in_its_table_and_can_be_reverted),
          cmocka_unit_test(a_toml_value_has_one_spelling_on_one_line),
          cmocka_unit_test(a_byte_order_mark_stays_first_through_an_edit),
          cmocka_unit_test(a_line_of_ours_that_the_admin_changed_becomes_theirs),
          cmocka_unit_test(a_json_document_keeps_numbers_that_jansson_cannot_hold),
          cmocka_unit_test(a_scope_is_the_containers_only_when_we_are_outside_it))
