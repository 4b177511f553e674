# Debian 13's pyFAI, which integrates diffraction images through OpenCL.
download() {
    debian_install "$1" trixie python3-pyfai python3-pyopencl
}
