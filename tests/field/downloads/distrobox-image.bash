# A Debian 13 image with the programs that Distrobox's init would otherwise install from the network.
download() {
    debian_install "$1" trixie bc bzip2 curl gpg less lsof man-db pigz pinentry-tty iputils-ping procps rsync \
        openssh-client sudo time tree unzip wget xauth zip
}
