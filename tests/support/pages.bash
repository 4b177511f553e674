# Runs the commands of the manual's pages as they are written there. Load it after common.bash or quick.bash.
# A fenced `sh` block holds commands. A plain fenced block directly after it holds lines that they print, in which ...
# stands for any text, and several spaces for any padding. A comment on the line before the commands may say
# <!-- fails --> or <!-- not run: REASON -->.

# page_read PAGE [HEADING]: fills COMMANDS with the `sh` blocks of docs/PAGE, or of its section with that heading, in
# order. For each, OUTPUTS gets what it should print, MARKS its comment and HEADINGS its section.
page_read() {
    local line heading='' block='' previous='' mark=''
    COMMANDS=() OUTPUTS=() MARKS=() HEADINGS=() NEXT_BLOCK=0
    while IFS= read -r line; do
        if [[ $block && $line == '```' ]]; then
            previous=$block block='' mark=''
        elif [[ $block == commands ]]; then
            COMMANDS[-1]+=$line$'\n'
        elif [[ $block == output ]]; then
            OUTPUTS[-1]+=$line$'\n'
        elif [[ $block || ! $line ]]; then
            continue
        elif [[ $line == '```sh' && $heading == "${2-$heading}" && $mark != '<!-- not run: '* ]]; then
            block=commands COMMANDS+=('') OUTPUTS+=('') MARKS+=("$mark") HEADINGS+=("$heading")
        elif [[ $line == '```' && $previous == commands ]]; then
            block=output
        elif [[ $line == '```'* ]]; then
            block=other
        else
            previous='' mark=$line
            [[ $line != '#'* ]] || heading=${line#*# }
        fi
    done <"$TESTS/../docs/$1"
    ((${#COMMANDS[@]})) || fail "docs/$1 has no commands${2:+ under \"$2\"}"
}

# page_run INDEX: runs that block in a shell of its own. It must succeed, or fail if it is marked so, and each line to
# expect must appear.
page_run() {
    local expected
    run bash -e -o pipefail -c "${COMMANDS[$1]}" </dev/null
    echo "${COMMANDS[$1]}"
    if [[ ${MARKS[$1]} == '<!-- fails -->' ]]; then assert_failure; else assert_success; fi
    while IFS= read -r expected; do
        [[ $expected ]] || continue
        # shellcheck disable=SC2016  # no expansion is meant
        assert_line --regexp "^$(sed 's/[][\\.*^$+?(){}|]/\\&/g; s/\\\.\\\.\\\./.*/g; s/  \+/\\s+/g' <<<"$expected")\$"
    done <<<"${OUTPUTS[$1]}"
}

# page_continue [HEADING]: runs the blocks that have not run yet. With a heading it stops before that section, so that
# the test can do what the page only describes.
# shellcheck disable=SC2120  # the tests pass the heading
page_continue() {
    for (( ; NEXT_BLOCK < ${#COMMANDS[@]}; NEXT_BLOCK++)); do
        [[ $# == 0 || ${HEADINGS[NEXT_BLOCK]} != "$1" ]] || return 0
        page_run "$NEXT_BLOCK"
    done
    (($# == 0)) || fail "the page has no more commands under \"$1\""
}

# page_follow PAGE [HEADING]: runs all of those blocks.
page_follow() {
    page_read "$@"
    page_continue
}
