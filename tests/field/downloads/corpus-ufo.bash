# Debian 13's UFO, which reconstructs tomograms through OpenCL.
download() {
    debian_install "$1" trixie libufo-bin ufo-filters
}
