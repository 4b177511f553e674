# NVIDIA's CDI specs on a node with no toolkit: the engine mounts the driver, and gpu-hook does the work of the hooks.
# shellcheck disable=SC2016,SC2034  # containers expand the quoted scripts, and the support files use the variables

load ../../support/common
load ../../support/engines
load ../../support/names

FOLDER=/usr/lib/$TRIPLET/nvidia/current
LIBCUDA=$FOLDER/libcuda.so.$DRIVER_VERSION

setup() {
    host_begin
    host_standard
    engines_install crun
    names_link
    bundle_new
    configure 'del(.hooks)'
}

# assert_spec_served MINOR: the last `run` was of REPORT.
assert_spec_served() {
    assert_success
    assert_output "/dev/nvidia$1 allowed"$'\n'"$LIBCUDA"
}

logged_ids() {
    gpu-hook log --json | jq -r '[.[].findings[].id] | join(" ")'
}

@test "under both names and both runtimes the driver loads, and nothing is executed" {
    for CDI_PROGRAM in nvidia-cdi-hook 'nvidia-ctk hook'; do
        for RUNTIME in runc crun; do
            bundle_new
            configure 'del(.hooks)'
            nvidia_cdi_edits 1
            rm "$ROOTFS/usr/sbin/ldconfig"
            run start "$REPORT"
            assert_spec_served 1
        done
    done
    strace -f -qq -e trace=execve -e status=successful -o "$WORK/trace" runc run --bundle "$BUNDLE" traced </dev/null
    run -0 grep -c 'execve("/usr/bin/nvidia-ctk"' "$WORK/trace"
    assert_output 5
    run -1 grep ldconfig "$WORK/trace"
    assert_equal "$(logged_ids)" ''
}

@test "the spec's links are made, so are those that ldconfig would make, and a later ldconfig keeps the driver" {
    nvidia_cdi_edits 1
    run -0 start "readlink $FOLDER/libcuda.so; readlink $FOLDER/libnvidia-ml.so.1; probe load libcuda.so
        ldconfig; probe load libcuda.so.1"
    assert_output "libcuda.so.1"$'\n'"libnvidia-ml.so.$DRIVER_VERSION"$'\n'"$LIBCUDA"$'\n'"$LIBCUDA"
}

@test "the spec's driver wins over a stub in the image" {
    make_library "$ROOTFS/usr/local/lib/libcuda.so.1" libcuda.so.1
    ldconfig -r "$ROOTFS"
    nvidia_cdi_edits 1
    run start "$REPORT"
    assert_spec_served 1
}

@test "requirements are judged on the spec's GPU, and a refusal is logged once" {
    nvidia_cdi_edits 1
    ask 'GPU_HOOK_REQUIRE=sm>=86'
    run -0 start
    ask "$TOO_NEW"
    run start "$REPORT"
    assert_too_new
    assert_equal "$(logged_ids)" require-cuda
}

@test "params is frozen, the other GPU is hidden from /proc and EGL, and DRM nodes get their links" {
    drm_add /sys/bus/pci/devices/0000:06:00.0 40
    cdi_node /dev/dri/card40
    cdi_hook create-symlinks --link ../card40::/dev/dri/by-path/pci-0000:06:00.0-card
    cdi_hook chmod --mode 755 --path /dev/dri
    nvidia_cdi_edits 1
    show_proc_driver
    run -0 start 'grep Modify /proc/driver/nvidia/params; ls /proc/driver/nvidia/gpus; realpath /dev/dri/by-path/*
        grep -o "EGLVisibleDGPUDevices.*0x[0-9]*" /etc/nvidia/nvidia-application-profiles-rc.d/10-container.conf'
    assert_output 'ModifyDeviceFiles: 0
0000:06:00.0
/dev/dri/card40
EGLVisibleDGPUDevices", 0x2'
    assert_equal "$(logged_ids)" ''
}

@test "a MIG instance is served, and keeps its capabilities in /proc" {
    gpus_remove
    host_mig
    nvidia-container-cli -k list >/dev/null
    nvidia_cdi_edits 2
    cdi_node /dev/nvidia-caps/nvidia-cap50
    cdi_node /dev/nvidia-caps/nvidia-cap51
    show_proc_driver
    run -0 start 'grep -h Minor /proc/driver/nvidia/capabilities/gpu2/mig/gi5/ci0/access'
    assert_output 'DeviceFileMinor: 51'
    assert_equal "$(logged_ids)" ''
}

@test "the image's newer libcuda is used only when the spec has enable-cuda-compat" {
    make_library "$ROOTFS/usr/local/cuda/compat/libcuda.so.575.57.08" libcuda.so.1
    ldconfig -n "$ROOTFS/usr/local/cuda/compat"
    nvidia_cdi_edits 0
    run -0 start 'probe load libcuda.so.1 libcuda.so'
    assert_output /usr/local/cuda/compat/libcuda.so.575.57.08$'\n'/usr/local/cuda/compat/libcuda.so.575.57.08
    configure 'del(.hooks.createContainer[] | select(.args[1] == "enable-cuda-compat"))'
    run start "$REPORT"
    assert_spec_served 0
}

@test "a hook that is not known, or cannot be done, is named in a warning, and the container starts" {
    cdi_hook some-later-hook --option
    cdi_hook create-symlinks --link zero::/dev/null --link malformed
    cdi_hook chmod --mode 700 --path /tmp
    nvidia_cdi_edits 1
    run -0 start 'test -c /dev/null && probe load libcuda.so.1'
    assert_line "$LIBCUDA"
    assert_equal "$(last_logged '.findings[0] | .id + ": " + .need')" "cdi-hook-skipped: support for some-later-hook; \
create-symlinks --link zero::/dev/null; create-symlinks --link malformed; chmod --mode 700 --path /tmp"
}

@test "no link is made in a volume, even when the image's links lead there" {
    mkdir "$WORK/data"
    volume "$WORK/data" /data
    ln -s /data "$ROOTFS/opt"
    cdi_hook create-symlinks --link target::/opt/link
    nvidia_cdi_edits 1
    run -0 start
    assert_equal "$(ls -A "$WORK/data")" ''
    assert_equal "$(logged_ids)" path-blocked
}

@test "with our own hook in the spec too, the work is done once, and nvcc can be added" {
    toolkit_add /usr/local/cuda-12.2 12.2.140
    bundle_new
    nvidia_cdi_edits 1
    cdi_hook some-later-hook
    run -0 start "$REPORT"
    assert_line "$LIBCUDA"
    assert_equal "$(logged_ids)" cdi-hook-skipped
    ask GPU_HOOK_CAPABILITIES=nvcc
    run -0 start '/usr/local/cuda/bin/nvcc --version; probe load libcuda.so.1'
    assert_output --regexp "12\.2\.140.*$LIBCUDA"
}

@test "a copy of the program does the work beside our own hook, and a wrapper that hides it fails the start" {
    bundle_new
    nvidia_cdi_edits 1
    cp --remove-destination /usr/local/bin/gpu-hook /usr/bin/nvidia-cdi-hook
    run start "$REPORT"
    assert_spec_served 1
    printf '#!/bin/sh\nexec /usr/bin/nvidia-ctk hook "$@"\n' >/usr/bin/nvidia-cdi-hook
    run start "$REPORT"
    assert_failure
    assert_output --partial 'no createContainer hook of the container names a link to this program'
}

@test "a node that the spec lacks is refused, since no rule can be added from inside" {
    amd_add
    settings '{"unprivileged_features": ["other-vendors"]}'
    nvidia_cdi_edits 1
    ask AMD_VISIBLE_DEVICES=0
    run start
    assert_failure
    assert_equal "$(last_logged '.findings[0].id')" device-rules-unreachable
}

@test "what NVML shows inside a container's cgroup is not cached for other starts, and a warm cache is used" {
    nvidia_cdi_edits 1
    cdi_node /dev/nvidia0
    run -0 start
    run -0 start
    assert_equal "$(nvml_inits)" 2
    configure '.hooks.prestart = [{path: "/usr/local/bin/gpu-hook", args: ["gpu-hook", "prestart"]}]'
    run -0 start
    configure 'del(.hooks.prestart)'
    run -0 start
    assert_equal "$(nvml_inits)" 3
}

@test "it works in a user namespace, rootful and rootless" {
    nvidia_cdi_edits 1
    cp "$BUNDLE/config.json" "$WORK/plain.json"
    user_namespace 100000 65536
    chown -hR 100000:100000 "$ROOTFS"
    for RUNTIME in runc crun; do
        run start "$REPORT"
        assert_spec_served 1
    done
    cp "$WORK/plain.json" "$BUNDLE/config.json"
    go_rootless
    RUNTIME=runc run start_rootless "$REPORT"
    assert_spec_served 1
}

@test "run by hand, it says what it is for" {
    run -2 nvidia-cdi-hook update-ldcache --folder /usr/lib </dev/null
    assert_output --partial 'gpu-hook cdi'
    run -0 nvidia-ctk hook noop
    assert_equal "$(nvidia-cdi-hook --version)" "$(gpu-hook --version)"
}
