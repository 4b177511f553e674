/* Commands and entry scripts, followed in a folder that stands for an image. "@" is that folder. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/write.h"
#include "confined/inspect/command/follow.h"
#include "confined/inspect/command/scope.h"
#include "confined/inspect/imports.h"
#include "confined/inspect/variants.h"

static char root[] = "/tmp/command_test.XXXXXX";

static const char *replaced(const char *text, const char *old, const char *with)
{
    for (const char *found = text; (found = strstr(found, old));) {
        const size_t before = (size_t)(found - text);
        text = format("%.*s%s%s", (int)before, text, with, found + strlen(old));
        found = text + before + strlen(with);
    }
    return text;
}

static void put(const char *path, const char *content)
{
    path = path_join(root, path);
    content = replaced(content, "@/", format("%s/", root));
    assert_true(directory_make(path_parent(path), 0755, &(struct error){0}));
    assert_true(file_replace(path, content, strlen(content), 0755, &(struct error){0}));
}

static int make_image(__attribute__((unused)) void **state)
{
    assert_non_null(mkdtemp(root));
    const struct strings programs =
        split("bin/app bin/other bin/python app/.venv/bin/python conda/bin/python conda/conda-meta/x "
              "conda/envs/gpu/bin/python conda/envs/gpu/conda-meta/x app/.pixi/envs/default/bin/python",
              " ");
    EACH (program, programs)
        put(*program, "\177ELF Py_Main");
    put("conda/envs/gpu/etc/conda/activate.d/vars.sh", "export X=$CONDA_PREFIX/lib\nother");
    put("app/env.sh", "X=sourced; export X; return; X=late");
    put("hooks/1.sh", "export X=$1");
    put("hooks/2.txt", "other");
    put("hooks/3.sh", "case $- in *i*) ;; *) return;; esac; other");
    return 0;
}

static int remove_image(__attribute__((unused)) void **state)
{
    return system(format("rm -r %s", root)); /* NOLINT(cert-env33-c) */
}

/* Each program with its arguments, then X if it has that. A "?" marks one that is not sure, or a lost trail. */
static const char *started_by(const char *script, const char *arguments)
{
    put("app/entry", script);
    struct image_options options = {.cwd = root, .args = split(format("bash app/entry %s", arguments), " ")};
    PUSH(options.env, format("PATH=%s/bin", root));
    PUSH(options.env, format("MAMBA_ROOT_PREFIX=%s/conda", root));
    PUSH(options.env, "MODE=serve");
    const struct command command = command_follow(&options);
    struct strings all = {0};
    EACH (entry, command.programs) {
        const char *x = entry_variable(entry, "X");
        entry->options.args.items[0] = entry->program;
        PUSH(all, format("%s%s%s%s", entry->sure ? "" : "?", join(entry->options.args, "|"), x ? " X=" : "",
                         or_else(x, "")));
    }
    if (command.lost.count)
        PUSH(all, "?");
    return replaced(replaced(replaced(join(all, "; "), format("%s/bin/", root), ""), root, "@"), UNKNOWN_TEXT, "*");
}

struct row {
    const char *script, *started;
};

static void check_rows(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(format("%s => %s", rows[i].script, started_by(rows[i].script, "a b")),
                            format("%s => %s", rows[i].script, rows[i].started));
}

TEST(words_are_quoted_and_expanded_as_a_shell_does)
{
    static const struct row rows[] = {
        {"exec app \"$@\"", "app|a|b"},
        {"app \"$*\" '$1' \\$2 $# \"${@:2}\" ${3:-c d} \"\"", "app|a b|$1|$2|2|b|c|d|"},
        {"P=app; A='-x  -y'; $P $A \"$A\" ${UNSET} ${MODE:+on}", "app|-x|-y|-x  -y|on"},
        {": ${P:=other}; F=dir/a.tar.gz; $P ${F%.*} ${F##*/} ${1#-}", "other|dir/a.tar|a.tar.gz|a"},
        {"#!/bin/sh\n# app\nother \\\n  -x # no\n", "other|-x"},
        {"app >/dev/null 2>&1 <in -x &>>log", "app|-x"},
        {"cat <<-'END' >f\nother\n\tEND\napp <<<word", "app"},
        {"cd \"$(dirname \"$(readlink -f \"$0\")\")\" && app \"$(pwd)\" `basename $0` $(date)", "app|@/app|entry|*"},
        {"exec $(pick)", "?"},
        {"c=(app \"$@\"\n 'd e' # f\n); n=(); c+=(g); \"${c[@]}\" \"${n[@]}\" \"${c[*]}\"",
         "app|a|b|d e|g|app a b d e g"},
        {"c=(app); [ -e /dev/x ] && c+=(-x); exec \"${c[@]}\"", "app|*"},
        {"shift; set -e; app $@; set -- c; app $@", "app|b; app|c"},
    };
    check_rows(rows, COUNT(rows));
}

TEST(only_exported_variables_reach_a_program)
{
    static const struct row rows[] = {
        {"X=1; app; export X; app; unset X; app", "app; app X=1; app"},
        {"X=1 app; app; env X=2 nice -n 5 app", "app X=1; app; app X=2"},
        {"(export X=1; app); other", "app X=1; other"},
        {". app/env.sh; app", "app X=sourced"},
        {"if check; then export X=1; fi; app", "app X=*; ?"},
        {"set -a; X=1; set +a; app", "app X=1"},
        {"sudo --user u X=1 @/bin/app", "app X=1"},
        {"f() { app; }; X=1 f; other", "app X=1; other"},
        {"export X=1; env -u X -u Y app", "app"},
        {"for f in hooks/*; do case $f in *.txt) continue;; esac; . $f c; done; app $1", "app|a X=c"},
        {"export X=a; X+=b; sh -c 'app $0 $1' c d", "app|c|d X=ab"},
    };
    check_rows(rows, COUNT(rows));
}

TEST(a_condition_is_decided_when_it_can_be_and_else_both_ways_are_possible)
{
    static const struct row rows[] = {
        {"if [ \"$MODE\" = serve ]; then exec app; else exec other; fi", "app"},
        {"if [[ -z $MODE ]]; then other; elif [ ! -f @/absent ]; then app; fi", "app"},
        {"if [ -e /dev/nvidiactl ]; then exec app; fi; exec other", "?app; ?other"},
        {"case $1 in x|a) exec app;; *) exec other;; esac; other", "app"},
        {"case $(date) in\n (1*) app ;;\n *) other\nesac", "?app; ?other"},
        {"[ $# -eq 0 ] && set -- other; mkdir x || exit 1; chmod 1 x && exec app \"$@\"", "app|a|b"},
        {"main() { local p=$1; exec $p; }\nunused() { other; }\nmain app", "app"},
        {"app serve & until curl x; do sleep 1; done; for m in a b; do other $m; done; wait",
         "app|serve; other|a; other|b"},
        {"[[ $1 == x || $1 == a && -n $BASH_VERSION ]] && app; [ $1 = a -a $2 = x ] && other", "app"},
        {"[[ $- != *i* ]] && app; [ \"$EUID\" = 0 ] && other", "app; other"},
        {"for ((i = 0; i < 2; i++)); do app; done; for a; do other; done", "?app; ?other"},
        {"while getopts x o; do case $o in x) other;; esac; done; typeset P=app; $P", "?other; app"},
        {"app | tee log; exit; other", "app"},
        {"command -v absent && absent; if which app; then app; fi; trap 'other -x' EXIT", "app; ?other|-x"},
    };
    check_rows(rows, COUNT(rows));
}

TEST(what_cannot_be_followed_loses_the_trail_and_a_name_may_then_mean_another_program)
{
    static const struct row rows[] = {
        {"source /absent.sh; app; @/bin/other", "?app; other; ?"},
        {"for f in /absent/*.sh; do source \"$f\"; done; app", "?app; ?"},
        {"eval \"$(pyenv init -)\"; python", "?python; ?"},
        {"export $(grep -v '^#' .env | xargs); app", "?app; ?"},
        {"PATH=$PATH:$(date); app; PATH=$(date):$PATH; app", "app; ?app; ?"},
        {"PYTHONPATH=$(date) python", "?python; ?"},
        {"[ -e /dev/x ] && . app/.venv/bin/activate; python", "?@/app/.venv/bin/python; ?"},
        {"A=$(python job.py); B=$(python -c 1); app", "?python|job.py; app"},
        {"alias app=other; app", "?app; ?"},
        {"P=app; printf -v P other; @/bin/$P", "app; ?"},
        {"case a in a) @/bin/app ;& b) other ;; esac", "app; ?"},
        {"app; fi", "app; ?"},
        {"pushd bin; ./app; popd; ./other", "app; ?"},
        {"bash <<END\nother\nEND\napp", "app; ?"},
    };
    check_rows(rows, COUNT(rows));
}

TEST(wrappers_and_launchers_lead_to_the_program_and_its_environment)
{
    static const struct row rows[] = {
        {"exec tini -g -- gosu user timeout -k 5 10 mpirun -np 2 app -x", "app|-x"},
        {"source app/.venv/bin/activate; python", "@/app/.venv/bin/python"},
        {"cd app; uv run --frozen main.py", "@/app/.venv/bin/python|main.py"},
        {"uv run python", "?"},
        {"eval \"$(micromamba shell hook -s bash)\"; micromamba activate gpu; python",
         "@/conda/envs/gpu/bin/python X=@/conda/envs/gpu/lib"},
        {". @/conda/etc/profile.d/conda.sh; conda activate; python", "@/conda/bin/python"},
        {"conda run --no-capture-output -p @/conda python", "@/conda/bin/python"},
        {"conda activate absent; python", "python; ?"},
        {"cd app; eval \"$(pixi shell-hook)\"; python", "@/app/.pixi/envs/default/bin/python"},
        {"pixi run --manifest-path app/pixi.toml python", "@/app/.pixi/envs/default/bin/python"},
    };
    check_rows(rows, COUNT(rows));
}

TEST(imports_are_sure_only_at_the_top_level_and_outside_strings)
{
    struct imports imports = {0};
    imports_parse(
        "\xef\xbb\xbfimport a.b as c, d # import no\r\n'''\nimport nor\n'''\nx = 'y;import neither'; import e\n"
        "from f.g import h\nfrom . import i\ntry:\n    import j\nimportant = 1\n",
        "/app/main.py", true, &imports);
    assert_string_equal(join(imports.sure, " "), "a d e f");
    assert_string_equal(join(imports.possible, " "), "a d e f j");
}

TEST(variants_differ_only_in_words_for_a_gpu_or_a_processor)
{
    static const char *const same[][2] = {{"/o/cuda_v12/libggml-cuda.so", "/o/rocm_v7_2/libggml-hip.so"},
                                          {"/p/sm90/ops.so", "/p/sm100a/ops.so"},
                                          {"/lib.AVX2_256/libg.so.9", "/lib.SSE2/libg.so.9"},
                                          {"/f/_swig_avx512.so", "/f/_swig.so"},
                                          {"/b/lib_cuda118_nocublaslt.so", "/b/lib_cuda124.so"}};
    static const char *const different[][2] = {{"/v/_C.so", "/v/_moe_C.so"},
                                               {"/a/v1/x.so", "/a/v2/x.so"},
                                               {"/cuda/1/x.so", "/cuda/2/x.so"},
                                               {"/smart.so", "/cute.so"}};
    EACH_IN_ARRAY (pair, same)
        assert_string_equal(variant_key((*pair)[0]), variant_key((*pair)[1]));
    EACH_IN_ARRAY (pair, different)
        assert_string_not_equal(variant_key((*pair)[0]), variant_key((*pair)[1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_quoted_and_expanded_as_a_shell_does),
        cmocka_unit_test(only_exported_variables_reach_a_program),
        cmocka_unit_test(a_condition_is_decided_when_it_can_be_and_else_both_ways_are_possible),
        cmocka_unit_test(what_cannot_be_followed_loses_the_trail_and_a_name_may_then_mean_another_program),
        cmocka_unit_test(wrappers_and_launchers_lead_to_the_program_and_its_environment),
        cmocka_unit_test(imports_are_sure_only_at_the_top_level_and_outside_strings),
        cmocka_unit_test(variants_differ_only_in_words_for_a_gpu_or_a_processor)};
    return cmocka_run_group_tests(tests, make_image, remove_image);
}
