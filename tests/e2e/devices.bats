# Which GPUs a container gets, and that it can open those and no others.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

# GPU 0 is /dev/nvidia1 and GPU 1 is /dev/nvidia0.
assert_gpu_nodes() {
    run start 'cd /dev; echo nvidia[0-9]*'
    assert_success
    assert_output "$1"
}

assert_only_selected_opens() {
    ask NVIDIA_VISIBLE_DEVICES=0
    run start 'mknod /dev/other c 195 0; mknod /dev/modeset c 195 254; mknod /dev/block b 195 1
        probe open /dev/nvidia1 /dev/nvidiactl /dev/nvidia-uvm /dev/null /dev/other /dev/modeset /dev/block'
    assert_output "$(printf '/dev/%s allowed\n' nvidia1 nvidiactl nvidia-uvm null)
$(printf '/dev/%s barred\n' other modeset block)"
}

@test "an index names the GPU that NVML numbers so, not the node of that number" {
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_gpu_nodes nvidia1
}

@test "a GPU can be named by UUID in any case, by a short UUID and by PCI address" {
    for name in "$(gpu_uuid 0)" "$(gpu_uuid 0 | tr '[:lower:]' '[:upper:]')" gpu-abcdef00 0000:41:00.0 00000000:41:00.0; do
        ask "NVIDIA_VISIBLE_DEVICES=$name"
        assert_gpu_nodes nvidia0
    done
}

@test "a list gives the same GPUs however it was typed" {
    for list in all ALL 0,1 ' 1 , 0 ,' '0;1' '"0,1"' $'0,1\r' 0,0,1 all,none; do
        ask "NVIDIA_VISIBLE_DEVICES=$list"
        assert_equal "$list $(check_json '[.gpus[].index] | @csv')" "$list 0,1"
    done
}

@test "none gives the driver and the control nodes, but no GPU" {
    ask NVIDIA_VISIBLE_DEVICES=none,all
    assert_served
    run start 'ls /dev | grep nvidia | xargs'
    assert_output "nvidia-uvm nvidia-uvm-tools nvidiactl"
}

@test "the last of two values wins, as Docker expects" {
    ask NVIDIA_VISIBLE_DEVICES=all NVIDIA_VISIBLE_DEVICES=1
    assert_gpu_nodes nvidia0
}

@test "an unknown device is refused with the valid ones" {
    ask NVIDIA_VISIBLE_DEVICES=0,7
    assert_refused unknown-device 'NVIDIA_VISIBLE_DEVICES names "7"' "GPU 0 ($(gpu_uuid 1)), GPU 1 ($(gpu_uuid 0))"
}

@test "on cgroup v1 only the selected GPU opens" {
    use_cgroups v1
    assert_only_selected_opens
}

@test "on cgroup v2 only the selected GPU opens" {
    use_cgroups v2
    assert_only_selected_opens
}

@test "on cgroup v2 a hook that runs twice leaves the same rules" {
    use_cgroups v2
    configure '.hooks.createRuntime = .hooks.prestart'
    assert_only_selected_opens
}

@test "under crun only the selected GPU opens" {
    use_cgroups v1
    RUNTIME=crun assert_only_selected_opens
}

@test "a container cannot change the mode of the host's node" {
    ask NVIDIA_VISIBLE_DEVICES=0
    run start 'chmod 600 /dev/nvidia1'
    assert_output --partial "Read-only file system"
    assert_equal "$(stat -c %a /dev/nvidia1)" 666
}

@test "GPU_HOOK_DEVICES selects by itself, and its annotation outranks it" {
    ask GPU_HOOK_DEVICES=1
    assert_gpu_nodes nvidia0
    configure '.annotations["gpu-hook.devices"] = "nvidia"'
    assert_gpu_nodes "nvidia0 nvidia1"
}

@test "a container can narrow its grant" {
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_DEVICES=1
    assert_gpu_nodes nvidia0
}

@test "a container cannot widen its grant" {
    ask NVIDIA_VISIBLE_DEVICES=1 GPU_HOOK_DEVICES=0
    assert_refused device-not-granted "asks for GPU 0, which the engine did not give the container"
    ask NVIDIA_VISIBLE_DEVICES=1 GPU_HOOK_DEVICES=all
    assert_gpu_nodes nvidia0
}

@test "all of an empty grant is no GPU, and the container is told" {
    for grant in void none ''; do
        ask "NVIDIA_VISIBLE_DEVICES=$grant" GPU_HOOK_DEVICES=all
        run start 'cd /dev; echo nvidia[0-9]*'
        assert_success
        assert_line 'nvidia[0-9]*'
        [[ $grant == none ]] && id='device-not-granted' || id='request-ignored'
        assert_equal "$(check_json '.findings[0].id')" "$id"
    done
    assert_line --partial "unset NVIDIA_VISIBLE_DEVICES"
}

@test "with unprivileged requests off, no variable or annotation grants a device" {
    settings '{"unprivileged_requests": false}'
    for request in NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_DEVICES=all CUDA_VERSION=9.0 annotation; do
        bundle_new
        if [[ $request == annotation ]]; then configure '.annotations["gpu-hook.devices"] = "0"'; else ask "$request"; fi
        run start 'ls /dev/nvidiactl'
        assert_failure
        assert_equal "$(last_logged '.findings[0].id')" request-ignored
    done
    configure '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
    assert_gpu_nodes nvidia1
}

@test "the device plugin's mounts outrank the image's variable when the settings accept them" {
    settings '{"unprivileged_requests": false, "volume_mount_requests": true}'
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_DEVICES=all
    volume /dev/null "/var/run/nvidia-container-devices/$(gpu_uuid 0)"
    assert_gpu_nodes nvidia0
}

@test "a Swarm resource replaces NVIDIA_VISIBLE_DEVICES" {
    ask NVIDIA_VISIBLE_DEVICES=all "DOCKER_RESOURCE_GPU=$(gpu_uuid 1)"
    assert_gpu_nodes nvidia1
}

@test "/proc/driver/nvidia shows only the selected GPU, and stops the libraries making nodes" {
    ask NVIDIA_VISIBLE_DEVICES=1
    show_proc_driver
    run start 'cd /proc/driver/nvidia; ls gpus; grep -h -e Modify -e Model params gpus/*/information; head -c 4 version'
    assert_output $'0000:41:00.0\nModifyDeviceFiles: 0\nModel: \t\t Tesla T4\nNVRM'
    assert_equal "$(find /proc/driver/nvidia/gpus -name information | wc -l)" 2
}

@test "display adds the modeset node, and graphics the GPU's own DRM nodes" {
    mkdir -p /dev/dri /sys/bus/pci/devices/0000:06:00.0/drm/renderD190 /sys/bus/pci/devices/0000:41:00.0/drm/renderD191
    mknod /dev/dri/renderD190 c 226 190
    mknod /dev/dri/renderD191 c 226 191
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=display
    run start 'probe open /dev/nvidia-* /dev/dri/[cr]*'
    assert_output $'/dev/nvidia-modeset allowed\n/dev/dri/renderD190 allowed'
}
