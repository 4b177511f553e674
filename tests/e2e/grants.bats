# Ways in which a container could get too much, or silently too little. tests/unit/grant_test.c has the rules' table.
# shellcheck disable=SC2016  # containers and jq expand the quoted scripts

load ../support/common
load ../support/safety

@test "a card that the module lists and NVML does not is named, and no other card stands in for it" {
    : >"$WORK/nvml/gpus"
    intel_add
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_refused gpu-not-started "GeForce RTX 3080 at 0000:06:00.0" "open kernel module" dmesg
    run -1 gpu-hook info
    rm -r /proc/driver/nvidia/gpus/*
    assert_refused gpu-not-started 0000:06:00.0
}

@test "an image that turns the engine's GPUs down starts, and the user hears of it" {
    ask GPU_HOOK_DEVICES=void NVIDIA_VISIBLE_DEVICES=all
    run -0 start 'ls /dev | grep -c nvidia || true'
    assert_line --partial "starts without the GPUs that NVIDIA_VISIBLE_DEVICES gives it, because GPU_HOOK_DEVICES"
    assert_line 0
    ask GPU_HOOK_DEVICES=
    assert_served
}

@test "a bundle that is run again through the wrapper has only this run's GPUs, and keeps the user's own devices" {
    wrapped() { gpu-hook runtime --runtime runc "$@"; }
    configure 'del(.hooks) | .linux.devices = [{path: "/dev/mine", type: "c", major: 195, minor: 9}]
        | .linux.resources.devices += [{allow: true, type: "c", major: 195, minor: 9, access: "rw"}]'
    script 'mknod /dev/m0 c 195 0; mknod /dev/m1 c 195 1; probe open /dev/m* /dev/nvidia? | grep allowed | xargs'
    for pair in '0 m1 mine nvidia1' '1 m0 mine nvidia0' 'void mine'; do
        ask "NVIDIA_VISIBLE_DEVICES=${pair%% *}"
        RUNTIME=wrapped run -0 start
        # shellcheck disable=SC2086  # several words
        assert_output "$(printf '/dev/%s allowed\n' ${pair#* } | xargs)"
    done
}

@test "under crun with a user namespace and a device entry, a container is served or left alone" {
    use_cgroups v1
    user_namespace 100000 65536
    chown -hR 100000:100000 "$ROOTFS"
    configure '.linux.devices = [{path: "/dev/nvidia-modeset", type: "c", major: 195, minor: 254}]'
    RUNTIME=crun run start
    [[ $output != *"fsopen_mount"*"not implemented"* ]] || skip "crun itself needs Linux 5.2 for this"
    assert_success
    assert_output started
    ask NVIDIA_VISIBLE_DEVICES=0
    RUNTIME=crun assert_served
}

@test "a start that fails before its config is read is in the log" {
    run -3 gpu-hook prestart <<<'{"id": "lost", "bundle": "/nowhere", "pid": 1}'
    assert_equal "$(last_logged '.container + " " + .outcome')" "lost error"
}

@test "settings behind a link that leads nowhere are an error, not the open defaults" {
    ask NVIDIA_VISIBLE_DEVICES=0
    mkdir /etc/gpu-hook
    for link in /etc/gpu-hook/config.json /etc/gpu-hook; do
        rm -rf "$link"
        ln -s /gone/away "$link"
        run ! start
        assert_output --partial "a link on the way leads to nothing"
        assert_equal "$(gpu-hook doctor --json | jq -r .checks.settings)" problem
    done
}

@test "doctor warns of settings that are empty, or that others can write" {
    settings_findings() { gpu-hook doctor --json | jq -r '[.findings[].id | select(startswith("settings"))] | join(" ")'; }
    settings '{}'
    assert_equal "$(settings_findings)" ""
    settings ' '
    assert_equal "$(settings_findings)" settings-empty
    for spoil in 'chmod o+w /etc/gpu-hook/config.json' 'chown 4242 /etc/gpu-hook/config.json' 'chmod o+w /etc/gpu-hook'; do
        rm -r /etc/gpu-hook
        settings '{}'
        $spoil
        assert_equal "$spoil: $(settings_findings)" "$spoil: settings-writable"
    done
}

@test "volumes that shut the loader out are refused by check and by a start, before any write" {
    mkdir "$WORK/etc"
    ask NVIDIA_VISIBLE_DEVICES=0
    volume "$WORK/etc" /etc
    volume "$BUILD/sim/image/usr/lib/$TRIPLET" "/lib/$TRIPLET" ro
    assert_equal "$(check_json '.verdict + " " + .findings[0].id')" "refused path-blocked"
    assert_refused path-blocked "the container's programs could not find the driver"
}

@test "whatever keeps out a node or libcuda, check and a start refuse alike, before any write" {
    amd_add
    mkdir "$WORK/empty"
    libcuda=/usr/lib/$TRIPLET/libcuda.so.1
    for obstacle in "volume /dev/null /dev/nvidia1" "volume $WORK/empty /dev/dri" \
        "volume $WORK/empty /etc; mkdir \$ROOTFS$libcuda"; do
        bundle_new
        ask GPU_HOOK_DEVICES=0,amd
        eval "$obstacle"
        assert_equal "$obstacle: $(check_json .verdict)" "$obstacle: refused"
        assert_refused path-blocked
    done
}

@test "check does not take a file that a volume will hide for the volume's own" {
    mkdir "$WORK/empty"
    echo theirs | tee "$WORK/libcuda" >"$ROOTFS/usr/lib/$TRIPLET/libcuda.so.1"
    ask NVIDIA_VISIBLE_DEVICES=0
    volume "$WORK/empty" /etc
    volume "$WORK/libcuda" "/usr/lib/$TRIPLET/libcuda.so.1" ro
    assert_equal "$(check_json .verdict)" refused
    assert_refused path-blocked "the container's programs could not find the driver"
}

@test "only a mount of /dev/null is the device plugin's grant, since an image can declare a volume" {
    settings '{"unprivileged_requests": false, "volume_mount_requests": true}'
    mkdir "$WORK/declared"
    volume "$WORK/declared" /var/run/nvidia-container-devices/1
    volume /dev/null /var/run/nvidia-container-devices/0
    run -0 start 'echo /dev/nvidia[0-9]'
    assert_output /dev/nvidia1
}

@test "a GPU's CDI name is served from the variable and from kind's mount, and another kind is refused" {
    ask NVIDIA_VISIBLE_DEVICES=nvidia.com/gpu=0
    run -0 start 'echo /dev/nvidia[0-9]'
    assert_output /dev/nvidia1
    settings '{"unprivileged_requests": false, "volume_mount_requests": true}'
    volume /dev/null /var/run/nvidia-container-devices/cdi/runtime.nvidia.com/gpu/1
    run -0 start 'echo /dev/nvidia[0-9]'
    assert_output /dev/nvidia0
    volume /dev/null /var/run/nvidia-container-devices/cdi/example.com/gpu/0
    run ! start
    assert_output --regexp 'example.com/gpu=0.*this is a CDI name'
}

@test "software rendering is refused when the host's Mesa could not load" {
    mesa_install
    mkdir "$WORK/etc"
    ask GPU_HOOK_DEVICES=software
    volume "$WORK/etc" /etc
    assert_equal "$(check_json .verdict)" refused
    assert_refused path-blocked "/etc/ld.so.cache lies in a volume"
}

@test "a device filter that the kernel refuses for want of locked memory is loaded with a higher limit" {
    use_cgroups v2
    ask NVIDIA_VISIBLE_DEVICES=0
    script 'probe open /dev/nvidia1'
    hook_script "prlimit --memlock=4096: strace -o $WORK/trace -e trace=bpf,prlimit64 -e inject=bpf:error=EPERM:when=5 $HOOK prestart"
    attempt
    assert_equal "$SHOWN" "/dev/nvidia1 allowed"
    assert_regex "$(<"$WORK/trace")" 'EPERM[^=]*INJECTED.*RLIMIT_MEMLOCK, \{rlim_cur=(RLIM64_INFINITY|[0-9]+\*1024), [^}]*\}, NULL\) = 0.*BPF_PROG_LOAD'
}
