# MIG, IMEX, the GPUDirect devices, MPS, lost GPUs, and missing modules and nodes.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

setup() {
    host_begin
    host_mig
    bundle_new
    # Nothing shows whether a bundle's variables are the user's or an image's.
    settings '{"unprivileged_features": "MIG, IMEX, GDS, MOFED, GDRCOPY, NVSWITCH, MPS"}'
}

assert_nodes() {
    run -0 start 'probe open $(ls -d /dev/nvidia[0-9] /dev/nvidia-caps/* 2>/dev/null) | sed -n "s|.*/nvidia-*\(.*\) allowed|\1|p" | xargs'
    assert_output "$1"
}

@test "a MIG instance is named in any of its spellings, and gets its parent and its two capability nodes" {
    for name in "$(mig_uuid 5)" 0:1 "$(gpu_uuid 2):1" "MIG-$(gpu_uuid 2)/5/0" "$(mig_uuid 5 | tr '[:upper:]' '[:lower:]')"; do
        ask "NVIDIA_VISIBLE_DEVICES=$name"
        assert_nodes "cap50 cap51 2"
    done
}

@test "all includes every instance, and a whole GPU none" {
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_nodes "cap10 cap11 cap50 cap51 2 3"
    ask GPU_HOOK_DEVICES=0:0
    assert_nodes "cap10 cap11 2"
    assert_equal "$(check_json '.migs[]')" "$(mig_uuid 1)"
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_refused device-not-granted
    ask GPU_HOOK_DEVICES=
    settings '{"warn_in_container": false}'
    assert_nodes 2
    assert_equal "$(last_logged '.findings[].id')" mig-parent
}

@test "/proc shows only the granted instance" {
    ask NVIDIA_VISIBLE_DEVICES=0:1
    show_proc_driver
    run -0 start 'cd /proc/driver/nvidia/capabilities; find . -type f | sort'
    assert_output $'./gpu2/mig/gi5/access\n./gpu2/mig/gi5/ci0/access'
}

@test "a layout that was cut anew is seen at once, and an unknown instance lists the valid ones" {
    ask NVIDIA_VISIBLE_DEVICES=0:1
    assert_nodes "cap50 cap51 2"
    mig_add 1 7 4864
    assert_nodes "cap70 cap71 2"
    ask "NVIDIA_VISIBLE_DEVICES=$(mig_uuid 5)"
    assert_refused unknown-device "0:1 ($(mig_uuid 7))"
}

@test "a whole GPU on a host with MIG starts warm without NVML" {
    ask NVIDIA_VISIBLE_DEVICES=1
    assert_served
    assert_served
    assert_equal "$(nvml_inits)" 1
}

@test "memory and gpus count instances, not their parent" {
    ask NVIDIA_VISIBLE_DEVICES=0:1 'GPU_HOOK_REQUIRE=memory>=16G'
    assert_refused require-memory "9856 MiB"
    ask NVIDIA_VISIBLE_DEVICES=0:0,0:1 'GPU_HOOK_REQUIRE=gpus=2'
    assert_served
}

@test "MIG management is only for privileged containers" {
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_MIG_CONFIG_DEVICES=all NVIDIA_MIG_MONITOR_DEVICES=all
    assert_refused needs-privilege CAP_SYS_ADMIN
    configure '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
    assert_nodes "cap1 cap2 2"
    show_proc_driver
    run -0 start 'cd /proc/driver/nvidia/capabilities; echo mig/* gpu2/mig/*'
    assert_output "mig/config mig/monitor gpu2/mig/gi1 gpu2/mig/gi5"
}

@test "IMEX channels are made for the container alone, by variable or by the plugin's mounts" {
    ask NVIDIA_VISIBLE_DEVICES=1 NVIDIA_IMEX_CHANNELS=0,2047
    assert_refused feature-missing "IMEX channels"
    char_driver_add 4089 nvidia-caps-imex-channels
    run -0 start 'cd /dev/nvidia-caps-imex-channels; probe open *'
    assert_output $'channel0 allowed\nchannel2047 allowed'
    assert [ ! -e /dev/nvidia-caps-imex-channels ]
    ask NVIDIA_IMEX_CHANNELS=1048576
    assert_refused unknown-device "not a list of IMEX channels"
    settings '{"unprivileged_requests": false, "volume_mount_requests": true}'
    volume /dev/null /var/run/nvidia-container-devices/1
    ask NVIDIA_IMEX_CHANNELS=5
    run -0 start 'test ! -e /dev/nvidia-caps-imex-channels'
    volume /dev/null /var/run/nvidia-container-devices/imex/3
    run -0 start 'ls /dev/nvidia-caps-imex-channels'
    assert_output channel3
}

@test "GDS, MOFED, GDRCopy and NVSwitch each come with their own variable" {
    mkdir /dev/infiniband /run/udev
    minor=0
    for node in nvidia-fs0 infiniband/{uverbs0,rdma_cm,umad0} gdrdrv nvidia-nvswitch{ctl,0}; do
        mknod -m 666 "/dev/$node" c 4088 $((minor++))
    done
    touch /etc/cufile.json /run/udev/data
    script 'ls -d /dev/nvidia-fs* /dev/infiniband/* /dev/gdrdrv /dev/nvidia-nvs* /etc/cufile.json /run/udev/data 2>/dev/null | xargs'
    ask NVIDIA_VISIBLE_DEVICES=1
    assert_equal "$(start)" ""
    ask NVIDIA_GDS=enabled
    assert_equal "$(start)" "/dev/nvidia-fs0 /etc/cufile.json /run/udev/data"
    ask NVIDIA_GDS=disabled NVIDIA_MOFED=enabled NVIDIA_GDRCOPY=enabled
    assert_equal "$(start)" "/dev/gdrdrv /dev/infiniband/rdma_cm /dev/infiniband/uverbs0"
    ask NVIDIA_MOFED= NVIDIA_GDRCOPY= NVIDIA_NVSWITCH=enabled
    run -0 start 'probe open /dev/nvidia-nvswitchctl /dev/nvidia-nvswitch0'
    rm /dev/nvidia-nvswitch*
    run -0 start true
    assert_line --partial "warning: NVIDIA_NVSWITCH asks for the NVSWITCH devices"
}

# The test runner keeps files in /tmp, so the host's is replaced only for this start.
start_with_tmp() {
    unshare -m sh -c "mount -t tmpfs tmp /tmp && $1 && runc --root $WORK/runtime run --bundle $BUNDLE mps && ls /tmp/nvidia-mps" </dev/null
}

@test "MPS's pipes are shared for writing on request, unless a user other than root could swap the folder" {
    ask NVIDIA_VISIBLE_DEVICES=1
    script 'touch /tmp/nvidia-mps/from-container 2>/dev/null; true'
    run -0 start_with_tmp 'mkdir /tmp/nvidia-mps'
    assert_output ""
    ask CUDA_MPS_PIPE_DIRECTORY=/tmp/nvidia-mps
    run -0 start_with_tmp 'mkdir /tmp/nvidia-mps'
    assert_line from-container
    assert_line --partial 'fix   start the container with `--ipc=host`'
    configure '.linux.namespaces -= [{type: "ipc"}]'
    run -0 start_with_tmp 'mkdir /tmp/nvidia-mps'
    assert_output from-container
    run -0 start_with_tmp 'install -d -o 4242 /tmp/nvidia-mps'
    refute_line from-container
    assert_line --partial "starts without MPS, because user 4242 and not root owns /tmp/nvidia-mps"
    run -0 start_with_tmp 'mkdir /tmp/other && ln -s other /tmp/nvidia-mps'
    assert_output ""
}

@test "an ordinary user's MPS folder, as a volume, is for that user's containers" {
    ask NVIDIA_VISIBLE_DEVICES=1 CUDA_MPS_PIPE_DIRECTORY=/tmp/nvidia-mps
    script 'touch /tmp/nvidia-mps/from-container'
    volume /tmp/nvidia-mps /tmp/nvidia-mps
    configure '.linux.namespaces -= [{type: "ipc"}]'
    run -0 start_with_tmp 'install -d -o 4242 /tmp/nvidia-mps'
    assert_line --partial "the MPS daemon of user 4242 cannot start a server for user 0"
    configure '.process.user.uid = 4242'
    run -0 start_with_tmp 'install -d -o 4242 /tmp/nvidia-mps'
    assert_output from-container
}

@test "a lost GPU fails only the requests that include it, and is named by PCI address" {
    nvml_fault lose-0
    ask NVIDIA_VISIBLE_DEVICES=1
    assert_served
    for name in all 0 0000:07:00.0 "$(gpu_uuid 2)"; do
        ask "NVIDIA_VISIBLE_DEVICES=$name"
        assert_refused gpu-lost "GPU 0 at 0000:07:00.0 does not answer" "GPU is lost"
    done
}

unload_uvm() {
    rm /dev/nvidia-uvm*
    listing=$(grep -v nvidia-uvm "$WORK/devices")
    echo "$listing" >"$WORK/devices"
    mkdir -p "$WORK/modules"
    echo "echo '4087 nvidia-uvm' >$WORK/devices" >"$WORK/modules/nvidia-uvm"
    ask NVIDIA_VISIBLE_DEVICES=1
}

@test "a start as root loads the UVM module and makes its nodes, and a dry run does not" {
    unload_uvm
    run gpu-hook check "$BUNDLE"
    assert [ ! -e /dev/nvidia-uvm ]
    run -0 start 'probe open /dev/nvidia-uvm'
    assert_equal "$(stat -c '%Hr %a' /dev/nvidia-uvm)" "4087 666"
}

@test "where the hook may not load it, the message gives the command" {
    unload_uvm
    settings '{"load_modules": false}'
    assert_refused node-missing "nvidia-modprobe -u -c 0"
    settings '{}'
    go_rootless
    run -1 start_rootless true
    assert_output --partial "nvidia-modprobe -u -c 0"
}

@test "a missing nvidia module is loaded, and the folder that it brings to /proc is masked" {
    mv /proc/driver/nvidia /proc/driver/unloaded
    mkdir "$WORK/modules"
    echo '/bin/sleep 0.2; /bin/mv /proc/driver/unloaded /proc/driver/nvidia' >"$WORK/modules/nvidia"
    ask NVIDIA_VISIBLE_DEVICES=1
    assert_served
    mv /proc/driver/nvidia /proc/driver/unloaded
    show_proc_driver
    run -0 start 'ls /proc/driver/nvidia/gpus'
    assert_output 0000:0f:00.0
}

@test "a node with an outdated major is replaced, unless the module's parameters forbid it" {
    rm /dev/nvidia-uvm
    mknod -m 666 /dev/nvidia-uvm c 4001 0
    ask NVIDIA_VISIBLE_DEVICES=1
    sed -i 's/ModifyDeviceFiles: 1/ModifyDeviceFiles: 0/' /proc/driver/nvidia/params
    assert_refused node-missing /dev/nvidia-uvm
    sed -i 's/ModifyDeviceFiles: 0/ModifyDeviceFiles: 1/' /proc/driver/nvidia/params
    run -0 start 'stat -c %t /dev/nvidia-uvm'
    assert_output "$(printf %x "$UVM_MAJOR")"
}

@test "memory that NVML cannot give is the system's on a GB10, and elsewhere is named as unchecked" {
    sed -i '1s/ 40960 / 0 /' "$WORK/nvml/gpus"
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=utility 'GPU_HOOK_REQUIRE=memory>=8G'
    run -0 start
    assert_line --partial "warning: the container needs memory>=8G, which could not be checked: there is no figure for the memory of GPU 0"
    ask NVIDIA_VISIBLE_DEVICES=0,1 'GPU_HOOK_REQUIRE=memory>=80G'
    assert_refused require-memory "40960 MiB of memory on GPU 1"
    ask NVIDIA_VISIBLE_DEVICES=all 'GPU_HOOK_REQUIRE=memory>=16G'
    assert_refused require-memory "9856 MiB"

    gpu_add 4 000f:01:00.0 "NVIDIA GB10" nvidia 12.1 0
    ask NVIDIA_VISIBLE_DEVICES=2 'GPU_HOOK_REQUIRE=memory>=512M'
    run -0 start 'echo started'
    assert_output started
    ask 'GPU_HOOK_REQUIRE=memory>=99999G'
    assert_refused require-memory "$(awk '$1 == "MemTotal:" {print int($2 / 1024)}' /proc/meminfo) MiB"
}
