# The driver's files in the container, and the image's loader.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    LIBRARIES=$ROOTFS/usr/lib/$TRIPLET
}

loads() {
    start "for name in $*; do probe load \$name >/dev/null && echo \$name; done | xargs"
}

@test "dlopen loads the host's very file, by SONAME and by the linker's name" {
    run -0 start 'sha256sum <$(probe load libcuda.so.1); sha256sum <$(probe load libcuda.so)'
    expected=$(sha256sum <"/usr/lib/$TRIPLET/libcuda.so.1")
    assert_output "$expected"$'\n'"$expected"
}

@test "ldconfig -p lists the driver beside the image's own libraries" {
    run -0 start 'ldconfig -p'
    assert_line --regexp 'libcuda.so.1 \(libc6,.*=> /usr/lib/gpu-hook/lib/libcuda.so.1$'
    assert_line --partial "/$TRIPLET/libc.so.6"
}

@test "the driver survives a later ldconfig, and the loss of the cache" {
    run -0 start 'ldconfig && probe load libcuda.so.1 && rm /etc/ld.so.cache && probe load libcuda.so.1'
    assert_output "$(printf '/usr/lib/gpu-hook/lib/libcuda.so.%s\n' "$DRIVER_VERSION"{,})"
}

@test "capabilities choose the libraries" {
    all="libnvidia-ml.so.1 libcuda.so.1 libnvcuvid.so.1 libEGL_nvidia.so.0"
    assert_equal "$(loads "$all")" "libnvidia-ml.so.1 libcuda.so.1"
    ask NVIDIA_DRIVER_CAPABILITIES=utility
    assert_equal "$(loads "$all")" "libnvidia-ml.so.1"
    ask 'NVIDIA_DRIVER_CAPABILITIES= Video'
    assert_equal "$(loads "$all")" "libcuda.so.1 libnvcuvid.so.1"
    ask NVIDIA_DRIVER_CAPABILITIES= GPU_HOOK_CAPABILITIES=graphics
    assert_equal "$(loads "$all")" "libnvidia-ml.so.1 libcuda.so.1 libEGL_nvidia.so.0"
    ask NVIDIA_DRIVER_CAPABILITIES=all
    assert_equal "$(loads "$all")" "$all"
}

@test "an unknown or barred capability is refused, and all means all that is allowed" {
    ask NVIDIA_DRIVER_CAPABILITIES=compute,none
    assert_refused unknown-capability '"none" is not a capability'
    settings '{"allowed_capabilities": ["compute"]}'
    ask NVIDIA_DRIVER_CAPABILITIES=video
    assert_refused capability-barred "does not allow the video capability"
    ask NVIDIA_DRIVER_CAPABILITIES=all
    assert_equal "$(loads libnvidia-ml.so.1 libcuda.so.1 libnvcuvid.so.1)" libcuda.so.1
}

@test "nvidia-smi and its siblings are on the default PATH, and the firmware is in place" {
    assert_equal "$(start 'nvidia-smi --help 2>&1; true')" "$(nvidia-smi --help 2>&1 || true)"
    run -0 start "which nvidia-cuda-mps-control >/dev/null && cat /usr/lib/gpu-hook/bin/nvidia-smi /usr/lib/gpu-hook/bin/nvidia-cuda-mps-control /lib/firmware/nvidia/$DRIVER_VERSION/gsp_ga10x.bin | md5sum"
    assert_output "$(cat /usr/bin/nvidia-{smi,cuda-mps-control} "/usr/lib/firmware/nvidia/$DRIVER_VERSION/gsp_ga10x.bin" | md5sum)"
}

@test "the persistence daemon's socket reaches the container, even beside a volume of /run" {
    mkdir /run/nvidia-persistenced
    syslog_listen
    ln "$(readlink -f /dev/log)" /dev/daemon
    touch /run/nvidia-persistenced/socket
    mount --bind /dev/daemon /run/nvidia-persistenced/socket
    run -0 start 'stat -Lc %F.%i /var/run/nvidia-persistenced/socket'
    assert_output "socket.$(stat -c %i /dev/daemon)"
    volume /run/nvidia-persistenced /run/nvidia-persistenced
    run -0 start 'stat -Lc %F /var/run/nvidia-persistenced/socket'
    assert_output socket
}

@test "everything is mounted read-only, nosuid and nodev, and nothing reaches the host" {
    mount --make-rshared /run
    configure '.linux.rootfsPropagation = "shared"'
    before=$(cat /proc/self/mountinfo)
    run -0 start 'grep " /usr/lib/gpu-hook" /proc/mounts | cut -d " " -f 4 | cut -d , -f 1-3 | sort -u'
    assert_output ro,nosuid,nodev
    assert_equal "$(cat /proc/self/mountinfo)" "$before"
}

@test "the image is left with links and no empty file" {
    assert_served
    assert_equal "$(find "$ROOTFS" -type f -empty)$(ls -A "$ROOTFS/usr/lib/gpu-hook")" ""
    assert_equal "$(readlink "$LIBRARIES/libcuda.so.1")" /usr/lib/gpu-hook/lib/libcuda.so.1
}

@test "the same root file system restarts after a driver upgrade, with nothing of the old driver" {
    ask NVIDIA_DRIVER_CAPABILITIES=all
    assert_served
    driver_remove
    module_load 550.54.14 12040
    driver_install "$BUILD/sim/driver-550.54.14" debian
    run -0 start 'probe load libcuda.so.1 libEGL_nvidia.so.0; ldconfig -p'
    assert_line /usr/lib/gpu-hook/lib/libcuda.so.550.54.14
    refute_output --partial "$DRIVER_VERSION"
    assert_equal "$(find "$ROOTFS" -not -type d -path "*$DRIVER_VERSION*")" ""
}

@test "a restart with fewer capabilities leaves no link of the others" {
    ask NVIDIA_DRIVER_CAPABILITIES=video
    assert_served
    ask NVIDIA_DRIVER_CAPABILITIES=compute
    assert_served
    assert_equal "$(find "$ROOTFS" -name '*nvcuvid*')" ""
}

@test "the host's driver wins over what another driver left in the image, and the image's files are not lost" {
    make_library "$LIBRARIES/libcuda.so.470.82" libcuda.so.1
    make_library "$LIBRARIES/libnvidia-tls.so.470.82" libnvidia-tls.so.470.82
    make_library "$LIBRARIES/libnvidia-cfg.so.1" libnvidia-cfg.so.1
    touch "$LIBRARIES/libnvidia-ml.so.1"
    ln -s nowhere "$LIBRARIES/libcuda.so"
    echo "the image's" >"$ROOTFS/usr/bin/nvidia-smi"
    ldconfig -r "$ROOTFS" 2>/dev/null
    run -0 start 'probe load libcuda.so.1 libcuda.so libnvidia-ml.so.1; ldconfig -p; md5sum </usr/bin/nvidia-smi
        ldconfig 2>/dev/null; probe load libcuda.so.1'
    refute_output --partial 470.82
    assert_line "/usr/lib/gpu-hook/lib/libnvidia-ml.so.$DRIVER_VERSION"
    assert_line "$(md5sum </usr/bin/nvidia-smi)"
    assert_equal "$(<"$ROOTFS/usr/bin/nvidia-smi")" "the image's"
    assert [ -s "$LIBRARIES/libnvidia-cfg.so.1" ]
}

@test "libraries that the image never indexed load, from its folders and from volumes" {
    printf '# a comment\r\n/opt/app/lib/ \r\n/data\r\n' >"$ROOTFS/etc/ld.so.conf.d/app.conf"
    make_library "$ROOTFS/opt/app/lib/libapp.so.2.9" libapp.so.2
    make_library "$ROOTFS/opt/app/lib/libapp.so.2.10" libapp.so.2
    make_library "$WORK/data/libdata.so.1" libdata.so.1
    volume "$WORK/data" /data
    run -0 start 'probe load libapp.so.2 libdata.so.1'
    assert_output $'/opt/app/lib/libapp.so.2.10\n/data/libdata.so.1'
    assert_equal "$(ls "$WORK/data")" libdata.so.1
}

@test "an image's glibc-hwcaps entries are kept" {
    [[ $(uname -m) == x86_64 ]] || skip "the test uses an x86-64 level"
    make_library "$ROOTFS/usr/local/lib/libfast.so.1" libfast.so.1
    make_library "$ROOTFS/usr/local/lib/glibc-hwcaps/x86-64-v2/libfast.so.1" libfast.so.1
    ldconfig -r "$ROOTFS"
    run -0 start 'probe load libfast.so.1'
    assert_output /usr/local/lib/glibc-hwcaps/x86-64-v2/libfast.so.1
}

@test "a damaged loader cache is replaced" {
    truncate -s 100 "$ROOTFS/etc/ld.so.cache"
    run -0 start 'ldconfig -p'
    assert_output --partial /usr/lib/gpu-hook/lib/libcuda.so.1
}

@test "a second run of the hook adds nothing" {
    show_proc_driver
    once=$(start 'cut -d " " -f 2,4 /proc/mounts; ldconfig -p')
    configure '.hooks.createRuntime = [.hooks.prestart[1] | .args[1] = "createRuntime"]'
    run -0 start
    assert_output "$once"
}
