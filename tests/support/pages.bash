# Runs the commands of the manual's pages as they are written there. Load it after common.bash or quick.bash.
# A fenced `sh` block holds commands. A plain fenced block directly after it holds lines that they print, in which ...
# stands for any text.

# page_read PAGE [HEADING]: fills COMMANDS with the `sh` blocks of docs/PAGE, or of its section with that heading, in
# order. OUTPUTS gets what each should print, which may be nothing.
page_read() {
    local line heading='' block='' previous=''
    COMMANDS=() OUTPUTS=()
    while IFS= read -r line; do
        if [[ $block && $line == '```' ]]; then
            previous=$block block=''
        elif [[ $block == commands ]]; then
            COMMANDS[-1]+=$line$'\n'
        elif [[ $block == output ]]; then
            OUTPUTS[-1]+=$line$'\n'
        elif [[ $block || ! $line ]]; then
            continue
        elif [[ $line == '```sh' && $heading == "${2-$heading}" ]]; then
            block=commands COMMANDS+=('') OUTPUTS+=('')
        elif [[ $line == '```' && $previous == commands ]]; then
            block=output
        elif [[ $line == '```'* ]]; then
            block=other
        else
            previous=''
            [[ $line != '#'* ]] || heading=${line#*# }
        fi
    done <"$TESTS/../docs/$1"
    ((${#COMMANDS[@]})) || fail "docs/$1 has no commands${2:+ under \"$2\"}"
}

# page_run INDEX: runs that block in a shell of its own. Each command must succeed, and each line to expect must appear.
page_run() {
    local expected
    run bash -e -o pipefail -c "${COMMANDS[$1]}"
    echo "${COMMANDS[$1]}"
    assert_success
    while IFS= read -r expected; do
        # shellcheck disable=SC2016  # no expansion is meant
        [[ ! $expected ]] || assert_line --regexp "^$(sed 's/[][\\.*^$+?(){}|]/\\&/g; s/\\\.\\\.\\\./.*/g' <<<"$expected")\$"
    done <<<"${OUTPUTS[$1]}"
}

# page_follow PAGE [HEADING]: runs all of those blocks.
page_follow() {
    local index
    page_read "$@"
    for index in "${!COMMANDS[@]}"; do
        page_run "$index"
    done
}
