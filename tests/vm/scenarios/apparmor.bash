# Podman and Docker under their default AppArmor profiles.

# is_confined PROFILE ENGINE OPTION...: the container has its GPU, and the profile really denies something.
# With CAP_SYS_ADMIN, only AppArmor stands in the way of a mount.
is_confined() {
    run "$2" run --rm --cap-add SYS_ADMIN "${@:3}" "$IMAGE" sh -c \
        "cat /proc/self/attr/current; mount -t tmpfs none /tmp; $REPORT"
    # shellcheck disable=SC2154  # `run` sets it
    [[ $output == $1*' (enforce)'$'\nmount: '*$'Permission denied\n'* ]]
    output=${output#*$'Permission denied\n'}
    assert_gpus 0
}

refuses() {
    run "$1" run --rm --env "$TOO_NEW" "${@:2}" "$IMAGE" true
    assert_too_new
}

gpu-hook setup podman
image_import podman
it "Podman's profile enforces, and the container has its GPU" is_confined containers-default podman --device nvidia.com/gpu=1
it "Podman shows a refusal" refuses podman --device nvidia.com/gpu=1

gpu-hook setup docker
# Docker would wait only seconds for a containerd that it started itself.
containerd &>/tmp/containerd.log &
eventually grep -q 'successfully booted' /tmp/containerd.log
docker_start
it "Docker's profile enforces, and --gpus gives the GPU" is_confined docker-default docker --gpus device=1
it "Docker's profile enforces, and CDI gives the GPU" is_confined docker-default docker --device nvidia.com/gpu=1
it "Docker shows a refusal" refuses docker --gpus all
