# A real Docker daemon, wired by `gpu-hook setup docker`.

load ../../support/common
load ../../support/engines

setup() {
    host_begin
    host_standard
    docker_install
}

# report DOCKER-OPTION...
report() {
    run docker run --rm "$@" "$IMAGE" sh -c "$REPORT"
}

@test "Compose's device reservations are served and refused" {
    gpu-hook setup docker
    docker_start
    export IMAGE
    run docker compose --progress quiet -f "$EXAMPLES/docker/compose.yaml" run --rm -T worker sh -c "$REPORT"
    assert_gpus 1
    REQUIRE='cuda>=12.8' run docker compose -f "$EXAMPLES/docker/compose.yaml" run --rm -T worker sh -c "$REPORT"
    assert_too_new
}

@test "--runtime serves by variable under our name and NVIDIA's, and plain nvcc works" {
    toolkit_add /usr/local/cuda-12.2 12.2.140
    gpu-hook setup docker
    docker_start
    report --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=1
    assert_gpus 0
    report --runtime gpu-hook --gpus all --env "$TOO_NEW"
    assert_too_new
    assert_line --partial '; or install driver 570.26 or later'
    assert_gets_compat --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=1
    assert_gets_compat --gpus device=1
    report --runtime gpu-hook
    assert_no_gpu
    run "$EXAMPLES/docker/nvcc" "$IMAGE" --version
    assert_success
    assert_output --partial 'release 12.2'
    docker run --detach --name job --runtime gpu-hook --gpus all --env GPU_HOOK_CAPABILITIES=nvcc --stop-timeout 0 "$IMAGE" sleep 1000
    # shellcheck disable=SC2016  # the container's variable
    run -0 docker exec job sh -c 'echo $CUDA_HOME; which nvcc'
    assert_output $'/usr/local/cuda\n/usr/local/cuda/bin/nvcc'
}

@test "Docker shows a refusal when the runtime is crun" {
    mkdir /etc/docker
    echo '{"default-runtime": "crun", "runtimes": {"crun": {"path": "/usr/bin/crun"}}}' >/etc/docker/daemon.json
    gpu-hook setup --default docker
    docker_start
    run docker info --format '{{.DefaultRuntime}} {{(index .Runtimes "gpu-hook").Path}}'
    assert_output 'gpu-hook /usr/local/bin/gpu-hook-crun'
    report --gpus device=0
    assert_gpus 1
    run docker run --detach --gpus all --env "$TOO_NEW" "$IMAGE" true
    assert_too_new
}

@test "Docker's CDI devices add up, are judged, and outrank the image's variable" {
    gpu-hook setup docker
    docker_start
    report --device nvidia.com/gpu=0 --env NVIDIA_VISIBLE_DEVICES=all
    assert_gpus 1
    report --device nvidia.com/gpu=0 --device "nvidia.com/gpu=$(gpu_uuid 0)"
    assert_gpus 0 1
    report --device nvidia.com/gpu=all --env "$TOO_NEW"
    assert_too_new
    report --device nvidia.com/gpu=0 --env GPU_HOOK_DEVICES=1
    assert_failure
    assert_output --partial 'which the engine did not give the container'
    report --device nvidia.com/gpu=any
    assert_gpus 1
    report --device nvidia.com/gpu=any --env GPU_HOOK_PICK=2
    assert_gpus 0 1
    report --device nvidia.com/gpu=all --env GPU_HOOK_PICK=1 # runc has made every GPU's node by then
    assert_failure
    assert_output --partial 'ask for --device nvidia.com/gpu=any'
}

@test "the WSL2 example gets the driver that Windows lends" {
    run -1 "$EXAMPLES/wsl2/run" "$IMAGE" true
    assert_output --partial 'there is no /dev/dxg'
    gpus_remove
    driver_remove
    rm -r /proc/driver/nvidia
    host_wsl
    gpu-hook setup docker
    docker_start
    run -0 "$EXAMPLES/wsl2/run" "$IMAGE" sh -c 'probe open /dev/dxg && probe load libcuda.so.1 libdxcore.so'
    run -0 docker run --rm --device nvidia.com/gpu=all "$IMAGE" sh -c 'probe open /dev/dxg && probe load libcuda.so.1'
    run "$EXAMPLES/wsl2/run" --env GPU_HOOK_REQUIRE='sm>=90' "$IMAGE" true
    assert_failure
    assert_output --partial 'sm_86'
}

@test "a container keeps its GPU across docker update and a restart" {
    gpu-hook setup docker
    docker_start
    docker run --detach --name job --gpus device=1 --stop-timeout 0 "$IMAGE" sleep 1000
    docker update --cpu-shares 512 job
    run docker exec job sh -c "$REPORT"
    assert_gpus 0
    docker restart job
    run docker exec job sh -c "$REPORT"
    assert_gpus 0
}

@test "a committed image holds no driver file, and is served again by another driver" {
    gpu-hook setup docker
    docker_start
    docker run --name job --gpus all "$IMAGE" true
    docker commit job committed
    run -0 docker run --rm committed find /usr /etc -type f '(' -name '*nvidia*' -o -name '*cuda*' -o -name '*gpu-hook*' ')'
    assert_equal "$(sort <<<"$output" | xargs)" '/etc/ld.so.conf.d/00-0-gpu-hook.conf /usr/bin/nvidia-smi /usr/lib/gpu-hook.links'
    run -0 docker run --rm committed cat /usr/bin/nvidia-smi
    assert_line 'exec /usr/lib/gpu-hook/bin/nvidia-smi "$@"'
    driver_remove
    module_load 550.54.14 12040
    driver_install "$BUILD/sim/driver-550.54.14" ubuntu
    IMAGE=committed report --gpus all
    DRIVER_VERSION=550.54.14 assert_gpus 0 1
}

@test "doctor spots a daemon that is older than the set-up, and one that cannot see the hook" {
    docker_start
    gpu-hook setup docker
    report --gpus all
    assert_output --partial 'could not select device driver'
    run gpu-hook doctor
    assert_failure 1
    assert_line --partial 'dockerd needs a restart, because it was started before'
    assert_line "  fix   run \`systemctl restart docker\`"

    daemons_stop
    PATH=/usr/sbin:/usr/bin docker_start
    report --gpus all
    assert_output --partial 'could not select device driver'
    assert_equal "$(doctor_ids)" daemon-cannot-see-hook
}

@test "beside NVIDIA's toolkit --gpus stays with it until --replace, and its files are never touched" {
    nvidia_toolkit_install
    before=$(cat /usr/bin/nvidia-container-runtime-hook)
    run gpu-hook setup docker
    assert_failure 1
    assert_output --partial 'runs /usr/bin/nvidia-container-runtime-hook, not gpu-hook'
    assert_output --partial 'gpu-hook setup --replace docker'
    docker_start
    report --gpus all
    assert_output --partial 'the other toolkit ran'
    report --gpus all --runtime gpu-hook
    assert_gpus 0 1

    daemons_stop
    run -0 gpu-hook setup --replace docker
    assert_equal "${lines[-1]}" 'now restart docker: systemctl restart docker'
    assert_settled --replace docker
    docker_start
    assert_equal "$(doctor_ids)" ""
    report --gpus all
    assert_gpus 0 1
    gpu-hook setup --undo docker
    assert_equal "$(command -v nvidia-container-runtime-hook)" /usr/bin/nvidia-container-runtime-hook
    assert_equal "$(cat /usr/bin/nvidia-container-runtime-hook)" "$before"
    assert_equal "$(jq -r .runtimes.nvidia.path /etc/docker/daemon.json)" nvidia-container-runtime
}

@test "an undo says when it restores the runtime of a toolkit that is gone, and that the driver's copy stays" {
    nvidia_toolkit_install
    gpu-hook setup --replace docker
    run -0 gpu-hook setup --undo --dry-run docker
    refute_output --partial 'no longer installed'
    rm /usr/bin/nvidia-container-runtime{,-hook}
    gpu-hook setup --replace docker
    assert_settled --replace docker
    run -0 gpu-hook setup --undo docker
    assert_line --partial "names nvidia-container-runtime, but NVIDIA's toolkit is no longer installed"
    assert_line --partial "The driver's copy stays in /var/lib/gpu-hook"
}

# From 29.2 on, Docker turns --gpus into these devices when it finds nvidia-cdi-hook.
@test "as the default runtime it judges containers that NVIDIA's CDI spec serves" {
    nvidia_cdi_spec /var/run/cdi/nvidia.yaml
    run gpu-hook setup docker
    assert_success
    refute_output --partial 'Docker 29.2'
    printf '#!/bin/sh\necho Docker version 29.2.0, build 9c62384\n' | install /dev/stdin /usr/local/sbin/dockerd
    run -0 gpu-hook setup docker
    assert_output --partial 'Docker 29.2 and later serve --gpus from NVIDIA'
    rm /usr/local/sbin/dockerd
    gpu-hook setup --default docker
    docker_start
    report --device nvidia.com/gpu=0
    assert_output "/dev/nvidia1 allowed"$'\n'"/usr/lib/$TRIPLET/libcuda.so.1"
    report --device nvidia.com/gpu=0 --env "$TOO_NEW"
    assert_too_new
}

@test "an undo names the containers that need our runtime, and the package's removal waits for them" {
    gpu-hook setup docker
    docker_start
    docker create --name plain "$IMAGE" true
    docker create --name trainer --runtime nvidia "$IMAGE" true
    run -1 gpu-hook setup --undo all --if-unused
    assert_line '  have  trainer'
    grep -q gpu-hook /etc/docker/daemon.json
    run -0 gpu-hook setup --undo docker
    assert_line --partial "warning: 1 of docker's containers uses gpu-hook's runtime"
    gpu-hook setup docker
    docker rm trainer
    gpu-hook setup --undo all --if-unused
    assert [ ! -e /etc/docker/daemon.json ]
}
