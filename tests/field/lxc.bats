# Real LXC, with its stock hook for NVIDIA's toolkit and with ours.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common
load ../support/engines
load ../support/names

STOCK_HOOK='lxc.hook.mount = /usr/share/lxc/hooks/nvidia'

setup() {
    host_begin
    host_standard
    engines_install
    need_download lxc
    cp -an "$FIELD"/lxc/{usr,etc,var} /
    cp -an "$FIELD"/lxc/lib/* /usr/lib/
    ldconfig
    echo root:100000:65536 | tee /etc/subuid >/etc/subgid
    ROOTFS=$WORK/lxc/box/rootfs
    mkdir -p "${ROOTFS%/*}"
    cp -a "$BUILD/sim/image" "$ROOTFS"
    mkdir -p "$ROOTFS"/{dev,proc,sys}
    lxc_config "lxc.rootfs.path = dir:$ROOTFS" 'lxc.include = /usr/share/lxc/config/common.conf' \
        'lxc.net.0.type = empty' 'lxc.tty.max = 0' 'lxc.apparmor.profile = unconfined' \
        'lxc.environment = PATH=/usr/bin:/bin'
}

lxc_config() {
    printf '%s\n' "$@" >>"$WORK/lxc/box/config"
}

unprivileged() {
    lxc_config 'lxc.include = /usr/share/lxc/config/userns.conf' 'lxc.idmap = u 0 100000 65536' 'lxc.idmap = g 0 100000 65536'
    chown -hR 100000:100000 "$ROOTFS"
}

lxc_ask() {
    lxc_config "${@/#/lxc.environment = }"
}

# lxc_run SHELL-COMMAND: prints what it printed, and fails if the container did not start.
lxc_run() {
    rm -f "$ROOTFS/report" "$WORK/lxc.log"
    lxc-start -P "$WORK/lxc" -n box -F -l DEBUG -o "$WORK/lxc.log" -- /bin/sh -c "($1) >/report 2>&1" </dev/null &>"$WORK/lxc.out" ||
        { grep -E 'ERROR|produced output' "$WORK/lxc.log"; return 1; }
    cat "$ROOTFS/report"
}

@test "the stock hook gives an unprivileged container its GPU through nvidia-container-cli" {
    names_link
    unprivileged
    lxc_config "$STOCK_HOOK"
    lxc_ask NVIDIA_VISIBLE_DEVICES=1 NVIDIA_DRIVER_CAPABILITIES=compute,utility
    before=$(cat /proc/self/mountinfo)
    run lxc_run "$REPORT"
    assert_gpus 0
    assert_equal "$(cat /proc/self/mountinfo)" "$before"
    run -0 lxc_run 'test -x /usr/bin/nvidia-smi && touch /usr/lib/gpu-hook/lib/x; true'
    assert_output --partial 'Read-only file system'
}

@test "with no device, as Incus calls it, the stock hook gives the driver alone" {
    names_link
    unprivileged
    lxc_config "$STOCK_HOOK"
    lxc_ask NVIDIA_VISIBLE_DEVICES=none NVIDIA_DRIVER_CAPABILITIES=all
    run -0 lxc_run 'ls /dev/nvidia[0-9]*; probe load libcuda.so.1; probe open /dev/nvidiactl'
    assert_line --partial 'No such file'
    assert_line "/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"
    assert_line '/dev/nvidiactl allowed'
}

@test "an unmet requirement stops the container untouched, and reaches syslog and gpu-hook log" {
    names_link
    syslog_listen
    unprivileged
    lxc_config "$STOCK_HOOK"
    lxc_ask NVIDIA_VISIBLE_DEVICES=all "$TOO_NEW"
    run -1 lxc_run "$REPORT"
    assert [ ! -e "$ROOTFS/usr/lib/gpu-hook" ]
    eventually grep -q 'container box: refused: the container needs CUDA 12.8' "$WORK/syslog"
    assert_equal "$(last_logged '.container + " " + .findings[0].id')" 'box require-cuda'
}

@test "a real image's requirement, with its blanks, is judged alike by both hooks" {
    names_link
    unprivileged
    lxc_config "$STOCK_HOOK"
    lxc_ask NVIDIA_DRIVER_CAPABILITIES=compute,utility,video "NVIDIA_REQUIRE_CUDA=$(<"$TESTS/fixtures/require-cuda-13.0.2.txt")"
    for _ in stock ours; do
        lxc_ask NVIDIA_VISIBLE_DEVICES=0 # a GeForce, which the list leaves out
        run -1 lxc_run "$REPORT"
        assert_equal "$(last_logged '.findings[0].id')" require-cuda
        lxc_ask NVIDIA_VISIBLE_DEVICES=1
        run -0 lxc_run "$REPORT"
        assert_line '/dev/nvidia0 allowed'
        sed -i '/hook.mount/d' "$WORK/lxc/box/config"
        gpu-hook setup lxc
    done
}

@test "after setup lxc a variable is enough, and a container that sets none is left alone" {
    gpu-hook setup lxc
    unprivileged
    run lxc_run "$REPORT"
    assert_no_gpu
    assert [ ! -e "$ROOTFS/usr/lib/gpu-hook" ]
    lxc_ask NVIDIA_VISIBLE_DEVICES=0
    run lxc_run "$REPORT"
    assert_gpus 1
    lxc_ask 'GPU_HOOK_REQUIRE=sm>=90'
    run -1 lxc_run "$REPORT"
    assert_output --partial 'gpu-hook: refused: '
    assert_equal "$(last_logged '.findings[0].id')" require-sm
    gpu-hook setup --undo lxc
    run lxc_run "$REPORT"
    assert_no_gpu
}

@test "our hook and the stock one can both run" {
    gpu-hook setup lxc
    unprivileged
    lxc_config "$STOCK_HOOK"
    lxc_ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=compute,utility
    run lxc_run "$REPORT"
    assert_gpus 1
    run -0 lxc_run 'grep -c " /usr/lib/gpu-hook " /proc/mounts'
    assert_output 1
    assert_equal "$(gpu-hook log --json)" '[]'
}

@test "a privileged container, whose device rules would bar the GPU, is refused only if it asks" {
    gpu-hook setup lxc
    run lxc_run "$REPORT"
    assert_no_gpu
    lxc_ask NVIDIA_VISIBLE_DEVICES=0
    run -1 lxc_run "$REPORT"
    assert_equal "$(last_logged '.findings[0].id')" device-rules-unreachable
}
