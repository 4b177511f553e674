# AMD and Intel, alone or beside NVIDIA, and Vulkan through the machine's real Mesa.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

setup() {
    host_begin
    amd_add
    intel_add
    bundle_new
}

assert_nodes() {
    run -0 start 'find /dev/kfd /dev/dri/* /dev/nvidia[0-9] -maxdepth 0 -type c 2>/dev/null | sed "s|.*/||" | xargs'
    assert_output "$1"
}

platform_devices_begin() {
    mount -t tmpfs platform /sys/devices/platform
    HOST_MOUNTS+=(/sys/devices/platform)
}

vulkan_image() {
    "$TESTS/sim/make-image" "$WORK/image" "$(command -v busybox)" "$(command -v vulkaninfo)" "$BUILD/sim/probe"
    cp -L "/usr/lib/$TRIPLET/libvulkan.so.1" "$WORK/image/usr/lib/$TRIPLET/"
    bundle_new "$WORK/image"
}

@test "AMD_VISIBLE_DEVICES gives /dev/kfd and the card's nodes, which a non-root user can open" {
    ask AMD_VISIBLE_DEVICES=All
    configure '.process.user = {uid: 1000, gid: 1000} | del(.process.capabilities)'
    run -0 start 'probe open /dev/kfd /dev/dri/renderD* /dev/dri/by-path/*card'
    assert_output "$(printf '/dev/%s allowed\n' kfd dri/renderD168 dri/by-path/pci-0000:03:00.0-card)"
    user_namespace 100000 65536
    run -0 start
    assert_equal "$(stat -c %a /dev/kfd)" 660
}

@test "info lists the cards, and finds no fault in a host without NVIDIA" {
    run -0 gpu-hook info
    assert_line "AMD 0     AMD GPU 0x747e at 0000:03:00.0 (gfx1101), 16368 MiB"
    assert_line "Intel 0   Intel GPU 0x46a6 at 0000:00:02.0"
}

@test "AMD cards are named by index, range or unique id" {
    amd_add 41 0000:04:00.0
    amd_add 42 0000:05:00.0
    ask AMD_VISIBLE_DEVICES=1-2
    assert_nodes "kfd card41 card42 renderD169 renderD170"
    ask 'AMD_VISIBLE_DEVICES=0, 0xABC00000002A'
    assert_nodes "kfd card40 card42 renderD168 renderD170"
    ask AMD_VISIBLE_DEVICES=3
    assert_refused unknown-device "0000:05:00.0 (amd 2)"
}

@test "a unique id selects every partition of its card" {
    platform_devices_begin
    drm_add /sys/devices/platform/amdgpu_xcp_0 44
    drm_add /sys/devices/platform/amdgpu_xcp_1 45
    kfd_add 44 90402 $((0xabc000000028))
    ask AMD_VISIBLE_DEVICES=abc000000028
    assert_nodes "kfd card40 card44 renderD168 renderD172"
}

@test "partitioned cards are numbered as AMD's toolkit numbers them, card by card" {
    platform_devices_begin
    pci_add 0000:01:00.0 0x1002 # an old card for the display, which ROCm does not know
    drm_add /sys/bus/pci/devices/0000:01:00.0 39
    amd_add 43 0000:83:00.0
    # N:POOL:LOCATION. The pool's names sort unlike its render nodes.
    for partition in 40::0x0300 41:9:0x0301 42:10:0x0302 43::0x8300 44:11:0x8301; do
        IFS=: read -r number pool location <<<"$partition"
        [[ ! $pool ]] || drm_add "/sys/devices/platform/amdgpu_xcp_$pool" "$number"
        [[ ! $pool ]] || kfd_add "$number" 90402 0
        printf 'location_id %d\ndomain 0\n' "$location" >>"/sys/class/kfd/kfd/topology/nodes/$number/properties"
    done
    ask AMD_VISIBLE_DEVICES=0-2
    assert_nodes "kfd card40 card41 card42 renderD168 renderD169 renderD170"
    ask AMD_VISIBLE_DEVICES=1,4,5
    assert_nodes "kfd card39 card41 card44 renderD167 renderD169 renderD172"
}

@test "nodes that were renumbered are found again from the PCI address" {
    ask GPU_HOOK_DEVICES=0000:00:02.0
    assert_nodes "card50 renderD178"
    rm -r /sys/bus/pci/devices/0000:00:02.0/drm
    drm_add /sys/bus/pci/devices/0000:00:02.0 51
    assert_nodes "card51 renderD179"
}

@test "with no NVIDIA card, --gpus all gives the cards that are there, but not to a CUDA image" {
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_nodes "kfd card40 card50 renderD168 renderD178"
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_nodes "card50 renderD178"
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=11'
    assert_refused require-cuda "no CUDA on Intel GPU" "run it with an NVIDIA GPU" "set NVIDIA_VISIBLE_DEVICES=void"
}

@test "beside NVIDIA, each vendor is given only when asked for" {
    host_standard
    ask GPU_HOOK_DEVICES=all
    assert_nodes "kfd card40 card50 renderD168 renderD178 nvidia0 nvidia1"
    ask GPU_HOOK_DEVICES=1,intel
    assert_nodes "card50 renderD178 nvidia0"
    assert_equal "$(check_json '"\(.gpus[].index) \(.cards[])"')" "1 0000:00:02.0"
    ask GPU_HOOK_DEVICES= NVIDIA_VISIBLE_DEVICES=all
    assert_nodes "nvidia0 nvidia1"
    ask NVIDIA_VISIBLE_DEVICES=0 GPU_HOOK_DEVICES=0,intel
    assert_equal "$(check_json '"\(.cards | length) \(.findings[0].id)"')" "0 device-not-granted"
    settings '{"unprivileged_features": ["other-vendors"]}'
    assert_nodes "card50 renderD178 nvidia1"
}

@test "a broken NVIDIA driver fails only the requests that could mean NVIDIA" {
    host_standard
    nvml_fault error
    ask NVIDIA_VISIBLE_DEVICES=all 'NVIDIA_REQUIRE_CUDA=cuda>=11'
    assert_refused nvml-failed
    ask GPU_HOOK_DEVICES=amd
    settings '{"warn_in_container": false}'
    assert_nodes "kfd card40 renderD168"
    assert_equal "$(last_logged '.findings[].id')" grant-declined
}

@test "the switch for unprivileged requests covers other vendors, even beside the device plugin's grant" {
    host_standard
    settings '{"unprivileged_requests": false, "volume_mount_requests": true}'
    ask AMD_VISIBLE_DEVICES=all GPU_HOOK_DEVICES=all
    volume /dev/null /var/run/nvidia-container-devices/0
    run -0 start 'ls /dev'
    assert_line nvidia1
    refute_line kfd
    refute_line dri
}

@test "gfx and memory are held against AMD cards, and an image can accept either vendor" {
    host_standard
    ask GPU_HOOK_DEVICES=0,amd 'GPU_HOOK_REQUIRE=gfx=gfx90a'
    assert_refused require-gfx "AMD GPU 0x747e at 0000:03:00.0 (gfx1101)"
    ask 'GPU_HOOK_REQUIRE=sm>=80 gfx=1101'
    run -0 start
    ask 'GPU_HOOK_REQUIRE=sm>=80'
    run -0 start
    ask GPU_HOOK_DEVICES=amd
    assert_refused require-sm
    ask 'GPU_HOOK_REQUIRE=memory>=20G'
    assert_refused require-memory "16368 MiB"
}

@test "a rootless container is told about a node that only a group may open" {
    ask AMD_VISIBLE_DEVICES=0
    go_rootless
    run -0 start_rootless 'ls /dev/dri'
    assert_line renderD168
    assert_line --partial keep-groups
}

@test "the real vulkaninfo lists llvmpipe in an image that has no Mesa, also after ldconfig" {
    mesa_install
    vulkan_image
    ask GPU_HOOK_DEVICES=software GPU_HOOK_CAPABILITIES=graphics 'GPU_HOOK_REQUIRE=vulkan>=1.1'
    run -0 start 'vulkaninfo --summary 2>&1 | grep -c driverName.*llvmpipe; ldconfig; vulkaninfo --summary 2>&1 | grep -c driverName.*llvmpipe'
    assert_output $'1\n1'
}

@test "the real Vulkan loader finds the host's Mesa once, through the image's variable and without it" {
    mesa_install
    vulkan_image
    ask GPU_HOOK_DEVICES=software VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.json
    run -0 start 'for _ in 1 2; do vulkaninfo --summary 2>&1 | grep -c driverName.*llvmpipe; unset VK_ICD_FILENAMES; done'
    assert_output $'1\n1'
}

@test "the host's Mesa displaces no library of the image's" {
    mesa_install
    cp -L "/usr/lib/$TRIPLET/libz.so.1" "$ROOTFS/usr/lib/$TRIPLET/"
    ask GPU_HOOK_DEVICES=software
    run -0 start 'probe load libz.so.1 libvulkan_lvp.so; ls /usr/lib/gpu-hook/spare'
    assert_line --index 0 "/usr/lib/$TRIPLET/libz.so.1"
    refute_line libz.so.1
    refute_line libc.so.6
}

@test "an image's own Mesa driver is preferred" {
    mesa_install
    make_library "$ROOTFS/usr/lib/$TRIPLET/libvulkan_radeon.so"
    echo '{"ICD": {"library_path": "libvulkan_radeon.so", "api_version": "1.4.0"}}' |
        install -D /dev/stdin "$ROOTFS/usr/share/vulkan/icd.d/any_name.json"
    ask GPU_HOOK_DEVICES=amd 'GPU_HOOK_REQUIRE=vulkan>=1.4'
    run -0 start 'ls /usr/lib/gpu-hook; test ! -e /etc/vulkan'
    assert_output ""
}

@test "an image whose libc is too old for the host's Mesa is told so" {
    mesa_install
    echo 'GLIBC_2.17 { global: *; };' >"$WORK/versions"
    cc -shared -nostdlib -Wl,--version-script="$WORK/versions" -o "$ROOTFS/usr/lib/$TRIPLET/libc.so.6" "$TESTS/sim/library.c"
    ask GPU_HOOK_DEVICES=amd GPU_HOOK_CAPABILITIES=graphics
    assert_regex "$(check_json '.verdict + " " + .findings[0].summary')" "^served .* needs glibc 2\.[0-9]+, while the image has 2.17$"
    assert_equal "$(check_json '[.plan[].path | select(contains("spare"))] | length')" 0
}

@test "an AMD and an NVIDIA card both reach Vulkan, though the host lacks NVIDIA's ICD file" {
    host_standard
    mesa_install
    rm /usr/share/vulkan/icd.d/nvidia_icd.json
    mv /usr/share/vulkan/icd.d/{radeon_icd*.json,renamed.json}
    ask GPU_HOOK_DEVICES=1,amd GPU_HOOK_CAPABILITIES=graphics
    run -0 start 'probe load $(sed -n "s/.*library_path.: .\(.*\)\",*/\1/p" /etc/vulkan/icd.d/*); probe open /dev/nvidia0 /dev/dri/renderD168'
    assert_line /usr/lib/gpu-hook/spare/libvulkan_radeon.so
    assert_line "/usr/lib/gpu-hook/lib/libEGL_nvidia.so.$DRIVER_VERSION"
}

@test "software with no driver anywhere is refused" {
    ask GPU_HOOK_DEVICES=software
    assert_refused vulkan-unavailable "the host has none"
}
