# How messages.bats prints a case. A scene is a function that changes one simulated host step by step, and prints what
# gpu-hook says after each step. The other files here add theirs to SCENES.
# shellcheck disable=SC2034  # the other helpers read SCENES and DAEMONS

SCENES=()

# scene NAME: runs it on a host with no GPU yet, with a bundle that asks for GPU 0.
scene() (
    trap - DEBUG # bats traces each command, which takes longer than running it
    set +T
    printf '\n\n======== %s ========\n' "${1//_/ }"
    host_begin
    DAEMONS=()
    trap 'stop_background; daemons_stop; host_end' EXIT
    rm /etc/os-release # a fix names the packages of the host's distribution
    echo ID=debian >/etc/os-release
    new_container
    cd "$WORK" || return
    "$1"
)

# A fresh bundle that asks for GPU 0.
new_container() {
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
}

# As after a reboot, gpu-hook has to look at the host again.
forget_host() {
    rm -rf /run/gpu-hook
}

# The words as they would be typed.
command_line() {
    local word
    local -a words=()
    for word; do
        [[ $word != *[\ \<\>\|]* ]] || word="'$word'"
        words+=("$word")
    done
    echo "${words[*]}"
}

# print_findings IDS WHAT WORD: the first finding with each of those ids, from a JSON report on standard input. WORD is
# what the command calls a refusal.
print_findings() {
    printf '\n# %s: %s\n' "$1" "$2"
    jq -nr --arg ids "$1" --arg refusal "$3" '(input | if type == "array" then last else . end).findings as $all
        | ($ids / " ")[] as $id
        | first($all[] | select(.id == $id)) // {summary: "NOT PRINTED, among \([$all[]?.id])"}
        | (if .id == "failed" then "error" elif .severity == "warning" then "warning" else $refusal end) as $word
        | "gpu-hook: \($word): \(.summary)",
          (("need", "have", "fix") as $key | select(.[$key]) | "  \(($key + " ")[:4])  \(.[$key])")'
}

# checked IDS WHAT [OPTION...]: what `check` finds in the bundle.
checked() {
    gpu-hook check --json "${@:3}" "$BUNDLE" | print_findings "$1" "$2${3:+ (check $(command_line "${@:3}"))}" refused
}

# started IDS WHAT: what a start of the bundle logs.
started() {
    start &>/dev/null || true
    gpu-hook log --json 2>/dev/null | print_findings "$1" "$2" refused
}

# diagnosed IDS WHAT [OPTION...]: what `doctor` finds.
diagnosed() {
    gpu-hook doctor --json "${@:3}" | print_findings "$1" "$2 (doctor${3:+ ${*:3}})" problem
}

# typed WHAT COMMAND...: all that the command prints.
typed() {
    printf '\n# %s\n$ %s\n' "$1" "$(command_line "${@:2}")"
    "${@:2}" </dev/null 2>&1 | cat
}

# Takes out what differs between runs and between machines.
normalise() {
    local ours=amd64 other=arm64
    [[ $TRIPLET == x86_64-* ]] || ours=arm64 other=amd64
    sed -E "s|$WORK/||g; s/$TRIPLET/TRIPLET/g; s|linux/$ours|linux/THIS|g; s|linux/$other|linux/OTHER|g
        s/process [0-9]+/process PID/g; s/(gpu-hook-doctor)[-:][[:alnum:]]+/\1-ID/g
        s/[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+Z?/TIME/g
        s/[0-9]+ files in (.*ELF files:) [0-9]+/N files in \1 N/
        s/^(trainer +- +)[0-9]+ +/\1PID  /; s/IMAGE  PID +/IMAGE  PID  /; s|(in /usr/lib/TRIPLET), .*, or in|\1, ..., or in|
        s/[0-9]+ hard links, .* in all/N links and copies/"
}
