# Pods on the cluster of cluster.bash.
# shellcheck disable=SC2016,SC2034  # jq's variables; the tests use ours

# pod_create [JQ-FILTER]: the example pod, with the tests' image and no network of its own.
pod_create() {
    kubectl delete pods --all --now
    POD=pod-$RANDOM
    kubectl create --dry-run=client -o json -f "$EXAMPLES/kubernetes/pod.yaml" |
        jq --arg name $POD --arg image "$IMAGE" --arg script "$REPORT; true" '.metadata.name = $name
            | .spec += {hostNetwork: true, enableServiceLinks: false}
            | .spec.containers[0] += {image: $image, command: ["sh", "-c", $script]} | '"${1:-.}" | kubectl create -f -
}

# pod_run [JQ-FILTER]: runs it to its end, and then `run`s its log.
pod_run() {
    pod_create "$@"
    kubectl wait --timeout 120s --for 'jsonpath={.status.phase}=Succeeded' "pod/$POD" || kubectl describe pod
    run kubectl logs "$POD"
}

# pod_event TEXT: waits for an event of the pod with that text.
pod_event() {
    eventually sh -c 'kubectl events --for "pod/$0" | grep -F "$1"' "$POD" "$1"
}

GPU=$(gpu_uuid 0) # the Tesla T4, /dev/nvidia0
TOO_NEW_POD='.spec.containers[0].env = [{name: "NVIDIA_REQUIRE_CUDA", value: "cuda>=12.8"}]'
REFUSAL="gpu-hook: refused: the container needs CUDA 12.8, but driver $DRIVER_VERSION supports up to 12.2"
