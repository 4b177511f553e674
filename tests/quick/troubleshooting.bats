# docs/reference/troubleshooting.md against the sources.

load ../support/quick

setup() {
    ROOT=$TESTS/..
}

@test "the troubleshooting page has a row for every finding id, and for no other" {
    ids=$(find "$ROOT/hook" -name '*.c' -exec cat {} + | tr -d ' \n' |
        grep -oE '(structfinding\)\{|\.id=|\[KEY_[A-Z]+\]=\{)"[a-z0-9-]+"' | cut -d'"' -f2 | sort -u)
    # shellcheck disable=SC2016  # Markdown's backquotes
    rows=$(grep '^| `' "$ROOT/docs/reference/troubleshooting.md" | cut -d'|' -f2 | grep -oE '[a-z0-9-]+' | sort)
    [[ $ids == *no-gpu* ]]
    assert_equal "$(comm -3 <(echo "$ids") <(echo "$rows"))" ""
}
