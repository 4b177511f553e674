# A real Debian image: compilers and the Vulkan loader, but no CUDA, Mesa or glvnd.
download() {
    debootstrap --variant=minbase --include=g++,g++-11,vulkan-tools bookworm "$1" >/dev/null
    rm -f "$1"/var/cache/apt/archives/*.deb
}
