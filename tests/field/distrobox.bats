# Debian's Distrobox with its real init, on rootless Podman, with no network.
# shellcheck disable=SC2016  # the box's shell expands the quoted scripts

load ../support/common
load ../support/engines
load ../support/node

setup() {
    need_download distrobox
    need_download distrobox-image
    host_begin
    host_standard
    # Distrobox's --nvidia does not follow the absolute links of Debian's layout. The stand-in nvidia-smi needs no GPU.
    driver_remove
    DRIVER_VERSION=535.261.03
    driver_install "$BUILD/sim/driver-$DRIVER_VERSION" ubuntu
    module_load "$DRIVER_VERSION" 12020
    podman_install
    cp -an "$FIELD"/distrobox/host/usr/bin /usr/
    gpu-hook setup podman
    bundle_new
    go_rootless
    sed -i "s,$WORK/alice,/var/lib/alice," /etc/passwd
    install -d -o 4242 -g 4242 /var/lib/alice
    echo alice:300000:65536 | tee /etc/subuid >/etc/subgid
    AS=(setpriv --reuid 4242 --regid 4242 --clear-groups env -i -C / PATH="$PATH" HOME=/var/lib/alice USER=alice SHELL=/bin/bash
        XDG_RUNTIME_DIR=/run/user/4242 PODMAN_IGNORE_CGROUPSV1_WARNING=1 bash -o pipefail -c '"$@" </dev/null 2>&1 | cat' -)
    tar -c -f /var/lib/alice/image.tar -C "$FIELD/distrobox-image" . -C "$BUILD/sim/image" ./usr/bin/probe
    "${AS[@]}" podman import -q /var/lib/alice/image.tar localhost/box
}

teardown() {
    [[ ! ${AS-} ]] || "${AS[@]}" podman rm --all --force --time 0
    host_end
}

# box_create OPTION...
box_create() {
    "${AS[@]}" distrobox create --yes --no-entry --name box --image localhost/box "$@"
}

# assert_box_has VERSION: enters the box, which starts it, and stops it again.
assert_box_has() {
    run -0 "${AS[@]}" distrobox enter box -- sh -c "$REPORT"'; probe load libnvidia-ml.so.1; nvidia-smi'
    assert_line "/dev/nvidia0 allowed /dev/nvidia1 allowed"
    assert_line "/usr/lib/gpu-hook/lib/libcuda.so.$1"
    assert_line "/usr/lib/gpu-hook/lib/libnvidia-ml.so.$1"
    assert_line "a stand-in for nvidia-smi $1"
    "${AS[@]}" distrobox stop --yes box
}

@test "a box with the CDI device keeps its GPUs across stops, a driver upgrade and the reboot" {
    box_create --additional-flags "--device nvidia.com/gpu=all"
    assert_box_has "$DRIVER_VERSION"
    driver_upgrade ubuntu
    assert_box_has "$DRIVER_VERSION"
    module_load "$NEXT_VERSION" 12040
    assert_box_has "$NEXT_VERSION"
}

@test "a box that asks by the variable gets its GPUs at each start" {
    box_create --additional-flags "--env NVIDIA_VISIBLE_DEVICES=all"
    assert_box_has "$DRIVER_VERSION"
    assert_box_has "$DRIVER_VERSION"
}

@test "a box with --nvidia as well starts again over what both have left, also with a new driver" {
    box_create --nvidia --additional-flags "--device nvidia.com/gpu=all"
    assert_box_has "$DRIVER_VERSION"
    driver_upgrade ubuntu
    module_load "$NEXT_VERSION" 12040
    assert_box_has "$NEXT_VERSION"
}

@test "a box with --nvidia alone gets Distrobox's own mounts, and nothing from gpu-hook" {
    box_create --nvidia
    run -0 "${AS[@]}" distrobox enter box -- sh -c "$REPORT"'; nvidia-smi; ls /usr/lib'
    assert_line "a stand-in for nvidia-smi $DRIVER_VERSION"
    assert_line --regexp "^(/usr)?/lib/$TRIPLET/libcuda.so"
    refute_line --partial gpu-hook
}
