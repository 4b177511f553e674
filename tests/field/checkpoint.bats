# Checkpoint and restore with real CRIU. The container counts, with the driver's libcuda mapped; no GPU holds any state.
# shellcheck disable=SC2016  # containers expand the quoted scripts
# shellcheck disable=SC2030,SC2031  # a helper reads the output of its own `run`

load ../support/common
load ../support/engines

COUNTER='export LD_PRELOAD=libcuda.so.1; exec sh -c "n=0; while :; do echo \$((n += 1)) >/n.new; mv /n.new /n; sleep 0.1; done"'

setup() {
    need_download criu
    host_begin
    host_standard
    mkdir /opt/criu
    mount --bind -o ro "$FIELD/criu" /opt/criu
    HOST_MOUNTS+=(/opt/criu)
    rm -rf /etc/criu
    ln -sf /opt/criu/usr/sbin/criu /usr/sbin/criu
    ip link set lo up
}

# The containers share the host's network, since CRIU 4.1 cannot dump a network namespace on the newest kernels.
bundle_for_wrapper() {
    engines_install
    bundle_new
    configure 'del(.hooks) | del(.linux.namespaces[] | select(.type == "network"))'
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=all
    script "$COUNTER"
    RUNTIME=gpu-hook-runc
}

run_detached() {
    "$RUNTIME" run --detach --bundle "$BUNDLE" "$1" </dev/null &>/dev/null 3>&-
}

checkpoint() {
    "$RUNTIME" checkpoint --image-path "$WORK/checkpoint" --work-path "$WORK/criu" "$1" || complaints
}

restore() {
    "$RUNTIME" restore --detach --bundle "$BUNDLE" --image-path "$WORK/checkpoint" --work-path "$WORK/criu" "$1" \
        </dev/null &>"$WORK/output" 3>&- || complaints
}

complaints() {
    grep -h Error "$WORK"/criu/*.log
    cat "$WORK/output"
    return 1
}

# assert_goes_on COMMAND...: the command runs its arguments in the restored container. Its first process was given a
# mark that a fresh start would not have, and still counts.
assert_goes_on() {
    run "$@" sh -c "$REPORT"
    assert_gpus 1
    run -0 "$@" sh -c 'n=$(cat /n); while [ "$(cat /n)" = "$n" ]; do sleep 0.1; done; cat /dev/shm/mark
        grep -o "/usr/lib/gpu-hook/lib/libcuda.*" /proc/1/maps | uniq; touch /usr/lib/gpu-hook/x /sys/x 2>&1 | grep -c Read-only'
    assert_output "before
/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION
2"
}

mark() {
    eventually "$@" sh -c 'echo before >/dev/shm/mark; test -e /n'
}

@test "through the wrapper a container is dumped and restored with no setting, twice, from a bundle made anew" {
    bundle_for_wrapper
    cp "$BUNDLE/config.json" "$WORK/engines-own.json"
    run_detached job
    mark runc exec job
    run ! runc checkpoint --image-path "$WORK/checkpoint" job
    for _ in 1 2; do
        checkpoint job
        cp "$WORK/engines-own.json" "$BUNDLE/config.json"
        restore job
        assert_goes_on runc exec job
    done
    runc delete --force job
}

@test "so it is on cgroup v2, with a read-only root, a masked /proc/driver, a socket and nodes that the hook made" {
    use_cgroups v2
    bundle_for_wrapper
    drm_add /sys/bus/pci/devices/0000:06:00.0 60
    mkdir /run/nvidia-persistenced
    syslog_listen
    ln "$(readlink -f /dev/log)" /dev/daemon
    touch /run/nvidia-persistenced/socket
    mount --bind /dev/daemon /run/nvidia-persistenced/socket
    script "${COUNTER//\/n/\/dev\/shm\/n}"
    ln -s dev/shm/n "$ROOTFS/n"
    configure '.root.readonly = true | .linux.namespaces += [{type: "cgroup"}]
        | .mounts += [{destination: "/sys/fs/cgroup", type: "cgroup", source: "cgroup", options: ["ro"]}]
        | .hooks.prestart = [{path: "/usr/local/bin/gpu-hook", args: ["gpu-hook", "prestart"]}]'
    cp "$BUNDLE/config.json" "$WORK/restore.json"
    show_proc_driver
    RUNTIME=runc run_detached job
    mark runc exec job
    checkpoint job
    cp "$WORK/restore.json" "$BUNDLE/config.json"
    restore renamed
    assert_goes_on runc exec renamed
    run -0 runc exec renamed sh -c 'ls /proc/driver/nvidia/gpus; probe open /dev/dri/renderD188; test -S /var/run/nvidia-persistenced/socket'
    assert_output $'0000:06:00.0\n/dev/dri/renderD188 allowed'
    runc delete --force renamed
}

@test "after setup, Podman checkpoints and restores a container with a CDI device, also from an export" {
    podman_install
    podman_import
    gpu-hook setup podman
    podman --runtime runc run --detach --name job --network host --device nvidia.com/gpu=0 "$IMAGE" sh -c "$COUNTER" 3>&-
    mark podman exec job
    podman --runtime runc container checkpoint job
    podman --runtime runc container restore job 3>&-
    assert_goes_on podman exec job
    podman --runtime runc container checkpoint --export "$WORK/job.tar" job
    podman rm job
    podman --runtime runc container restore --import "$WORK/job.tar" 3>&-
    assert_goes_on podman exec job
    podman rm --force --time 0 job
}

# Docker fails until containerd has collected the checkpoint's first copy (moby/moby#42900).
docker_tries_restore() {
    run docker start --checkpoint first job
    [[ $output != *"commit failed"*"already exists"* ]]
}

@test "after setup, Docker does so for --gpus, for the wrapper and for a container with no GPU; an undo leaves CRIU's settings" {
    docker_install
    echo tcp-close | install -D /dev/stdin /etc/criu/runc.conf
    gpu-hook setup docker
    daemon_start "${DOCKERD[@]}" --experimental
    docker_ready
    for options in "--gpus device=0" "--runtime gpu-hook --env NVIDIA_VISIBLE_DEVICES=0" ""; do
        # shellcheck disable=SC2086  # several words
        docker run --detach --name job --network host $options "$IMAGE" sh -c "$COUNTER"
        mark docker exec job
        docker checkpoint create job first
        eventually docker_tries_restore
        assert_success
        [[ ! $options ]] || assert_goes_on docker exec job
        assert_equal "$(docker exec job cat /dev/shm/mark)" before
        docker rm --force job
    done
    daemons_stop
    gpu-hook setup --undo docker
    assert_equal "$(cat /etc/criu/runc.conf)" tcp-close
}

@test "a restore is judged like a start" {
    bundle_for_wrapper
    run_detached job
    mark runc exec job
    checkpoint job
    ask "$TOO_NEW"
    run ! restore job
    assert_output --partial "gpu-hook: refused: the container needs CUDA 12.8"
}

@test "the user's own settings for CRIU still count" {
    bundle_for_wrapper
    run_detached job
    mark runc exec job
    echo no-such-option >"$WORK/own.conf"
    CRIU_CONFIG_FILE=$WORK/own.conf run ! checkpoint job
    echo tcp-close >"$WORK/own.conf"
    CRIU_CONFIG_FILE=$WORK/own.conf checkpoint job
}
