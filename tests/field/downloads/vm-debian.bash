# The Debian 13 that the x86-64 virtual machines of tests/vm run: engines, systemd, AppArmor, SELinux's policy with the
# tools to extend it, the libraries that gpu-hook links, the 535 driver's files and the user alice.
download() {
    # shellcheck source=tests/vm/images.bash
    source "$HERE/../vm/images.bash"
    need driver-535
    debian_with "$1" podman crun runc catatonit docker.io docker-cli rootlesskit uidmap slirp4netns iproute2 \
        systemd systemd-sysv udev dbus kmod procps jq strace apparmor \
        selinux-policy-default policycoreutils checkpolicy semodule-utils setools \
        libjansson4 libarchive13t64 libelf1t64 libprotobuf-c1 libyaml-0-2
    inside "$1" useradd --create-home --uid 4242 --shell /bin/bash alice
    driver_add "$FIELD/driver-535" "$1" x86_64-linux-gnu
    inside "$1" ldconfig
    echo vm >"$1/etc/hostname"
    inside "$1" setfiles -F -e /proc /etc/selinux/default/contexts/files/file_contexts /
}
