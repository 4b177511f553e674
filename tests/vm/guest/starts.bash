# The starts that every kernel must serve. They call the runtimes directly, which takes far less time than an engine.
# shellcheck disable=SC2154  # `run` sets output and status

# start RUNTIME SCRIPT VARIABLE...: runs a fresh copy of the image, with the hook as its prestart hook.
start() {
    local bundle
    bundle=$(mktemp -d)
    cp -a /vm/build/sim/image "$bundle/rootfs"
    jq --arg script "$2" '.process.args[2] = $script | .process.env += $ARGS.positional
        | .hooks.prestart = [{path: "/usr/local/bin/gpu-hook", args: ["gpu-hook", "prestart"]}]' \
        --args "${@:3}" </vm/config.json >"$bundle/config.json"
    run "$1" run --bundle "$bundle" "${bundle##*/}"
}

# The container makes a node for the other GPU itself, so only the device cgroup can bar it.
serves_one_gpu() {
    start "$1" "mknod /dev/nvidia1 c 195 1; probe open /dev/nvidia1 /dev/nvidia-uvm
        cd /proc/driver/nvidia; ls gpus; grep Modify params; grep -o Tesla.T4 gpus/*/information
        touch /usr/lib/gpu-hook/lib/libcuda.so.1; $REPORT" NVIDIA_VISIBLE_DEVICES=1
    assert_equal "$output" "/dev/nvidia1 barred
/dev/nvidia-uvm allowed
0000:00:07.0
ModifyDeviceFiles: 0
Tesla T4
touch: /usr/lib/gpu-hook/lib/libcuda.so.1: Read-only file system
/dev/nvidia0 allowed
/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"
}

# This shows that the hook hid the other GPU above: a container that it leaves alone sees both.
leaves_others_alone() {
    start runc 'ls /proc/driver/nvidia/gpus | xargs; mknod /dev/nvidia0 c 195 0; probe open /dev/nvidia0'
    assert_equal "$output" $'0000:00:06.0 0000:00:07.0\n/dev/nvidia0 barred'
}

refuses() {
    start runc true NVIDIA_VISIBLE_DEVICES=all "$TOO_NEW"
    assert_too_new
}

# test_starts WHERE
test_starts() {
    it "$1: under runc a container gets its GPU, and can neither see nor open the other" serves_one_gpu runc
    it "$1: under crun too" serves_one_gpu crun
    it "$1: a container that asks for no GPU is left alone" leaves_others_alone
    it "$1: an image that needs a newer driver is refused" refuses
}

# podman_serves [as_alice]
podman_serves() {
    image_import "$@" podman
    run "$@" podman run --rm --pull=never --device nvidia.com/gpu=0 "$IMAGE" sh -c "$REPORT"
    assert_gpus 1
}
