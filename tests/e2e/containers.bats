# The kinds of container that must be served, and those that must be left alone.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

assert_usable() {
    run "${1:-start}" 'probe load libcuda.so.1; probe open /dev/nvidia1; test -x /usr/bin/nvidia-smi'
    assert_success
    assert_output "/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"$'\n/dev/nvidia1 allowed'
}

make_unwritable() {
    mount --bind "$ROOTFS" "$ROOTFS"
    mount -o remount,bind,ro "$ROOTFS"
}

@test "a container that asks for nothing is left alone, and the host is not probed" {
    for request in A=b NVIDIA_VISIBLE_DEVICES= NVIDIA_VISIBLE_DEVICES=0,void 'NVIDIA_REQUIRE_CUDA=cuda>=99'; do
        ask "$request"
        before=$(rootfs_listing)
        run -0 start 'ls /dev /usr/lib | grep -e nvidia -e gpu-hook; echo started'
        assert_output started
        assert_equal "$(rootfs_listing)" "$before"
    done
    assert_equal "$(nvml_inits)" 0
    assert [ ! -e /run/gpu-hook ]
}

@test "it starts even when the driver, the settings, the cache and the log are broken" {
    nvml_fault hang
    driver_remove
    settings '{"broken'
    mkfifo /run/gpu-hook /var/log/gpu-hook
    run -0 start
    assert_output started
}

@test "a read-only root is served" {
    ask NVIDIA_VISIBLE_DEVICES=0
    configure '.root.readonly = true'
    assert_usable
}

@test "a non-root user is served, whatever the runtime's umask" {
    ask NVIDIA_VISIBLE_DEVICES=0
    configure '.process.user = {uid: 1000, gid: 1000, additionalGids: [44]} | del(.process.capabilities)'
    umask 077
    assert_usable
}

@test "a user namespace is served, whether its root or the host's owns the files" {
    ask NVIDIA_VISIBLE_DEVICES=0
    user_namespace 100000 65536
    assert_usable
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    user_namespace 100000 65536
    chown -hR 100000:100000 "$ROOTFS"
    assert_usable
    assert_equal "$(stat -c %u "$ROOTFS/etc/ld.so.cache")" 100000
}

@test "a rootless container is served with no setting" {
    ask NVIDIA_VISIBLE_DEVICES=0
    go_rootless
    assert_usable start_rootless
    assert [ -s /run/user/4242/gpu-hook/driver ]
}

@test "a rootless refusal is in that user's log" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13'
    go_rootless
    run -1 start_rootless 'echo ran'
    run -0 as_user gpu-hook log
    assert_line --partial "refused: the container needs CUDA 13"
    assert [ ! -e /var/log/gpu-hook ]
}

@test "an image with no /etc is served" {
    ask NVIDIA_VISIBLE_DEVICES=0
    rm -r "${ROOTFS:?}/etc"
    assert_usable
}

@test "a root on an overlay, reached through a link, is served" {
    bundle_overlay "$BUILD/sim/image"
    ln -s "$WORK" /var/linked
    ask NVIDIA_VISIBLE_DEVICES=0
    BUNDLE=/var/linked/bundle assert_usable
}

@test "limits too large for a signed integer do not trouble the hook" {
    ask NVIDIA_VISIBLE_DEVICES=0
    script 'probe load libcuda.so.1'
    sed -i 's/"cwd"/"rlimits": [{"type": "RLIMIT_CPU", "soft": 18446744073709551615, "hard": 18446744073709551615}], &/' \
        "$BUNDLE/config.json"
    run -0 start
}

@test "an unwritable root gets the cache mounted over its own, and hears what is missing" {
    ask NVIDIA_VISIBLE_DEVICES=0
    mkdir "$ROOTFS/usr/lib/gpu-hook"
    make_unwritable
    run -0 start 'probe load libcuda.so.1'
    assert_line "/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"
    assert_line --regexp '^gpu-hook: warning: .* lies in a root file system that cannot be written'
}

@test "an unwritable root with no room for the driver fails, and says so" {
    ask NVIDIA_VISIBLE_DEVICES=0
    make_unwritable
    run ! start
    assert_output --partial "/usr/lib/gpu-hook lies in a root file system that cannot be written"
}

@test "nothing is created in a volume, and the warning names the path" {
    ask NVIDIA_VISIBLE_DEVICES=0
    mkdir "$WORK/etc"
    volume "$WORK/etc" /etc
    run -0 start 'probe load libcuda.so.1'
    assert_line --partial "/etc/ld.so.cache lies in a volume"
    assert_equal "$(ls -A "$WORK/etc")" ""
}

@test "volumes that shut the loader out altogether refuse the container" {
    ask NVIDIA_VISIBLE_DEVICES=0
    mkdir "$WORK/etc"
    volume "$WORK/etc" /etc
    volume "$BUILD/sim/image/usr/lib/$TRIPLET" "/usr/lib/$TRIPLET" ro
    run ! start
    assert_output --partial "refused: the container's programs could not find the driver: /etc/ld.so.cache lies in a volume"
}

@test "a volume where the driver must go fails the start and is untouched" {
    ask NVIDIA_VISIBLE_DEVICES=0
    mkdir "$WORK/mine"
    volume "$WORK/mine" /usr/lib/gpu-hook
    run ! start
    assert_output --partial "/usr/lib/gpu-hook lies in a volume"
    assert_equal "$(ls -A "$WORK/mine")" ""
}

@test "the host's /dev as a volume is served" {
    ask NVIDIA_VISIBLE_DEVICES=0
    configure '.mounts |= map(select(.destination | startswith("/dev") | not))'
    volume /dev /dev
    assert_usable
}

@test "nodes that the runtime already made are kept" {
    ask NVIDIA_VISIBLE_DEVICES=0
    configure '.linux.devices = [{path: "/dev/nvidia1", type: "c", major: 195, minor: 1, fileMode: 438}]'
    assert_usable
}
