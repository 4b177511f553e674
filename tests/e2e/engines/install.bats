# What `make install` lays out: the manual pages, the completions and the default settings.

load ../../support/common
load ../../support/engines

SHARE=/usr/local/share

setup() {
    host_begin
    host_standard
    engines_install
}

commands() {
    gpu-hook --help | awk '/^  [a-z]/ {print $1}'
}

# bash_offers WORD...: the last is the one being typed.
bash_offers() {
    bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _gpu_hook "$1"; echo "${COMPREPLY[*]}"' \
        $SHARE/bash-completion/completions/gpu-hook gpu-hook "$@"
}

# zsh_offers LINE: what a real interactive zsh makes of the line and a tab.
zsh_offers() {
    # shellcheck disable=SC2016  # zsh's variables
    zsh -fc 'zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -uD; echo READY\$?"
        zpty -r shell seen "*READY0*"
        zpty -w shell "$2"$'\''\t\C-a'\''"echo LINE\$? "
        zpty -r shell seen "*LINE0 *"$'\''\n'\''
        echo ${=${seen##*LINE0 }//$'\''\r'\''}' - $SHARE/zsh/site-functions "$1"
}

manual_page() {
    mandoc -T ascii -O width=200 "$SHARE/man/$1" | sed 's/.\x08//g'
}

@test "every command, option and setting is in a manual page that mandoc accepts, and examples use real options" {
    for command in $(commands); do
        page=$(manual_page "man1/gpu-hook-$command.1")
        options=$(gpu-hook "$command" --help | awk '/^  --/ {print $1}')
        for option in $options "gpu-hook $command" EXAMPLES; do
            [[ $page == *"$option"* ]] || fail "$option is not in: $page"
        done
        used=$(grep -o "gpu-hook $command [^|]*" <<<"${page#*EXAMPLES}" | grep -oE -- ' --[a-z-]+' || true)
        for option in $used; do
            grep -qxe "$option" <<<"$options" || fail "an example of $command has the unknown option $option"
        done
    done
    assert_equal "$(manual_page man5/gpu-hook-config.5 | grep -oP '^ +\K[a-z_]+(?= \(default: )' | sort)" \
        "$(jq -r 'keys_unsorted[]' $SHARE/gpu-hook/config.json | sort)"
    run -0 mandoc -T lint -W warning $SHARE/man/man?/gpu-hook*
    assert_output ""
    assert_regex "$(commands | xargs)" 'doctor.*setup'
}

@test "bash completes commands, options and engines" {
    assert_equal "$(bash_offers doc)" doctor
    assert_equal "$(bash_offers setup --d)" '--dry-run --default'
    assert_equal "$(bash_offers setup --undo c)" 'containerd crio'
    assert_equal "$(bash_offers setup --strategy v)" volume-mounts
    assert_equal "$(bash_offers setup --file c)" ''
}

@test "zsh completes commands, options and engines" {
    assert_equal "$(zsh_offers 'gpu-hook doc')" 'gpu-hook doctor'
    assert_equal "$(zsh_offers 'gpu-hook setup --dr')" 'gpu-hook setup --dry-run'
    assert_equal "$(zsh_offers 'gpu-hook setup pod')" 'gpu-hook setup podman'
}

@test "the installed default settings have every key, and change nothing" {
    toolkit_add /opt/cuda 12.2
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_CAPABILITIES=all,nvcc
    assert_equal "$(check_json . --config $SHARE/gpu-hook/config.json)" "$(check_json .)"
    settings '{"unknown": 1}'
    run -3 gpu-hook info
    assert_equal "${output##*the keys are }" "$(jq -r 'keys_unsorted | join(", ")' $SHARE/gpu-hook/config.json)"
}

@test "uninstall removes all that install staged, and touches no engine" {
    gpu-hook setup podman
    cp -a "$BUILD/stage" "$WORK/staged tree"
    MAKEFLAGS='' make -s -C "$TESTS/.." DESTDIR="$WORK/staged tree" PREFIX=/usr/local uninstall
    assert_equal "$(find "$WORK/staged tree" ! -type d)" ""
    assert [ -e /etc/cdi/gpu-hook.json ]
}
