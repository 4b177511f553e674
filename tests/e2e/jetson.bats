# Jetson Orin and Thor, with stand-ins for libcuda and NVML.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common
load ../support/jetson

setup() {
    host_begin
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
    configure '.process.user = {uid: 1000, gid: 1000} | del(.process.capabilities)'
}

# assert_opens NODE...: of the nodes that drive a GPU, just these open.
assert_opens() {
    run start 'probe open /dev/nvidia[0-9] /dev/dri/renderD* /dev/nvhost-gpu | sed -n "s|/dev/\(.*\) allowed|\1|p" | xargs'
    assert_output "$*"
}

# jetson_compat FOLDER FILE [CUDA]: a compat package in the image, with NVIDIA's note if CUDA is given.
jetson_compat() {
    make_library "$ROOTFS$1/$2" libcuda.so.1
    ln -s "$2" "$ROOTFS$1/libcuda.so.1"
    [[ ${3-} ]] || return 0
    printf '\023\0\0\0\044\0\0\0\1\0\0\0NVIDIA Corporation\0\0{"format":1,"CUDA version":"%s"}\0\0' "$3" >"$WORK/note"
    objcopy --add-section .note.cuda.fwd_compatibility="$WORK/note" "$ROOTFS$1/$2"
}

assert_libcuda() {
    run -0 start 'probe load libcuda.so.1'
    assert_output "$1"
}

@test "everything that Orin's and Thor's lists name is at its path, every library loads, and nothing is said" {
    for board in orin thor; do
        host_end
        setup
        "host_$board"
        { listed lib && listed sym && echo /etc/nv_tegra_release; } | xargs md5sum 2>/dev/null >"$ROOTFS/sums" || true
        listed lib | grep -o '/lib[^/]*\.so[^/]*$' | cut -c 2- | while read -r name; do
            patchelf --print-soname "$(listed lib | grep -m 1 "/$name$")" | grep . || echo "$name"
        done >"$ROOTFS/sonames"
        listed dev | while read -r pattern; do compgen -G "$pattern" || true; done >"$ROOTFS/nodes"
        ask NVIDIA_DRIVER_CAPABILITIES=all
        run -0 start "md5sum -c /sums | grep -v ': OK'; probe load \$(cat /sonames) | grep -v /usr/lib/gpu-hook/
            probe open \$(cat /nodes) | grep -v allowed; ls $LIB/tegra/ | grep -x libcuda.so.1.1; wc -l </sums"
        assert_output "libcuda.so.1.1"$'\n'"$(($(listed lib | wc -l) + $(listed sym | wc -l)))"
        assert_equal "$(gpu-hook doctor --json | jq -r '.findings[].id' | grep -v not-set-up)" ""
    done
}

@test "the release file and nvidia-smi replace the empty files of an image that was built under NVIDIA's toolkit" {
    host_orin
    install -D /dev/null "$ROOTFS/usr/sbin/nvidia-smi"
    touch "$ROOTFS/etc/nv_tegra_release"
    run -0 start 'cut -d , -f 1 /etc/nv_tegra_release /usr/sbin/nvidia-smi'
    assert_output $'# R36 (release)\nnvidia-smi'
}

@test "a Jetson with no release file is known by its SoC, and one with the desktop driver is an ordinary host" {
    host_orin
    mv /etc/nv_tegra_release "$WORK/"
    mount -t tmpfs soc /sys/devices
    HOST_MOUNTS+=(/sys/devices)
    echo Tegra | install -D /dev/stdin /sys/devices/soc0/family
    assert_libcuda "/usr/lib/gpu-hook/host$LIB/nvidia/libcuda.so.1.1"

    host_end
    setup
    mkdir -p "$LISTS"
    echo '# R36 (release), REVISION: 3.1' >/etc/nv_tegra_release
    host_standard
    driver_remove
    driver_install "$DRIVER_TREE" ubuntu
    assert_served
}

@test "nodes are read at each start, and their links in by-path resolve" {
    host_orin
    run -0 start 'cd /dev/dri/by-path; for link in *; do readlink $link; done; probe open *render'
    assert_output $'../card70\n../renderD198\nplatform-13e00000.host1x-render allowed'
    drm_add "$WORK/display" 72
    rm /dev/nvmap
    mknod -m 660 /dev/nvmap c 4094 200
    run -0 start 'probe open /dev/dri/card72 /dev/nvmap; stat -c %T /dev/nvmap'
    assert_line c8
    assert_equal "$(nvml_inits)" 1
    rm -r /dev/nvgpu /dev/nvhost-*gpu /dev/nvidia0
    assert_refused node-missing "this Jetson lists"
}

@test "Orin answers to its UUID, and to the device plugin's variables" {
    host_orin
    ask "NVIDIA_VISIBLE_DEVICES=$ORIN_UUID" NVIDIA_MIG_MONITOR_DEVICES=all 'GPU_HOOK_REQUIRE=sm=87,cuda=12.2,memory>=512M'
    assert_opens nvidia0 dri/renderD198 nvhost-gpu
    ask NVIDIA_VISIBLE_DEVICES=tegra
    assert_opens nvidia0 dri/renderD198 nvhost-gpu
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)"
    assert_refused unknown-device "0 ($ORIN_UUID)"
    nvml_fault error
    rm -r /run/gpu-hook
    ask NVIDIA_VISIBLE_DEVICES=0
    run -0 start
}

@test "Thor and the discrete GPU beside it are two GPUs, each with its own nodes" {
    host_thor
    run gpu-hook doctor
    assert_line --partial "Jetson support is experimental"
    run -0 gpu-hook info
    assert_output --partial "Jetson Linux, where gpu-hook is experimental"
    assert_line --partial "NVIDIA Thor, sm_110"
    assert_line --partial "RTX Pro 6000, sm_120, 97887 MiB"
    assert_opens nvidia0 nvidia1 nvidia2 dri/renderD198
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_opens nvidia0 nvidia2 dri/renderD198
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 1)" NVIDIA_DRIVER_CAPABILITIES=all
    assert_opens nvidia1 dri/renderD198 dri/renderD199
    run -0 start 'probe open /dev/nvidiactl /dev/nvidia-uvm /dev/nvmap'
    ask 'GPU_HOOK_REQUIRE=sm=110'
    assert_refused require-sm "RTX Pro 6000"
}

@test "under NVIDIA's CDI spec, Thor's second node is no unknown GPU" {
    host_thor
    sed -i 2d "$WORK/nvml/gpus"
    printf '#!/bin/sh\n' | install /dev/stdin /usr/bin/nvidia-cdi-hook
    volume "$LIB/nvidia/libcuda.so.1.1" "$LIB/nvidia/libcuda.so.1.1" ro
    configure '.hooks.createContainer = [{path: "/usr/bin/nvidia-cdi-hook"}]
        | .linux.devices = [range(2) | {path: "/dev/nvidia\(.)", type: "c", major: 195, minor: .}]'
    run -0 start
    assert_output started
    ask 'NVIDIA_REQUIRE_CUDA=arch=8.7'
    assert_refused require-arch "NVIDIA Thor"
}

@test "Orin takes a newer CUDA from compat_orin, and Thor from compat" {
    host_orin
    jetson_compat /usr/local/cuda/compat libcuda.so.590.44.01 13.1
    assert_libcuda "/usr/lib/gpu-hook/host$LIB/nvidia/libcuda.so.1.1"
    jetson_compat /usr/local/cuda/compat_orin libcuda.so.1.1 13.2
    ask 'GPU_HOOK_REQUIRE=cuda>=13.2'
    assert_libcuda /usr/local/cuda/compat_orin/libcuda.so.1.1
    settings '{"forward_compat": false}'
    assert_refused require-cuda

    host_end
    setup
    host_thor
    jetson_compat /usr/local/cuda/compat libcuda.so.590.44.01 13.1
    ask LD_LIBRARY_PATH=/usr/local/cuda/compat
    assert_libcuda /usr/local/cuda/compat/libcuda.so.590.44.01
}

@test "JetPack's upgrade package on LD_LIBRARY_PATH counts, and a server's compat package there is named" {
    host_orin
    jetson_compat /usr/local/cuda-12.6/compat libcuda.so.1.1
    ask LD_LIBRARY_PATH=/usr/local/cuda-12.6/compat 'GPU_HOOK_REQUIRE=cuda>=12.6'
    assert_libcuda /usr/local/cuda-12.6/compat/libcuda.so.1.1
    jetson_compat /usr/local/cuda-12.8/compat libcuda.so.570.86.15 12.8
    ask LD_LIBRARY_PATH=/usr/local/cuda-12.8/compat GPU_HOOK_REQUIRE=
    run -0 start
    assert_line --partial "in place of this Jetson's libcuda"
}

@test "the Vulkan manifest follows the loader's variable" {
    host_orin
    ask VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/nvidia_icd.json
    run -0 start 'grep -c libGLX_nvidia $VK_ICD_FILENAMES; test ! -e /etc/vulkan/icd.d/nvidia_icd.json'
    assert_output 1
}

@test "no fix names a desktop driver" {
    host_orin
    for requirement in 'cuda>=12.8' 'cuda<12' 'driver>=535' 'vulkan>=1.4'; do
        ask "GPU_HOOK_REQUIRE=$requirement"
        check_json '.findings[0].fix' >>"$WORK/fixes" || true
    done
    echo broken >"$WORK/jetson"
    rm -rf /run/gpu-hook
    assert_refused jetson-failed "libcuda does not start"
    last_logged '.findings[0].fix' >>"$WORK/fixes"
    rm -r "$LISTS"
    assert_refused jetson-failed "lists libcuda"
    run -0 cat "$WORK/fixes"
    assert_equal "$(grep -c JetPack "$WORK/fixes")" 4
    refute_output --regexp 'install (a|the)? ?driver|NVRM|\.run'
}
