# A host that gets SELinux after Podman was set up.
# append: security=selinux enforcing=0
# seconds: 2400
# shellcheck disable=SC2154  # `run` sets `output` and `status`
# shellcheck source=tests/vm/guest/selinux.bash
source /vm/guest/selinux.bash

still_starts() {
    grep gpu-hook-crun /etc/containers/containers.conf.d/zz-gpu-hook.conf
    as_service podman import --quiet /usr/share/image.tar "$IMAGE"
    starts_plain as_service podman run
}

semodule_is_heard() {
    local module=/usr/local/share/gpu-hook/gpu-hook.cil
    echo '(unclosed' >>$module
    run gpu-hook setup podman
    sed -i '$d' $module
    assert_says 'Open parenthesis without matching close'
}

update_keeps_the_gpu() {
    run gpu-hook setup podman
    assert_says "takes a container's GPUs away"
    printf '[engine]\nruntime = "runc"\n' >/etc/containers/containers.conf.d/runc.conf
    run gpu-hook doctor
    [[ $output != *'podman update'* ]]
    as_service podman run --detach --name job --device nvidia.com/gpu=1 "$IMAGE" sleep 10000
    as_service podman update --restart on-failure job
    as_service podman exec job sh -c 'probe open /dev/nvidia0 | grep -q allowed'
}

for folder in /etc/selinux /usr/share/selinux; do
    mount -t tmpfs absent $folder
done
gpu-hook setup podman
umount /etc/selinux /usr/share/selinux
selinux_enforce
restorecon -RF /etc/{cdi,criu} /var/lib/gpu-hook /usr/bin/nvidia-*
it_enforcing "with no new set-up, a service's container that wants no GPU starts" still_starts
it_enforcing "setup shows what semodule says of a broken module" semodule_is_heard
it_enforcing "setup warns of podman update, and under runc, as it advises, the GPU stays" update_keeps_the_gpu
