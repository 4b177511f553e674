# The gVisor runtimes of Debian 12, which is older than gVisor's GPU support, and of Debian 13.
download() {
    debian_unpack "$1/bookworm" bookworm runsc
    debian_unpack "$1/trixie" trixie runsc
}
