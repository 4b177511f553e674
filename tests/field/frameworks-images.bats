# `check` and `inspect` on images in a real Docker and Podman, on a machine with no GPU. Their stores are vfs, from
# which an image has to be copied; tests/e2e/gate/stores.bats has overlay stores.

load ../support/common
load ../support/engines
load ../support/inspect

APP=localhost/app:1

setup() {
    host_begin
    bundle_new
    python_add /usr/local
    venv_add /srv/env
    torch_add 12.4 "sm_80 sm_90"
    mkdir "$WORK/scratch"
}

# app_import ENGINE: only the image's own PATH and command lead to its PyTorch.
app_import() {
    tar -C "$ROOTFS" -c . | "$@" import -c 'ENV PATH=/srv/env/bin:/bin' -c 'ENTRYPOINT ["env"]' -c 'CMD ["python"]' \
        -c 'ENV NVIDIA_REQUIRE_CUDA=cuda>=12.4' - "$APP" &>/dev/null
}

use_docker() {
    docker_install
    docker_start
    app_import docker
}

use_podman() {
    podman_install
    printf '[storage]\ndriver = "vfs"\ngraphroot = "/var/lib/containers/storage"\nrunroot = "/run/containers/storage"\n' \
        >/etc/containers/storage.conf
    app_import podman
}

hook() {
    TMPDIR=$WORK/scratch gpu-hook "$@"
}

left_nothing() {
    [[ -z $("$1" ps -aq)$(ls -A "$WORK/scratch") ]]
}

assert_reads_image() {
    run -0 hook inspect "$APP"
    assert_line -n 0 "command: /srv/env/bin/python"
    assert_line 'ENV GPU_HOOK_SM="sm_80 sm_90"'
    run -0 hook check --sm 86 --driver 550.54.14 "$APP"
    assert_line "CUDA code: runs"
    run -1 hook check --sm 86 --driver 535.261.03 --engine "$1" "$APP"
    assert_line --partial "refused: the container needs CUDA 12.4"
    left_nothing "$1"
}

@test "an image in Docker is judged with its own variables and command, and is never started" {
    use_docker
    assert_reads_image docker
    run -0 docker events --since 0 --until "$(($(date +%s) + 1))" --filter type=container --format '{{.Action}}'
    assert_equal "$(sort -u <<<"$output" | xargs)" "create destroy export"
}

@test "an image in Podman is judged alike" {
    use_podman
    assert_reads_image podman
}

@test "the copy shows its progress on a terminal, and nowhere else" {
    use_podman
    run -0 env script -qec "gpu-hook inspect $APP" /dev/null </dev/null
    assert_output --regexp "copying $APP: 0 of about [0-9]+ MiB"
    run -0 --separate-stderr hook inspect --json "$APP"
    # shellcheck disable=SC2154  # run sets it
    assert_equal "$stderr" ""
}

@test "an image that is not there is not pulled, and its name stays a name" {
    use_podman
    run -3 hook inspect "localhost/absent; touch $WORK/touched"
    assert_output --partial "no engine has such an image"
    [[ ! -e $WORK/touched ]]
    run -3 hook check --sm 86 --driver 550.54.14 localhost/absent:1
    assert_output --partial "build or pull it first (docker is not installed; podman: Error"
}

@test "a full disk is named, and leaves nothing behind" {
    use_podman
    mount -t tmpfs -o size=256k small "$WORK/scratch"
    run -3 hook inspect "$APP"
    assert_output --regexp "cannot copy the image $APP: .*(No space left|Wrote only)"
    left_nothing podman
}

@test "a copy that is killed leaves nothing behind" {
    use_podman
    # shellcheck disable=SC2016  # the script's own variables
    printf '#!/bin/sh\n[ "$1" != export ] || kill -9 $PPID\nexec /usr/bin/podman "$@"\n' | install -D /dev/stdin "$WORK/bin/podman"
    PATH=$WORK/bin:$PATH run -137 hook inspect "$APP"
    eventually left_nothing podman
}
