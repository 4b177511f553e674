# Debian 11's kernel for amd64.
download() {
    # shellcheck source=tests/vm/images.bash
    source "$HERE/../vm/images.bash"
    kernel_download "$1" bullseye amd64
}
