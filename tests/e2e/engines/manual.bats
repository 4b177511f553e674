# The commands of the README and of the manual's start and task pages, run as written under real Docker and Podman.
# Those that need a download run in tests/field/manual.bats and, for Slurm, tests/field/sharing.bats.

load ../../support/common
load ../../support/engines
load ../../support/inspect
load ../../support/images
load ../../support/pages
load ../../support/reader

UBUNTU=ubuntu:24.04

setup() {
    host_begin
    host_standard
}

# docker_set_up [IMAGE...]: where the Docker page leaves its reader.
docker_set_up() {
    docker_install
    reader_begin
    gpu-hook setup docker
    reader_docker_start "$@"
}

# The reader is in a clone, and gpu-hook is not installed. make must build nothing: a test may not write there.
enter_source() {
    cd "$TESTS/.." || return
    rm -f /usr/local/bin/gpu-hook*
    MAKEFLAGS=$(printf -- '--old-file=%s ' "$BUILD"/{gpu-hook{,-tools,-nri},man/gpu-hook.1})
    export MAKEFLAGS
}

# labelled_node NAME PRODUCT MAJOR MINOR DRIVER CUDA: as GPU Feature Discovery labels one.
labelled_node() {
    node "$1" nvidia.com/gpu.{"product=$2","compute.major=$3","compute.minor=$4",count=1} \
        nvidia.com/cuda.{"driver-version.full=$5","runtime-version.full=$6"}
}

@test "Installing" {
    reader_begin
    enter_source
    page_read start/install.md
    page_continue "Remove it"
    assert [ -e /usr/local/share/man/man5/gpu-hook-config.5 ]
    page_continue
    assert_equal "$(find /usr/local -name 'gpu-hook*')" ""
}

@test "The README's commands, and its refusal" {
    docker_install
    reader_begin
    reader_docker_start $UBUNTU
    enter_source
    page_follow ../README.md
    run ! docker run --rm --gpus device=0 --env 'NVIDIA_REQUIRE_CUDA=cuda>=13.0' $UBUNTU true
    assert_output --partial "$(grep -A3 '^gpu-hook: refused' "$TESTS/../README.md")"
}

@test "A first GPU container under Docker" {
    docker_install
    reader_begin
    reader_docker_start $UBUNTU
    page_follow start/docker.md
    # What the page says of a count and of no option, and its example. GPU 0 has the minor 1.
    run "$EXAMPLES/docker/run" $UBUNTU sh -c "$REPORT"
    assert_gpus 0 1
    run docker run --rm --gpus device=1 $UBUNTU sh -c "$REPORT"
    assert_gpus 0
    run docker run --rm --gpus 1 --env NVIDIA_VISIBLE_DEVICES=all $UBUNTU sh -c "$REPORT"
    assert_gpus 1
    run docker run --rm $UBUNTU sh -c "$REPORT"
    assert_no_gpu
    echo >>/etc/docker/daemon.json # the admin's own edits are not doctor's concern
    assert_equal "$(doctor_ids)" ""
}

@test "A first GPU container under Podman, and GPUs during an image build" {
    podman_install
    reader_begin
    image_archive | podman import -q - $UBUNTU
    page_follow start/podman.md
    sed -i 's/^netns = .*/netns = "host"/' /etc/containers/containers.conf # a build ignores "none"
    page_follow tasks/builds.md
}

@test "Moving from NVIDIA's Container Toolkit" {
    docker_install
    nvidia_toolkit_install
    nvidia_cdi_spec /etc/cdi/nvidia.yaml
    reader_begin
    reader_docker_start $UBUNTU
    page_read tasks/migrating.md
    page_continue "Remove the toolkit"
    rm /usr/bin/nvidia-{container-runtime,container-runtime-hook,cdi-hook}
    page_continue
}

@test "Sharing a workstation, and a newer CUDA on an older driver" {
    host_gpus 4
    docker_set_up $UBUNTU
    page_read tasks/sharing.md
    page_continue "In a Slurm job"
    page_read tasks/newer-cuda.md
    page_continue "Check that it is used"
    compat_package /usr/local/cuda-13.1/compat 590.48.01 13.1 535
    page_continue
}

@test "Monitoring a host, and upgrading the driver" {
    docker_set_up $UBUNTU
    page_follow tasks/monitoring.md
    page_read tasks/driver-upgrade.md
    page_continue "After the upgrade"
    driver_remove
    driver_install "$BUILD/sim/driver-550.54.14" debian
    page_continue
}

@test "Getting nvcc, and Vulkan with a stand-in for vulkaninfo" {
    toolkit_add /usr/local/cuda-12.2 12.2
    docker_set_up
    bundle_new
    image_libraries "/usr/lib/$TRIPLET" libvulkan.so.1
    cc -x c -o "$ROOTFS/usr/bin/vulkaninfo" - <<<'int system(const char *); int main(void) { return !!system("sh -e /list-devices"); }'
    # shellcheck disable=SC2016  # the script's own expansions
    image_file /list-devices \
        'probe load $(grep -o "[^\"]*_nvidia.so.0" /etc/vulkan/icd.d/nvidia_icd.json)' \
        'nvidia-smi -L | sed "s/GPU .: \(.*\) (.*/\tdeviceName         = \1/"'
    image_import vulkan "$ROOTFS"
    image_script /usr/bin/gcc '#!/bin/sh'
    image_script /usr/bin/g++ '#!/bin/sh'
    image_import gcc:12 "$ROOTFS"
    page_follow tasks/nvcc.md "Get nvcc"
    page_follow tasks/graphics.md
}

@test "WSL2" {
    host_end
    host_begin
    host_wsl
    gpu_add_wsl 1
    docker_install
    reader_begin
    reader_docker_start $UBUNTU
    page_follow tasks/wsl2.md
    assert_output ""
}

@test "Gating an image in CI" {
    docker_install
    reader_begin
    reader_docker_start
    bundle_new
    cuda_file "$ROOTFS/app/server" sm_86 libcudart.so.12
    image_libraries "/usr/lib/$TRIPLET" libcudart.so.12
    image_import app:1 "$ROOTFS" --change 'CMD ["/app/server"]'
    {
        for n in 1 2 3 4; do labelled_node "a10-$n" NVIDIA-A10 8 6 550.54.14 12.4; done
        for n in 1 2; do labelled_node "t4-$n" Tesla-T4 7 5 535.261.03 12.2; done
    } | node_list >"$WORK/nodes"
    printf '#!/bin/sh\n[ "$*" = "get nodes -o json" ] && cat %s\n' "$WORK/nodes" | install /dev/stdin /usr/local/bin/kubectl
    page_follow tasks/ci.md
    assert_regex "$(<report.xml)" 'failures="1"'
}
