# The image's forward-compatibility libraries. GPU 0 is a GeForce and GPU 1 a T4. tests/field uses real packages.

load ../support/common

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=1
}

# image_compat VERSION [BRANCHES]: with a note if branches are given, behind the absolute links that NVIDIA's images have.
image_compat() {
    local folder=$ROOTFS/usr/local/cuda-12/compat
    rm -rf "$folder"
    make_library "$folder/libcuda.so.$1" libcuda.so.1
    make_library "$folder/libnvidia-ptxjitcompiler.so.$1" libnvidia-ptxjitcompiler.so.1
    ldconfig -n "$folder"
    mkdir -p "$ROOTFS/etc/alternatives"
    ln -sfn /usr/local/cuda-12 "$ROOTFS/etc/alternatives/cuda"
    ln -sfn /etc/alternatives/cuda "$ROOTFS/usr/local/cuda"
    (($# > 1)) || return 0
    printf '\23\0\0\0{\0\0\0\0\0\0\0NVIDIA Corporation\0\0{"format":1,"CUDA version":"12.9","driver":[%s],"device":[2,14]}\0' "$2" >"$WORK/note"
    objcopy --add-section ".note.cuda.fwd_compatibility=$WORK/note" "$folder/libcuda.so.$1" 2>/dev/null
}

assert_libcuda() {
    run -0 start 'probe load libcuda.so.1 libcuda.so libnvidia-ptxjitcompiler.so.1; ldconfig 2>/dev/null; probe load libcuda.so.1'
    assert_equal "${#lines[@]} $(grep -o '[0-9]\{3\}\.[0-9.]*$' <<<"$output" | sort -u)" "4 $1"
}

@test "a newer libcuda that supports this branch and card is used, and NVML stays the host's" {
    image_compat 575.57.08 535,550
    assert_libcuda 575.57.08
    run -0 start 'probe load libnvidia-ml.so.1'
    assert_output --partial "$DRIVER_VERSION"
}

@test "it counts for our cuda requirement and, as upstream, not for NVIDIA's" {
    image_compat 575.57.08 535,550
    ask 'GPU_HOOK_REQUIRE=cuda>=12.9'
    run -0 start
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=12.9'
    assert_refused require-cuda NVIDIA_REQUIRE_CUDA
}

@test "it is never used with a GeForce, alone or among other GPUs" {
    for note in 535 ''; do
        image_compat 575.57.08 $note
        ask NVIDIA_VISIBLE_DEVICES=all
        assert_libcuda "$DRIVER_VERSION"
    done
}

@test "it is not used over a branch that it does not list, or when the settings say no" {
    image_compat 575.57.08 550,570
    assert_libcuda "$DRIVER_VERSION"
    image_compat 575.57.08 535
    settings '{"forward_compat": false}'
    assert_libcuda "$DRIVER_VERSION"
}

@test "a package with no note is used when its branch is newer" {
    image_compat 550.54.15
    assert_libcuda 550.54.15
    image_compat 535.999.01
    assert_libcuda "$DRIVER_VERSION"
}

@test "an older one loses, whatever the image's loader settings" {
    image_compat 530.30.02
    echo /usr/local/cuda/compat >"$ROOTFS/etc/ld.so.conf.d/00-compat-123.conf"
    ldconfig -r "$ROOTFS"
    assert_libcuda "$DRIVER_VERSION"
}

@test "LD_LIBRARY_PATH that defeats the choice is warned of, and one that agrees is not" {
    image_compat 575.57.08 535
    ask LD_LIBRARY_PATH=/nowhere:/usr/local/cuda/compat
    run -0 start
    assert_output started
    ask NVIDIA_VISIBLE_DEVICES=0
    run -0 start
    assert_line --partial "warning: LD_LIBRARY_PATH makes programs load /usr/local/cuda-12/compat/libcuda.so.575.57.08"
}
