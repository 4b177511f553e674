# A runtime whose containers a hook cannot reach. No way of asking may start one of them without the GPU.

load ../support/common
load ../support/engines

# With no kernel module to ask, nvproxy must be told the driver's version.
NVPROXY='--nvproxy --nvproxy-driver-version=latest'

setup() {
    need_download gvisor
    host_begin
    host_standard
    install "$FIELD/gvisor/trixie/usr/bin/runsc" /usr/bin/
}

# assert_sandbox_refused COMMAND...: with the image and a command after it.
assert_sandbox_refused() {
    run ! "$@" "$IMAGE" echo it ran
    assert_output --partial "refused: a hook cannot give a GPU to a container under gVisor"
    refute_line "it ran"
}

# docker_runtimes: takes the runtimes by name, each with runsc's further flags as a string.
docker_runtimes() {
    mkdir -p /etc/docker
    jq '{runtimes: map_values({path: "/usr/bin/runsc",
        runtimeArgs: (["--network=none", "--ignore-cgroups"] + [scan("[^ ]+")])})}' >/etc/docker/daemon.json
}

@test "under a gVisor from before nvproxy, a GPU request is refused by name, and any other container starts" {
    bundle_new
    printf '#!/bin/sh\nexec %s --network=none --ignore-cgroups "$@"\n' "$FIELD/gvisor/bookworm/usr/bin/runsc" |
        install /dev/stdin /usr/local/bin/gvisor
    RUNTIME=gvisor run -0 start
    ask NVIDIA_VISIBLE_DEVICES=0
    RUNTIME=gvisor assert_refused sandboxed-runtime "under gVisor"
}

@test "under Docker every route is refused, with and without nvproxy, and a container that asks for nothing starts" {
    docker_install
    docker_runtimes <<<'{"plain": "--platform ptrace", "nvproxy": "'"$NVPROXY"'", "legacy": "'"$NVPROXY"' --nvproxy-docker"}'
    before=$(</etc/docker/daemon.json)
    gpu-hook setup docker
    docker_start
    for runtime in plain nvproxy legacy; do
        run -0 docker run --rm --runtime $runtime "$IMAGE" dmesg
        assert_output --partial gVisor
        assert_sandbox_refused docker run --rm --runtime $runtime --gpus all
        assert_sandbox_refused docker run --rm --runtime $runtime --device nvidia.com/gpu=0
    done
    assert_sandbox_refused docker run --rm --runtime legacy --env NVIDIA_VISIBLE_DEVICES=0
    # The wrapper does not make a CUDA image ask by itself.
    image_archive | docker import --change 'ENV NVIDIA_VISIBLE_DEVICES=all' - cuda
    docker run --detach --name job --stop-timeout 0 --runtime plain cuda sleep 1000
    docker exec job true
    docker rm --force job
    assert_equal "$(doctor_ids)" ""
    gpu-hook setup --undo docker
    assert_equal "$(</etc/docker/daemon.json)" "$before"
}

@test "setup warns of a gVisor runtime that it cannot wrap" {
    docker_install
    docker_runtimes <<<'{"apart": ""}'
    mv /usr/bin/runsc /opt/
    sed -i s,/usr/bin/runsc,/opt/runsc, /etc/docker/daemon.json
    run -0 gpu-hook setup docker
    assert_output --partial "under the runtime apart, gVisor may skip --gpus"
    ln -s /opt/runsc /usr/local/bin/
    gpu-hook setup docker
    assert_equal "$(doctor_ids)" ""
    echo '{"runtimes": {"shim": {"runtimeType": "io.containerd.runsc.v1"}}}' >/etc/docker/daemon.json
    gpu-hook setup docker
    assert_equal "$(doctor_ids)" gpus-skipped
}

@test "under Podman every route is refused, with and without nvproxy, and a container that asks for nothing starts" {
    podman_install
    gpu-hook setup podman
    podman_import
    for flags in '' "$NVPROXY"; do
        printf '#!/bin/sh\nexec /usr/bin/runsc --network=none --ignore-cgroups %s "$@"\n' "$flags" |
            install /dev/stdin /usr/local/bin/runsc
        podman=(podman --runtime /usr/local/bin/runsc run --rm)
        run -0 "${podman[@]}" "$IMAGE" dmesg
        assert_output --partial gVisor
        assert_sandbox_refused "${podman[@]}" --gpus all
        assert_sandbox_refused "${podman[@]}" --env NVIDIA_VISIBLE_DEVICES=0
    done
}
