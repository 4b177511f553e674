# Real Podman, wired by `gpu-hook setup podman`.

load ../../support/common
load ../../support/engines

setup() {
    host_begin
    host_standard
    podman_install
    podman_import
    AS=()
}

# report PODMAN-OPTION...
report() {
    run "${AS[@]}" podman --runtime "$RUNTIME" run --rm "$@" "$IMAGE" sh -c "$REPORT"
}

every_way_is_served_and_refused() {
    report --env NVIDIA_VISIBLE_DEVICES=1
    assert_gpus 0
    report --device nvidia.com/gpu=0
    assert_gpus 1
    report --gpus all
    assert_gpus 0 1
    report --env NVIDIA_VISIBLE_DEVICES=all --env "$TOO_NEW"
    assert_too_new
    report --device nvidia.com/gpu=0 --env "$TOO_NEW"
    assert_too_new
    report --tty --gpus all --env "$TOO_NEW" 2>/dev/null # Podman's own message has a NUL in it
    assert_too_new
    assert_gets_compat --device nvidia.com/gpu=1
    report
    assert_no_gpu
}

# GPU 1, the T4, has minor 0 and the larger memory.
picks_leave_no_other_gpu_open() {
    report --device nvidia.com/gpu=any
    assert_gpus 1
    report --gpus all --env GPU_HOOK_PICK=1 --env 'GPU_HOOK_REQUIRE=memory>=12G'
    assert_gpus 0
}

become_rootless() {
    bundle_new
    go_rootless
    # The pipe is the user's own, as a terminal would be.
    AS=(as_user bash -o pipefail -c '"$@" 2>&1 | cat' - env HOME="$WORK/alice" PODMAN_IGNORE_CGROUPSV1_WARNING=1
        STORAGE_DRIVER=vfs STORAGE_OPTS=vfs.ignore_chown_errors=true)
    podman_import "${AS[@]}" >/dev/null
}

@test "Podman with runc serves and refuses variables, CDI devices and --gpus" {
    gpu-hook setup podman
    every_way_is_served_and_refused
    picks_leave_no_other_gpu_open
    report --gpus all --env GPU_HOOK_PICK=1 --privileged
    assert_failure
    assert_output --partial "leave out --privileged"
    report --device nvidia.com/gpu=any --device nvidia.com/gpu=0
    assert_output --partial "names any, which works only as the engine's one device"
    report --env GPU_HOOK_PICK=1
    assert_output --partial "because GPU_HOOK_PICK chooses among the GPUs that it asks for"
    image_archive | podman import -q --change 'ENV GPU_HOOK_PICK=2' - localhost/picks:1
    IMAGE=localhost/picks:1 report --device nvidia.com/gpu=0
    assert_output --partial "the image sets GPU_HOOK_PICK, so to get every GPU that you ask for, add \`--env GPU_HOOK_PICK=0\`"
    IMAGE=localhost/picks:1 report --device nvidia.com/gpu=0 --env GPU_HOOK_PICK=0
    assert_gpus 1
    assert_equal "$(doctor_ids)" ""
}

@test "Podman with crun serves and refuses variables, CDI devices and --gpus" {
    gpu-hook setup podman
    RUNTIME=crun every_way_is_served_and_refused
}

@test "rootless Podman with runc does the same" {
    gpu-hook setup podman
    become_rootless
    every_way_is_served_and_refused
}

@test "rootless Podman with crun does the same" {
    gpu-hook setup podman
    become_rootless
    RUNTIME=crun every_way_is_served_and_refused
    RUNTIME=crun picks_leave_no_other_gpu_open
}

@test "nvcc with no GPU draws a warning when the user asks for it" {
    toolkit_add /usr/local/cuda-12.2 12.2.140
    gpu-hook setup podman
    run -0 podman run --rm --env GPU_HOOK_CAPABILITIES=nvcc "$IMAGE" true
    assert_equal "$(last_logged '.findings[0].summary')" "the container starts without nvcc, because it asks for no GPU"
    run -0 podman run --rm --env GPU_HOOK_CAPABILITIES=nvcc --env NVIDIA_VISIBLE_DEVICES=none "$IMAGE" nvcc
    assert_output --partial "release 12.2"
}

@test "the Podman example runs, and an annotation can ask for nvcc" {
    toolkit_add /usr/local/cuda-12.2 12.2.140
    gpu-hook setup podman
    run "$EXAMPLES/podman/run" "$IMAGE" sh -c "$REPORT"
    assert_gpus 1
    # shellcheck disable=SC2016  # the container's variable
    run "$EXAMPLES/podman/run" --annotation gpu-hook.capabilities=nvcc "$IMAGE" sh -c 'echo $CUDA_HOME; nvcc --version'
    assert_success
    assert_line /usr/local/cuda
    assert_output --partial 'release 12.2'
    for runtime in crun runc; do
        podman --runtime $runtime run --detach --name job --gpus all --annotation gpu-hook.capabilities=nvcc "$IMAGE" sleep 1000 3>&-
        # shellcheck disable=SC2016  # the container's variable
        run podman exec job sh -c 'echo $CUDA_HOME; which nvcc'
        podman rm --force --time 0 job
        assert_output $'/usr/local/cuda\n/usr/local/cuda/bin/nvcc'
    done
}

@test "several CDI devices and the precreate stage give one warning, not one each" {
    gpu-hook setup podman
    run podman run --rm --device nvidia.com/gpu=0 --device nvidia.com/gpu=1 --env GPU_HOOK_REQUIRE='sm>=90' \
        --env GPU_HOOK_DISABLE_REQUIRE=1 "$IMAGE" true
    assert_success
    assert_equal "$(gpu-hook log --json | jq length)" 1
}

@test "a container keeps its GPU across podman update, under runc and crun" {
    gpu-hook setup podman
    for RUNTIME in runc crun; do
        podman --runtime $RUNTIME run --detach --name $RUNTIME --device nvidia.com/gpu=0 "$IMAGE" sleep 1000
        podman update --restart on-failure $RUNTIME
        run podman exec $RUNTIME sh -c "$REPORT"
        assert_gpus 1
    done
    gpu-hook setup --undo podman
    podman rm --force --time 0 runc crun
}

@test "Podman stops using the wrapper by itself once Debian's SELinux policy is installed" {
    gpu-hook setup podman
    assert_equal "$(podman --runtime crun info --format '{{.Host.OCIRuntime.Path}}')" /usr/local/bin/gpu-hook-crun
    mkdir -p /usr/share/selinux/default
    assert [ "$(podman --runtime crun info --format '{{.Host.OCIRuntime.Path}}')" -ef /usr/bin/crun ]
    run podman --runtime crun run --rm --device nvidia.com/gpu=0 "$IMAGE" sh -c "$REPORT"
    assert_gpus 1
    assert_equal "$(doctor_ids)" engine-unwired
}

@test "a crun of the admin's choosing is not swapped for another" {
    cp /usr/bin/crun /opt/crun
    printf '[engine.runtimes]\ncrun = ["/opt/crun"]\n' >>/etc/containers/containers.conf
    run -0 gpu-hook setup podman
    assert_output --partial '/opt/crun, which Podman uses'
    assert_equal "$(podman --runtime crun info --format '{{.Host.OCIRuntime.Path}}')" /opt/crun
}

@test "a MIG instance is a CDI device" {
    gpus_remove
    host_mig
    gpu-hook setup podman
    run -0 podman run --rm --device nvidia.com/gpu=0:1 "$IMAGE" sh -c 'echo /dev/nvidia[0-9] /dev/nvidia-caps/*'
    assert_output "$(podman run --rm --env "NVIDIA_VISIBLE_DEVICES=$(mig_uuid 5)" "$IMAGE" sh -c 'echo /dev/nvidia[0-9] /dev/nvidia-caps/*')"
    assert_output --regexp '^/dev/nvidia2 [^ ]*cap[0-9]0 [^ ]*cap[0-9]1$'
}

@test "a driver upgrade needs no new CDI spec" {
    gpu-hook setup podman
    driver_remove
    module_load 550.54.14 12040
    driver_install "$BUILD/sim/driver-550.54.14" ubuntu
    report --device nvidia.com/gpu=0
    DRIVER_VERSION=550.54.14 assert_gpus 1
    assert_equal "$(doctor_ids)" ""
}

@test "a CDI spec from before the GPUs moved gives away no other GPU, and a refresh mends it" {
    gpu-hook setup podman
    # Two GPUs change places, and keep their UUIDs.
    sed -i 's/^1 /X /; s/^0 /1 /; s/^X /0 /' "$WORK/nvml/gpus"
    sed -i '/Device Minor/y/01/10/' /proc/driver/nvidia/gpus/*/information
    report --device nvidia.com/gpu=0
    assert_failure
    assert_output --partial 'the CDI spec is out of date'
    assert_equal "$(doctor_ids)" cdi-stale
    gpu-hook cdi --refresh
    report --device nvidia.com/gpu=0
    assert_gpus 0
}

@test "beside NVIDIA's CDI spec the requirements are enforced, and nothing is added twice" {
    nvidia_cdi_spec /etc/cdi/nvidia.yaml
    report --device nvidia.com/gpu=0 --env "$TOO_NEW"
    assert_success
    gpu-hook setup podman
    assert [ ! -e /etc/cdi/gpu-hook.json ]
    report --device nvidia.com/gpu=0 --env "$TOO_NEW"
    assert_too_new
    # Only the spec's GPU is judged: the host's other one is sm_75.
    run podman run --rm --device nvidia.com/gpu=0 --env GPU_HOOK_REQUIRE='sm>=86' "$IMAGE" \
        sh -c "$REPORT; grep -c gpu-hook /proc/mounts"
    assert_output "/dev/nvidia1 allowed"$'\n'"/usr/lib/$TRIPLET/libcuda.so.1"$'\n'0
}

@test "the hooks.d file written for CRI-O works in Podman, which reads it with the same library" {
    gpu-hook setup --strategy envvar crio
    for RUNTIME in runc crun; do
        report --hooks-dir /usr/share/containers/oci/hooks.d --env NVIDIA_VISIBLE_DEVICES=1
        assert_gpus 0
        report --hooks-dir /usr/share/containers/oci/hooks.d --env NVIDIA_VISIBLE_DEVICES=1 --env "$TOO_NEW"
        assert_failure
    done
    assert_equal "$(gpu-hook log --json | jq -r '.[].findings[0].id' | xargs)" "require-cuda require-cuda"
}

@test "Podman can use the wrapper as its runtime, with no set-up" {
    RUNTIME=/usr/local/bin/gpu-hook-crun
    report --env NVIDIA_VISIBLE_DEVICES=0
    assert_gpus 1
    report --env NVIDIA_VISIBLE_DEVICES=0 --env "$TOO_NEW"
    assert_too_new
}

@test "the admin's own hooks still run after the set-up, and after its undo" {
    mkdir -p /etc/site-hooks /etc/containers/containers.conf.d
    echo '{"version": "1.0.0", "hook": {"path": "/bin/sh", "args": ["sh", "-c", "echo ran >>/run/site"]},
           "when": {"always": true}, "stages": ["prestart"]}' >/etc/site-hooks/site.json
    printf '[engine]\r\nhooks_dir = [\r\n  "/etc/site-hooks", # ours\r\n]\r\n' >/etc/containers/containers.conf.d/zzz.conf
    run gpu-hook setup podman
    assert_failure 1
    assert_output --partial "zzz.conf sets hooks_dir after gpu-hook's file"
    mv /etc/containers/containers.conf.d/{zzz,site}.conf
    gpu-hook setup podman
    report --env NVIDIA_VISIBLE_DEVICES=0
    assert_gpus 1
    gpu-hook setup --undo podman
    report --env NVIDIA_VISIBLE_DEVICES=0
    assert_no_gpu
    assert_equal "$(xargs </run/site)" "ran ran"
}
