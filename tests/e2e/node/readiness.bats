# Hosts whose driver answers, and that still cannot do what a container asks.

load ../../support/common
load ../../support/node

# A board of one GPU of that architecture, behind an NVSwitch.
host_nvswitch() {
    gpus_remove
    gpu_add 0 0000:07:00.0 "$1" nvidia "$2" 81920
    mkdir -p /proc/driver/nvidia-nvswitch/devices/0000:c4:00.0
    ask NVIDIA_VISIBLE_DEVICES=all
}

distribution() {
    rm /etc/os-release
    printf '%s\n' "$@" >/etc/os-release
    rm -rf /run/gpu-hook
}

@test "doctor and info see a GPU that was lost after a start, and the next start does too" {
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_served
    nvml_fault lose-0
    assert_equal "$(check_json .verdict) $(nvml_inits)" "served 1"
    run -1 gpu-hook info --labels -
    assert_line --regexp 'gpus=1$'
    assert_equal "$(doctor_findings)" gpu-lost
    assert_refused gpu-lost
}

@test "a doctor that finds nothing new leaves starts warm" {
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_served
    gpu-hook doctor
    assert_served
    assert_equal "$(nvml_inits)" 2
}

@test "a card that the module cannot start is named beside working ones" {
    sed -i /0000:06:00.0/d "$WORK/nvml/gpus"
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_warned gpu-not-started "GeForce RTX 3080 at 0000:06:00.0" dmesg
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)"
    assert_served
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 1)"
    assert_refused unknown-device "has not started this host's NVIDIA GPU: GeForce RTX 3080"
    run -1 gpu-hook doctor
    assert_equal "$(doctor_findings)" gpu-not-started
}

@test "a GPU that a device cgroup or a missing node hides is not taken for a broken one" {
    use_cgroups v1
    sed -i /0000:06:00.0/d "$WORK/nvml/gpus"
    ask NVIDIA_VISIBLE_DEVICES=all
    mkdir /sys/fs/cgroup/devices/job
    echo 'c 195:1 rw' >/sys/fs/cgroup/devices/job/devices.deny
    in_job() { sh -c 'echo $$ >/sys/fs/cgroup/devices/job/cgroup.procs; exec "$@"' - "$@"; }
    assert_equal "$(in_job gpu-hook check --json "$BUNDLE" | jq -c '[.verdict, .findings]')" '["served",[]]'
    # What the job saw is not cached for those outside it.
    assert_equal "$(check_json '.findings[].id')" gpu-not-started
    rm -r /run/gpu-hook /dev/nvidia1
    assert_served
    rm -r /run/gpu-hook /dev/nvidia0 "$WORK/nvml/gpus"
    assert_refused gpu-barred "may not open the device node of any GPU"
}

@test "an A100 board without the fabric manager is told, until the manager runs" {
    host_nvswitch A100-SXM4-80GB 8.0
    assert_warned fabric-not-ready "system not yet initialized" "exactly version $DRIVER_VERSION"
    assert_equal "$(doctor_findings)" fabric-not-ready
    install -D /dev/null /run/nvidia-fabricmanager/nv-fabricmanager.pid
    assert_served
    rm /run/nvidia-fabricmanager/nv-fabricmanager.pid
    assert_warned fabric-not-ready
    cp /bin/sleep "$WORK/nv-fabricmanager"
    "$WORK/nv-fabricmanager" 1000 3>&- &
    HOST_PROCESSES+=($!)
    eventually grep -q fabric /proc/$!/comm
    assert_served
}

@test "an H100 is asked itself whether it has joined the fabric" {
    host_nvswitch "H100 80GB HBM3" 9.0
    touch "$WORK/nvml/joining-0"
    assert_warned fabric-not-ready "not yet in the fabric"
    run -1 gpu-hook doctor
    ask NVIDIA_DRIVER_CAPABILITIES=utility
    run -0 start true
    assert_output ""
    ask NVIDIA_DRIVER_CAPABILITIES=compute
    rm "$WORK/nvml/joining-0"
    assert_served
}

@test "MIG mode with no instance is told, and so is asking for the parent of instances" {
    gpus_remove
    gpu_add 2 0000:07:00.0 "NVIDIA A100" nvidia 8.0 40960
    char_driver_add "$CAPS_MAJOR" nvidia-caps
    touch "$WORK/nvml/mig-mode-2"
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_warned mig-no-instance "nvidia-smi -i 0 -mig 0"
    run -1 gpu-hook doctor
    assert_output --partial "GPU 0 is in MIG mode and has no instance"
    rm "$WORK/nvml/mig-mode-2"
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_served
    mig_add 0 1 19968
    assert_warned mig-parent "as in 0:0"
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_served
    assert_equal "$(doctor_findings)" ""
}

@test "a capability whose libraries the host lacks is told, with the distribution's package" {
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-encode.so.*
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=compute,video
    distribution ID=debian
    assert_warned library-missing "lacks libnvidia-encode.so.1, which video needs" "libnvidia-encode1 on the host, in version $DRIVER_VERSION"
    assert_equal "$(doctor_findings)" library-missing
    distribution ID=linuxmint 'ID_LIKE="ubuntu debian"'
    assert_warned library-missing "libnvidia-encode-535 (libnvidia-encode-535-server if"
    distribution 'ID="rocky"' 'ID_LIKE="rhel centos fedora"'
    assert_warned library-missing nvidia-driver-cuda-libs
    distribution ID=other
    assert_warned library-missing "the driver package that holds it"
    distribution ID=debian
    ask NVIDIA_DRIVER_CAPABILITIES=ngx
    assert_warned library-missing libnvidia-ngx1
}

@test "compat32 names the 32-bit package of each capability that it is asked with" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 drivers have 32-bit libraries"
    distribution ID=debian
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=compute,compat32
    assert_warned library-missing libcuda1:i386 "dpkg --add-architecture i386"
    mkdir -p /usr/lib/i386-linux-gnu/nvidia/current
    cc -m32 -shared -fPIC -nostdlib -Wl,-soname,libcuda.so.1 \
        -o "/usr/lib/i386-linux-gnu/nvidia/current/libcuda.so.$DRIVER_VERSION" "$TESTS/sim/library.c"
    assert_served
    ask NVIDIA_DRIVER_CAPABILITIES=graphics,compat32
    assert_warned library-missing "32-bit libGLX_nvidia.so.0" nvidia-driver-libs:i386
}

@test "all takes what there is, and doctor does not miss what the settings bar" {
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-encode.so.*
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=all
    assert_served
    ask GPU_HOOK_CAPABILITIES=video
    assert_warned library-missing
    settings '{"allowed_capabilities": "compute,utility"}'
    assert_equal "$(doctor_findings)" ""
}

@test "encoding on some of the GPUs is warned of from driver 570 to 580" {
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=video
    gpu-hook info --json >"$WORK/host.json"
    for pair in 565.77: 570.124.06:nvenc-subset 580.65.06:nvenc-subset; do
        jq --arg version "${pair%:*}" '.driver_version = $version' "$WORK/host.json" >"$WORK/other.json"
        assert_equal "$(check_json '.findings[].id' --host "$WORK/other.json")" "${pair#*:}"
    done
    [[ $(check_json '.findings[].fix' --host "$WORK/other.json") == *550* ]]
    jq '.gpus[1].sm = 120' "$WORK/other.json" >"$WORK/blackwell.json"
    assert_equal "$(check_json '.findings[].fix' --host "$WORK/blackwell.json")" "if it fails, ask for all GPUs"
}

@test "while a reboot is pending, no advice brings back the old driver's packages" {
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-encode.so.*
    distribution ID=ubuntu
    host_nvswitch A100-SXM4-80GB 8.0
    gpu-hook keep
    driver_upgrade
    run -0 jq -r '.notes[], .findings[].fix' < <(gpu-hook doctor --json)
    assert_output --partial "libnvidia-encode-550 ("
    assert_output --partial "fabric manager has the newly installed version, $NEXT_VERSION"
    refute_output --partial 535
}
