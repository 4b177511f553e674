# docs/reference/troubleshooting.md and the expected text of tests/e2e/messages, against the sources.

load ../support/quick

setup() {
    ROOT=$TESTS/..
    IDS=$(find "$ROOT/hook" -name '*.c' -exec cat {} + | tr -d ' \n' |
        grep -oE '(structfinding\)\{|\.id=|\[KEY_[A-Z]+\]=\{)"[a-z0-9-]+"' | cut -d'"' -f2 | sort -u)
    [[ $IDS == *no-gpu* ]]
}

@test "the troubleshooting page has a row for every finding id, and for no other" {
    # shellcheck disable=SC2016  # Markdown's backquotes
    rows=$(sed -n '/^| Id |/,/^$/p' "$ROOT/docs/reference/troubleshooting.md" | grep '^| `' | cut -d'|' -f2 |
        grep -oE '[a-z0-9-]+' | sort)
    assert_equal "$(comm -3 <(echo "$IDS") <(echo "$rows"))" ""
}

@test "tests/e2e/messages has a case for every finding id" {
    shown=$(sed -nE 's/^# ([a-z0-9 -]+): .*/\1/p' "$TESTS/e2e/messages/expected.txt" | tr ' ' '\n' | sort -u)
    assert_equal "ids with no case: $(comm -23 <(echo "$IDS") <(echo "$shown"))" "ids with no case: "
}
