# A disk for the arm64 virtual machine of tests/vm: Debian 13's Podman, a shell's tools and the 535 driver's files.
# The packages are only unpacked, since their scripts would need an emulator.
download() {
    # shellcheck source=tests/vm/images.bash
    source "$HERE/../vm/images.bash"
    local root=$1.root package
    rm -rf "$root"
    mkdir -p "$root"/{debs/{lists,archives}/partial,dev,etc/alternatives}
    need debian-13
    local -a options=(-qq -o "Dir::Etc::SourceList=$FIELD/debian-13/etc/apt/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::Etc::TrustedParts=$FIELD/debian-13/etc/apt/trusted.gpg.d" -o "Dir::Cache=$root/debs"
        -o "Dir::State::Lists=$root/debs/lists" -o Dir::State::status=/dev/null -o APT::Sandbox::User=root)
    for_architecture arm64 apt-get "${options[@]}" update
    for_architecture arm64 apt-get "${options[@]}" install --download-only --no-install-recommends \
        base-files bash coreutils dash findutils grep sed tar util-linux mount kmod libc-bin gzip jq strace busybox podman crun runc \
        libjansson4 libarchive13t64 libelf1t64 libyaml-0-2
    for package in "$root"/debs/archives/*.deb; do
        dpkg-deb -x "$package" "$root"
    done
    echo 'root:x:0:0::/root:/bin/bash' >"$root/etc/passwd"
    echo 'root:x:0:' >"$root/etc/group"
    for_architecture arm64 debian_unpack "$root/debs/driver" bookworm libcuda1 libnvidia-{ml1,ptxjitcompiler1} nvidia-smi
    mkdir -p "$root/debs/driver/etc"
    driver_add "$root/debs/driver" "$root" aarch64-linux-gnu
    rm -r "${root:?}"/{debs,usr/share/{doc,locale,man}}
    disk_make "$root" "$1"
    rm -r "${root:?}"
}
