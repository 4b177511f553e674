# What a scenario can call, inside the virtual machine. Bats is too slow there, so this prints TAP itself.
# shellcheck disable=SC2034  # the scenarios use these variables

export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/root PODMAN_IGNORE_CGROUPSV1_WARNING=1
TAP=/dev/hvc0
TESTS_RUN=0
DRIVER_FOLDER=/usr/lib/$(uname -m)-linux-gnu/nvidia/current
DRIVER_VERSION=$(echo "$DRIVER_FOLDER"/libcuda.so.*.*)
DRIVER_VERSION=${DRIVER_VERSION##*/libcuda.so.}
# For the stand-in NVML. The GPUs' indexes are the reverse of their minors.
FIRST_GPU='1 0000:00:06.0 GPU-abcdef01-1111-2222-3333-444444444444 5 8.6 10240 GeForce RTX 3080'
SECOND_GPU='0 0000:00:07.0 GPU-abcdef00-1111-2222-3333-444444444444 14 7.5 15360 Tesla T4'
IMAGE=localhost/sim:1
TOO_NEW='NVIDIA_REQUIRE_CUDA=cuda>=12.8'
# Prints which GPUs' nodes a container can open, and the libcuda that it loads.
REPORT='probe open /dev/nvidia0 /dev/nvidia1 | grep allowed | xargs; probe load libcuda.so.1'

# it NAME COMMAND...: one test. It runs in a subshell and ends at the first command that fails.
it() {
    local - log=/tmp/test.log began=$SECONDS
    set +e
    (
        set -eE
        trap 'echo "failed: $BASH_COMMAND (${BASH_SOURCE[0]##*/}:$LINENO)" >&2' ERR
        "${@:2}"
    ) &>$log </dev/null
    # shellcheck disable=SC2181  # as the condition of `if`, the subshell would ignore `set -e`
    if (($? == 0)); then
        echo "ok $((++TESTS_RUN)) $1 ($((SECONDS - began)) s)"
    else
        echo "not ok $((++TESTS_RUN)) $1"
        tail -n 60 $log | sed 's/^/# /'
    fi >$TAP
}

# note TEXT...: a comment in the report.
note() {
    echo "# ${*//$'\n'/$'\n# '}" >$TAP
}

# A machine that ends any other way prints no plan, which fails the run.
finish() {
    echo "1..$TESTS_RUN" >$TAP
    echo o >/proc/sysrq-trigger
    sleep infinity
}

# run COMMAND...: sets `status` and `output`, as in bats.
run() {
    status=0
    output=$(
        trap - ERR
        "$@" 2>&1
    ) || status=$?
    printf '$ %s\n%s\n(status %d)\n' "$*" "$output" $status
}

assert_equal() {
    [[ $1 != "$2" ]] || return 0
    printf 'expected: %s\n     got: %s\n' "$2" "$1"
    return 1
}

# assert_says TEXT: the output of the last `run` has that text.
assert_says() {
    [[ $output != *"$1"* ]] || return 0
    echo "expected the text: $1"
    return 1
}

# assert_gpus MINOR...: the last `run` was of REPORT, in a container with the driver and just those GPUs.
assert_gpus() {
    assert_equal "$output" "$(printf '/dev/nvidia%s allowed\n' "$@" | xargs)"$'\n'"/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"
    assert_equal "$status" 0
}

# The last `run` was of a container with the variable TOO_NEW.
assert_too_new() {
    assert_says "gpu-hook: refused: the container needs CUDA 12.8, but driver $DRIVER_VERSION supports up to 12.2"
    ((status != 0))
}

# eventually COMMAND...: waits for it to succeed. The machine's time limit ends the wait.
eventually() {
    until "$@" &>/dev/null; do
        sleep 1
    done
}

# Loads the modules, and makes their nodes as nvidia-modprobe would.
driver_load() {
    local uvm
    modprobe -a nvidia nvidia-uvm
    uvm=$(sed -n 's/ nvidia-uvm$//p' /proc/devices)
    mknod -m 666 /dev/nvidia0 c 195 0
    mknod -m 666 /dev/nvidia1 c 195 1
    mknod -m 666 /dev/nvidia-modeset c 195 254
    mknod -m 666 /dev/nvidiactl c 195 255
    mknod -m 666 /dev/nvidia-uvm c "$uvm" 0
    mknod -m 666 /dev/nvidia-uvm-tools c "$uvm" 1
}

# second_gpu bind|unbind: the module takes or releases GPU 1, and NVML follows.
second_gpu() {
    sed -i /0000:00:07.0/d /run/sim/nvml/gpus
    [[ $1 == unbind ]] || echo "$SECOND_GPU" >>/run/sim/nvml/gpus
    echo 0000:00:07.0 >"/sys/bus/pci/drivers/nvidia/$1"
}

as_alice() {
    [[ -d /run/user/4242 ]] || install -d -o alice -g alice -m 700 /run/user/4242
    setpriv --reuid alice --regid alice --init-groups env -C / HOME=/home/alice USER=alice XDG_RUNTIME_DIR=/run/user/4242 "$@"
}

# image_import [as_alice] podman|docker: makes IMAGE, which holds BusyBox and `probe`.
image_import() {
    tar -C /vm/build/sim/image -c . | "$@" import - $IMAGE &>/dev/null
}

DOCKERD=(dockerd --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false)

# docker_start [WRAPPER...]: starts the daemon, and makes IMAGE.
docker_start() {
    "$@" "${DOCKERD[@]}" &>/tmp/dockerd.log </dev/null &
    docker_await /tmp/dockerd.log
    image_import docker
}

# docker_await LOG: waits for the daemon that was just put in the background. If that ends, its log is shown.
docker_await() {
    until grep -q 'API listen on' "$1"; do
        if ! kill -0 $! 2>/dev/null; then
            tail -n 20 "$1"
            return 1
        fi
        sleep 2
    done
}
