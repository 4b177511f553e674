# What rootless Docker runs in: RootlessKit and its network driver, and Docker's own script that starts them.
download() {
    debian_unpack "$1" trixie rootlesskit docker.io
    debian_unpack "$1" bookworm slirp4netns libslirp0 libglib2.0-0
    mv "$1/usr/share/docker.io/contrib/dockerd-rootless.sh" "$1/usr/bin/"
    rm -rf "${1:?}"/{etc,var,usr/{libexec,sbin,share,lib/{systemd,udev},bin/docker-*}}
}
