# `setup` as a transaction: what the engines share, kills and full disks, and the set-ups of version 0.1.0.
# SEQUENCES sets the number of random sequences. RELEASED may name version 0.1.0's program, which then begins each one.
# shellcheck disable=SC2086  # commands of several words, and the plain paths of setups.bash

load ../../support/common
load ../../support/engines
load ../../support/safety
load ../../support/setups

K3S=/var/lib/rancher/k3s/agent/etc/containerd

setup() {
    host_begin
    host_standard
    engines_install
    admin_files
}

# The files of any Kubernetes engine that lead to us.
kubernetes_wiring() {
    grep -rls /usr/local/bin/gpu-hook /etc/{containerd,crio} /usr/share/containers $K3S || true
    compgen -G '/opt/nri/plugins/*' || true
}

strategy_isolates_pods() {
    [[ ! $(kubernetes_wiring) || $(preset) == @(volume-mounts|cdi) ]]
}

# Version 0.1.0 kept the strategy in the settings, where it stays until a set-up moves it.
pods_are_isolated() {
    strategy_isolates_pods || [[ $(jq .unprivileged_requests $OUR_JSON) == false ]]
}

# with_fault CALLS EFFECT COMMAND...: as strace's -e inject takes them.
with_fault() {
    strace -o /dev/null -e "trace=$1" -e "inject=$1:$2" "${@:3}"
}

# The program uses one of each pair, whichever the processor has.
declare -gA CALLS=([write]=write [fsync]=fsync [rename]='?rename,?renameat' [unlink]='?unlink,unlinkat' [symlink]='?symlink,symlinkat')

# assert_isolated_through_kills PREPARE COMMAND...: kills each command at each of its renames, after PREPARE.
assert_isolated_through_kills() {
    local before command number
    before=$(snapshot)
    for command in "${@:2}"; do
        for ((number = 1; ; number++)); do
            "$1"
            run with_fault "${CALLS[rename]}" "signal=KILL:when=$number" gpu-hook $command
            pods_are_isolated || fail "no strategy after a kill at rename $number of $command"
            gpu-hook setup --undo all >/dev/null
            assert_equal "$command, $number: $(snapshot)" "$command, $number: $before"
            ((status == 137)) || break
        done
        assert [ $number -gt 3 ]
    done
}

@test "the preset, the carried-over settings and the links stay until the last engine that needs them is undone" {
    gpu-hook setup containerd
    gpu-hook setup crio
    install -D /dev/stdin $NVIDIA_TOML <<<'disable-require = true'
    gpu-hook setup docker
    rm $NVIDIA_TOML
    gpu-hook setup --undo containerd
    assert_equal "$(preset)" volume-mounts
    run -0 gpu-hook setup --undo crio
    assert_line --partial 'The strategy goes at once'
    assert_equal "$(preset)" none
    assert [ /usr/bin/nvidia-ctk -ef /usr/local/bin/gpu-hook ]
    gpu-hook setup --undo docker
    assert_equal "$(jq -r .requirements $OUR_JSON)" warn
    assert [ ! -L /usr/bin/nvidia-ctk ]
}

@test "of two strategies the stricter holds, in either order" {
    gpu-hook setup crio
    run -1 gpu-hook setup --strategy envvar containerd
    assert_line --partial 'the envvar strategy is not in force, because crio is set up for volume-mounts'
    assert_equal "$(preset)" volume-mounts
    run -0 gpu-hook setup --undo crio
    assert_line --partial 'any pod can now take every GPU'
    assert_equal "$(preset)" envvar
    gpu-hook setup --strategy cdi crio
    assert_equal "$(preset)" cdi
}

@test "a link that NVIDIA's package has since replaced is left to it, and one of NVIDIA's files is never replaced" {
    install /bin/true /usr/bin/nvidia-container-cli
    gpu-hook setup podman
    install /bin/true /usr/bin/nvidia-ctk
    gpu-hook setup --replace docker
    assert [ /usr/local/bin/nvidia-container-cli -ef /usr/local/bin/gpu-hook ]
    gpu-hook setup --undo all
    assert_equal "$(echo /usr/{,local/}bin/nvidia-c{on,tk,di}* | xargs -n 1 | grep -v '\*' | xargs)" '/usr/bin/nvidia-container-cli /usr/bin/nvidia-ctk'
    cmp /bin/true /usr/bin/nvidia-container-cli
    cmp /bin/true /usr/bin/nvidia-ctk
}

@test "a kill at each rename and removal of a second set-up, or of an undo, is reported and can be undone to the byte" {
    before=$(snapshot)
    for command in 'setup --strategy cdi containerd' 'setup --undo containerd'; do
        seen=''
        for call in rename unlink; do
            for ((number = 1; ; number++)); do
                gpu-hook setup --default --replace containerd &>/dev/null
                with_fault "${CALLS[$call]}" "signal=KILL:when=$number" gpu-hook $command &>/dev/null && break
                strategy_isolates_pods || fail "no preset after a kill at $call $number of $command"
                [[ $seen == *setup-unfinished* ]] || seen=$(doctor_ids)
                gpu-hook setup --undo all >/dev/null
                assert_equal "$command, $call $number: $(snapshot)" "$command, $call $number: $before"
            done
            assert [ $number -gt 3 ]
        done
        assert_regex "$seen" setup-unfinished
    done
}

@test "on a disk that is really full, a set-up and an undo change nothing and say so" {
    mount -t tmpfs -o size=64k small /etc/docker
    HOST_MOUNTS+=(/etc/docker)
    admin_files
    for command in 'setup --default docker' 'setup --undo docker'; do
        before=$(snapshot)
        cat /dev/zero >/etc/docker/filler || true
        run -3 gpu-hook $command
        assert_output "gpu-hook: error: cannot write $DAEMON_JSON: No space left on device; nothing was changed"
        rm /etc/docker/filler
        assert_equal "$(snapshot)" "$before"
        gpu-hook $command
    done
}

# pick WORD...: into $picked, since a subshell would not advance RANDOM.
pick() {
    local -i index=$((RANDOM % $# + 1))
    picked=${!index}
}

# The admin changes a file, and a copy of it that no set-up touches.
admin_edits() {
    local root edited
    pick docker containerd ours k3s
    for root in "" "$WORK/expected"; do
        case $picked in
        docker) edited=$(jq ".labels += [\"step=$1\"]" "$root$DAEMON_JSON") && echo "$edited" >"$root$DAEMON_JSON" ;;
        ours) edited=$(jq ".log_max_kib = 100 + $1" "$root$OUR_JSON") && echo "$edited" >"$root$OUR_JSON" ;;
        containerd) printf '[proxy_plugins.step%s]\ntype = "snapshot"\n' "$1" >>"$root$CONFIG_TOML" ;;
        k3s) echo "# step $1" >>"$root$K3S/config-v3.toml.tmpl" ;;
        esac
    done
}

admin_values() {
    jq -S . "$1$DAEMON_JSON" "$1$OUR_JSON"
    cat "$1$CONFIG_TOML" "$1$K3S/config-v3.toml.tmpl"
    stat -c '%a %g' "$1$DAEMON_JSON"
}

random_command() {
    pick docker docker podman "--file $CONFIG_TOML containerd" "--file $CONFIG_TOML containerd" crio k3s lxc names
    local engine=$picked
    case $engine in
    podman) pick "" --undo ;;
    lxc | names) pick "" --replace --undo ;;
    docker) pick "" --default --replace '--default --replace' --undo ;;
    *) pick "" --default --replace '--default --strategy cdi' --nri --undo --undo ;;
    esac
    command="setup $picked $engine"
    ((RANDOM % 12)) || command='setup --undo all'
}

random_step() {
    local -a fault=()
    local -i status=0
    random_command
    pick none kill kill full
    case $picked in
    kill) pick "${!CALLS[@]}" && fault=(with_fault "${CALLS[$picked]}" "signal=KILL:when=$((RANDOM % 8 + 1))") ;;
    full) pick write fsync symlink && fault=(with_fault "${CALLS[$picked]}" "error=ENOSPC:when=$((RANDOM % 8 + 1))+") ;;
    esac
    { "${fault[@]}" gpu-hook $command; } &>"$WORK/said" || status=$?
    echo "${fault[*]:1} $command: $status"
    ((${#fault[@]} || status <= 1)) || fail "$(<"$WORK/said")"
    [[ ${#fault[@]} != 0 || $status != 0 || $command == *--undo* ]] || assert_settled ${command#setup }
    local isolated=strategy_isolates_pods
    [[ ! ${RELEASED-} ]] || isolated=pods_are_isolated
    $isolated || fail "$(kubernetes_wiring) lead to us, and the preset is off"
}

released_steps() {
    install "$RELEASED" /usr/local/bin/gpu-hook
    for _ in 1 2 3; do
        pick {'',--default\ ,--replace\ }docker podman {'',--default\ ,'--strategy cdi '}"--file $CONFIG_TOML containerd" \
            crio '--strategy cdi crio'
        echo "0.1.0: $picked"
        gpu-hook setup $picked &>/dev/null
    done
    install -t /usr/local/bin "$BUILD"/gpu-hook{,-tools}
}

@test "no random sequence of set-ups, undos, edits, kills and full disks loses a value or drops the preset early" {
    announce_seed
    mkdir -p $K3S /usr/share/lxc/config
    echo 'version = 3' >$K3S/config.toml
    for ((sequence = 0; sequence < ${SEQUENCES:-4}; sequence++)); do
        admin_files $((2 + sequence % 2))
        echo '{{ template "base" . }}' >$K3S/config-v3.toml.tmpl
        rm -rf "$WORK/expected" && mkdir "$WORK/expected"
        tar -cP $DAEMON_JSON $OUR_JSON $CONFIG_TOML $K3S/config-v3.toml.tmpl | tar -x -C "$WORK/expected" 2>/dev/null
        files=$(snapshot | grep -oE '^/[^ ]+')
        [[ ! ${RELEASED-} ]] || released_steps
        for ((step = 0; step < 25; step++)); do
            if ((RANDOM % 4)); then random_step; else admin_edits $step; fi
        done
        gpu-hook setup --undo all >/dev/null
        assert_equal "$(admin_values "")" "$(admin_values "$WORK/expected")"
        assert_equal "$(snapshot | grep -oE '^/[^ ]+')" "$files"
    done
}

# What version 0.1.0 made of admin_files. tests/fixtures/README.md has the commands.
released_set_ups() {
    cp -r --no-preserve=mode "$TESTS"/fixtures/setup-0.1.0/{etc,usr} /
    ln -s /usr/local/bin/gpu-hook /usr/local/bin/nvidia-container-runtime-hook
}

@test "the set-ups of version 0.1.0 are undone to the byte in any order, and doctor says to set them up again" {
    before=$(snapshot)
    for order in 'containerd crio docker podman' 'podman docker crio containerd' all; do
        released_set_ups
        for engine in $order; do
            gpu-hook setup --undo "$engine"
            strategy_isolates_pods || fail "no preset after the undo of $engine"
        done
        assert_equal "$(snapshot)" "$before"
    done
    released_set_ups
    gpu-hook setup --undo crio # whose strategy had replaced containerd's
    run -1 gpu-hook doctor
    assert_line --partial "docker's set-up for gpu-hook is incomplete or out of date"
    assert_line --partial 'gpu-hook setup --default --replace docker'
    gpu-hook setup --default --replace containerd
    gpu-hook setup --undo all
    assert_equal "$(snapshot)" "$before"
}

@test "pods stay isolated when a kill interrupts the move of version 0.1.0's strategy out of the settings" {
    assert_isolated_through_kills released_set_ups 'setup docker' 'setup containerd' 'setup --undo crio'
}

# format_2_set_up [envvar]: CRI-O's set-up, with records of format 2 and the strategy still in the settings.
format_2_set_up() {
    cp -r --no-preserve=mode "$TESTS"/fixtures/setup-format-2/{etc,usr} /
    [[ ! ${1-} ]] || cp -r --no-preserve=mode "$TESTS/fixtures/setup-format-2-$1/etc" /
    for name in container-runtime container-cli cdi-hook ctk; do ln -s /usr/local/bin/gpu-hook /usr/bin/nvidia-$name; done
}

@test "pods stay isolated when a kill interrupts the move of the strategy that records of format 2 hold" {
    settings '{"unprivileged_requests": true}'
    assert_isolated_through_kills format_2_set_up 'setup podman' 'setup crio'
}

@test "an undo says that pods lose their isolation, also when the strategy is still in the settings" {
    format_2_set_up
    run -0 gpu-hook setup --undo crio
    assert_line --partial 'Until then a new pod may get every GPU.'
    released_set_ups
    gpu-hook setup --undo crio
    run -0 gpu-hook setup --undo containerd
    assert_line --partial 'Until then a new pod may get every GPU.'
}

@test "another engine's set-up warns once when the settings that it gives back put the envvar strategy out of force" {
    format_2_set_up envvar
    run -0 gpu-hook setup podman
    assert_line --partial 'warning: the envvar strategy is not in force'
    assert_equal "$(jq -c . $OUR_JSON)" '{"unprivileged_requests":false}'
    run -0 gpu-hook setup podman
    refute_output --partial strategy
}

@test "a k3s template that version 0.1.0 set up as plain containerd's must be undone before k3s is set up" {
    local template=$K3S/config.toml.tmpl record=/etc/gpu-hook/setup/containerd.json
    install -D -m 644 $CONFIG_TOML $template
    echo 'version = 2' >$K3S/config.toml
    before=$(snapshot)
    cp "$TESTS/fixtures/setup-0.1.0$CONFIG_TOML" $template
    jq --arg old $CONFIG_TOML --arg new $template '.options.file = $new | .files = {($new): .files[$old]}' \
        "$TESTS/fixtures/setup-0.1.0$record" | install -D /dev/stdin $record
    for command in k3s "--file $template containerd"; do
        run -3 gpu-hook setup --replace $command
        assert_output --partial "$template already names gpu-hook"
    done
    gpu-hook setup --undo containerd
    assert_equal "$(snapshot)" "$before"
    gpu-hook setup k3s
}

@test "Docker serves a container through the set-up of version 0.1.0" {
    released_set_ups
    mkdir "$WORK/released"
    tar -cP /etc/{docker,cdi,gpu-hook} | tar -x -C "$WORK/released" 2>/dev/null
    docker_install
    cp -a "$WORK"/released/etc/* /etc/
    docker_start
    run docker run --rm --device nvidia.com/gpu=1 "$IMAGE" sh -c "$REPORT"
    assert_gpus 0
}
