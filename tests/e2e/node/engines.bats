# `doctor --run`, `ps` and the log under real engines.
# shellcheck disable=SC2016  # Markdown's backquotes

load ../../support/common
load ../../support/engines

setup() {
    host_begin
    host_standard
    export TMPDIR=$WORK/tmp
    mkdir "$TMPDIR"
}

# assert_nothing_left ENGINE IMAGES
assert_nothing_left() {
    assert_equal "$("$1" ps -aq)$("$1" images -aq | wc -l)$(ls -A "$TMPDIR")" "$2"
}

listed() {
    gpu-hook ps --json | jq -r '.[] | "\(.name) \(.image) \([.gpus[].index] | join(","))"'
}

@test "doctor --run proves Docker's wiring, finds it missing, and leaves nothing behind" {
    docker_install
    docker_start
    run -1 gpu-hook doctor --run docker
    assert_line "run         problem"
    assert_output --partial 'could not select device driver'
    assert_nothing_left docker 1
    gpu-hook setup docker
    daemons_stop
    run -1 gpu-hook doctor --run docker
    assert_output --partial 'Is the docker daemon running?'
    ip link set lo up
    daemon_start "${DOCKERD[@]}" --host unix:///run/docker.sock --host tcp://127.0.0.1:2375 --tls=false
    eventually docker version
    run -0 gpu-hook doctor --run Docker
    assert_line 'A container started with `docker run --gpus all` gets its GPU, and CUDA starts in it.'
    assert_line --partial 'with `docker run --runtime gpu-hook --env NVIDIA_VISIBLE_DEVICES=all` gets its GPU'
    assert_line --partial 'with `docker run --device nvidia.com/gpu=all` gets its GPU'
    assert_line "run         ok"
    assert_nothing_left docker 1

    # CUDA is not missed where the admin bars it, and a daemon on the network may not be this host's.
    settings '{"allowed_capabilities": ["utility"]}'
    DOCKER_HOST=tcp://127.0.0.1:2375 run gpu-hook doctor --run docker
    assert_line 'A container started with `docker run --gpus all` gets its GPU.'
    assert_line "run         warning"
    assert_line --partial "may have run on another machine"
    settings '{}'

    # Another hook that exits 0 and gives nothing.
    rm /usr/local/bin/nvidia-container-runtime-hook
    ln -s /bin/true /usr/local/bin/nvidia-container-runtime-hook
    run -1 gpu-hook doctor --run docker
    assert_line --partial "a container without a GPU"
}

@test "ps and the log name Docker's containers on every route, and each start counts once" {
    docker_install
    gpu-hook setup --default docker
    docker_start
    docker run -d --name by-hook --runtime runc --gpus device=0 "$IMAGE" sleep 1000
    docker run -d --name by-both --gpus device=1 "$IMAGE" sleep 1000
    docker run -d --name by-cdi --network container:by-hook --device nvidia.com/gpu=0 --device nvidia.com/gpu=1 "$IMAGE" sleep 1000
    docker run -d --name plain "$IMAGE" sleep 1000
    run ! docker run --rm --name too-new --gpus all --env "$TOO_NEW" "$IMAGE" true
    before=$(listed)
    docker kill by-both plain
    after=$(listed)
    docker kill by-hook by-cdi
    assert_equal "$before" "by-hook $IMAGE 0"$'\n'"by-both $IMAGE 1"$'\n'"by-cdi $IMAGE 0,1"
    assert_equal "$after" "by-hook $IMAGE 0"$'\n'"by-cdi $IMAGE 0,1"
    run -0 gpu-hook log too-new
    assert_line --regexp "  container too-new \([0-9a-f]{12}\)  image $IMAGE$"
    assert_line --partial "needs CUDA 12.8"
    assert_equal "$(gpu-hook metrics | awk '/^gpu_hook_starts_total/ {print $2}' | xargs)" "3 0 1 0"
}

@test "under Podman, doctor --run tries each way of asking, and ps and the log have names" {
    use_cgroups v1
    podman_install
    gpu-hook setup podman
    podman_import
    run -0 gpu-hook doctor --run podman
    assert_line --partial 'with `podman run --env NVIDIA_VISIBLE_DEVICES=all` gets its GPU'
    assert_line --partial 'with `podman run --device nvidia.com/gpu=all` gets its GPU'
    assert_nothing_left podman 1
    podman run -d --name kept --env NVIDIA_VISIBLE_DEVICES=1 "$IMAGE" sleep 1000
    podman run -d --rm --name passing --device nvidia.com/gpu=0 "$IMAGE" sleep 1000
    run ! podman run --rm --name too-new --device nvidia.com/gpu=0 --env "$TOO_NEW" "$IMAGE" true
    shown=$(listed)
    podman kill --all
    assert_equal "$shown" "kept $IMAGE 1"$'\n'"passing $IMAGE 0"
    assert_equal "$(gpu-hook log --json too-new | jq -r '.[].image')" "$IMAGE"
}

@test "an unknown engine is wrong usage, and one that is not installed a problem" {
    engines_install
    run -2 gpu-hook doctor --run dokcer
    run -1 gpu-hook doctor --run podman
    assert_line "  have  podman is not installed"
}

@test "a report has versions, findings and a host that check can replay, and nothing private" {
    docker_install
    gpu-hook setup docker
    echo '{"proxies": {"http-proxy": "http://user:SECRET@proxy" SECRET}}' >/etc/docker/daemon.json
    settings '{"inspect": "enforce"}'
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=SECRET
    configure '.annotations["nerdctl/name"] = "SECRET"'
    CONTAINER_ID=SECRET run ! start
    ask NVIDIA_VISIBLE_DEVICES=0
    script 'exec sleep 1000'
    runc --root "$WORK/runtime" run --detach --bundle "$BUNDLE" SECRET </dev/null &>/dev/null 3>&-
    driver_remove
    driver_install "$BUILD/sim/driver-550.54.14" debian
    printf '%s\n' "4,7,100,-;NVRM: GPU at PCI:0000:06:00: $(gpu_uuid 1)" '6,8,101,-;usb 1-1: SECRET' \
        '4,8,101,-;NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  570.86.16  Release Build  (root@SECRET)  Wed' \
        "4,8,101,-;NVRM: API mismatch: the client 'SECRET' (pid 42)" \
        '4,9,102,-;NVRM: Xid (PCI:0000:06:00): 79, pid=42, name=SECRET, GPU has fallen off the bus.' >/dev/kmsg
    [[ $(gpu-hook doctor) == *SECRET*SECRET* ]]
    run -1 gpu-hook doctor --report
    runc --root "$WORK/runtime" delete --force SECRET
    refute_output --partial SECRET
    refute_output --partial abcdef
    assert_equal "$(jq -c '[.programs.docker[:2], .settings.inspect, .containers, .starts[0].findings, .kernel_log,
        [.doctor.findings[].id]]' <<<"$output")" '["26","enforce",1,["unknown-device"],'\
'["NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  570.86.16  Release Build  (...)  Wed",'\
"\"NVRM: API mismatch: the client '...' (pid 42)\","\
'"NVRM: Xid (PCI:0000:06:00): 79, GPU has fallen off the bus."],["reboot-pending","settings-invalid"]]'
    jq .host <<<"$output" >"$WORK/host.json"
    assert_equal "$(check_json .verdict --host "$WORK/host.json")" served
}
