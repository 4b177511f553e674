# A second real driver, and NVIDIA's real forward-compatibility packages.

load ../support/common

setup() {
    need_download driver-535
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=1
    cc -x c -o "$ROOTFS/usr/bin/cuda-version" - -ldl <<<'#include <dlfcn.h>
        #include <stdio.h>
        int main(void) { int v; ((int (*)(int *))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDriverGetVersion"))(&v); printf("%d", v); }'
}

image_compat() {
    need_download "compat-$1"
    rm -rf "$ROOTFS/usr/local/cuda"
    mkdir -p "$ROOTFS/usr/local/cuda"
    cp -a "$FIELD/compat-$1/cuda-compat" "$ROOTFS/usr/local/cuda/compat"
}

add_470() {
    need_download driver-470
    version=$(tree_version "$FIELD/driver-470")
    cp -a "$FIELD/driver-470/usr" /
    cp "$BUILD/sim/libnvidia-ml.so.1" "/usr/lib/$TRIPLET/nvidia/tesla-470/libnvidia-ml.so.$version"
    module_load "$version" 11040
}

@test "with 470 and 535 both installed, the loaded module's files are given" {
    add_470
    ask NVIDIA_DRIVER_CAPABILITIES=all
    run -0 start 'cuda-version; echo; md5sum </usr/lib/gpu-hook/bin/nvidia-smi; probe load libEGL_nvidia.so.0; ls /usr/lib/gpu-hook/lib'
    assert_line --index 0 11040
    assert_line --index 1 "$(md5sum </usr/lib/nvidia/tesla-470/nvidia-smi)"
    refute_output --partial "$DRIVER_VERSION"
}

@test "real compat packages serve a T4 on 535, and never a GeForce" {
    for pair in 12.9:12090 13.2:13020; do
        image_compat "${pair%:*}"
        ask NVIDIA_VISIBLE_DEVICES=1
        assert_equal "$(start cuda-version)" "${pair#*:}"
        ask NVIDIA_VISIBLE_DEVICES=0
        assert_equal "$(start cuda-version)" 12020
    done
}

@test "a real compat package is not used over 470, which its note does not list" {
    add_470
    image_compat 12.9
    assert_equal "$(start cuda-version)" 11040
}
