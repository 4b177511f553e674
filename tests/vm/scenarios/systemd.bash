# The .deb is installed and Podman set up. Then systemd boots the machine, with the module unloaded and no nodes.
# append: modules=unloaded systemd.unit=multi-user.target systemd.show_status=no systemd.default_timeout_start_sec=infinity
# carries: vm/gpu-hook.deb
# seconds: 3000

dpkg --no-triggers -i /vm/build/vm/gpu-hook.deb
# The set-up is of an earlier boot, when the machine had one GPU. What that boot had in memory is then undone.
driver_load
second_gpu unbind
gpu-hook setup podman
image_import podman
second_gpu bind
rmmod nvidia-uvm nvidia
rm -rf /dev/nvidia* /run/{gpu-hook*,containers,libpod} /var/lib/gpu-hook/* /dev/shm/*

install -D -m 644 /dev/stdin /etc/containers/systemd/trainer.container <<UNIT
[Container]
Image=$IMAGE
AddDevice=nvidia.com/gpu=1
Exec=sleep 100000

[Install]
WantedBy=multi-user.target
UNIT
cat >/etc/systemd/system/scenario.service <<UNIT
[Unit]
After=multi-user.target

[Service]
ExecStart=/bin/bash /vm/guest/booted.bash
UNIT
systemctl -q add-wants multi-user.target scenario.service
# These would only take time.
for unit in docker.{service,socket} {containerd,apparmor,systemd-logind,ldconfig,serial-getty@,getty@,podman-auto-update}.service timers.target; do
    ln -sf /dev/null "/etc/systemd/system/$unit"
done
# Podman uses its defaults here: systemd's cgroups, and the journal.
printf '[containers]\nnetns = "none"\n' >/etc/containers/containers.conf.d/vm.conf
umount /sys/fs/cgroup
exec /usr/lib/systemd/systemd
