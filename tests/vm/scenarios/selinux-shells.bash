# Podman and Docker from root's shell and from a user's, while SELinux enforces.
# append: security=selinux enforcing=0
# seconds: 2400
# shellcheck disable=SC2154  # `run` sets `output` and `status`
# shellcheck source=tests/vm/guest/selinux.bash
source /vm/guest/selinux.bash

rootless_podman_serves() {
    image_import as_alice podman
    is_served_confined as_alice podman run --device nvidia.com/gpu=1
    assert_counted 1 as_alice
}

# Each has a GPU's numbers, so that only its label differs.
only_gpus_open() {
    prints '/dev/kfd allowed /dev/dri/renderD128 allowed /dev/kvm Permission denied' \
        'probe open /dev/kfd /dev/dri/renderD128 /dev/kvm' \
        as_alice podman run --device /dev/kfd --device /dev/dri/renderD128 --device /dev/kvm
}

doctors_fix_works() {
    chcon -t device_t /dev/nvidia0
    assert_access_findings selinux-blocks-devices selinux-blocks-hook
    eval "$(cut -d '`' -f 2 <<<"$output")"
    assert_equal "$(stat -c %C /dev/nvidia0)" system_u:object_r:xserver_misc_device_t:s0
}

kept_driver_serves() {
    restorecon -RF /var/lib/gpu-hook
    rm "$DRIVER_FOLDER/libcuda.so.$DRIVER_VERSION" /usr/lib/nvidia/current/nvidia-smi
    image_import podman
    is_served_confined podman run --device nvidia.com/gpu=1
    assert_access_findings
}

docker_serves() {
    dockerd_start /var/lib/containerd
    image_import docker
    is_served_confined docker run --device nvidia.com/gpu=1
}

rootless_docker_serves() {
    export DOCKER_HOST=unix:///run/user/4242/docker.sock
    as_alice gpu-hook setup rootless-docker
    dockerd_start /home/alice/.local/share/docker/containerd as_alice rootlesskit --copy-up=/etc --copy-up=/run --propagation=rslave
    image_import as_alice docker
    is_served_confined as_alice docker run --network none --gpus device=1
}

selinux_enforce
mkdir -p /dev/dri
for node in kfd dri/renderD128 kvm; do
    mknod -m 666 /dev/$node c 195 0
done
restorecon -R /dev/dri /dev/kvm
gpu-hook setup podman
gpu-hook setup docker
it_enforcing "rootless Podman serves, logs and counts" rootless_podman_serves
it_enforcing "AMD's and Intel's nodes open, and another device's does not" only_gpus_open
it_enforcing "doctor finds a node with a wrong label, and its fix works" doctors_fix_works
it_enforcing "rootless Docker serves" rootless_docker_serves
it_enforcing "Docker serves a CDI device" docker_serves
it_enforcing "Podman serves the kept driver after a relabelling" kept_driver_serves
