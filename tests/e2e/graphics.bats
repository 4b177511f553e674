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

# The manifests in the folders that the Vulkan loader searches. It lists a GPU once for each.
searched_icds() {
    start 'for f in /etc/vulkan/icd.d/* /usr/share/vulkan/icd.d/* /usr/local/share/vulkan/icd.d/*; do
        ! test -s $f || echo $f $(grep -o "lib[A-Za-z_]*\.so\.0" $f); done' | xargs
}

# stock_icd PATH
stock_icd() {
    echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libGLX_nvidia.so.0", "api_version": "1.1.99"}}' |
        install -D -m 644 /dev/stdin "$1"
}

@test "the manifest lies where the loader's variables say, and only once in the folders that it searches" {
    for variable in VK_ICD_FILENAMES VK_DRIVER_FILES VK_ADD_DRIVER_FILES; do
        ask "$variable=/usr/share/vulkan/icd.d/nvidia_icd.json"
        assert_equal "$(searched_icds)" "/usr/share/vulkan/icd.d/nvidia_icd.json libEGL_nvidia.so.0"
        ask "$variable="
    done
    ask VK_DRIVER_FILES=/usr/local/share/vulkan/icd.d/
    assert_equal "$(searched_icds)" "/usr/local/share/vulkan/icd.d/nvidia_icd.json libEGL_nvidia.so.0"
    ask VK_DRIVER_FILES=/absent.json:/opt/app/nvidia_icd.x86_64.json __EGL_VENDOR_LIBRARY_FILENAMES=/etc/glvnd/egl_vendor.d/10_nvidia.json
    assert_equal "$(searched_icds)" "/etc/vulkan/icd.d/nvidia_icd.json libEGL_nvidia.so.0"
    run -0 start 'cat /opt/app/nvidia_icd.x86_64.json $__EGL_VENDOR_LIBRARY_FILENAMES /usr/share/glvnd/egl_vendor.d/10_nvidia.json | grep -c libEGL'
    assert_output 3
    ask VK_DRIVER_FILES= VK_ADD_DRIVER_FILES=/opt/app/nvidia_icd.json
    assert_equal "$(searched_icds)" ""
}

@test "an image's own manifest is covered for the run, and gets no twin" {
    stock_icd "$ROOTFS/usr/share/vulkan/icd.d/nv.json"
    assert_equal "$(searched_icds)" "/usr/share/vulkan/icd.d/nv.json libEGL_nvidia.so.0"
    grep -q 1.1.99 "$ROOTFS/usr/share/vulkan/icd.d/nv.json"
}

@test "the user's own manifest in a volume stays, and gets a twin only if it cannot load" {
    stock_icd "$WORK/icds/nvidia_icd.json"
    volume "$WORK/icds" /usr/share/vulkan/icd.d ro
    assert_equal "$(searched_icds)" "/etc/vulkan/icd.d/nvidia_icd.json libEGL_nvidia.so.0 /usr/share/vulkan/icd.d/nvidia_icd.json libGLX_nvidia.so.0"
    image_has_x
    ask VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/nvidia_icd.json
    assert_equal "$(searched_icds)" "/usr/share/vulkan/icd.d/nvidia_icd.json libGLX_nvidia.so.0"
    assert_equal "$(check_json '.findings[].summary')" ""
}

@test "a variable that leaves the loader no driver is named" {
    ask VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.json
    run -0 start
    assert_line --partial 'warning: Vulkan programs will find no driver: VK_ICD_FILENAMES names "/usr/share/vulkan/icd.d/lvp_icd.json"'
    stock_icd "$ROOTFS/opt/chosen.json"
    ask VK_ICD_FILENAMES=/absent.json:/opt/chosen.json
    run -0 start
    assert_output started
    ask NVIDIA_DRIVER_CAPABILITIES=compute VK_ICD_FILENAMES=/absent.json
    run -0 start
    assert_output started
    ask VK_ICD_FILENAMES=/etc/vulkan/icd.d/nvidia_icd.json
    run -0 start
    assert_line --partial "GPU_HOOK_CAPABILITIES=graphics"
}

# xorg_add DRIVER-FOLDER GLX-FOLDER [VERSION]
xorg_add() {
    echo "driver ${3:-$DRIVER_VERSION}" | install -D /dev/stdin "$1/nvidia_drv.so"
    echo "glx ${3:-$DRIVER_VERSION}" | install -D /dev/stdin "$2/libglxserver_nvidia.so.${3:-$DRIVER_VERSION}"
}

# assert_xorg MODULE-FOLDER
assert_xorg() {
    run -0 start "cat $1/drivers/nvidia_drv.so $1/extensions/libglxserver_nvidia.so; grep Driver /usr/share/X11/xorg.conf.d/10-nvidia.conf | xargs"
    assert_output "driver $DRIVER_VERSION
glx $DRIVER_VERSION
MatchDriver nvidia-drm Driver nvidia"
}

@test "X.Org's modules of the running driver reach the image's module folder, from each distribution's" {
    xorg_add /usr/lib/xorg/modules/{drivers,extensions} 470.256.02
    run -0 start 'test ! -e /usr/lib/xorg'
    xorg_add /usr/lib/nvidia/{current,current}
    assert_xorg /usr/lib/xorg/modules
    driver_remove
    driver_install "$DRIVER_TREE" ubuntu
    xorg_add /usr/lib/"$TRIPLET"/nvidia/{xorg,xorg}
    assert_xorg /usr/lib/xorg/modules
    driver_remove
    driver_install "$DRIVER_TREE" rpm
    xorg_add /usr/lib64/xorg/modules/{drivers,extensions}
    mv "$ROOTFS/usr/lib/$TRIPLET"/lib{c,m,resolv}.so* "$ROOTFS/usr/lib64/"
    echo /usr/lib64 >"$ROOTFS/etc/ld.so.conf.d/libc.conf"
    ldconfig -r "$ROOTFS"
    assert_xorg /usr/lib64/xorg/modules
    ask NVIDIA_DRIVER_CAPABILITIES=compute
    run -0 start 'find /usr/lib*/xorg /usr/share/X11 ! -type d'
    assert_output ""
}

@test "with ngx, Wine's DLLs lie beside the real file of libGLX_nvidia, where Proton looks" {
    folder=/usr/lib/$TRIPLET/nvidia/current
    make_library "$folder/libnvidia-ngx.so.$DRIVER_VERSION" libnvidia-ngx.so.1
    mkdir -p "$folder/nvidia/wine"
    echo dll | tee "$folder/nvidia/wine/nvngx.dll" >"$folder/nvidia/wine/_nvngx.dll"
    script "cat \$(dirname \$(realpath /usr/lib/$TRIPLET/libGLX_nvidia.so.0))/nvidia/wine/*nvngx.dll /usr/lib/$TRIPLET/nvidia/wine/nvngx.dll"
    run ! start
    ask NVIDIA_DRIVER_CAPABILITIES=all
    run -0 start
    assert_output $'dll\ndll\ndll'
}

@test "a render node that the engine adds opens for any user if it is granted, and otherwise its group is named" {
    # As Docker writes --device /dev/dri: the mode has the file's type in it.
    configure '.process.user = {uid: 1001, gid: 1001} | .linux.resources.devices += [{allow: true, type: "c", major: 226, access: "rwm"}]
        | .linux.devices = [{path: "/dev/dri/renderD178", type: "c", major: 226, minor: 178, fileMode: 8624, uid: 0, gid: 44}]'
    intel_add
    script 'probe open /dev/dri/renderD178; true'
    assert_warned node-restricted "user 1001 may not open /dev/dri/renderD178" "--group-add 44"
    assert_line "/dev/dri/renderD178 Permission denied"
    configure '.process.user.additionalGids = [44]'
    run -0 start
    assert_output "/dev/dri/renderD178 allowed"
    configure 'del(.process.user.additionalGids)'
    ask NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute GPU_HOOK_DEVICES=all
    run -0 start
    assert_output "/dev/dri/renderD178 allowed"
    configure 'del(.linux.devices)'
    volume /dev/dri /dev/dri
    assert_warned node-restricted "which a volume brings"
    assert_line "/dev/dri/renderD178 Permission denied"
}

@test "a start warns a command that renders without the graphics capability" {
    ask NVIDIA_DRIVER_CAPABILITIES= MUJOCO_GL=egl
    runs sleep 0
    assert_warned capability-not-granted "MUJOCO_GL=egl uses OpenGL" "GPU_HOOK_CAPABILITIES=graphics"
    ask GPU_HOOK_CAPABILITIES=graphics
    assert_silent
}
