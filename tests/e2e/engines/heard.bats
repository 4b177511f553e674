# Warnings and refusals reach whoever starts a container. tests/field/heard.bats tries every combination 100 times.
# shellcheck disable=SC2034  # support/heard.bash reads ENGINE

load ../../support/common
load ../../support/engines
load ../../support/heard

GPU=(--device nvidia.com/gpu=0)

setup() {
    host_begin
    host_standard
}

@test "Docker shows a warning and a refusal once, on each route, with and without a terminal" {
    docker_wired
    assert_heard warning 'plain -it' --gpus device=0
    assert_heard warning logs-t --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=0
    assert_heard warning '-t plain' --runtime crun --gpus device=0 "${GPU[@]}"
    assert_heard refused -t "${GPU[@]}"
    assert_heard refused plain --runtime crun --gpus device=0
    # Docker reads no output of a container whose command is missing, so the log is the only place for the warning.
    run -127 docker run --rm --name commandless --gpus device=0 "${WARNED[@]}" "$IMAGE" no-such-command
    assert_output --partial 'executable file not found'
    run -0 gpu-hook log commandless
    assert_output --partial 'gpu-hook: warning: '
}

@test "Podman shows a warning and a refusal once, with and without a terminal" {
    podman_install
    podman_import
    podman_cdi_alone
    ENGINE=(podman --runtime crun)
    assert_heard warning start "${GPU[@]}"
    assert_heard refused -t "${GPU[@]}"
    gpu-hook setup podman
    assert_heard warning '-it logs' "${GPU[@]}"
    podman_as_user
    ENGINE=(podman --runtime runc)
    assert_heard warning 'plain -t' "${GPU[@]}"
    assert_heard refused start-t "${GPU[@]}"
    # When it debugs, Podman gives the runtime no log.
    ENGINE=(podman --log-level debug --runtime crun)
    run ! start_one -t "${GPU[@]}" "${REFUSED[@]}"
    assert_too_new
}

@test "crun shows the refusal of a hook that NVIDIA's CDI spec runs" {
    podman_install
    podman_import
    nvidia_cdi_spec /etc/cdi/nvidia.yaml
    ln -sf /usr/local/bin/gpu-hook /usr/bin/nvidia-cdi-hook
    ENGINE=(podman --runtime crun)
    assert_heard refused 'plain -t' "${GPU[@]}"
}
