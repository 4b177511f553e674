# Debian 12's gVisor runtime.
download() {
    debian_unpack "$1" bookworm runsc
}
