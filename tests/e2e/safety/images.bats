# What a start leaves in an image: its loader cache, and a layer that someone commits.
# shellcheck disable=SC2016  # containers and jq expand the quoted scripts

load ../../support/common
load ../../support/safety

@test "every library resolves as it does after ldconfig, indexed by the image or not" {
    assert_like_ldconfig 1 12
}

@test "a library whose folder was emptied or removed hides no other copy" {
    printf '/opt/old\n/opt/new\n' >"$ROOTFS/etc/ld.so.conf.d/app.conf"
    ask NVIDIA_VISIBLE_DEVICES=0
    for gone in /opt/old/libapp.so.1 /opt/old; do
        for folder in old new; do make_library "$ROOTFS/opt/$folder/libapp.so.1" libapp.so.1; done
        ldconfig -r "$ROOTFS"
        rm -r "${ROOTFS:?}$gone"
        run -0 start 'probe load libapp.so.1'
        assert_output /opt/new/libapp.so.1
    done
}

@test "a committed image runs with no GPU, and finds no driver there" {
    commit_image
    driver_remove
    run -0 start 'probe load libm.so.6 libcuda.so.1; nvidia-smi 2>/dev/null && echo ran; ldconfig 2>/dev/null && probe load libm.so.6'
    assert_output "$(printf '%s\n' "/usr/lib/$TRIPLET/libm.so.6" "not found" "/usr/lib/$TRIPLET/libm.so.6")"
}

@test "a committed image has no link where NVIDIA's hook would mount a file" {
    ln -s /etc/alternatives/nvidia-smi "$ROOTFS/usr/bin/nvidia-smi"
    commit_image
    assert_equal "$(find "$ROOTFS/usr"/{bin,lib64,lib/{firmware,"$TRIPLET"}} -type l \( -path '*/bin/nvidia-*' -o -name 'gsp*' -o -name "*$DRIVER_VERSION" \))" ""
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=all
    run -0 start 'rm /etc/ld.so.cache; probe load libEGL_nvidia.so.0'
}

@test "a committed image runs on another driver, with nothing of the first" {
    commit_image
    driver_remove
    module_load 550.54.14 12040
    driver_install "$BUILD/sim/driver-550.54.14" ubuntu
    ask NVIDIA_VISIBLE_DEVICES=0
    run -0 start 'probe load libcuda.so.1 libnvidia-ml.so.1; nvidia-smi; ldconfig -p; find /etc /usr -type l'
    assert_line /usr/lib/gpu-hook/lib/libcuda.so.550.54.14
    assert_line "a stand-in for nvidia-smi 550.54.14"
    refute_output --partial "$DRIVER_VERSION"
    refute_output --partial libEGL_nvidia
}
