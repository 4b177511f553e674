# Real pods, on a node that examples/kubernetes/prepare-node has prepared. The tests share one cluster.
# With CONTAINERD=2 they run on containerd 2, as `make test-field` also has them do.
# shellcheck disable=SC2016  # jq's variables

load ../support/common
load ../support/engines
load ../support/cluster
load ../support/pods

[[ $OBSTACLE || ${CONTAINERD-} != 2 ]] || OBSTACLE=$(containerd_2_obstacle)
LABELS=/etc/kubernetes/node-feature-discovery/features.d/gpu-hook

setup_file() {
    [[ ! $OBSTACLE ]] || return 0
    host_begin
    host_standard
    containerd_install
    [[ ${CONTAINERD-} != 2 ]] || use_containerd_2
    "$EXAMPLES/kubernetes/prepare-node"
    cp /etc/gpu-hook/kubernetes-strategy "$CLUSTER/strategy"
    # So that one containerd serves every strategy.
    gpu-hook setup --strategy cdi containerd
    containerd_start
    cluster_start /run/containerd/containerd.sock
    plugin_start "$GPU"
    kubectl apply -f "$EXAMPLES/kubernetes/runtime-class.yaml"
    # What a boot and Node Feature Discovery would do.
    sh -c "$(sed -n 's/^ExecStart=//p' /etc/systemd/system/gpu-hook-labels.service)"
    xargs kubectl label node node <$LABELS
}

setup() {
    [[ ! $OBSTACLE ]] || skip "$OBSTACLE"
    cp "$CLUSTER/strategy" /etc/gpu-hook/kubernetes-strategy
    plugin_strategy "$(sed -n 's/^deviceListStrategy: //p' "$EXAMPLES/kubernetes/device-plugin-values.yaml")" "$GPU"
}

GREEDY='.metadata.annotations += {"gpu-hook.devices": "all", "cdi.k8s.io/gpu": "nvidia.com/gpu=all"}
    | .spec.containers[0].env = (["NVIDIA_VISIBLE_DEVICES", "GPU_HOOK_DEVICES"] | map({name: ., value: "all"}))'

@test "the example pod gets the plugin's GPU alone, although its image asks for all" {
    pod_run
    assert_gpus 0
}

@test "a refusal can be read in the pod's events" {
    pod_create "$TOO_NEW_POD"
    pod_event "$REFUSAL"
    pod_create '.metadata.annotations."gpu-hook.require" = "sm>=80"'
    pod_event 'Tesla T4 (sm_75)'
}

@test "a pod with no GPU limit gets none, whatever its image, variables, annotations and volumes ask" {
    pod_run "$GREEDY"' | del(.spec.containers[0].resources) | .spec.volumes = [{name: "v", emptyDir: {}}]
        | .spec.containers[0].volumeMounts = [{name: "v", mountPath: "/var/run/nvidia-container-devices/all"}]'
    assert_no_gpu
    assert_line --regexp '^gpu-hook: warning: the container starts without the GPUs named in '
}

@test "a pod with one GPU cannot widen its grant" {
    pod_run "$GREEDY"
    assert_gpus 0
    pod_create '.metadata.annotations."gpu-hook.devices" = "0"'
    pod_event 'which the engine did not give the container'
}

@test "a plugin left on envvar starts pods without GPUs, until the node's strategy matches" {
    plugin_strategy envvar "$GPU"
    pod_run
    assert_no_gpu
    gpu-hook setup --strategy envvar containerd
    pod_run
    assert_gpus 0
    pod_create "$TOO_NEW_POD"
    pod_event "$REFUSAL"
}

@test "under the plugin's CDI strategies a pod is judged, and gets the driver once" {
    gpu-hook setup --strategy cdi containerd
    CDI_KIND=k8s.device-plugin.nvidia.com/gpu nvidia_cdi_spec /etc/cdi/plugin.yaml
    for strategy in cdi-cri cdi-annotations; do
        plugin_strategy $strategy 0
        pod_run "$GREEDY"
        assert_output "/dev/nvidia1 allowed"$'\n'"/usr/lib/$TRIPLET/libcuda.so.1"
        pod_create "$TOO_NEW_POD"
        pod_event "$REFUSAL"
    done
}

@test "pod specs that name NVIDIA's RuntimeClass work unchanged" {
    sed 's/gpu-hook/nvidia/' "$EXAMPLES/kubernetes/runtime-class.yaml" | kubectl apply -f -
    pod_run '.spec.runtimeClassName = "nvidia"'
    assert_gpus 0
}

@test "the node's labels keep away a pod that needs a newer GPU" {
    pod_create '.spec.affinity.nodeAffinity[].nodeSelectorTerms[0].matchExpressions[0].values = ["79"]'
    pod_event "didn't match Pod's node affinity"
}

@test "the package's removal waits for a running pod whose handler runs gpu-hook" {
    pod_create '.spec.containers[0].command = ["sleep", "1000"]'
    kubectl wait --timeout 120s --for condition=Ready "pod/$POD"
    run -1 gpu-hook setup --undo all --if-unused
    assert_line "  have  $POD"
}
