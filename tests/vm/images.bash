# What the downloads named vm-* share. They source it inside tests/field/fetch.

# inside ROOT COMMAND...: with a read-only /proc and no /sys, no package's script can change this machine's kernel.
inside() {
    # shellcheck disable=SC2016  # the inner shell's arguments
    DEBIAN_FRONTEND=noninteractive LC_ALL=C unshare --mount --pid --uts --fork \
        sh -c 'mount -t proc -o ro proc "$0/proc" && exec chroot "$0" "$@"' "$@"
}

# debian_with FOLDER PACKAGE...: Debian 13 with those packages, whose daemons are not started.
debian_with() {
    need debian-13
    cp -a "$FIELD/debian-13" "$1"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d"
    inside "$1" apt-get -qq update
    inside "$1" apt-get -qq install --no-install-recommends -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io \
        "${@:2}" >/dev/null
    rm -rf "${1:?}"/{usr/sbin/policy-rc.d,var/cache/apt/*,var/lib/apt/lists/*,usr/share/{doc,locale,man}/*}
}

# for_architecture ARCHITECTURE COMMAND...: the command's downloads are for that Debian architecture.
for_architecture() (
    export APT_CONFIG=$FIELD/vm-$1.conf
    echo "APT::Architecture \"$1\"; APT::Architectures {\"$1\";};" >"$APT_CONFIG"
    "${@:2}"
)

# driver_add TREE ROOT TRIPLET: Debian's unpacked driver packages, with the links that their scripts would make.
driver_add() {
    local file
    cp -a "$1"/{usr,etc} "$2/"
    for file in "$2/usr/lib/$3"/nvidia/current/*.so.?; do
        ln -sft "$2/etc/alternatives" "${file#"$2"}"
        ln -sft "$2/usr/lib/$3" "/etc/alternatives/${file##*/}"
    done
    ln -sft "$2/etc/alternatives" /usr/lib/nvidia/current/nvidia-smi
    ln -sft "$2/usr/bin" /etc/alternatives/nvidia-smi
}

# disk_make ROOT FOLDER. The file is sparse, and has no feature that Linux 5.10 lacks.
disk_make() {
    mkdir "$2"
    mkfs.ext4 -q -O ^has_journal,^metadata_csum -d "$1" "$2/disk" 6G
}

# module_add TREE INITRAMFS NAME: puts a module after those that it depends on. One that is built in has no file.
module_add() {
    local file dependency module=$2/modules/${3//-/_}.ko
    file=$(find "$1" -name "${3//[-_]/[-_]}.ko*")
    [[ $file && ! -e $module ]] || return 0
    xz -dcf "$file" >"$module"
    for dependency in $(grep -aoP '(?<=\0depends=)[^\0]*' "$module" | tr , ' '); do
        module_add "$1" "$2" "$dependency"
    done
    echo "${module##*/}" >>"$2/modules/order"
}

# dependencies_of DEB REGEX: the names that match, among the packages that it depends on.
dependencies_of() {
    dpkg-deb -f "$1" Depends | grep -oE "$2"
}

# kernel_download FOLDER SUITE ARCHITECTURE: vmlinuz, the start of an initramfs, and the tree to build modules against.
kernel_download() {
    local release name
    local -a common
    for_architecture "$3" debian_download "$1/debs" "$2" "linux-image-$3"
    release=$(dependencies_of "$1"/debs/linux-image-*.deb 'linux-image-[0-9][^ ,]*')
    release=${release#linux-image-}
    for_architecture "$3" debian_unpack "$1/image" "$2" "linux-image-$release" busybox-static
    cp "$1"/image/boot/vmlinuz-* "$1/vmlinuz"
    mkdir -p "$1"/initramfs/{bin,dev,modules,root}
    find "$1/image" -type f -path '*/bin/busybox' -exec cp -t "$1/initramfs/bin" {} +
    for name in virtio_pci virtio_blk virtio_console crc32c_generic ext4 overlay tun virtio_gpu; do
        module_add "$1/image" "$1/initramfs" $name
    done

    for_architecture "$3" debian_download "$1/debs" "$2" "linux-headers-$release"
    mapfile -t common < <(dependencies_of "$1"/debs/linux-headers-*.deb 'linux-(kbuild|headers)-[0-9][^ ,]*')
    debian_unpack "$1/build" "$2" "${common[@]}"
    dpkg-deb -x "$1"/debs/linux-headers-*.deb "$1/build"
    echo "$release" >"$1/release"
    rm -r "${1:?}"/{debs,image}
}
