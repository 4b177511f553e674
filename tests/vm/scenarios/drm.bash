# The two GPUs are virtio-gpu cards, so their DRM nodes and the entries for them in /sys are the kernel's own.
# gpus: virtio-gpu-pci
# shellcheck disable=SC2154  # `run` sets output

# shellcheck source=tests/vm/guest/starts.bash
source /vm/guest/starts.bash

# GPU 1 is in slot 7, so it is the second card. The container makes a node for the first.
graphics_gets_own_nodes() {
    assert_equal "$(echo /sys/bus/pci/devices/0000:00:07.0/drm/renderD*)" /sys/bus/pci/devices/0000:00:07.0/drm/renderD129
    start "$1" 'mknod /dev/other c 226 128; probe open /dev/dri/[cr]* /dev/other' \
        NVIDIA_VISIBLE_DEVICES=1 NVIDIA_DRIVER_CAPABILITIES=graphics
    assert_equal "$output" $'/dev/dri/card1 allowed\n/dev/dri/renderD129 allowed\n/dev/other barred'
}

compute_gets_none() {
    start runc 'mknod /dev/own c 226 129; probe open /dev/dri /dev/own' NVIDIA_VISIBLE_DEVICES=1
    assert_equal "$output" $'/dev/dri No such file or directory\n/dev/own barred'
}

test_starts "Linux $(uname -r)"
it "graphics gives the GPU's own DRM nodes under runc, and bars the other GPU's" graphics_gets_own_nodes runc
it "graphics does so under crun" graphics_gets_own_nodes crun
it "without graphics no DRM node opens" compute_gets_none
