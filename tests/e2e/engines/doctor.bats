# What `doctor` finds, and that its fixes mend it.

load ../../support/common
load ../../support/engines

setup() {
    host_begin
    host_standard
    engines_install
}

# assert_doctor STATUS IDS [TEXT]
assert_doctor() {
    run "-$1" gpu-hook doctor
    [[ -z ${3-} ]] || assert_output --partial "$3"
    assert_equal "$(doctor_ids)" "$2"
    assert_equal "$(gpu-hook doctor --json | jq '[.findings[] | select(.fix == null)] | length')" 0
}

@test "a sound host has no findings" {
    assert_doctor 0 "" "host        ok"
}

@test "a driver that does not match its module, and broken settings, are problems" {
    module_load 550.54.14 12040
    settings '{"driver_rot": "/"}'
    assert_doctor 1 "settings-invalid driver-mismatch" 'unknown key "driver_rot"'
}

@test "an engine that is installed but not set up, or whose wiring was removed, is found" {
    ln -s /bin/true /usr/bin/dockerd
    assert_doctor 1 engine-unwired 'gpu-hook setup docker'
    gpu-hook setup --default docker
    assert_doctor 0 "" "docker      ok"
    echo '{}' >/etc/docker/daemon.json
    assert_doctor 1 engine-unwired 'gpu-hook setup --default docker'
    gpu-hook setup --default docker
    assert_doctor 0 ""
}

@test "Swarm's name for its GPUs must be the one in the settings, unless it names them by UUID" {
    mkdir -p /etc/docker
    echo '{"node-generic-resources": ["NVIDIA-GPU=GPU-1", "nvidia-gpu=GPU-2", "ssd=1"]}' >/etc/docker/daemon.json
    gpu-hook setup --default docker
    settings '{"swarm_resources": "DOCKER_RESOURCE_GPU"}'
    run gpu-hook doctor
    assert_output --partial 'set swarm_resources to "DOCKER_RESOURCE_NVIDIA-GPU"'
    assert_equal "$(doctor_ids)" swarm-mismatch
    settings '{"swarm_resources": "DOCKER_RESOURCE_NVIDIA-GPU"}'
    assert_doctor 0 ""
    settings '{}'
    assert_doctor 0 ""
    sed -i s/=GPU-2/=2/ /etc/docker/daemon.json
    assert_equal "$(doctor_ids)" swarm-mismatch
}

@test "NVIDIA's hook, installed later, is a conflict" {
    gpu-hook setup --strategy envvar crio
    echo '{"hook": {"path": "/usr/bin/nvidia-container-runtime-hook"}}' >/usr/share/containers/oci/hooks.d/oci-nvidia-hook.json
    assert_doctor 1 "hook-conflict pods-not-isolated" oci-nvidia-hook.json
}

@test "a new GPU makes the CDI spec stale until it is refreshed" {
    gpu-hook setup podman
    gpu_add 2 0000:81:00.0 "NVIDIA A10" nvidia 8.6 24576
    assert_doctor 1 cdi-stale 'gpu-hook cdi --refresh'
    gpu-hook cdi --refresh
    assert_doctor 0 ""
    assert_equal "$(jq -r '.devices[] | select(.name == "2") | .containerEdits.deviceNodes | last.path' /etc/cdi/gpu-hook.json)" /dev/nvidia2
}

@test "NVIDIA's CDI spec is found when it clashes with ours, and when an upgrade has left it stale" {
    gpu-hook setup podman
    CDI_KIND=k8s.device-plugin.nvidia.com/gpu nvidia_cdi_spec /var/run/cdi/plugin.yaml
    assert_doctor 0 ""
    nvidia_cdi_spec /etc/cdi/nvidia.yaml
    assert_doctor 1 cdi-conflict /etc/cdi/nvidia.yaml
    gpu-hook setup podman
    assert_doctor 0 ""
    driver_remove
    module_load 550.54.14 12040
    driver_install "$BUILD/sim/driver-550.54.14" ubuntu
    assert_doctor 1 cdi-stale "libcuda.so.$DRIVER_VERSION"
}

@test "nodes that only a group may open get the flags that help" {
    chgrp 44 /dev/nvidia{0,ctl}
    chmod 660 /dev/nvidia{0,ctl}
    assert_doctor 0 node-permissions '--group-add 44'
    assert_output --partial '/dev/nvidia0 (0:44, mode 0660)'
    assert_output --partial '--group-add keep-groups'
}

# plugin VARIABLE...: a process that looks like NVIDIA's device plugin.
plugin() {
    daemons_stop
    [[ -p $WORK/idle ]] || mkfifo "$WORK/idle"
    # shellcheck disable=SC2016  # the inner shell's variable
    daemon_start env "$@" bash -c 'exec -a nvidia-device-plugin cat <>"$0"' "$WORK/idle"
    eventually grep -q ^nvidia-device-plugin "/proc/${DAEMONS[0]}/cmdline"
}

@test "a running device plugin with another strategy is a problem" {
    gpu-hook setup containerd
    assert_doctor 0 plugin-strategy
    plugin
    assert_doctor 1 plugin-strategy 'a plugin that runs with envvar'
    plugin DEVICE_LIST_STRATEGY=envvar,volume-mounts
    assert_doctor 0 ""
    gpu-hook setup --strategy uuid containerd
    assert_doctor 0 ""
    plugin DEVICE_ID_STRATEGY=index
    assert_doctor 1 plugin-strategy 'names no GPU by its UUID'
}

@test "the device plugin's config file counts where its variables say nothing" {
    gpu-hook setup containerd
    ln -s "$WORK/sliced" "$WORK/config.yaml"
    plugin CONFIG_FILE="$WORK/config.yaml"
    assert_doctor 0 plugin-strategy 'can be read'
    echo 'sharing: {timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 4}]}}' >"$WORK/sliced"
    assert_doctor 1 plugin-strategy 'a plugin that runs with envvar'
    printf 'flags:\n  plugin:\n    deviceListStrategy: [envvar, volume-mounts]\n' >"$WORK/sliced"
    assert_doctor 0 ""
    echo 'flags: {plugin: {deviceListStrategy: cdi-cri}}' >"$WORK/sliced"
    plugin CONFIG_FILE="$WORK/config.yaml" MPS_ROOT=/run/nvidia/mps
    assert_doctor 1 plugin-strategy 'gpu-hook setup --strategy cdi containerd'
    plugin CONFIG_FILE="$WORK/config.yaml" DEVICE_LIST_STRATEGY=volume-mounts
    assert_doctor 0 ""
    gpu-hook setup --strategy uuid containerd
    echo 'flags: {plugin: {deviceIDStrategy: index}}' >"$WORK/sliced"
    plugin CONFIG_FILE="$WORK/config.yaml"
    assert_doctor 1 plugin-strategy 'names no GPU by its UUID'
}

@test "a device plugin whose own container has no GPUs is a problem" {
    gpu-hook setup containerd
    # shellcheck disable=SC2016  # the inner shell's arguments
    plugin DEVICE_LIST_STRATEGY=volume-mounts unshare --mount sh -c 'mount -t tmpfs empty /dev && exec "$@"' -
    assert_doctor 1 plugin-without-gpus 'gpu-hook setup --default containerd'
}

@test "the GPU Operator is told of a handler and a hook that its pods need" {
    mkdir -p /run/nvidia/validations
    plugin DEVICE_LIST_STRATEGY=cdi-annotations,cdi-cri
    run -1 gpu-hook setup --nri crio
    # shellcheck disable=SC2016  # a command in a message
    assert_doctor 1 "handler-missing plugin-strategy" 'run `gpu-hook setup --nri --strategy cdi crio`'
    gpu-hook setup --default --strategy cdi crio
    assert_doctor 0 ""
    plugin DEVICE_LIST_STRATEGY=cdi-cri NVIDIA_CDI_HOOK_PATH=/usr/local/nvidia/toolkit/nvidia-cdi-hook
    assert_doctor 1 plugin-hook-missing 'add NVIDIA_CDI_HOOK_PATH=/usr/bin/nvidia-ctk to devicePlugin.env'
}

@test "an ordinary user is told what could not be checked" {
    gpu-hook setup docker
    run -0 setpriv --reuid 4242 --regid 4242 --clear-groups gpu-hook doctor
    assert_line "  fix   run \`gpu-hook doctor\` as root"
}

@test "info writes the labels that pods are scheduled by" {
    gpu-hook info --labels /etc/features.d/gpu-hook
    run sed 's|^feature.node.kubernetes.io/gpu-hook.||' /etc/features.d/gpu-hook
    assert_equal "$(xargs <<<"$output")" "sm.86=true sm.75=true sm.min=75 sm.max=86 gpus=2 driver=$DRIVER_VERSION \
driver.major=535 cuda=12.2 cuda.major=12 cuda.number=12020"
    gpus_remove
    run -1 gpu-hook info --labels /etc/features.d/gpu-hook
    assert [ ! -s /etc/features.d/gpu-hook ]
}
