# Rootless Docker, under the real RootlessKit and Docker's own dockerd-rootless.sh.
# shellcheck disable=SC2016,SC2034  # backquotes in messages; support/heard.bash reads ENGINE

load ../support/common
load ../support/engines
load ../support/heard
load ../support/node
load ../support/rootless-docker

setup() {
    host_begin
    host_standard
    rootless_docker_install
}

teardown() {
    rootless_docker_stop
    host_end
}

wired() {
    gpu-hook setup docker
    "${AS[@]}" gpu-hook setup "$@" docker
    rootless_docker_start
}

report() {
    run "${AS[@]}" docker run --rm "$@" "$IMAGE" sh -c "$REPORT"
}

# The ids of the findings about her daemon. Root's records are closed to her, and no libcuda starts here.
her_findings() {
    "${AS[@]}" gpu-hook doctor --json | jq -r '[.findings[].id] - ["not-checked", "cuda-failed"] | join(" ")'
}

@test "doctor leads from an unwired daemon to one that serves every route, and the undo leads back" {
    rootless_docker_start XDG_CONFIG_HOME="$ALICE/settings"
    run -1 "${AS[@]}" gpu-hook setup docker
    assert_line "created $ALICE/settings/docker/daemon.json"
    assert_line "rootless-docker accepts these settings"
    assert_line "now restart rootless-docker: systemctl --user restart docker"
    assert_output --partial 'run `gpu-hook setup docker` as root'
    rootless_docker_start XDG_CONFIG_HOME="$ALICE/settings"
    run -0 gpu-hook setup docker
    assert_line --partial "Root neither sets up nor checks the rootless Docker of alice"
    "${AS[@]}" gpu-hook setup docker
    assert_equal "$(her_findings)" daemon-stale
    rootless_docker_start XDG_CONFIG_HOME="$ALICE/settings"
    assert_equal "$(her_findings)" ""

    report --gpus device=0
    assert_gpus 1
    report --runtime gpu-hook --env NVIDIA_VISIBLE_DEVICES=1
    assert_gpus 0
    report --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=all
    assert_gpus 0 1
    report --device nvidia.com/gpu=0
    assert_gpus 1
    report
    assert_no_gpu

    "${AS[@]}" docker create --name kept --runtime nvidia "$IMAGE" true
    run -1 "${AS[@]}" gpu-hook setup --undo --if-unused docker
    assert_output --partial kept
    "${AS[@]}" docker rm kept
    "${AS[@]}" gpu-hook setup --undo all
    assert [ ! -e "$ALICE/settings/docker/daemon.json" ]
    assert_equal "$(her_findings)" engine-unwired
    rootless_docker_start XDG_CONFIG_HOME="$ALICE/settings"
    report --runtime gpu-hook
    assert_output --partial "unknown or invalid runtime name"
}

@test "doctor --run tries her daemon, which follows root's CDI spec and settings with no restart" {
    wired
    run "${AS[@]}" gpu-hook doctor --run docker
    # The real libcuda finds no GPU here, and says so from inside each container.
    for route in '--gpus all' '--runtime gpu-hook --env NVIDIA_VISIBLE_DEVICES=all' '--device nvidia.com/gpu=all'; do
        assert_line --regexp "(CUDA.*\`docker run $route\`|\`docker run $route\`.*CUDA)"
    done
    refute_output --partial "without a GPU"
    host_gpus 3
    gpu-hook cdi --refresh
    eventually "${AS[@]}" docker run --rm --device nvidia.com/gpu=2 "$IMAGE" true
    settings '{"allowed_capabilities": ["utility"]}'
    report --gpus all --env NVIDIA_DRIVER_CAPABILITIES=compute
    refute_output --partial libcuda.so
    assert_output --partial allowed_capabilities
}

@test "her warnings and refusals are heard, and her containers are named by ps and the log" {
    wired
    ENGINE=(docker)
    for route in '--gpus device=0' '--runtime nvidia --env NVIDIA_VISIBLE_DEVICES=0' '--device nvidia.com/gpu=0'; do
        read -ra options <<<"$route"
        assert_heard warning 'plain -t logs' "${options[@]}"
        assert_heard refused plain "${options[@]}"
    done
    run ! "${AS[@]}" docker run --name too-new --gpus all --env "$TOO_NEW" "$IMAGE" true
    run -0 "${AS[@]}" gpu-hook log too-new
    assert_line --partial "needs CUDA 12.8"
    "${AS[@]}" docker run --detach --name training --stop-timeout 0 --gpus device=1 "$IMAGE" sleep 1000
    assert_equal "$("${AS[@]}" gpu-hook ps --json | jq -r '.[] | "\(.name) \(.image)"')" "training $IMAGE"
    assert_equal "$(gpu-hook ps --json | jq -r '.[] | "\(.name) \(.uid)"')" "training 4242"
}

@test "her picks leave out the GPU of a container that root started after her daemon" {
    wired
    assert [ ! -e /run/gpu-hook-containers ]
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    start_in_background roots
    run ! "${AS[@]}" docker run --rm --gpus all --env GPU_HOOK_PICK=2 "$IMAGE" true
    stop_background
    assert_output --partial "GPU 0 is held by a container of root"
}

@test "as her default runtime it takes an image's GPUs, and anything more only from her" {
    wired --default
    image_archive | "${AS[@]}" docker import --change 'ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_GDRCOPY=enabled' - asks
    mknod -m 666 /dev/gdrdrv c 4089 0
    IMAGE=asks report
    assert_line "/dev/nvidia0 allowed /dev/nvidia1 allowed"
    run -0 "${AS[@]}" docker run --rm asks ls /dev
    refute_line gdrdrv
    run -0 "${AS[@]}" docker run --rm --env NVIDIA_GDRCOPY=enabled --env NVIDIA_VISIBLE_DEVICES=0 "$IMAGE" ls /dev
    assert_line gdrdrv
    run -0 "${AS[@]}" docker run --rm --gpus device=0 asks ls /dev
    refute_line nvidia0
}

@test "check reads her images where they lie, also the files of her subordinate ids" {
    DOCKERD=("${DOCKERD[@]/=vfs/=overlay2}")
    wired
    mkdir -p "$WORK/app/opt/app"
    install "$BUILD/sim/image/bin/sh" "$WORK/app/opt/app/start"
    chown -R 1000:1000 "$WORK/app/opt/app"
    chmod 700 "$WORK/app/opt/app"
    tar -c -C "$BUILD/sim/image" . -C "$WORK/app" ./opt | "${AS[@]}" docker import --change "ENV $TOO_NEW" \
        --change 'USER 1000' --change 'CMD ["/opt/app/start"]' - app
    run -1 "${AS[@]}" gpu-hook check app
    assert_output --partial "needs CUDA 12.8"
    run "${AS[@]}" strace -f -e trace=execve gpu-hook check --env NVIDIA_DISABLE_REQUIRE=1 app
    refute_output --regexp '"(export|save)"'
    assert_line "looked at: the command, which starts /opt/app/start"
}
