# For the scenarios in which SELinux enforces.
# shellcheck disable=SC2154  # `run` sets `output` and `status`

DOMAIN='cut -d : -f 3 /proc/self/attr/current'
LOGIN=unconfined_u:unconfined_r:unconfined_t:s0-s0:c0.c1023

# Loads Debian's policy, enforces it, and makes this shell that of root's login.
selinux_enforce() {
    local module
    install /dev/stdin /etc/init.d/job <<'SCRIPT'
#!/bin/bash
source /vm/guest/library.bash
set -o pipefail
"$@" 2>&1 | cat
SCRIPT
    tar -C /vm/build/sim/image -cf /usr/share/image.tar .
    sed -i 's/{/{"log_served": true, /' /etc/gpu-hook/config.json
    ln -sf /dev/null /run/sim/nvml/inits
    # semodule takes minutes here to compile all of the policy. From its first run on, only these modules are in force.
    for module in /var/lib/selinux/default/active/modules/100/*; do
        case ${module##*/} in
        base | clock | container | docker | getty | iptables | lvm | podman | setrans | staff | unconfined | unprivuser | xdg | xserver) ;;
        *) : >"${module%/100/*}/disabled/${module##*/}" ;;
        esac
    done
    load_policy -i
    restorecon -RF /dev /run /tmp /etc/{gpu-hook,containers,docker,init.d} /usr/{local,lib/modules,share/image.tar} \
        /var/lib/selinux/default/active/modules/disabled "$DRIVER_FOLDER"
    chcon -hR system_u:object_r:usr_t:s0 /vm /run/sim
    chcon system_u:object_r:user_tty_device_t:s0 "$TAP"
    echo -n $LOGIN >/proc/self/attr/current
    exec </dev/null &>/dev/console
    sysctl -q kernel.printk_ratelimit=0
    setenforce 1
}

# As `it`, and a failure shows what was denied.
it_enforcing() {
    it "$1" with_denials "${@:2}"
}

with_denials() {
    dmesg --clear
    trap 'dmesg | grep -o "avc: .*" | grep -v tmpfs_t | cut -c -250 | sed "s/pid=[0-9]* //" | sort -u | tail -n 30' EXIT
    assert_equal "$(getenforce)" Enforcing
    "$@"
}

# From an init script, whose engines enter their own domains.
as_service() {
    runcon system_u:system_r:initrc_t:s0 /etc/init.d/job "$@"
}

# From a system service with User=alice and the SELinuxContext= of a login.
as_alices_service() {
    # shellcheck disable=SC2016  # the inner shell's arguments
    as_service runcon "$LOGIN" /bin/bash -c 'source /vm/guest/library.bash; as_alice "$@"' - "$@"
}

# prints TEXT SCRIPT COMMAND...: the script prints those words in a container that the `run` command starts. The container
# compares them itself, since Debian's policy does not let it write to the pipes of an engine that a shell started.
prints() {
    # shellcheck disable=SC2016  # the container's shell expands them
    run "${@:3}" --rm "$IMAGE" sh -c 'said=$(eval "$1" 2>&1 | xargs); echo "$said"; test "$said" = "$0" && exit 42' "$1" "$2"
    assert_equal "$status" 42
}

# is_served_confined COMMAND...: the container has GPU 1, runs nvidia-smi, and stays in its domain.
is_served_confined() {
    prints "container_t NVIDIA /dev/nvidia0 allowed /usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION" \
        "$DOMAIN; nvidia-smi --help | grep -o -m 1 ^NVIDIA; $REPORT" "$@"
}

# starts_plain COMMAND...: likewise, for a container that wants no GPU.
starts_plain() {
    prints container_t "$DOMAIN" "$@"
}

# dockerd_start FOLDER [WRAPPER...]: with a containerd that is started first, since dockerd waits for its own too briefly.
dockerd_start() {
    local log
    log=$(mktemp)
    # shellcheck disable=SC2016  # the inner shell's arguments
    "${@:2}" sh -c 'rm -f /run/docker /run/containerd 2>/dev/null
        containerd --root "$0" --log-level error &
        until [ -S /run/containerd/containerd.sock ]; do kill -0 $! && sleep 2 || exit; done
        exec "$@" --selinux-enabled --containerd /run/containerd/containerd.sock' "$1" "${DOCKERD[@]}" &>"$log" &
    docker_await "$log"
}

# assert_access_findings ID...: what `doctor` finds of SELinux. `output` is then the first one's fix.
assert_access_findings() {
    run gpu-hook doctor --json
    output=$(jq '[.findings[] | select(.id | test("selinux|not-checked"))]' <<<"$output")
    assert_equal "$(jq -r 'map(.id) | unique | join(" ")' <<<"$output")" "$*"
    output=$(jq -r '.[0].fix' <<<"$output")
}

# assert_counted N [as_alice]: so many served starts are in the log, and in the counters.
assert_counted() {
    local folder=/run
    [[ ! ${2-} ]] || folder=/run/user/4242
    assert_equal "$("${@:2}" gpu-hook log | grep -c "gpu-hook: served") $(stat -c %s $folder/gpu-hook-starts/served)" "$1 $1"
}
