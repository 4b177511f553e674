# Debian 13's hipBLAS with its tests, over rocBLAS and rocSOLVER.
download() {
    debian_install "$1" trixie libhipblas0-tests
}
