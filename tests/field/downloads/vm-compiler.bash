# Debian 13 with what it takes to build a kernel module for x86-64 or arm64.
download() {
    # shellcheck source=tests/vm/images.bash
    source "$HERE/../vm/images.bash"
    debian_with "$1" gcc gcc-aarch64-linux-gnu make libelf1t64 libdw1t64
    mkdir "$1/work"
}
