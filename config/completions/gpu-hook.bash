# bash completion for gpu-hook. The commands and options are read from the program's own help.

_gpu_hook() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help words
    if ((COMP_CWORD == 1)); then
        words="$("$1" --help | sed -nE 's/^  ([a-z]+) .*/\1/p') --help --version"
    else
        help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $previous == --strategy ]]; then
            words="volume-mounts cdi uuid envvar"
        elif [[ $current == -* ]]; then
            words="$(sed -nE 's/^  (--[^ ]+) .*/\1/p' <<<"$help") --help"
        elif [[ $help != *"  $previous "[A-Z]* ]]; then
            words=$(sed -nE '1s/.* ([a-z0-9|-]+)$/\1/p' <<<"$help" | tr '|' ' ')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}

complete -o default -F _gpu_hook gpu-hook
