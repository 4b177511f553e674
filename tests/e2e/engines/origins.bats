# People grant devices, and an image can only narrow: real engines, and an image that sets every variable there is.
# tests/unit/grant_test.c has the rules' table.
# shellcheck disable=SC2016  # containers and jq expand the quoted scripts, and messages hold backquotes

load ../../support/common
load ../../support/engines
load ../../support/cri

GREEDY=localhost/greedy:1
EVERY_VARIABLE=(PATH=/usr/bin:/bin NVIDIA_VISIBLE_DEVICES=all AMD_VISIBLE_DEVICES=all 'GPU_HOOK_DEVICES=all,amd'
    NVIDIA_IMEX_CHANNELS=0 NVIDIA_MOFED=enabled NVIDIA_GDS=enabled NVIDIA_GDRCOPY=enabled NVIDIA_NVSWITCH=enabled
    CUDA_MPS_PIPE_DIRECTORY=/tmp/nvidia-mps DOCKER_RESOURCE_GPU=all CUDA_VERSION=12.2.0)
# Prints, on one line, the nodes and host folders that a grant can bring.
GOT='echo got: $(ls -d /dev/nvidia[0-9] /dev/nvidia-fs0 /dev/nvidia-nvs* /dev/nvidia-caps*/* /dev/gdrdrv /dev/kfd \
/dev/infiniband/* /run/udev /usr/lib/gpu-hook 2>/dev/null | sed "s|.*/||")'

setup() {
    host_begin
    host_standard
    amd_add
    char_driver_add 4089 nvidia-caps-imex-channels
    mkdir /dev/infiniband /run/udev
    local node minor=0
    for node in nvidia-fs0 infiniband/uverbs0 gdrdrv nvidia-nvswitch0; do
        mknod -m 666 "/dev/$node" c 4088 $((minor++))
    done
    AS=()
}

# greedy_archive [JQ-FILTER of its config]
greedy_archive() {
    local folder=$WORK/greedy
    mkdir -p "$folder"
    image_archive >"$folder/layer.tar"
    jq -n --arg layer "$(sha256sum <"$folder/layer.tar" | cut -c-64)" --arg cpu "$(dpkg --print-architecture)" \
        '{architecture: $cpu, os: "linux", rootfs: {type: "layers", diff_ids: ["sha256:" + $layer]},
          config: {Env: $ARGS.positional, Cmd: ["sleep", "100000"]}} | '"${1:-.}" \
        --args "${EVERY_VARIABLE[@]}" >"$folder/config.json"
    jq -n --arg name "$GREEDY" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$folder/manifest.json"
    tar -C "$folder" -c config.json layer.tar manifest.json
}

# gets NAMES ENGINE OPTION...: a container of the greedy image gets just those, "gpu-hook" being the driver's folder.
gets() {
    run "${AS[@]}" "$2" run --rm "${@:3}" "$GREEDY" sh -c "$GOT"
    assert_success
    assert_line "got:${1:+ $1}"
}

@test "under Docker an image adds nothing to --gpus or CDI, and the user's own variables do" {
    docker_install
    gpu-hook setup docker
    docker_start
    greedy_archive | docker load
    gets "" docker
    gets "nvidia1 gpu-hook" docker --gpus device=0
    assert_output --partial 'set the variable yourself, with `--env AMD_VISIBLE_DEVICES=all --env NVIDIA_GDS=enabled --env NVIDIA_MOFED=enabled'
    gets "nvidia1 gpu-hook" docker --device nvidia.com/gpu=0
    gets "nvidia1 gpu-hook" docker --runtime nvidia --gpus device=0
    gets "nvidia1 gpu-hook" docker --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=0
    gets "nvidia0 gpu-hook" docker --runtime nvidia --env "DOCKER_RESOURCE_GPU=$(gpu_uuid 0)"
    gets "" docker --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=void
    assert_output got:
    gets "kfd nvidia0 nvidia1 gpu-hook" docker --runtime nvidia
    gets "uverbs0 kfd channel7 nvidia1 gpu-hook" docker --gpus device=0 --env NVIDIA_MOFED=enabled \
        --env AMD_VISIBLE_DEVICES=all --env NVIDIA_IMEX_CHANNELS=7
    gets "uverbs0 nvidia1 gpu-hook" docker --gpus device=0 --env PATH=/bin --env NVIDIA_MOFED=enabled

    # Docker reads a key in any letter case.
    greedy_archive '.config.env = .config.Env | .config.Env = ["PATH=/usr/bin:/bin"]' | docker load
    gets "nvidia1 gpu-hook" docker --gpus device=0
    assert_output --partial 'to unprivileged_features'

    # An image that hides which variables are its own does not thereby add its AMD card to the user's GPU.
    for hiding in '.config.ENV = .config.Env' '.config.Labels = {note: "\u0000"}'; do
        greedy_archive '.config.Env -= ["DOCKER_RESOURCE_GPU=all"] | '"$hiding" | docker load
        gets "" docker --runtime nvidia --env GPU_HOOK_DEVICES=0
        assert_output --partial 'add `--gpus all` to `docker run`'
    done

    settings '{"unprivileged_requests": false}'
    gets "nvidia0 gpu-hook" docker --gpus device=1
    gets "nvidia0 gpu-hook" docker --runtime nvidia --gpus device=1
    gets "" docker --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=1
    assert_output --partial 'add `--gpus all` to `docker run`'
}

# Stores its input in the OCI layout in the current folder, and prints the digest and size.
blob() {
    local digest
    cat >blob
    digest=$(sha256sum <blob | cut -c-64)
    jq -nc --arg digest "sha256:$digest" --argjson size "$(wc -c <blob)" '{$digest, $size}'
    mv blob "blobs/sha256/$digest"
}

# load_as index.v1|manifest.v1: its input becomes the greedy image, with the blobs of the layout in the current folder.
load_as() {
    jq --argjson top "$(blob)" --arg type "application/vnd.oci.image.$1+json" \
        '.manifests[0] += $top + {mediaType: $type}' index.json >index
    tar -c --transform 's/^index$/index.json/' index oci-layout blobs | docker load
}

@test "Docker's containerd image store tells the user's variables from the image's too" {
    docker_install
    install -D /dev/stdin /etc/docker/daemon.json <<<'{"features": {"containerd-snapshotter": true}}'
    gpu-hook setup docker
    DOCKERD=("${DOCKERD[@]/%=vfs/=native}")
    docker_start
    greedy_archive | docker load
    gets "uverbs0 nvidia1 gpu-hook" docker --gpus device=0 --env NVIDIA_MOFED=enabled

    mkdir "$WORK/layout"
    cd "$WORK/layout"
    docker save "$GREEDY" | tar -x
    manifest=blobs/sha256/$(jq -r '.manifests[0].digest[-64:]' index.json)
    config=blobs/sha256/$(jq -r '.config.digest[-64:]' "$manifest")
    plain_config=$(jq 'del(.config.Env) | .architecture = "mips"' "$config" | blob)
    plain=$(jq --argjson config "$plain_config" '.config += $config' "$manifest" | blob)

    # The index says that the plain manifest is this host's, and the configs say that the greedy one is.
    jq --argjson plain "$plain" --arg cpu "$(dpkg --print-architecture)" \
        '.manifests |= [(.[0] + $plain, .[0]) | del(.annotations) | .platform = {os: "linux", architecture: $cpu}]' index.json |
        load_as index.v1
    gets "nvidia1 gpu-hook" docker --gpus device=0
    assert_output --partial 'set the variable yourself'
    gets "uverbs0 nvidia1 gpu-hook" docker --gpus device=0 --env NVIDIA_MOFED=enabled

    # Go takes the long s for an s. So this manifest shows Docker the greedy config, and others the plain one.
    jq --argjson plain "$plain_config" '.config |= . + {digest: $plain.digest, "dige\u017ft": .digest}' "$manifest" |
        load_as manifest.v1
    gets "nvidia1 gpu-hook" docker --gpus device=0
    assert_output --partial 'starts without the extra devices'
}

podman_gives_what_the_user_names() {
    greedy_archive | "${AS[@]}" podman load -q
    gets "" podman
    assert_output got:
    gets "nvidia1 gpu-hook" podman --device nvidia.com/gpu=0
    gets "nvidia1 gpu-hook" podman --env NVIDIA_VISIBLE_DEVICES=0
    gets "nvidia0 gpu-hook" podman --annotation gpu-hook.devices=1
    gets "uverbs0 nvidia0 nvidia1 gpu-hook" podman -e NVIDIA_VISIBLE_DEVICES=all -e GPU_HOOK_DEVICES=nvidia \
        --env=NVIDIA_MOFED=enabled
}

@test "under Podman an image gets nothing by itself, until setup --default" {
    podman_install
    gpu-hook setup podman
    podman_gives_what_the_user_names

    # The command line of the first start counts at a restart. Without one, the start says what to do.
    # These containers are named like Podman's commands, and must not be taken for them.
    podman run --name build -e NVIDIA_VISIBLE_DEVICES=all -e GPU_HOOK_DEVICES=0 "$GREEDY" sh -c "$GOT"
    run -0 podman start --attach build
    assert_line "got: nvidia1 gpu-hook"
    podman create --name run -e NVIDIA_VISIBLE_DEVICES=all "$GREEDY" sh -c "$GOT"
    run -0 podman start --attach run
    assert_line got:
    assert_equal "$(last_logged '.findings[0].fix')" \
        "add \`--device nvidia.com/gpu=all\` to Podman's command; for no GPU and no warning, set NVIDIA_VISIBLE_DEVICES=void"
    run -0 podman run --rm "$GREEDY" sh -c "$GOT" -e NVIDIA_VISIBLE_DEVICES=all
    assert_output got:

    gpu-hook setup --default podman
    gets "kfd nvidia0 nvidia1 gpu-hook" podman
    gpu-hook setup podman
    # Neither the driver nor the settings can stop a container that asks for nothing.
    settings '{"broken'
    driver_remove
    gets "" podman
    assert_output got:
}

@test "under rootless Podman too" {
    podman_install
    gpu-hook setup podman
    bundle_new
    go_rootless
    AS=(as_user bash -o pipefail -c '"$@" 2>&1 | cat' - env HOME="$WORK/alice" PODMAN_IGNORE_CGROUPSV1_WARNING=1
        STORAGE_DRIVER=vfs STORAGE_OPTS=vfs.ignore_chown_errors=true)
    podman_gives_what_the_user_names
}

@test "a pod gets what the device plugin gave it, with no settings, and its strategy outlasts them" {
    engines_install ctr
    need_containerd_2
    cri_network
    cri_configure
    gpu-hook setup --default containerd
    containerd_start
    greedy_archive | ctr -n k8s.io images import --local --snapshotter "$SNAPSHOTTER" -
    sandbox_run
    pod_gets() {
        IMAGE=$GREEDY run -0 container_run "${GOT//$'\\\n'/}" "${2-}"
        assert_line "got:${1:+ $1}"
    }
    by_uuid=$(variable "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)")

    settings '{"unprivileged_requests": true, "volume_mount_requests": false}'
    pod_gets "nvidia0 gpu-hook" "$(granted "$(gpu_uuid 0)")"
    pod_gets "" "$by_uuid"

    # As between an undo and containerd's restart, or under a k3s that found our link by itself.
    rm /etc/gpu-hook/{config.json,kubernetes-strategy}
    pod_gets ""
    assert_output --partial 'set a limit for nvidia.com/gpu'
    pod_gets "nvidia0 gpu-hook" "$(granted "$(gpu_uuid 0)")"
    pod_gets "nvidia0 gpu-hook" "$by_uuid"
    mkdir -p /var/lib/kubelet/device-plugins
    pod_gets "kfd nvidia0 nvidia1 gpu-hook" \
        "mounts {destination: '/var/lib/kubelet/device-plugins' source: '/var/lib/kubelet/device-plugins'}"
    cri RemovePodSandbox "id: '$POD_ID'"
}
