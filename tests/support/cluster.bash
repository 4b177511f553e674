# A one-node Kubernetes cluster on the simulated host: real etcd, API server, scheduler and kubelet, on a real engine.
# Load it after engines.bash.

# shellcheck source=tests/support/cri.bash
source "$TESTS/support/cri.bash"

NODE_ADDRESS=10.99.0.1 # in the tests' own network namespace
PLUGINS=/var/lib/kubelet/device-plugins

# Prints why there can be no cluster here, if so. bats 1.8 cannot skip from setup_file, so each test does.
cluster_obstacle() {
    if [[ ! -d $FIELD/kubernetes || ! -d $FIELD/engines ]]; then
        echo "Kubernetes or the engines are not downloaded: \`make test-field\` fetches them (conda-forge needs micromamba)"
    elif ! hash openssl curl 2>/dev/null; then
        echo "openssl or curl is not installed: \`make deps-field\` installs them"
    fi
}
OBSTACLE=$(cluster_obstacle)

teardown_file() {
    [[ $OBSTACLE ]] || { daemons_stop && host_end; }
}

teardown() {
    [[ $OBSTACLE ]] || kubectl delete pods --all --now
}

# cluster_install PROGRAM...: with those of the engine.
cluster_install() {
    engines_install "$@"
    ln -s "$FIELD"/kubernetes/bin/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler,kubelet,kubectl} /usr/local/sbin/
    cri_network
    unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    ip link set lo up
    ip address replace $NODE_ADDRESS/32 dev lo
}

containerd_install() {
    cluster_install containerd containerd-shim-runc-v2 ctr
    cri_configure
}

# CRIO names a folder with the programs crio and pinns. CRIO_RUNTIME=runc takes runc in place of crun.
crio_install() {
    cluster_install podman conmon crun
    podman_configure
    ln -s "$CRIO"/{crio,pinns} /usr/bin/
    mkdir -p /etc/crio
    # The pods use the node's network, but CRI-O asks a plugin for its version before it reports the node ready.
    printf '#!/bin/sh\necho %q\n' '{"cniVersion": "0.4.0", "supportedVersions": ["0.4.0"]}' | install -D /dev/stdin /opt/cni/bin/loopback
    cat >/etc/crio/crio.conf <<TOML
[crio]
storage_driver = "vfs"
[crio.image]
pause_image = "$IMAGE"
pause_command = ""
[crio.runtime]
cgroup_manager = "cgroupfs"
disable_hostport_mapping = true
irqbalance_config_restore_file = "disable"
default_runtime = "${CRIO_RUNTIME:-crun}"
[crio.runtime.runtimes.${CRIO_RUNTIME:-crun}]
monitor_cgroup = "pod"
TOML
    # CRI-O passes on the kubelet's limits for huge pages, which fail on a machine with no cgroup for them.
    if [[ -d /sys/kernel/mm/hugepages ]]; then
        mount -t tmpfs none /sys/kernel/mm/hugepages
        HOST_MOUNTS+=(/sys/kernel/mm/hugepages)
    fi
}

crio_cluster_start() {
    daemon_start crio
    eventually test -S /run/crio/crio.sock
    cluster_start /run/crio/crio.sock
    cluster_image_archive | podman --storage-driver vfs load
    rm /usr/bin/podman # it only fills the store, and is no engine of this node
}

# The kubelet sets these for the whole machine, so it gets plain files in their place.
shield_kernel_settings() {
    local setting
    for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
        cat "/proc/sys/$setting" >"$CLUSTER/${setting##*/}"
        mount --bind "$CLUSTER/${setting##*/}" "/proc/sys/$setting"
        HOST_MOUNTS+=("/proc/sys/$setting")
    done
    ln -s null /dev/kmsg
}

control_plane_start() {
    local token
    token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >"$CLUSTER/tokens"
    openssl genrsa -out "$CLUSTER/accounts.key" 2048
    export KUBECONFIG=$CLUSTER/kubeconfig
    jq -n --arg token "$token" --arg server "https://$NODE_ADDRESS:6443" '{"current-context": "test",
        clusters: [{name: "test", cluster: {server: $server, "insecure-skip-tls-verify": true}}],
        users: [{name: "test", user: {token: $token}}], contexts: [{name: "test", context: {cluster: "test", user: "test"}}]}' \
        >"$KUBECONFIG"
    daemon_start etcd --data-dir "$CLUSTER/etcd"
    daemon_start kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$CLUSTER" --token-auth-file "$CLUSTER/tokens" \
        --advertise-address $NODE_ADDRESS --bind-address $NODE_ADDRESS --service-cluster-ip-range 10.98.0.0/24 \
        --service-account-{key-file,signing-key-file}="$CLUSTER/accounts.key" --service-account-issuer test --allow-privileged \
        --disable-admission-plugins ServiceAccount,TaintNodesByCondition --kubelet-preferred-address-types InternalIP
    eventually kubectl get --raw /readyz
    daemon_start kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
}

# cluster_start ENGINE-SOCKET
cluster_start() {
    shield_kernel_settings
    control_plane_start
    cat >"$CLUSTER/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
containerRuntimeEndpoint: unix://$1
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
nodeStatusUpdateFrequency: 1s
oomScoreAdj: $(</proc/self/oom_score_adj)
resolvConf: ""
YAML
    daemon_start kubelet --config "$CLUSTER/kubelet.yaml" --kubeconfig "$KUBECONFIG" --hostname-override node --node-ip $NODE_ADDRESS
    eventually kubectl wait --for condition=Ready node/node
}

# Protocol buffers, in hexadecimal. `field NUMBER HEX` is a string or a message.
field() {
    local -i size=$((${#2} / 2))
    printf %02x $(($1 << 3 | 2))
    if ((size < 128)); then printf %02x $size; else printf %02x%02x $((size & 127 | 128)) $((size >> 7)); fi
    echo -n "$2"
}

# texts TEXT...: a message whose fields 1, 2, ... are these.
texts() {
    local -i number
    for ((number = 1; number <= $#; number++)); do
        field $number "$(echo -n "${!number}" | basenc --base16 -w0)"
    done
}

frame() {
    printf '00%08x%s' $((${#1} / 2)) "$1" | tr a-f A-F | basenc --base16 -d
}

# plugin_start UUID: offers that one GPU as nvidia.com/gpu.
plugin_start() {
    mkdir "$CLUSTER/plugin"
    frame "" >"$CLUSTER/plugin/GetDevicePluginOptions"
    frame "$(field 1 "$(texts "$1" Healthy)")" >"$CLUSTER/plugin/ListAndWatch"
    cc -o "$CLUSTER/grpc-replay" "$TESTS/support/grpc-replay.c" -lnghttp2
    daemon_start "$CLUSTER/grpc-replay" $PLUGINS/gpu.sock "$CLUSTER/plugin"
    eventually test -S $PLUGINS/gpu.sock -a -S $PLUGINS/kubelet.sock
    frame "$(texts v1beta1 gpu.sock nvidia.com/gpu)" | curl -sS --http2-prior-knowledge --unix-socket $PLUGINS/kubelet.sock \
        -H 'content-type: application/grpc' --data-binary @- -o /dev/null http://localhost/v1beta1.Registration/Register
    kubectl wait --timeout 120s --for 'jsonpath={.status.allocatable.nvidia\.com/gpu}=1' node/node
}

# plugin_strategy NAME UUID: from now on it answers as NVIDIA's plugin does under that strategy.
plugin_strategy() {
    local answer mounts=/var/run/nvidia-container-devices name=k8s.device-plugin.nvidia.com/gpu=$2
    case $1 in
    envvar) answer=$(field 1 "$(texts NVIDIA_VISIBLE_DEVICES "$2")") ;;
    volume-mounts) answer=$(field 1 "$(texts NVIDIA_VISIBLE_DEVICES $mounts)")$(field 2 "$(texts "$mounts/$2" /dev/null)") ;;
    cdi-annotations) answer=$(field 4 "$(texts cdi.k8s.io/nvidia-device-plugin_1 "$name")") ;;
    cdi-cri) answer=$(field 5 "$(texts "$name")") ;;
    esac
    frame "$(field 1 "$answer")" >"$CLUSTER/plugin/Allocate"
}
