# Real engines on the simulated host, with gpu-hook installed as `make install` does it. Load it after common.bash.
# Their sockets, state and settings are at the usual paths, all of which are private to the test.
# shellcheck disable=SC2034  # the tests use these variables

EXAMPLES=$TESTS/../examples
IMAGE=localhost/sim:1
# Prints which GPUs' nodes a container can open, and the libcuda that it loads.
REPORT='probe open /dev/nvidia0 /dev/nvidia1 | grep allowed | xargs; probe load libcuda.so.1'

# engines_install [PROGRAM...]: installs gpu-hook, and those of Debian 13's programs.
engines_install() {
    local program
    [[ -d $BUILD/stage ]] || fail "run \`make engines\` first"
    cp -an "$BUILD/stage/usr/local" /usr/
    rm -f /usr/bin/nvidia-cuda-mps-control # so that nvidia-c* is the container toolkit alone
    DAEMONS=()
    (($#)) || return 0
    need_download engines
    mkdir /opt/engines
    mount --bind -o ro "$FIELD/engines" /opt/engines
    mount -t tmpfs -o mode=755 state /var/lib
    HOST_MOUNTS+=(/opt/engines /var/lib)
    for program; do
        ln -sf "$(compgen -G "/opt/engines/usr/*bin/$program")" /usr/bin/
    done
}

# Prints why containerd 2 cannot be used here, if so.
containerd_2_obstacle() {
    "$FIELD/containerd-2/usr/bin/containerd" --version &>/dev/null ||
        echo "containerd 2 is not downloaded (\`make engines\` fetches it), or does not run on this machine"
}

# use_containerd_2, after engines_install. CONTAINERD_2 may name another folder with its three programs.
use_containerd_2() {
    ln -sf "${CONTAINERD_2:-$FIELD/containerd-2/usr/bin}"/{containerd,containerd-shim-runc-v2,ctr} /usr/bin/
}

need_containerd_2() {
    [[ ! $(containerd_2_obstacle) ]] || skip "$(containerd_2_obstacle)"
    use_containerd_2
}

teardown() {
    daemons_stop
    host_end
}

# eventually COMMAND...: waits for it to succeed. The limit only ends a test that has failed.
eventually() {
    for _ in {1..1200}; do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    tail -n 15 "$WORK"/*.log || true
    "$@"
}

# daemon_start COMMAND...
daemon_start() {
    "$@" </dev/null &>>"$WORK/${1##*/}.log" 3>&- &
    DAEMONS+=($!)
}

daemons_stop() {
    local -i i
    for ((i = ${#DAEMONS[@]} - 1; i >= 0; i--)); do
        kill "${DAEMONS[i]}" || true
        wait "${DAEMONS[i]}" || true
    done
    DAEMONS=()
}

image_archive() {
    tar -C "$BUILD/sim/image" -c .
}

docker_install() {
    engines_install docker dockerd docker-init docker-proxy containerd containerd-shim-runc-v2 crun
    echo 1 >/proc/sys/net/ipv4/ip_forward # of the tests' own network namespace; Docker warns otherwise
    mkdir -p "$HOME/.docker/cli-plugins"
    ln -s /opt/engines/usr/libexec/docker/cli-plugins/docker-compose "$HOME/.docker/cli-plugins/"
}

DOCKERD=(dockerd --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false --storage-driver=vfs)

docker_start() {
    daemon_start "${DOCKERD[@]}"
    docker_ready
}

docker_ready() {
    eventually docker version
    image_archive | docker import - "$IMAGE" >/dev/null
}

# podman_install [CGROUP-MANAGER]
podman_install() {
    engines_install podman conmon crun
    podman_configure "$@"
}

# podman_configure [CGROUP-MANAGER]
podman_configure() {
    mkdir -p /etc/containers /usr/libexec/podman
    echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
    # Podman looks for its network helper even when no container has a network.
    ln -sf /bin/false /usr/libexec/podman/netavark
    cat >/etc/containers/containers.conf <<CONF
[containers]
netns = "none"
pids_limit = 0
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
[engine]
cgroup_manager = "${1:-cgroupfs}"
events_logger = "none"
CONF
    export STORAGE_DRIVER=vfs PODMAN_IGNORE_CGROUPSV1_WARNING=1
}

podman_import() {
    image_archive | "$@" podman import -q - "$IMAGE" >/dev/null
}

# assert_gpus MINOR...: the last `run` was of REPORT, in a container with the driver and just those GPUs.
assert_gpus() {
    assert_success
    assert_output "$(printf '/dev/nvidia%s allowed\n' "$@" | xargs)"$'\n'"/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"
}

assert_no_gpu() {
    refute_output --partial ' allowed'
    assert_line 'not found'
}

# The last `run` was of an image that needs CUDA 12.8. Every route must say the same.
# assert_gets_compat OPTION...: with the file's `report` and those options for the T4, the host's package is given.
assert_gets_compat() {
    compat_package /usr/local/cuda-13.1/compat 590.48.01 13.1 535
    report "$@" --env 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    rm -r /usr/local/cuda-13.1
    assert_success
    assert_line /usr/lib/gpu-hook/compat-13.1/libcuda.so.590.48.01
}

TOO_NEW='NVIDIA_REQUIRE_CUDA=cuda>=12.8'
assert_too_new() {
    assert_failure
    assert_output --partial "gpu-hook: refused: the container needs CUDA 12.8, but driver $DRIVER_VERSION supports up to 12.2"
    refute_output --partial libcuda.so
}

# nvidia_cdi_spec FILE: what NVIDIA's toolkit would generate for /dev/nvidia1, with a helper that does nothing.
nvidia_cdi_spec() {
    local library=/usr/lib/$TRIPLET/nvidia/current/libcuda.so.$DRIVER_VERSION
    printf '#!/bin/sh\n' | install /dev/stdin /usr/bin/nvidia-cdi-hook
    install -D -m 644 /dev/stdin "$1" <<SPEC
cdiVersion: 0.5.0
kind: ${CDI_KIND:-nvidia.com/gpu}
devices:
  - name: "0"
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia1
containerEdits:
  env: [NVIDIA_VISIBLE_DEVICES=void]
  deviceNodes:
    - path: /dev/nvidiactl
  hooks:
    - {hookName: createContainer, path: /usr/bin/nvidia-cdi-hook, args: [nvidia-cdi-hook, update-ldcache]}
  mounts:
    - hostPath: $library
      containerPath: /usr/lib/$TRIPLET/libcuda.so.1
      options: [ro, nosuid, nodev, bind]
SPEC
}

# NVIDIA's toolkit as its packages leave it. Its programs only say that they ran.
nvidia_toolkit_install() {
    printf '#!/bin/sh\necho the other toolkit ran >&2\nexit 1\n' | install /dev/stdin /usr/bin/nvidia-container-runtime-hook
    cp /usr/bin/nvidia-container-runtime{-hook,}
    mkdir -p /etc/docker
    echo '{"runtimes": {"nvidia": {"path": "nvidia-container-runtime", "args": []}}}' >/etc/docker/daemon.json
}

# The ids of doctor's findings, on one line. A real libcuda always fails here, since it finds no GPU.
doctor_ids() {
    local expected=cuda-failed
    [[ $DRIVER_TREE != "$BUILD"/sim/* ]] || expected=
    gpu-hook doctor --json | jq -r --arg expected "$expected" '[.findings[].id] - [$expected] | join(" ")'
}

# need_programs NAME...
need_programs() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "$name is not installed: \`make deps-field\` installs it"
    done
}

# assert_settled ARGUMENT...: after `gpu-hook setup ARGUMENT...`, a second run has nothing to change. `doctor` compares
# the files with the same plan.
assert_settled() {
    local said
    said=$(gpu-hook setup --dry-run --verbose "$@" 2>&1) || true
    [[ $said == *'is already set up; nothing to change'* ]] || fail "a second setup $* says: $said"
}
