# What `setup` and `doctor` do for a user's own Docker. tests/field/rootless-docker.bats runs the daemon.
# shellcheck disable=SC2016  # backquotes in messages

load ../../support/common
load ../../support/engines
load ../../support/rootless-docker

setup() {
    host_begin
    host_standard
    docker_install
    rootless_docker_user
    gpu-hook setup docker
    FILE=$ALICE/.config/docker/daemon.json
}

@test "a user's Docker is unwired although root's is, until she sets it up; her undo restores her file" {
    "${AS[@]}" mkdir -p "${FILE%/*}"
    echo '{ "log-level": "warn" }' | "${AS[@]}" tee "$FILE"
    roots=$(cat /etc/docker/daemon.json /etc/gpu-hook/setup/*)
    run -1 "${AS[@]}" gpu-hook doctor
    assert_line "rootless-docker problem"
    assert_output --partial 'run `gpu-hook setup rootless-docker` as this user'

    run -0 "${AS[@]}" gpu-hook setup --default docker
    assert_line "rootless-docker accepts these settings"
    assert_line "now restart rootless-docker: systemctl --user restart docker"
    assert_equal "$(jq -c '[."log-level", ."default-runtime", .runtimes[].path, .features.cdi]' "$FILE")" \
        '["warn","gpu-hook","/usr/local/bin/gpu-hook-runc","/usr/bin/nvidia-container-runtime",true]'
    assert [ "$(jq -r '."cdi-spec-dirs"[0]' "$FILE")/gpu-hook.json" -ef /etc/cdi/gpu-hook.json ]
    run "${AS[@]}" env XDG_CONFIG_HOME=/elsewhere gpu-hook doctor
    assert_line "rootless-docker ok"

    run -0 "${AS[@]}" gpu-hook setup --undo all
    assert_equal "$(<"$FILE")" '{ "log-level": "warn" }'
    assert_equal "$(cat /etc/docker/daemon.json /etc/gpu-hook/setup/*)" "$roots"
}

@test "her daemon is found as her client finds it, and root goes by none of her files or variables" {
    run -3 "${AS[@]}" env DOCKER_CONTEXT=default gpu-hook setup docker
    assert_output --partial "setup needs root"
    run -0 "${AS[@]}" env DOCKER_CONFIG=/nowhere DOCKER_HOST=unix:///run/user/4242/docker.sock \
        XDG_CONFIG_HOME="$ALICE/other" gpu-hook setup --dry-run docker
    assert_line "would create $ALICE/other/docker/daemon.json"

    hers=(env HOME="$ALICE" XDG_CONFIG_HOME="$ALICE/.config" XDG_RUNTIME_DIR=/run/user/4242)
    run -0 "${hers[@]}" gpu-hook setup docker
    assert_line "docker is already set up; nothing to change"
    run -2 "${hers[@]}" gpu-hook setup rootless-docker
    run -2 gpu-hook setup --file "$FILE" docker
    assert_output --partial "without sudo"
    assert [ ! -e "$FILE" ]
}
