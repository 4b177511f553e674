# `doctor --run` and `ps` through CRI, with a real containerd. No distribution that the tests use packages crictl.

load ../support/common
load ../support/engines
load ../support/cluster

setup() {
    [[ -x ${CRICTL-} ]] || skip "CRICTL does not name a crictl program"
    # shellcheck disable=SC2034  # for host_standard: the real libcuda cannot start without a real GPU
    DRIVER_TREE=$BUILD/sim/driver-535.261.03
    host_begin
    host_standard
    use_cgroups v1
    containerd_install
    ln -s "$CRICTL" /usr/bin/crictl
}

teardown() {
    [[ ! -x ${CRICTL-} ]] || { daemons_stop && host_end; }
}

teardown_file() { :; }

containerd_restart() {
    daemons_stop
    daemon_start containerd
    eventually ctr version
    ctr -n k8s.io images list -q | grep -qxF "$IMAGE" || cluster_image_archive | ctr -n k8s.io images import --snapshotter native -
}

# assert_run STATE TEXT
assert_run() {
    run gpu-hook doctor --run containerd
    assert_line "run         $1"
    assert_output --partial "$2"
    assert_equal "$(ctr -n k8s.io containers list -q)$(ctr -n k8s.io images list -q | wc -l)" 2
}

@test "a pod is started as each strategy asks, and removed with its image" {
    containerd_restart
    assert_run problem 'no runtime for \"gpu-hook\" is configured'
    for strategy in volume-mounts cdi envvar; do
        gpu-hook setup --strategy $strategy containerd
        containerd_restart
        assert_run ok "in a pod of containerd's handler gpu-hook gets its GPU, and CUDA starts in it"
    done
}

@test "with the NRI plugin the pod needs no handler, and ps names the pods that it serves" {
    printf '[plugins."io.containerd.nri.v1.nri"]\n  disable = false\n' >>/etc/containerd/config.toml
    gpu-hook setup --nri containerd
    containerd_restart
    assert_run ok "in a pod of containerd's default handler gets its GPU"
    export CONTAINER_RUNTIME_ENDPOINT=unix:///run/containerd/containerd.sock
    node='{"security_context": {"namespace_options": {"network": 2}}}'
    jq '{metadata: {name: "job", namespace: "team", uid: "1"}, linux: .}' <<<"$node" >"$WORK/pod.json"
    jq --arg image "$IMAGE" '{metadata: {name: "main"}, image: {image: $image}, linux: .,
        mounts: [{container_path: "/var/run/nvidia-container-devices/1", host_path: "/dev/null"}]}' <<<"$node" >"$WORK/main.json"
    crictl --timeout 2m run --no-pull "$WORK/main.json" "$WORK/pod.json"
    run -0 gpu-hook ps
    crictl --timeout 2m rmp --all --force
    assert_line --index 1 --regexp "^team/job/main \([0-9a-f]{12}\) +$IMAGE +[0-9]+ +0 +1 "
}
