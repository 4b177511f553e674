# The manual against itself and the sources. tests/e2e/engines/manual.bats runs its commands.

load ../support/quick

setup() {
    ROOT=$TESTS/..
}

@test "every link in the manual leads to a file and a heading, and a broken one is noticed" {
    "$TESTS/support/broken-links" "$ROOT"
    mkdir "$BATS_TEST_TMPDIR/docs"
    echo '# One, and two' >"$BATS_TEST_TMPDIR/docs/a.md"
    echo '[a](docs/a.md#one-and-two) [b](docs/a.md#one) [c](docs/c.md)' >"$BATS_TEST_TMPDIR/README.md"
    run -1 "$TESTS/support/broken-links" "$BATS_TEST_TMPDIR"
    assert_output $'README.md: docs/a.md#one\nREADME.md: docs/c.md'
}

@test "the README lists every page, and every page that the sources name exists" {
    cd "$ROOT"
    assert_equal "$(grep -oP '\(\Kdocs/[^)#]+' README.md | sort -u)" "$(find docs -type f | sort)"
    run -0 grep -rhoIP '\bdocs/(start|tasks|reference|internals)/[\w-]+\.md' Makefile config examples hook libmount tests
    for page in "${lines[@]}"; do assert [ -f "$page" ]; done
}

@test "a test follows each start and task page that has commands" {
    cd "$ROOT/docs"
    run -0 grep -lx '```sh' start/* tasks/*
    for page in "${lines[@]}"; do
        grep -rqE "(page_(read|follow) |PAGE=)$page" "$TESTS" || fail "no test follows $page"
    done
}
