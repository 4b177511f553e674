# WSL2, with stand-ins for libdxcore and NVML.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common
load ../support/inspect

setup() {
    host_begin
    host_wsl
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
}

@test "a container gets /dev/dxg, the libraries with D3D12's, nvidia-smi and the whole driver store" {
    touch "$WSL_STORE/new-in-the-next-driver.dll"
    run -0 start "probe open /dev/dxg; probe load libcuda.so.1 libcuda.so libdxcore.so /usr/lib/wsl/lib/libd3d12.so
        nvidia-smi; ls $WSL_STORE/ | xargs"
    assert_output "/dev/dxg allowed
$(printf '/usr/lib/gpu-hook/lib/%s\n' libcuda.so.1 libcuda.so.1 libdxcore.so libd3d12.so)
a stand-in for nvidia-smi
libcuda.so.1.1 libnvdxgdmal.so.1 new-in-the-next-driver.dll nvcubins.bin"
}

@test "requirements are checked against the Windows driver" {
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=12.8'
    assert_refused require-cuda "driver 555.85 supports up to 12.5"
}

@test "a new Windows driver is noticed" {
    run -0 start
    mv "$WSL_STORE" "${WSL_STORE}2"
    echo "3200 ${WSL_STORE}2" >"$WORK/adapters"
    run -0 start 'ls /usr/lib/wsl/drivers'
    assert_output "${WSL_STORE##*/}2"
}

@test "an image that already holds driver files and links starts" {
    ln -s libnvidia-ml.so.510.06 "$ROOTFS/usr/lib/$TRIPLET/libnvidia-ml.so.1"
    touch "$ROOTFS/usr/lib/$TRIPLET/libcuda.so.1"
    run -0 start 'rm /etc/ld.so.cache; probe load libnvidia-ml.so.1 libcuda.so.1'
}

@test "the user's own volume of /usr/lib/wsl draws no complaint" {
    volume /usr/lib/wsl /usr/lib/wsl ro
    run -0 start
    assert_output started
}

@test "each step that can fail is named" {
    rm "$WSL_STORE/libcuda.so.1.1"
    assert_refused wsl-failed "no adapter has an NVIDIA driver store"
    echo "2600 $WSL_STORE" >"$WORK/adapters"
    assert_refused wsl-failed "WDDM 2.6, and WSL2 needs 2.7"
    : >"$WORK/adapters"
    assert_refused wsl-failed "Windows lists no adapter"
    rm "$WORK/adapters"
    assert_refused wsl-failed "listing the adapters failed"
    rm /usr/lib/wsl/lib/libdxcore.so
    assert_refused wsl-failed "libdxcore does not load"
    rm /dev/dxg
    assert_refused wsl-failed "there is no /dev/dxg"
}

@test "asking for one GPU of two says that they cannot be isolated, and a setting makes that a refusal" {
    gpu_add_wsl 1
    ask NVIDIA_VISIBLE_DEVICES=1
    run -0 start
    assert_line --partial "warning: WSL2 cannot isolate GPUs"
    settings '{"require_isolation": true}'
    assert_refused no-isolation
}

@test "a Windows toolkit is explained and never offered" {
    windows_toolkit_add
    ask GPU_HOOK_CAPABILITIES=nvcc
    assert_refused nvcc-windows "nvcc.exe cannot compile for Linux" "/mnt/c/Program Files"
    toolkit_add /usr/local/cuda 12.1
    run -0 start /usr/local/cuda/bin/nvcc
    assert_line --partial "release 12.1"
}

@test "a Linux driver installed over WSL's is noticed, and containers get Windows's" {
    driver_install "$DRIVER_TREE" debian
    run gpu-hook doctor
    assert_output --partial "a Linux NVIDIA driver is installed inside WSL2"
    assert_output --partial "libcuda.so.$DRIVER_VERSION"
    run -0 start 'probe load libcuda.so.1'
    assert_output /usr/lib/gpu-hook/lib/libcuda.so.1
}

@test "where the newer call for adapters fails, the older one is used" {
    touch "$WORK/older-windows"
    run -0 start 'probe load libcuda.so.1'
}

@test "the device plugin's variable for MIG does no harm" {
    ask NVIDIA_MIG_MONITOR_DEVICES=all
    run -0 start
}

radeon_add() {
    mkdir -p /usr/lib/wsl/drivers/u0407052.inf_amd64_84d15514ad17ffa0
    echo "3100 /usr/lib/wsl/drivers/u0407052.inf_amd64_84d15514ad17ffa0 1002 744c" >>"$WORK/adapters"
    make_library /opt/rocm/lib/librocdxg.so.1.1.0 librocdxg.so.1
    ln -sf librocdxg.so.1.1.0 /opt/rocm/lib/librocdxg.so
}

@test "a Radeon gets /dev/dxg and ROCm's bridge, and is told what else ROCm needs" {
    rm -r "$WSL_STORE" "$WORK/adapters" /usr/lib/wsl/lib/*{cuda,nvidia}*
    radeon_add
    script 'probe open /dev/dxg && probe load librocdxg.so libdxcore.so >/dev/null; echo "$HSA_ENABLE_DXG_DETECTION"'
    run -0 start
    assert_line "/dev/dxg allowed"
    assert_line --partial "find no GPU unless HSA_ENABLE_DXG_DETECTION is 1"
    ln -s gpu-hook /usr/local/bin/gpu-hook-runc
    configure '.process.env -= ["NVIDIA_VISIBLE_DEVICES=all"]'
    ask AMD_VISIBLE_DEVICES=0
    RUNTIME=gpu-hook-runc run -0 start
    assert_output $'/dev/dxg allowed\n1'
    run -0 gpu-hook info
    assert_line --partial "AMD GPU 0x744c"
    rm -r /opt/rocm
    run -0 start
    assert_line --partial "install ROCm's librocdxg"
}

@test "beside NVIDIA's GPU a Radeon is given only when asked for, and never stands in for a broken one" {
    radeon_add
    run start 'probe load libcuda.so.1 librocdxg.so'
    assert_output $'/usr/lib/gpu-hook/lib/libcuda.so.1\nnot found'
    bundle_new
    ask AMD_VISIBLE_DEVICES=all HSA_ENABLE_DXG_DETECTION=1
    run start 'probe load libcuda.so.1 librocdxg.so; find /usr/lib/gpu-hook -name "nv*"'
    assert_output $'not found\n/usr/lib/gpu-hook/lib/librocdxg.so.1'
    settings '{"require_isolation": true}'
    assert_refused no-isolation
    rm "$WSL_STORE/libcuda.so.1.1"
    ask NVIDIA_VISIBLE_DEVICES=all AMD_VISIBLE_DEVICES=
    assert_refused wsl-failed "no adapter has an NVIDIA driver store"
}

@test "CUDA_VISIBLE_DEVICES counts all the host's GPUs, since the container sees them all" {
    gpu_add_wsl 1
    ask NVIDIA_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=1
    assert_equal "$(check_json '.findings[].id')" no-isolation
    ask NVIDIA_VISIBLE_DEVICES=all CUDA_VISIBLE_DEVICES=2
    assert_warned visible-devices-none "numbers from 0 to 1"
}

# dozen_add ROOT: shaped on the files of Mesa 25.0.
dozen_add() {
    make_library "$1/usr/lib/$TRIPLET/libvulkan_dzn.so" libvulkan_dzn.so
    echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libvulkan_dzn.so", "api_version": "1.1.305"}}' |
        install -D -m 644 /dev/stdin "$1/usr/share/vulkan/icd.d/dzn_icd.json"
}

@test "graphics without Dozen says that Vulkan will use the CPU, and what to install" {
    ask NVIDIA_DRIVER_CAPABILITIES=all
    assert_silent
    ask GPU_HOOK_CAPABILITIES=graphics
    assert_warned vulkan-unavailable "Vulkan will use the CPU" vulkan-dzn libgl1-mesa-dri
    ask 'GPU_HOOK_REQUIRE=vulkan>=1.1'
    assert_refused require-vulkan "install Mesa's Dozen"
}

@test "Dozen comes from the image, or else from the host" {
    ask 'GPU_HOOK_REQUIRE=vulkan>=1.2'
    dozen_add ""
    run -0 start 'probe load $(grep -o "/usr/[^\"]*" /etc/vulkan/icd.d/*) libd3d12.so libdxcore.so'
    assert_output "$(printf '/usr/lib/gpu-hook/%s\n' spare/libvulkan_dzn.so lib/libd3d12.so lib/libdxcore.so)"
    dozen_add "$ROOTFS"
    run -0 start 'find /etc/vulkan /usr/lib/gpu-hook -name "*dzn*"'
    assert_output ""
    ask 'GPU_HOOK_REQUIRE=vulkan>=1.3'
    assert_refused require-vulkan "Vulkan 1.2.305" "use a newer Mesa"
}

@test "a command that uses Vulkan, OpenGL or VA-API is told which part of Mesa it lacks" {
    for name in vulkaninfo glxinfo vainfo; do cuda_file "$ROOTFS/usr/bin/$name" ""; done
    image_libraries "/usr/lib/$TRIPLET" libvulkan.so.1
    runs vulkaninfo
    assert_warned vulkan-unavailable vulkan-dzn
    dozen_add ""
    assert_warned capability-not-granted GPU_HOOK_CAPABILITIES=graphics
    dozen_add "$ROOTFS"
    assert_silent
    runs glxinfo
    assert_warned graphics-library-missing libgl1-mesa-dri
    image_libraries "/usr/lib/$TRIPLET/dri" d3d12_dri.so d3d12_drv_video.so
    assert_silent
    runs vainfo
    assert_warned vaapi-no-node "--device /dev/dri"
}

@test "doctor passes with two GPUs, and the fixes for CUDA and nvcc suit WSL2" {
    gpu_add_wsl 1
    run gpu-hook doctor
    assert_line "cuda        ok"
    echo 4711 >"$WORK/cuda-fault"
    run -1 gpu-hook doctor
    assert_line --partial "fix   install NVIDIA's current Windows driver"
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_CAPABILITIES=nvcc
    assert_refused nvcc-missing "install a CUDA toolkit inside WSL2 (the package cuda-toolkit"
}
