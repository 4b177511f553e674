# A real containerd that runs pods, and calls to it as a kubelet makes them. Load it after engines.bash.

CLUSTER=$WORK/cluster
SNAPSHOTTER=native

cri_network() {
    mkdir -p "$CLUSTER" /etc/cni/net.d
    echo '{"cniVersion": "0.4.0", "name": "none", "plugins": [{"type": "loopback"}]}' >/etc/cni/net.d/00-none.conflist
}

cri_configure() {
    mkdir -p /etc/containerd
    cat >/etc/containerd/config.toml <<TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$IMAGE"
  restrict_oom_score_adj = true
  disable_apparmor = true
  [plugins."io.containerd.grpc.v1.cri".containerd]
    snapshotter = "$SNAPSHOTTER"
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
    runtime_type = "io.containerd.runc.v2"
TOML
}

# cluster_image_archive [NAME [FOLDER]]: the tests' image, with that folder's files laid over it. It asks for every GPU,
# as NVIDIA's images do, unless IMAGE_VARIABLE replaces that. IMAGE_COMMAND may name its command.
# shellcheck disable=SC2120  # the tests give it those
cluster_image_archive() {
    local folder=$CLUSTER/image
    mkdir -p "$folder"
    image_archive >"$folder/layer.tar"
    [[ ! ${2-} ]] || tar -C "$2" -rf "$folder/layer.tar" .
    jq -n --arg layer "$(sha256sum <"$folder/layer.tar" | cut -c-64)" --arg cpu "$(dpkg --print-architecture)" \
        --arg variable "${IMAGE_VARIABLE:-NVIDIA_VISIBLE_DEVICES=all}" --arg command "${IMAGE_COMMAND:-sleep 100000}" \
        '{architecture: $cpu, os: "linux", rootfs: {type: "layers", diff_ids: ["sha256:" + $layer]},
          config: {Env: ["PATH=/usr/bin", $variable], Cmd: ($command / " ")}}' >"$folder/config.json"
    jq -n --arg name "${1:-$IMAGE}" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$folder/manifest.json"
    tar -C "$folder" -c config.json layer.tar manifest.json
}

# containerd_import [NAME [FOLDER]]
# shellcheck disable=SC2120
containerd_import() {
    cluster_image_archive "$@" | ctr -n k8s.io images import --local --snapshotter "$SNAPSHOTTER" -
}

containerd_start() {
    daemon_start containerd
    eventually ctr version
    containerd_import
}

# cri_encode METHOD TEXT: the request, from protocol buffers' text form, in gRPC's frame.
cri_encode() {
    protoc-c --proto_path="$TESTS/support" --encode="$1" cri.proto <<<"$2" >"$CLUSTER/message"
    printf '00%08X' "$(stat -c %s "$CLUSTER/message")" | basenc --base16 -d
    cat "$CLUSTER/message"
}

# cri_send METHOD [CURL-OPTION...]: the request is the input. The answer goes to a file, and an error to stderr.
cri_send() {
    curl -sS --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock -H 'content-type: application/grpc' \
        -D "$CLUSTER/headers" -o "$CLUSTER/answer" --data-binary @- "${@:2}" "http://localhost/runtime.v1.RuntimeService/$1"
    [[ $(<"$CLUSTER/headers") == *'grpc-status: 0'* ]] || { grep grpc-message "$CLUSTER/headers" >&2 && return 1; }
}

# cri METHOD TEXT: prints the id that the answer holds, if any.
cri() {
    cri_encode "$1" "$2" | cri_send "$1" && tail -c +8 "$CLUSTER/answer"
}

NODE_NETWORK='namespaces {network: 2 pid: 1}'

# sandbox_run [TEXT of its config]: sets POD_ID and POD_CONFIG.
# shellcheck disable=SC2120  # the tests give it one
sandbox_run() {
    POD_CONFIG="metadata {name: 'pod-$SRANDOM' uid: 'u$SRANDOM' namespace: 'test'} log_directory: '$CLUSTER'
        platform {security {$NODE_NETWORK}} ${1-}"
    POD_ID=$(cri RunPodSandbox "config {$POD_CONFIG}")
}

# container_request NAME SCRIPT [TEXT of its config]
container_request() {
    echo "pod_id: '$POD_ID' pod {$POD_CONFIG} config {metadata {name: '$1'} image {name: '$IMAGE'} log_path: '$1.log'
        command: ['sh', '-c', '$2; echo END'] platform {security {$NODE_NETWORK}} ${3-}}"
}

# container_run SCRIPT [TEXT of its config]: in the last sandbox. Prints its log, or why it did not start.
container_run() {
    local name=job-$SRANDOM id
    id=$(cri CreateContainer "$(container_request "$name" "$@")") && cri StartContainer "id: '$id'" || return
    eventually grep -q ' END$' "$CLUSTER/$name.log"
    eventually test ! -e "/run/containerd/io.containerd.runtime.v2.task/k8s.io/$id"
    cut -d ' ' -f 4- "$CLUSTER/$name.log" | sed '/^END$/d'
}

# granted UUID: the mount by which the device plugin's volume-mounts strategy gives a container that GPU.
granted() {
    echo "mounts {destination: '/var/run/nvidia-container-devices/$1' source: '/dev/null'}"
}

variable() {
    echo "env {key: '${1%%=*}' value: '${1#*=}'}"
}
