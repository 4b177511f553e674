# NVIDIA's real device plugin and chart, on the stand-in NVML. The tests share one cluster, and each goes on from the last.
# With CONTAINERD=2 they run on containerd 2.
# shellcheck disable=SC2016  # jq's variables

unset DRIVER_TREE # the page runs doctor and nvidia-smi, which fail with a real driver and no GPU
load ../support/common
load ../support/engines
load ../support/cluster
load ../support/pods
load ../support/pages
load ../support/device-plugin

[[ $OBSTACLE || ${CONTAINERD-} != 2 ]] || OBSTACLE=$(containerd_2_obstacle)
PAGE=tasks/kubernetes.md

setup_file() {
    [[ ! $OBSTACLE ]] || return 0
    host_begin
    host_standard
    containerd_install
    [[ ${CONTAINERD-} != 2 ]] || use_containerd_2
    plugin_cluster_start
    page_read $PAGE
    chart_serve "$(printf %s "${COMMANDS[@]}" | sed -n 's/^helm repo add [^ ]* //p')"
    containerd_import "$(printf %s "${COMMANDS[@]}" | sed -n 's/^ *image: //p')"
}

setup() {
    [[ ! $OBSTACLE ]] || skip "$OBSTACLE"
}

# chart_set VALUES: those, and the defaults.
chart_set() {
    helm upgrade nvdp nvdp/nvidia-device-plugin -n nvidia-device-plugin --set "runtimeClassName=gpu-hook,$1"
    plugin_await 2
}

# assert_gets_own_gpu [JQ-FILTER]: a pod can open just the GPU that the kubelet booked for it, and loads libcuda.
assert_gets_own_gpu() {
    local booked minor
    pod_run "$@"
    booked=$(jq -r --arg pod "$(kubectl get pod "$POD" -o 'jsonpath={.metadata.uid}')" \
        '.Data.PodDeviceEntries[] | select(.PodUID == $pod) | .DeviceIDs[][]' "$PLUGINS/kubelet_internal_checkpoint")
    [[ $booked == "$(gpu_uuid 0)" ]] && minor=0 || minor=1
    assert_equal "$booked" "$(gpu_uuid $minor)"
    assert_output --regexp "^/dev/nvidia$minor allowed"$'\n'"/usr/lib/[^ ]*/libcuda\\.so[.0-9]*\$"
}

# assert_isolates [JQ-FILTER]: and a pod with no limit gets no GPU, although its image asks for all.
assert_isolates() {
    assert_gets_own_gpu "$@"
    pod_run "${1:-.} | del(.spec.containers[0].resources)"
    assert_no_gpu
    assert_equal "$(doctor_ids)" ""
}

@test "the page's commands work as they are written" {
    page_follow $PAGE
    plugin_await 2
    assert_isolates
}

@test "a plugin that names GPUs by index serves through its mounts, on a node set up for uuid too" {
    chart_set deviceListStrategy=volume-mounts,deviceIDStrategy=index
    assert_isolates
    node_setup --strategy uuid
    assert_isolates
}

@test "under envvar, indexes need the node's strategy envvar, and doctor's fix isolates pods again" {
    chart_set deviceIDStrategy=index
    pod_run
    assert_no_gpu
    assert_equal "$(doctor_ids)" plugin-strategy
    node_setup --strategy envvar
    assert_gets_own_gpu
    follow_fix pods-not-isolated
    plugin_await 2
    assert_isolates
}

@test "doctor's fix mends a chart with no runtimeClassName, whose plugin runs on without GPUs" {
    helm upgrade nvdp nvdp/nvidia-device-plugin -n nvidia-device-plugin --wait \
        --set deviceListStrategy=volume-mounts,failOnInitError=false
    eventually bash -c 'gpu-hook doctor --json | grep -q plugin-without-gpus'
    follow_fix plugin-without-gpus
    plugin_await 2
    assert_isolates
}

@test "the chart's defaults serve on a node set up for uuid" {
    node_setup --strategy uuid
    chart_set deviceListStrategy=envvar
    assert_isolates
}

@test "doctor's fix moves the chart to CDI, where a pod is judged and served by the plugin's own spec" {
    node_setup --strategy cdi
    follow_fix plugin-strategy
    plugin_await 2
    assert_isolates
    pod_create "$TOO_NEW_POD"
    pod_event "$REFUSAL"
    chart_set deviceListStrategy=cdi-annotations,deviceIDStrategy=index,nvidiaDriverRoot=/
    assert_isolates
}

@test "where /usr/bin is read-only, doctor's fix names the hook that the plugin's spec must run" {
    rm /usr/bin/nvidia-ctk
    mount --bind -o ro /usr/bin /usr/bin
    node_setup --strategy cdi
    pod_create
    pod_event /usr/bin/nvidia-ctk
    follow_fix plugin-hook-missing
    plugin_await 2
    assert_isolates
    umount -l /usr/bin
}

@test "doctor's fix makes NVIDIA's static manifest work, though it has no capability and cannot use CDI" {
    helm uninstall nvdp -n nvidia-device-plugin
    node_setup --default --strategy cdi
    kubectl apply -f "$MANIFEST"
    plugin_await 2
    follow_fix plugin-strategy
    plugin_await 2
    assert_isolates 'del(.spec.runtimeClassName)'
}
