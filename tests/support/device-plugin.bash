# NVIDIA's real device plugin, chart and static manifest, on the cluster of cluster.bash. Load it after pods.bash.
# DEVICE_PLUGIN names a folder with bin/nvidia-device-plugin, bin/helm, and `deployments` from the plugin's source.
# The network namespace has no way out. The chart's repository is served inside it, and the images are imported.
# shellcheck disable=SC2016  # jq's and the stand-in scripts' variables

if [[ ! $OBSTACLE && ! -x ${DEVICE_PLUGIN-}/bin/nvidia-device-plugin ]]; then
    OBSTACLE="DEVICE_PLUGIN does not name a folder with NVIDIA's device plugin, its chart and Helm"
fi
MANIFEST=${DEVICE_PLUGIN-}/deployments/static/nvidia-device-plugin.yml

# The plugin's pod would outlive its engine.
teardown_file() {
    [[ ! $OBSTACLE ]] || return 0
    kubectl delete daemonsets -A --all --cascade=foreground --timeout 60s
    daemons_stop && host_end
}

# Gives each pod an address and nothing else, which is all that containerd asks of a network.
pod_network_install() {
    install -D /dev/stdin /opt/cni/bin/loopback <<'SCRIPT'
#!/bin/sh
echo '{"cniVersion": "0.4.0", "interfaces": [{"name": "eth0"}], "ips": [{"version": "4", "address": "10.97.0.2/24", "interface": 0}]}'
SCRIPT
    install -D -t /usr/lib/cni /opt/cni/bin/loopback # where Debian's containerd looks
}

# What a page takes for granted. containerd is started again by the loop in containerd_supervised.
admin_commands_install() {
    printf '#!/bin/sh\nexec "$@"\n' | install /dev/stdin /usr/local/sbin/sudo
    printf '#!/bin/sh\necho node\n' | install /dev/stdin /usr/local/sbin/hostname
    install /dev/stdin /usr/local/sbin/systemctl <<SCRIPT
#!/bin/sh
[ "\$*" = "restart containerd" ] || exit 1
old=\$(cat $CLUSTER/containerd.pid)
kill "\$old"
while [ -e "/proc/\$old" ]; do sleep 0.1; done
until ctr version >/dev/null 2>&1; do sleep 0.1; done
SCRIPT
    ln -s "$DEVICE_PLUGIN/bin/helm" /usr/local/sbin/
}

# A shim can outlive containerd, and bats would wait for it to close descriptor 4.
containerd_supervised() {
    daemon_start bash -c 'trap "kill \$!; wait; exit" TERM; while :; do containerd & echo $! >"$0"; wait; done' \
        "$CLUSTER/containerd.pid" 4>&-
    eventually ctr version
}

# chart_serve URL: that name leads to the loopback address, where the chart's repository is served.
chart_serve() {
    local host=${1#https://} site=$CLUSTER/site
    local folder=$site/${host#*/}
    host=${host%%/*}
    helm package -d "$folder" "$DEVICE_PLUGIN/deployments/helm/nvidia-device-plugin"
    helm repo index --url "$1" "$folder"
    export SSL_CERT_FILE=$CLUSTER/site.crt
    openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj "/CN=$host" \
        -addext "subjectAltName=DNS:$host" -keyout "$CLUSTER/site.key" -out "$SSL_CERT_FILE"
    echo "127.0.0.1 $host" >>/etc/hosts
    daemon_start env -C "$site" openssl s_server -quiet -WWW -accept 127.0.0.1:443 -cert "$SSL_CERT_FILE" -key "$CLUSTER/site.key"
    eventually curl -fsS --cacert "$SSL_CERT_FILE" "$1/index.yaml"
}

# The stand-in NVML reads the simulated GPUs from files, so the image has a copy of those.
plugin_image_import() {
    local files=$CLUSTER/plugin-files
    install -D -t "$files/usr/bin" "$DEVICE_PLUGIN/bin/nvidia-device-plugin"
    install -D -m 666 -t "$files$WORK/nvml" "$WORK"/nvml/*
    IMAGE_COMMAND=nvidia-device-plugin containerd_import "$(sed -n 's/^ *- image: //p' "$MANIFEST")" "$files"
}

# plugin_cluster_start: a node with no set-up, on which DaemonSets run.
plugin_cluster_start() {
    pod_network_install
    admin_commands_install
    containerd_supervised
    containerd_import
    plugin_image_import
    cluster_start /run/containerd/containerd.sock
    daemon_start kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
        --controllers daemonset-controller,garbage-collector-controller
}

# Whether the one pod of the plugin has its DaemonSet's present settings, and has registered with the kubelet.
plugin_is_ready() {
    local generation namespace name
    generation=$(kubectl get daemonsets -A -o 'jsonpath={.items[0].metadata.generation}')
    read -r namespace name < <(kubectl get pods -A --field-selector metadata.namespace!=default -o json | jq -r --arg now "$generation" \
        '.items | select(length == 1)[0].metadata | select(.labels."pod-template-generation" == $now) | "\(.namespace) \(.name)"')
    kubectl logs -n "$namespace" "$name" >"$WORK/device-plugin.log" && grep -q 'Registered device plugin' "$WORK/device-plugin.log"
}

# plugin_await COUNT: until the plugin advertises that many GPUs.
plugin_await() {
    for _ in {1..40}; do
        plugin_is_ready &>/dev/null && break
        sleep 2
    done
    plugin_is_ready || fail "$(kubectl events -A --types Warning | tail -n 5 && tail -n 20 "$WORK/device-plugin.log")"
    kubectl wait --timeout 120s --for "jsonpath={.status.allocatable.nvidia\\.com/gpu}=$1" node/node
}

# node_setup OPTION...: `setup` may report that the plugin does not suit the node yet.
node_setup() {
    gpu-hook setup "$@" containerd || (($? == 1))
    systemctl restart containerd
}

# follow_fix ID: doctor has that finding. Runs the commands in its fix.
follow_fix() {
    local -a commands
    local command
    mapfile -t commands < <(gpu-hook doctor --json |
        jq -r --arg id "$1" '.findings[] | select(.id == $id) | .fix | scan("`([^`]*)`")[0]')
    ((${#commands[@]})) || fail "doctor gives no command for $1: $(gpu-hook doctor)"
    for command in "${commands[@]}"; do
        [[ $command != 'gpu-hook setup'* ]] || command=${command% containerd}
        eval "${command/#gpu-hook setup/node_setup}"
    done
}
