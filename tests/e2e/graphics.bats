# Vulkan, EGL and OpenCL manifests. tests/field runs the real loader on the real driver.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=graphics
}

image_has_x() {
    for name in X11.so.6 Xext.so.6 EGL.so.1; do make_library "$ROOTFS/usr/lib/$TRIPLET/lib$name" "lib$name"; done
}

icd() {
    start 'cat /etc/vulkan/icd.d/nvidia_icd.json' | jq -r '.ICD | "\(.library_path) \(.api_version)"'
}

@test "an image with X and glvnd gets the stock ICD, the layer and the EGL files" {
    image_has_x
    assert_equal "$(icd)" "libGLX_nvidia.so.0 1.3.242"
    libraries=$(start 'cat /etc/vulkan/implicit_layer.d/* /usr/share/glvnd/egl_vendor.d/* /usr/share/egl/*/*' |
        jq -r '.. | .library_path? // empty' | xargs)
    assert_equal "$libraries" "libGLX_nvidia.so.0 libEGL_nvidia.so.0 libnvidia-egl-gbm.so.1"
    run -0 start "cd /usr/lib/$TRIPLET; stat -L $libraries gbm/nvidia-drm_gbm.so libGLX_indirect.so.0"
}

@test "a headless image gets an ICD that needs neither, and no layer that could not load" {
    assert_equal "$(icd)" "libEGL_nvidia.so.0 1.3.242"
    run -0 start 'probe load libEGL_nvidia.so.0; test ! -e /etc/vulkan/implicit_layer.d'
}

@test "a host that lacks the ICD file still gives one" {
    rm /usr/share/vulkan/icd.d/nvidia_icd.json
    assert_equal "$(icd)" "libEGL_nvidia.so.0 1.3.0"
    run -0 gpu-hook info
    assert_line --partial "the host has no ICD file"
}

@test "the host's absolute library paths do not reach the container" {
    driver_remove
    driver_install "$DRIVER_TREE" rpm
    sed -i 's|"libGLX|"/usr/lib64/libGLX|' /usr/share/vulkan/implicit_layer.d/nvidia_layers.json
    image_has_x
    run -0 start 'cat /etc/vulkan/*/*'
    refute_output --partial /usr/lib64
    assert_equal "$(icd)" "libGLX_nvidia.so.0 1.3.242"
}

@test "a subset of the GPUs gets the profile that hides the others" {
    run -0 start 'cat /etc/nvidia/nvidia-application-profiles-rc.d/10-container.conf'
    assert_output --partial '"EGLVisibleDGPUDevices", 0x2]'
}

@test "compute gives OpenCL's file and no Vulkan one" {
    ask NVIDIA_DRIVER_CAPABILITIES=compute
    run -0 start 'probe load $(cat /etc/OpenCL/vendors/nvidia.icd); test ! -e /etc/vulkan'
}
