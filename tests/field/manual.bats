# The manual's commands that need a download: a real toolkit, Vulkan loader and forward-compatibility package.

load ../support/common
load ../support/engines
load ../support/pages
load ../support/reader

setup() {
    host_begin
    host_standard
    docker_install
}

# debian_as NAME: a running Docker that is set up, with the real Debian image under that name.
debian_as() {
    need_download debian
    reader_begin
    gpu-hook setup docker
    reader_docker_start
    image_import "$1" "$FIELD/debian"
}

@test "Compiling with the host's nvcc" {
    need_download toolkit-12.2
    mkdir /usr/local/cuda-12.2
    mount --bind "$FIELD/toolkit-12.2" /usr/local/cuda-12.2
    debian_as gcc:12
    page_follow tasks/nvcc.md
}

# With no GPU, the real driver lists no device. tests/field/driver/real.bats shows that it loads.
@test "Vulkan: the real vulkaninfo is told of the capability" {
    debian_as vulkan
    page_follow tasks/graphics.md "If you forget the capability"
}

@test "A newer CUDA on an older driver" {
    need_download compat-13.1
    host_gpus 1
    reader_begin
    gpu-hook setup docker
    reader_docker_start ubuntu:24.04
    page_read tasks/newer-cuda.md
    page_continue "Check that it is used"
    mkdir -p /usr/local/cuda-13.1/compat
    mount --bind "$FIELD/compat-13.1/cuda-compat" /usr/local/cuda-13.1/compat
    page_continue
}
