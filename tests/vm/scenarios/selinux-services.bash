# Podman and Docker as services, each in its own domain, while SELinux enforces: with no module, with it, and after the undo.
# append: security=selinux enforcing=0
# seconds: 2400
# shellcheck disable=SC2154  # `run` sets `output` and `status`
# shellcheck source=tests/vm/guest/selinux.bash
source /vm/guest/selinux.bash

without_the_module() {
    chmod a-x /usr/sbin/semodule
    run gpu-hook setup podman
    chmod a+x /usr/sbin/semodule
    assert_equal "$status" 1
    assert_says 'SELinux module cannot be installed'
    as_service podman import --quiet /usr/share/image.tar "$IMAGE"
    starts_plain as_service podman run
    assert_access_findings selinux-blocks-devices selinux-blocks-files selinux-blocks-hook
    assert_says 'gpu-hook setup podman'
}

with_the_module() {
    gpu-hook setup podman
    assert_access_findings
}

# A package manager replaces the files, and gives them the policy's labels.
podman_serves() {
    cp -r --remove-destination /vm/build/stage/usr/local /usr/
    restorecon -RF /usr/local /var/lib/gpu-hook /etc/{gpu-hook,cdi}
    rm /dev/nvidia-uvm
    is_served_confined as_service podman run --env NVIDIA_VISIBLE_DEVICES=1
    assert_equal "$(stat -c %C /dev/nvidia-uvm)" system_u:object_r:xserver_misc_device_t:s0
    is_served_confined as_service podman run --device nvidia.com/gpu=1
    assert_counted 2
}

docker_serves() {
    gpu-hook setup docker
    dockerd_start /var/lib/containerd as_service
    image_import docker
    [[ $(ps -o label= -C dockerd) == *:dockerd_t:* ]]
    is_served_confined docker run --gpus device=1
    is_served_confined docker run --runtime nvidia --env NVIDIA_VISIBLE_DEVICES=1
    assert_counted 4
}

# In its own domain, the policy stops a rootless Podman before any container.
rootless_podman_serves() {
    as_alice true
    restorecon -RF /run/user
    run as_service as_alice podman images
    ((status != 0))
    as_alices_service podman import --quiet /usr/share/image.tar "$IMAGE"
    is_served_confined as_alices_service podman run --device nvidia.com/gpu=1
}

rootless_docker_serves() {
    export DOCKER_HOST=unix:///run/user/4242/docker.sock
    as_alice gpu-hook setup rootless-docker
    dockerd_start /home/alice/.local/share/docker/containerd as_alices_service rootlesskit --copy-up=/etc --copy-up=/run --propagation=rslave
    image_import as_alice docker
    is_served_confined as_alice docker run --network none --gpus device=1
}

after_the_undo() {
    gpu-hook setup --undo all
    run semodule --list-modules
    [[ $output == *podman* && $output != *gpu-hook* ]]
    starts_plain as_service podman run
}

selinux_enforce
it_enforcing "with no module, a container that wants no GPU starts, and doctor names what is denied" without_the_module
it_enforcing "the fix installs the module, and doctor is then content" with_the_module
it_enforcing "Podman serves after an upgrade and a relabelling, makes a node, logs and counts" podman_serves
it_enforcing "Docker serves by --gpus and by its runtime" docker_serves
it_enforcing "rootless Podman serves in a service that has a login's context" rootless_podman_serves
it_enforcing "and so does rootless Docker" rootless_docker_serves
it_enforcing "the undo removes the module, and containers still start" after_the_undo
