# Real systemd owns the containers' cgroups, and rewrites their device rules at each reload.

load ../support/common
load ../support/engines

setup() {
    host_begin
    host_standard
    need_programs /lib/systemd/systemd dbus-daemon
}

teardown() {
    [[ -z ${INIT-} ]] || kill -KILL "$INIT"
    daemons_stop
    host_end
}

inside() {
    nsenter --target "$INIT" --mount --pid --uts --ipc --cgroup "$@" 3>&-
}

# boot v1|v2
boot() {
    local units=$WORK/units unit
    use_cgroups "$1"
    mkdir -p "$units"
    cp -a /usr/local/lib/systemd/system/. "$units/"
    for unit in {sysinit,basic,sockets,shutdown}.target machine.slice; do
        printf '[Unit]\nDescription=empty\n' >"$units/$unit"
    done
    printf '[Unit]\nWants=dbus.socket dbus.service confined@system.service confined@machine.service\n' >"$units/multi-user.target"
    # As on a real host, other units have device rules. On v1 a slice's first rule moves all its processes up to it.
    printf '[Service]\nExecStart=/bin/sleep infinity\nSlice=%%i.slice\nDevicePolicy=closed\n' >"$units/confined@.service"
    printf '[Socket]\nListenStream=/run/dbus/system_bus_socket\n' >"$units/dbus.socket"
    printf '[Service]\nType=notify\nExecStart=/usr/bin/dbus-daemon --system --address=systemd: --nofork --nopidfile --systemd-activation\n' \
        >"$units/dbus.service"
    daemon_start "$TESTS/support/boot-systemd" "$1" "$units"
    eventually test -S /run/systemd/private
    INIT=$(xargs <"/proc/${DAEMONS[0]}/task/${DAEMONS[0]}/children")
    eventually inside busctl status org.freedesktop.systemd1
}

docker_boot() {
    docker_install
    gpu-hook setup docker
    boot "$1"
    inside systemd-run -q --unit docker -p Delegate=yes -E PATH "${DOCKERD[@]}" --exec-opt native.cgroupdriver=systemd
    docker_ready
}

# assert_all_keep_their_gpu ENGINE NAME...: each has /dev/nvidia0 alone, before and after a reload and a change.
assert_all_keep_their_gpu() {
    local step name scope
    for step in start reload change; do
        [[ $step != reload ]] || inside systemctl daemon-reload
        for name in "${@:2}"; do
            scope=$(inside systemctl list-units --plain --no-legend "${1/podman/libpod}-$(inside "$1" inspect -f '{{.Id}}' "$name").scope")
            [[ $step != change ]] || inside systemctl set-property --runtime "${scope%% *}" DeviceAllow='/dev/full r'
            echo "$name after $step"
            run inside "$1" exec "$name" sh -c "test -e /dev/nvidia1 || mknod /dev/nvidia1 c 195 1; $REPORT"
            assert_gpus 0
        done
    done
}

docker_routes_last() {
    docker_boot "$1"
    docker run -d --name gpus --gpus device=1 "$IMAGE" sleep 1000
    docker run -d --name runtime --runtime gpu-hook -e NVIDIA_VISIBLE_DEVICES=1 "$IMAGE" sleep 1000
    docker run -d --name cdi --device nvidia.com/gpu=1 "$IMAGE" sleep 1000
    [[ $1 == v2 ]] || docker update --cpu-shares 512 gpus runtime cdi
    assert_all_keep_their_gpu docker gpus runtime cdi
}

podman_routes_last() {
    local runtime name
    podman_install systemd
    gpu-hook setup --strategy envvar crio
    mv /usr/share/containers/oci/hooks.d "$WORK/crio-hooks"
    gpu-hook setup podman
    boot "$1"
    podman_import inside
    for runtime in runc crun; do
        local -a podman=(inside podman run -d --cap-add MKNOD)
        "${podman[@]}" --runtime $runtime --name "$runtime-variable" -e NVIDIA_VISIBLE_DEVICES=1 "$IMAGE" sleep 1000
        "${podman[@]}" --runtime $runtime --name "$runtime-cdi" --device nvidia.com/gpu=1 "$IMAGE" sleep 1000
        "${podman[@]}" --runtime "$(command -v $runtime)" --hooks-dir "$WORK/crio-hooks" --name "$runtime-hooks" \
            -e NVIDIA_VISIBLE_DEVICES=1 "$IMAGE" sleep 1000
    done
    for name in {runc,crun}-{variable,cdi}; do
        inside podman update --restart on-failure "$name"
    done
    assert_all_keep_their_gpu podman {runc,crun}-{variable,cdi,hooks}
}

@test "Docker's --gpus, runtime and CDI containers keep their GPU across a reload, on cgroup v2" {
    docker_routes_last v2
}

@test "Docker's containers keep their GPU across a reload and an update, on cgroup v1" {
    docker_routes_last v1
}

@test "Podman's containers keep their GPU across a reload and an update, under runc and crun, on cgroup v2" {
    podman_routes_last v2
}

@test "Podman's containers keep their GPU across a reload and an update, on cgroup v1" {
    podman_routes_last v1
}

@test "a privileged container keeps its other devices" {
    docker_boot v2
    mknod /dev/other c 4089 0
    docker run -d --name job --privileged --gpus all "$IMAGE" sleep 1000
    inside systemctl daemon-reload
    run -0 docker exec job probe open /dev/nvidia0 /dev/other
}

@test "when systemd cannot be told, the user is warned, and a reload does take the GPU away" {
    engines_install
    boot v1
    bundle_new
    make_library "$WORK/broken/libsystemd.so.0"
    ask NVIDIA_VISIBLE_DEVICES=1
    configure ".linux.cgroupsPath = \"system.slice:test:job\" | .hooks.prestart[0].env = [\"LD_LIBRARY_PATH=$WORK/broken\"]"
    script 'sleep 1000'
    inside runc --systemd-cgroup run --detach --bundle "$BUNDLE" job &>/dev/null </dev/null
    # shellcheck disable=SC2016  # the backquotes are the message's
    assert_equal "$(last_logged '.findings[0] | .id + ": " + .fix')" \
        'reload-unsafe: start the container with `--device /dev/nvidiactl --device /dev/nvidia-uvm --device /dev/nvidia-uvm-tools --device /dev/nvidia0`'
    run -0 inside runc exec job probe open /dev/nvidia0
    inside systemctl daemon-reload
    run -1 inside runc exec job probe open /dev/nvidia0
    assert_output '/dev/nvidia0 barred'
}

# The pin is made here, as crun 1.23 and later make it; the tests' crun is older.
@test "a filter that crun has pinned refuses a container unless the wrapper has listed its nodes" {
    engines_install
    boot v2
    bundle_new
    inside sh -c 'mount -t tmpfs pins /sys/fs/bpf && mkdir /sys/fs/bpf/crun && touch /sys/fs/bpf/crun/test-job_scope'
    ask NVIDIA_VISIBLE_DEVICES=1
    configure '.linux.cgroupsPath = "system.slice:test:job"'
    script "$REPORT"
    run -1 inside runc --systemd-cgroup run --bundle "$BUNDLE" job </dev/null
    assert_equal "$(last_logged '.findings[0].id')" devices-pinned
    run --separate-stderr inside gpu-hook-runc --systemd-cgroup run --bundle "$BUNDLE" job </dev/null
    assert_gpus 0
}

@test "a boot refreshes the CDI spec, and so does the command that udev runs" {
    engines_install
    gpu-hook setup podman
    gpu_add 2 0000:81:00.0 "NVIDIA A10" nvidia 8.6 24576
    boot v2
    eventually grep /dev/nvidia2 /etc/cdi/gpu-hook.json
    gpu_add 3 0000:82:00.0 "NVIDIA A10" nvidia 8.6 24576
    inside sh -c "$(sed -n 's/.*RUN+="\(.*\)"/\1/p' /usr/local/lib/udev/rules.d/90-gpu-hook.rules)"
    eventually grep /dev/nvidia3 /etc/cdi/gpu-hook.json
}

@test "a boot keeps the loaded driver in place of the last one, and so does the command that udev runs" {
    engines_install
    gpu-hook setup podman
    mv /var/lib/gpu-hook/{"$DRIVER_VERSION",470.256.02}
    boot v2
    eventually inside test -d "/var/lib/gpu-hook/$DRIVER_VERSION" -a ! -e /var/lib/gpu-hook/470.256.02
    inside rm -r /var/lib/gpu-hook
    inside sh -c "$(sed -n 's/.*RUN+="\(.*\)"/\1/p' /usr/local/lib/udev/rules.d/90-gpu-hook.rules)"
    eventually inside test -d "/var/lib/gpu-hook/$DRIVER_VERSION"
}
