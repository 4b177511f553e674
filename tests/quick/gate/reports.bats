# `check` as a gate: its exit statuses, its words when it judged nothing, and its reports.
# shellcheck disable=SC2016  # Markdown's backquotes

load ../../support/quick
load ../../support/inspect
load ../../support/images

setup() {
    quick_begin
    gate_layers
    layout_make app base.tar app.tar
    SETTINGS={} layout_make plain base.tar
    { our_node ampere 86 550.54.14 12.4 && our_node turing 75 550.54.14 12.4; } | node_list >nodes.json
}

@test "--strict passes only what runs, natively or through PTX; without it the text says when nothing was judged" {
    run -0 gpu-hook check --strict "${ON_86[@]}" app
    refute_output --partial judged
    program_layer ptx.tar compute_75@8.0
    layout_make ptx base.tar ptx.tar
    run -0 gpu-hook check --strict --host nodes.json ptx
    assert_line --regexp '^ptx +runs through PTX +runs through PTX$'

    run -0 gpu-hook check "${ON_86[@]}" plain
    assert_line --partial "not judged: no GPU code was found in the image"
    assert_line --partial "No GPU code was judged, so this does not say that anything runs."
    run -1 gpu-hook check --strict "${ON_86[@]}" plain
    run -0 gpu-hook check "${ON_86[@]}" app plain
    assert_line --partial "In 1 of 2 cases it is not known whether the image runs"
    run -1 gpu-hook check --strict "${ON_86[@]}" app plain
    run -1 gpu-hook check --strict --env GPU_HOOK_INSPECT=off "${ON_86[@]}" app
    assert_line --partial "not judged: inspection is off"
    bundle_new
    run -1 gpu-hook check --strict "${ON_86[@]}" "$BUNDLE"
    assert_line --partial "untouched"
}

@test "text from an image, a target's name or a host's stays text in JUnit and in Markdown" {
    hostile=$'<img src=x>]]>&amp;"|`[a](http:x) @all *b*\\|\n# c\e[2J\xef\xbf\xbe'
    program_layer evil.tar sm_50 "/opt/$hostile"
    SETTINGS=$(jq -n --arg path "/opt/$hostile" '{Cmd: [$path]}') layout_make "$hostile" base.tar evil.tar
    our_node "$hostile" 86 550.54.14 12.4 | jq --arg text "$hostile" '.metadata.labels."nvidia.com/gpu.product" = $text' >evil.json
    run -3 gpu-hook check --junit report.xml --markdown report.md --host evil.json "./$hostile" $'./\xff<b>'
    run -0 xmllint --xpath 'concat(count(//*), " ", //failure)' report.xml
    assert_output --regexp '^7 cannot run.*<img src=x>]]>&amp;"'
    run -0 cmark-gfm --unsafe -e table -e autolink report.md
    assert_output --partial '&lt;img src=x&gt;]]&gt;&amp;amp;'
    assert_equal "$(grep -oE '<[a-z0-9]+' <<<"$output" | sort | uniq -c | xargs)" \
        "6 <code 2 <li 1 <pre 2 <strong 1 <table 1 <tbody 4 <td 2 <th 1 <thead 3 <tr 1 <ul"
}

@test "the Markdown table renders as one, with the reasons below it" {
    run -1 gpu-hook check --markdown - --host nodes.json app plain
    assert_line -n 0 '- `app cannot run on 1 of 2 hosts`'
    assert_line -n 2 '| Image | `sm_75, 550` | `sm_86, 550` |'
    assert_line -n 4 '| `app` | **cannot run** | runs |'
    assert_line -n 5 '| `plain` | unknown | unknown |'
    assert_line '    app on sm_75, 550:'
}

# cloud_fleet PREFIX COPIES: nodes of eleven kinds, with names as a cloud gives them.
cloud_fleet() {
    local gpu i
    for gpu in t4 v100 p100 p4 l4 a10 a10g a100 l40s h100 h200; do
        for ((i = 0; i < $2; i++)); do
            printf '{"metadata": {"name": "gke-production-us-central1-%s-pool-%s-%s", ' "$1" $gpu $i
            printf '"labels": {"cloud.google.com/gke-accelerator": "nvidia-%s"}}, "kind": "Node"}\n' $gpu
        done
    done | node_list
}

@test "a large fleet's answer fits 120 columns, says each thing once, and keeps its names when nodes are replaced" {
    cloud_fleet old 2 >old.json
    cloud_fleet new 3 | jq '.items |= reverse' >new.json
    run -1 gpu-hook check --host old.json --driver 535 --junit old.xml app
    assert_line -n 0 "app cannot run on 14 of 22 hosts"
    assert_output --partial "T4, 535 (x2)"
    assert_equal "$(wc -L <<<"$output" | awk '{print $1 <= 120}')" 1
    assert_equal "$(grep -c 'has no code that the GPU can run' <<<"$output")" 1
    assert_equal "$(grep -c 'fix:' <<<"$output")" 1
    run -1 gpu-hook check --host new.json --driver 535 --junit new.xml app
    assert_equal "$(xmllint --xpath //testcase/@name new.xml)" "$(xmllint --xpath //testcase/@name old.xml)"
}

@test "hosts of one name that fare differently get a column each" {
    { our_node early 86 550.40.07 12.4 && our_node late 86 550.90.07 12.4; } | node_list >nodes.json
    run -0 gpu-hook check --host nodes.json app
    assert_line -n 1 "     sm_86, 550 (x2)"
    run -1 gpu-hook check --host nodes.json --env 'GPU_HOOK_REQUIRE=driver>=550.54' app
    assert_line -n 1 --regexp "driver 550.40.07.*driver 550.90.07"
}

@test "one host's verdict comes first, and the plan only on request" {
    run -1 gpu-hook check --gpu T4 --driver 535 app
    assert_line -n 0 "app cannot run on T4, 535"
    run -0 gpu-hook check --host "$WORK/saved-host.json" plain
    refute_line plan:
    run -0 gpu-hook check --plan --host "$WORK/saved-host.json" plain
    assert_line plan:
}

@test "a report that cannot be written, or two on one stream, is an error" {
    run -3 gpu-hook check --junit absent/report.xml "${ON_86[@]}" app
    assert_line "CUDA code: runs"
    assert_line --partial "cannot write absent/report.xml"
    run -3 gpu-hook check --markdown /dev/full "${ON_86[@]}" app
    run -2 gpu-hook check --json --junit - app
    run -2 gpu-hook check --host - -
    run -2 gpu-hook check --junit report --markdown report app
}

@test "a report replaces an earlier one, but no archive, program or fleet" {
    cuda_file ./program.so sm_86
    our_node ampere 86 550.54.14 12.4 >node.json
    for input in app.tar program.so node.json; do
        cp $input before
        run -2 gpu-hook check --junit $input --host node.json app
        cmp before $input
    done
    for option in --junit --markdown --junit; do
        run -0 gpu-hook check $option report --host node.json app
    done
}

@test "a report destroys no script, list or note, not even one that begins with a report" {
    gpu-hook check --junit noted.xml --markdown noted.md "${ON_86[@]}" app plain
    cat noted.md noted.md >twice.md
    echo "My own remark." | tee -a noted.xml noted.md
    printf '#!/bin/sh\necho mine\n' >script
    echo '[1, 2]' >list.json
    ln -s script link
    for file in script list.json link noted.xml noted.md twice.md; do
        cp $file before
        for option in --junit --markdown; do
            run -2 gpu-hook check $option $file "${ON_86[@]}" app
            assert_output --partial "$file holds something other than a report"
            cmp before $file
        done
    done
}

@test "a report is added to a stream, and two reports never share a file under two names" {
    echo earlier >log
    gpu-hook check --markdown /dev/stdout "${ON_86[@]}" app >>log
    gpu-hook check --markdown /dev/fd/4 "${ON_86[@]}" app 4>>log
    assert_equal "$(head -1 log) $(grep -c '^| Image' log) $(grep -c '^CUDA code: runs' log)" "earlier 2 1"
    ln -s report link
    for _ in absent present; do
        for other in ./report "$PWD/report" link; do
            run -2 gpu-hook check --junit report --markdown "$other" "${ON_86[@]}" app
        done
        gpu-hook check --junit report "${ON_86[@]}" app
    done
}

@test "no passing report outlives a run that ended early" {
    echo '{' >broken.json
    for mistake in "--host absent.json app" "--config broken.json app" "--sm 86 app" "--no-such-option app" ""; do
        gpu-hook check --junit report.xml --markdown report.md --host nodes.json plain
        read -ra words <<<"$mistake"
        run ! gpu-hook check "${words[@]}" --junit report.xml --markdown report.md
        assert_equal "$(xmllint --xpath 'concat(/*/@tests, /*/@errors, count(//error))' report.xml)" 111
        assert_regex "$(<report.md)" "did not finish"
    done
}
