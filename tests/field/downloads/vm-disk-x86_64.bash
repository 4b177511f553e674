# vm-debian as a disk, with its SELinux labels.
download() {
    # shellcheck source=tests/vm/images.bash
    source "$HERE/../vm/images.bash"
    need vm-debian
    disk_make "$FIELD/vm-debian" "$1"
}
