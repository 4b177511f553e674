# Scenes for messages.bats: what `setup` and `doctor` say of the settings and of real engines.

SCENES+=(the_settings docker_engine podman_engine kubernetes_node)

the_settings() {
    host_standard
    settings ''
    chmod o+w /etc/gpu-hook/config.json
    diagnosed "settings-empty settings-writable" "emptied the settings, and let everyone write them"
    settings '{"driver_rot": "/"}'
    diagnosed settings-invalid "mistyped a setting"
    settings '{"load_modules": true}'
    mkdir /etc/nvidia-container-runtime
    printf '%s\n' 'supported-driver-capabilities = "compute"' '[nvidia-container-cli]' 'load-kmods = false' \
        >/etc/nvidia-container-runtime/config.toml
    diagnosed "settings-not-carried setting-differs" "had restricted NVIDIA's toolkit"
}

# As `docker run` with those options, without Docker's own words around the hook's.
docker_run() {
    docker run --rm "$@" "$IMAGE" true 2>&1 | sed -n 's/: unknown.$//; s/.*gpu-hook: /gpu-hook: /p; /^  [nhf]/p'
}

docker_engine() {
    host_standard
    docker_install
    diagnosed engine-unwired "installed gpu-hook beside Docker"
    typed "set Docker up" gpu-hook setup docker
    typed "did so again" gpu-hook setup docker
    docker_start
    typed "asked for more GPUs than the host has" docker_run --runtime gpu-hook --gpus 5
    typed "named a GPU that the host lacks" docker_run --runtime gpu-hook --gpus device=5
    docker create --name trainer --runtime gpu-hook "$IMAGE" true >/dev/null
    typed "runtime-in-use: undid the set-up while a container uses it" gpu-hook setup --undo --if-unused all
    gpu-hook setup --default docker >/dev/null
    diagnosed daemon-stale "changed the set-up, and did not restart Docker"
    daemons_stop
    PATH=/usr/sbin:/usr/bin daemon_start "${DOCKERD[@]}"
    eventually docker version
    diagnosed daemon-cannot-see-hook "started dockerd with a PATH of its own"
    # shellcheck disable=SC2016  # that script's arguments
    printf '#!/bin/sh\ncase "$1 $2" in run* | rmi* | "image rm") echo "no space left on device" >&2; exit 1; esac\nexec /usr/bin/docker "$@"\n' |
        install /dev/stdin /usr/local/bin/docker
    diagnosed "run-failed run-leftover" "had a container tried while Docker's disk is full" --run docker
    daemons_stop

    gpu-hook setup --undo docker &>/dev/null
    nvidia_toolkit_install
    nvidia_cdi_spec /var/run/cdi/nvidia.yaml
    printf '#!/bin/sh\necho Docker version 29.2.0, build 9c62384\n' | install /dev/stdin /usr/local/sbin/dockerd
    gpu-hook setup docker &>/dev/null || true
    diagnosed "hook-conflict runtime-conflict docker-prefers-cdi" "set Docker 29.2 up beside NVIDIA's toolkit"
    rm /usr/local/sbin/dockerd
    gpu-hook setup --undo docker &>/dev/null
    echo '{"node-generic-resources": ["NVIDIA-GPU=0"], "runtimes": {"runsc": {"runtimeType": "io.containerd.runsc.v1"}}}' \
        >/etc/docker/daemon.json
    gpu-hook setup docker &>/dev/null || true
    diagnosed swarm-mismatch "advertised a GPU to Swarm by its index"
    diagnosed gpus-skipped "added gVisor to Docker by its containerd shim"
    sed -i 's/node-generic-resources/generic-resources/' /etc/docker/daemon.json
    diagnosed engine-rejects "mistyped a key in daemon.json"
}

# kube_play RESOURCES: runs a pod to its end, and prints the libcuda that its container has.
kube_play() {
    podman kube play --network none - >/dev/null <<END
{apiVersion: v1, kind: Pod, metadata: {name: job}, spec: {restartPolicy: Never,
  containers: [{name: app, image: "$IMAGE", command: [probe, load, libcuda.so.1], resources: $1}]}}
END
    podman wait job-app >/dev/null
    podman logs job-app 2>/dev/null
    podman pod rm --force --time 0 job >/dev/null
}

podman_engine() {
    host_standard
    podman_install
    typed "set Podman up" gpu-hook setup podman
    echo "infra_image = \"$IMAGE\"" >>/etc/containers/containers.conf
    image_archive | podman import -q --change ENV=NVIDIA_VISIBLE_DEVICES=all --change 'CMD=["sleep","1000"]' - "$IMAGE" >/dev/null
    kube_play '{}' | grep -x 'not found' >/dev/null
    gpu-hook log --json | print_findings request-ignored "ran a CUDA image with podman kube play" refused
    kube_play '{limits: {nvidia.com/gpu=all: 1}}' | grep libcuda >/dev/null # that fix works
    rm -f /usr/{local/,}bin/nvidia-container-cli
    diagnosed setup-outdated "upgraded from a release that did not link NVIDIA's program names"
    gpu_add 2 0000:81:00.0 "NVIDIA A10" nvidia 8.6 24576
    diagnosed cdi-stale "added a GPU"
    nvidia_cdi_spec /etc/cdi/nvidia.yaml
    diagnosed cdi-conflict "generated NVIDIA's CDI spec as well"
    printf '[engine]\nhooks_dir = ["/etc/site-hooks"]\n' >/etc/containers/containers.conf.d/zzz.conf
    diagnosed engine-overridden "set hooks_dir in a later file"
    rm /etc/cdi/nvidia.yaml /etc/containers/containers.conf.d/zzz.conf
    gpu-hook setup --undo podman >/dev/null
    (strace -o /dev/null -e inject=/rename:signal=KILL:when=3 gpu-hook setup podman || true) &>/dev/null
    diagnosed setup-unfinished "lost power during a set-up"
}

kubernetes_node() {
    host_standard
    engines_install ctr containerd containerd-shim-runc-v2 crun
    local config=/etc/containerd/config.toml runc='plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc'
    mkdir -p /etc/containerd
    echo 'version = 2' >$config
    typed "set containerd up" gpu-hook setup containerd
    diagnosed plugin-strategy "had the node checked before the device plugin ran"
    gpu-hook setup --strategy envvar containerd &>/dev/null || true
    diagnosed pods-not-isolated "kept the device plugin's default strategy"
    settings '{"unprivileged_requests": false}'
    diagnosed strategy-conflict "also switched unprivileged_requests off"
    gpu-hook setup --undo containerd &>/dev/null
    settings '{}'

    install -D /usr/bin/crun /opt/crun
    printf '%s\n' 'version = 2' 'disabled_plugins = ["io.containerd.grpc.v1.cri"]' "[$runc]" \
        'runtime_type = "io.containerd.runc.v2"' "[$runc.options]" 'BinaryName = "/opt/crun"' >$config
    gpu-hook setup containerd &>/dev/null || true
    diagnosed "cri-disabled runtime-differs" "set up the containerd of Docker's packages, which runs a crun in /opt"
    gpu-hook setup --undo containerd &>/dev/null

    echo 'version = 2' >$config
    gpu-hook setup containerd &>/dev/null
    mkfifo "$WORK/idle"
    daemon_start env DEVICE_LIST_STRATEGY=volume-mounts MPS_ROOT=/run/nvidia/mps \
        unshare --mount bash -c "mount -t tmpfs empty /dev && exec -a nvidia-device-plugin cat <>$WORK/idle"
    eventually grep -q ^nvidia-device-plugin "/proc/${DAEMONS[0]}/cmdline"
    diagnosed plugin-without-gpus "installed the plugin's chart with failOnInitError=false, and no runtimeClassName"
    daemons_stop
    gpu-hook setup --undo containerd &>/dev/null

    gpu-hook setup --nri --strategy cdi containerd &>/dev/null || true
    diagnosed "nri-disabled cdi-disabled" "chose NRI and CDI on containerd 1.7"
    mkdir -p /run/nvidia/validations
    daemon_start env DEVICE_LIST_STRATEGY=cdi-cri NVIDIA_CDI_HOOK_PATH=/opt/nvidia-cdi-hook \
        bash -c "exec -a nvidia-device-plugin cat <>$WORK/idle"
    eventually grep -q ^nvidia-device-plugin "/proc/${DAEMONS[0]}/cmdline"
    diagnosed "handler-missing plugin-hook-missing" "installed the GPU Operator, whose plugin names a hook in /opt"
    daemon_start containerd
    eventually ctr version
    printf '[plugins."io.containerd.nri.v1.nri"]\ndisable = false\n' >>$config
    diagnosed nri-down "switched NRI on, and did not restart containerd"
    daemons_stop
    gpu-hook setup --undo containerd &>/dev/null

    install /bin/true /usr/local/bin/k3s
    mkdir -p /var/lib/rancher/k3s
    gpu-hook setup k3s &>/dev/null || true
    diagnosed engine-not-started "set k3s up before its first start"
}
