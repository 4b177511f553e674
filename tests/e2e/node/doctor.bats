# What `doctor` says of CUDA, of the kept copy and of an upgrade, and that its advice does no harm.
# shellcheck disable=SC2016  # Markdown's backquotes

load ../../support/common
load ../../support/node

cuda_fault() {
    echo "$1" >"$WORK/cuda-fault"
}

install_cdi_spec() {
    mkdir /etc/cdi
    gpu-hook cdi >/etc/cdi/gpu-hook.json
    cp /etc/cdi/gpu-hook.json "$WORK/spec"
}

@test "doctor initialises CUDA, says what it has not tried, and nothing of capabilities that nobody asks for" {
    amd_add
    run -0 gpu-hook doctor
    assert_line "cuda        ok"
    assert_line "CUDA starts on the host, and finds 2 GPUs."
    refute_output --regexp 'ngx|compat32'
    assert_line --partial "nothing was run on them"
}

@test "an error of CUDA's is explained although NVML answers" {
    cuda_fault 805
    run -1 gpu-hook doctor
    assert_line --partial "it cannot connect to the MPS control daemon"
    cuda_fault 999
    run -1 gpu-hook doctor
    assert_line "host        ok"
    assert_line "cuda        problem"
    assert_line "  have  error 999, CUDA_ERROR_UNKNOWN"
    assert_output --partial "modprobe nvidia-uvm"
    cuda_fault 802
    assert_equal "$(doctor_findings)" fabric-not-ready
    cuda_fault 4711
    run -1 gpu-hook doctor
    assert_line "gpu-hook: problem: CUDA does not start on the host: error 4711"
}

@test "a CUDA that hangs or crashes does not take doctor with it" {
    settings '{"probe_timeout_ms": 1500}'
    cuda_fault hang
    run -1 gpu-hook doctor
    assert_output --partial "CUDA does not start on the host: no answer within 1500 ms"
    settings {}
    cuda_fault crash
    run -1 gpu-hook doctor
    assert_output --partial "crashed (Segmentation fault)"
}

@test "CUDA with fewer GPUs than NVML is a problem" {
    rm /dev/nvidia1
    run -1 gpu-hook doctor
    assert_output --partial "CUDA finds fewer GPUs on the host than NVML does"
}

@test "before the first start has made the UVM node, CUDA is not called broken" {
    rm /dev/nvidia-uvm
    run -0 gpu-hook doctor
    assert_equal "$(doctor_findings)" not-checked
}

@test "a GPU that is hidden from doctor is named as not checked" {
    sed -i /0000:06:00.0/d "$WORK/nvml/gpus"
    rm /dev/nvidia1
    assert_equal "$(doctor_findings)" not-checked
}

@test "a card that the module has let go of is named, and one that another driver holds is not" {
    pci_add 0000:81:00.0 0x10de
    assert_equal "$(doctor_findings)" gpu-not-started
    mkdir "$WORK/vfio-pci"
    ln -s "$WORK/vfio-pci" /sys/bus/pci/devices/0000:81:00.0/driver
    assert_equal "$(doctor_findings)" ""
}

@test "doctor does not advise taking a GPU from a virtual machine" {
    rm -r /proc/driver/nvidia
    mkdir "$WORK/vfio-pci"
    ln -s "$WORK/vfio-pci" /sys/bus/pci/devices/0000:06:00.0/driver
    run -1 gpu-hook doctor
    assert_output --partial "set aside for virtual machines"
    refute_output --partial blacklist
}

@test "doctor does not advise closing a shared folder that the settings are linked from" {
    mkdir /etc/gpu-hook
    echo '{}' >/var/tmp/settings.json
    ln -s /var/tmp/settings.json /etc/gpu-hook/config.json
    run -0 gpu-hook doctor
    assert_output --partial "users other than root can change /var/tmp,"
    refute_output --partial chmod
    chmod o+w /etc/gpu-hook
    run -0 gpu-hook doctor
    assert_output --partial "chmod go-w /etc/gpu-hook"
}

@test "doctor says when the driver is not kept, is kept in part, or the copy is of no use" {
    run -0 gpu-hook doctor
    assert_line --partial "has no copy of the driver"
    gpu-hook keep
    run -0 gpu-hook doctor
    refute_output --partial "gpu-hook keep"
    make_library "/usr/lib/$TRIPLET/libnvidia-ngx.so.$DRIVER_VERSION" libnvidia-ngx.so.1
    run -0 gpu-hook doctor
    assert_line --partial "files have changed"
    chmod g+w "$KEPT"
    assert_equal "$(doctor_findings)" kept-unusable
    gpu-hook keep
    assert_equal "$(doctor_findings)" ""
}

@test "advice to reload names the containers to stop, with or without a kept copy" {
    amd_add
    ask NVIDIA_VISIBLE_DEVICES=0
    annotate nerdctl/name=trainer
    start_in_background first
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_DEVICES=amd
    start_in_background radeon
    gpu-hook keep
    driver_upgrade
    run -0 gpu-hook doctor
    assert_line --regexp "^  fix   reboot when it suits you, but first check that .modinfo -F version nvidia. prints $NEXT_VERSION .*nvidia-current.* Running now: trainer \(first\)$"
    rm -r /var/lib/gpu-hook
    run -1 gpu-hook doctor
    assert_line --regexp 'Running now: trainer \(first\)$'
}

@test "a refresh keeps the CDI spec's devices while the driver cannot list them" {
    install_cdi_spec
    for fault in error lose-0; do
        nvml_fault $fault
        run -1 gpu-hook cdi --refresh
        assert_output --partial "stays as it is"
    done
    nvml_fault none
    driver_upgrade
    run -1 gpu-hook cdi --refresh
    assert_output --partial "libraries are version $NEXT_VERSION"
    assert_equal "$(doctor_findings)" driver-mismatch
    cmp /etc/cdi/gpu-hook.json "$WORK/spec"
}

@test "with a kept copy the CDI spec is current after an upgrade" {
    install_cdi_spec
    gpu-hook keep
    driver_upgrade
    assert_equal "$(doctor_findings)" reboot-pending
    run -0 gpu-hook cdi --refresh
    cmp /etc/cdi/gpu-hook.json "$WORK/spec"
}

@test "a refresh that does drop a GPU says so" {
    install_cdi_spec
    sed -i /0000:06:00.0/d "$WORK/nvml/gpus"
    run -0 gpu-hook cdi --refresh
    assert_line --partial "the spec lacks the GPUs that do not answer now"
}

@test "doctor names a wrong driver_root, and a CDI spec that has nodes which the settings now forbid" {
    install_cdi_spec
    settings '{"allowed_capabilities": ["compute", "utility"]}'
    run -1 gpu-hook doctor
    assert_output --partial "whose device nodes containers still get"
    grep -q /dev/nvidia-modeset /etc/cdi/gpu-hook.json
    gpu-hook cdi --refresh
    run -1 grep /dev/nvidia-modeset /etc/cdi/gpu-hook.json
    for _ in "with no kept copy" "with one"; do
        settings '{"driver_root": "/run/nvidia/driver"}'
        run gpu-hook doctor
        assert_line --partial "fix   driver_root in /etc/gpu-hook/config.json is /run/nvidia/driver: correct or remove it"
        settings '{}'
        gpu-hook keep
    done
}
