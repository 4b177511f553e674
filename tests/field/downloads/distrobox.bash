# Debian 13's Distrobox.
download() {
    debian_unpack "$1/host" trixie distrobox
}
