# Scenes for messages.bats: what can be wrong with a host.

SCENES+=(installing_a_driver a_faulty_driver upgrading_the_driver a_data_centre_host wsl2 a_jetson)

installing_a_driver() {
    checked no-gpu "asked for a GPU on a host that has none"
    pci_add 0000:06:00.0 0x10de
    mkdir "$WORK/nouveau"
    ln -s "$WORK/nouveau" /sys/bus/pci/devices/0000:06:00.0/driver
    checked no-module "asked for a GPU that nouveau drives"
    rm /sys/bus/pci/devices/0000:06:00.0/driver
    host_standard
    typed "looked at a sound host" gpu-hook info
    typed "had a sound host checked" gpu-hook doctor
    compat_package /usr/local/cuda-13.1/compat 590.48.01 13.1 535
    settings '{"forward_compat": false}'
    typed "installed a forward-compatibility package, with forward_compat off" \
        sh -c '{ gpu-hook info; gpu-hook doctor; } | grep cuda-13.1'
    settings '{}'
    chown 4242 /usr/local/cuda-13.1
    diagnosed compat-unusable "gave the package's folder to an ordinary user"
    rm -r /usr/local/cuda-13.1
    driver_remove
    checked no-libraries "removed the driver's libraries, with its module still loaded"
}

a_faulty_driver() {
    host_standard
    gpu-hook check "$BUNDLE" >/dev/null
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-nvvm.so.*.*
    checked driver-changing "started a container while a package manager was replacing the driver"
    rm "/usr/lib/$TRIPLET"/libnvidia-glsi.so.* /usr/share/vulkan/icd.d/nvidia_icd.json
    diagnosed "library-missing host-icd-missing" "installed only a part of the driver"
    echo 999 >"$WORK/cuda-fault"
    diagnosed cuda-failed "resumed the host from a suspend"
    rm "$WORK/cuda-fault"
    chgrp 44 /dev/nvidia0
    chmod 660 /dev/nvidia0
    diagnosed node-permissions "closed a GPU's device node to all but one group"
    nvml_fault error
    forget_host
    checked nvml-failed "asked for a GPU while nvidia-smi fails"
    nvml_fault lose-0
    checked gpu-lost "asked for a GPU that has fallen off the bus"
    nvml_fault none
    rm /dev/nvidia-uvm
    settings '{"load_modules": false}'
    checked node-missing "asked for a GPU with no /dev/nvidia-uvm, and load_modules off"
    diagnosed not-checked "had that host checked"
    pci_add 0000:81:00.0 0x10de
    diagnosed gpu-not-started "added a GPU that is too new for the kernel module"
    rm -r /sys/bus/pci/devices/0000:81:00.0 /dev/nvidia[01] "$WORK/nvml/gpus"
    forget_host
    checked gpu-barred "ran the engine in a container that has no GPU's device node"
}

upgrading_the_driver() {
    host_standard
    module_load "$DRIVER_VERSION" 12020 open
    typed "kept the driver" gpu-hook keep
    chmod g+w "$KEPT"
    diagnosed kept-unusable "let a group write the kept copy"
    chmod g-w "$KEPT"
    rm "/usr/lib/$TRIPLET"/nvidia/current/libcuda.so.*.*
    checked driver-kept "removed one of the driver's libraries"
    driver_upgrade
    checked "reboot-pending firmware-missing" "upgraded the driver, and did not reboot"
    rm -r "$KEPT"
    checked driver-mismatch "did the same with no kept copy"
}

a_data_centre_host() {
    host_mig
    checked mig-parent "asked for the whole of a GPU that is in MIG mode"
    checked require-unchecked "required memory of a model that comes in two sizes" \
        --gpu rtx3080 --driver 550 --env 'GPU_HOOK_REQUIRE=memory>=12G'
    checked needs-privilege "asked to manage MIG in an ordinary container" --env NVIDIA_MIG_CONFIG_DEVICES=all
    checked feature-missing "asked for an IMEX channel" --env NVIDIA_IMEX_CHANNELS=0
    rm -r "$WORK"/nvml/mig-2-* /proc/driver/nvidia/capabilities/gpu2
    touch "$WORK/nvml/mig-mode-2"
    forget_host
    checked mig-no-instance "switched MIG mode on, and made no instance"
    ask NVIDIA_VISIBLE_DEVICES=1
    mkdir -p /proc/driver/nvidia-nvswitch/devices/0000:c4:00.0
    forget_host
    checked fabric-not-ready "asked for a GPU on a host with an NVSwitch and no fabric manager"
    gpu-hook info --json 2>/dev/null | jq '.driver_version = "570.124.06"' >"$WORK/driver-570.json"
    checked nvenc-subset "asked for video on one GPU of two" --env GPU_HOOK_CAPABILITIES=video --host "$WORK/driver-570.json"
    settings '{"share_mps": true}'
    with_mps_of 0 | print_findings mps-private-ipc "asked for MPS without --ipc=host" refused
    with_mps_of 4242 | print_findings mps-other-user "asked for MPS, whose daemon an ordinary user runs" refused
}

# with_mps_of USER: checks the bundle on a host where that user owns MPS's folder.
with_mps_of() {
    unshare -m sh -c "mount -t tmpfs tmp /tmp && install -d -o $1 /tmp/nvidia-mps && gpu-hook check --json $BUNDLE"
}

wsl2() {
    host_wsl
    gpu_add_wsl 1
    windows_toolkit_add
    typed "looked at WSL2" gpu-hook info
    checked no-isolation "asked for one GPU of two"
    ask NVIDIA_VISIBLE_DEVICES=all
    checked require-cuda "ran an image for a newer CUDA" --env 'NVIDIA_REQUIRE_CUDA=cuda>=12.8'
    checked nvcc-windows "asked for nvcc, with CUDA installed only in Windows" --env GPU_HOOK_CAPABILITIES=nvcc
    checked vulkan-unavailable "asked for graphics" --env GPU_HOOK_CAPABILITIES=graphics
    checked require-vulkan "required Vulkan" --env 'GPU_HOOK_REQUIRE=vulkan>=1.1'
    cuda_file "$ROOTFS/usr/bin/vainfo" ""
    checked vaapi-no-node "used VA-API" --command vainfo
    mkdir /usr/lib/wsl/drivers/radeon
    echo "3100 /usr/lib/wsl/drivers/radeon 1002 744c" >>"$WORK/adapters"
    ask AMD_VISIBLE_DEVICES=all
    forget_host
    checked rocdxg-missing "asked for a Radeon"
    make_library /opt/rocm/lib/librocdxg.so.1.1.0 librocdxg.so.1
    ln -s librocdxg.so.1.1.0 /opt/rocm/lib/librocdxg.so
    checked dxg-undetected "installed librocdxg, and asked again"
    driver_install "$DRIVER_TREE" debian
    diagnosed wsl-linux-driver "installed NVIDIA's Linux driver inside WSL2"
    : >"$WORK/adapters"
    forget_host
    new_container
    checked wsl-failed "asked for a GPU with no driver in Windows"
}

a_jetson() {
    host_jetson
    rm /etc/nvidia-container-runtime/host-files-for-container.d/l4t.csv
    checked jetson-failed "asked for the GPU of a Jetson whose list of driver files is gone"
}
