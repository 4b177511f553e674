# Choosing and placing a toolkit. tests/field compiles with real ones.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common
load ../support/inspect

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0 GPU_HOOK_CAPABILITIES=nvcc
    image_gcc 11
}

image_gcc() {
    touch "$ROOTFS/usr/bin/$TRIPLET-gcc-$1" "$ROOTFS/usr/bin/g++"
    ln -sf "$TRIPLET-gcc-$1" "$ROOTFS/usr/bin/gcc"
}

toolkits() {
    for version; do toolkit_add "/usr/local/cuda-$version" "$version"; done
}

assert_nvcc() {
    run -0 start /usr/local/cuda/bin/nvcc
    assert_line --partial "release $1,"
}

@test "nvcc comes only on request, read-only, at /usr/local/cuda" {
    toolkits 12.2
    assert_nvcc 12.2
    run -1 start 'touch /usr/local/cuda/x'
    ask GPU_HOOK_CAPABILITIES= NVIDIA_DRIVER_CAPABILITIES=all
    run -0 start 'ls -A /usr/local'
    assert_output bin
}

@test "the fix for a missing nvcc leaves out a misspelt capability" {
    toolkits 12.2
    ask GPU_HOOK_CAPABILITIES=all,nvc
    configure '.process.args = ["nvcc"]'
    run -1 gpu-hook check "$BUNDLE"
    assert_output --partial "did you mean nvcc?"
    assert_output --partial "GPU_HOOK_CAPABILITIES=all,nvcc"
}

@test "the newest toolkit that the driver fully supports is chosen" {
    toolkits 11.8 12.1 12.6 13.0
    assert_nvcc 12.1
}

@test "the image's CUDA decides between toolkits" {
    toolkits 11.8 12.1 12.6
    ask CUDA_VERSION=11.7.1 'NVIDIA_REQUIRE_CUDA=cuda>=11.7'
    assert_nvcc 11.8
    ask CUDA_VERSION=12.6.3 # the driver, of CUDA 12.2, could not compile the PTX of nvcc 12.6
    assert_nvcc 12.1
    toolkits 12.0
    ask CUDA_VERSION=12.0.1
    assert_nvcc 12.0
}

@test "a toolkit that is newer than the driver comes with the option that makes its programs run" {
    toolkits 12.8
    script 'nvcc app.cu'
    assert_warned nvcc-unsuited "newer than the driver's CUDA 12.2" "pass -arch=sm_86"
    for option in -arch=sm_75 -arch=compute_86; do
        script "nvcc $option app.cu"
        assert_warned nvcc-unsuited "pass -arch=sm_86"
    done
    for option in -arch=sm_86 -arch=native '-gencode arch=compute_80,code=sm_80'; do
        script "nvcc $option app.cu"
        assert_silent
    done
}

# math_header TOOLKIT COSPI-SPECIFIER: shaped on the real one.
math_header() {
    printf 'extern double   rsqrt(double x);\nextern double   cospi(double x)%s;\n' "$2" |
        install -D -m 644 /dev/stdin "$1/include/crt/math_functions.h"
}

image_glibc() {
    printf '#define\t__GLIBC__\t2\n#define\t__GLIBC_MINOR__\t%s\n' "$1" | install -D -m 644 /dev/stdin "$ROOTFS/usr/include/features.h"
}

@test "a toolkit whose headers clash with the image's glibc is passed over, or named" {
    toolkits 12.1 12.2
    math_header /usr/local/cuda-12.1 ""
    math_header /usr/local/cuda-12.2 ""
    image_glibc 40
    assert_silent
    image_glibc 41
    assert_warned nvcc-glibc-too-new "nvcc 12.2.1 cannot compile here" "glibc 2.40 or older"
    refute_output --partial "CUDA 13"
    math_header /usr/local/cuda-12.1 " noexcept (true)" # as distributions patch it
    assert_silent
    assert_nvcc 12.1
    image_glibc 42
    toolkit_add "$ROOTFS/opt/own" 12.2
    math_header "$ROOTFS/opt/own" " noexcept (true)"
    ln -sfn /opt/own "$ROOTFS/usr/local/cuda"
    assert_warned nvcc-glibc-too-new "glibc 2.41 or older"
}

@test "a toolkit that knows the GPU is chosen" {
    toolkits 11.8 12.1
    gpu_add 2 0000:81:00.0 "Tesla K80" tesla 3.7 11441
    ask NVIDIA_VISIBLE_DEVICES=2
    assert_nvcc 11.8
}

@test "a requirement asks for nvcc and picks the toolkit, or refuses with those there are" {
    toolkits 11.8 12.1
    ask GPU_HOOK_CAPABILITIES= 'GPU_HOOK_REQUIRE=nvcc>=12.4'
    assert_refused require-nvcc "11.8.1 in /usr/local/cuda-11.8, 12.1.1 in /usr/local/cuda-12.1"
    ask 'GPU_HOOK_REQUIRE=nvcc=11.8'
    assert_nvcc 11.8
}

@test "a host with no toolkit refuses, and notices one that is then installed" {
    assert_refused nvcc-missing "the host has no CUDA toolkit"
    toolkits 12.2
    assert_nvcc 12.2
}

@test "toolkit_paths replaces the search, and never offers all of /usr/local" {
    toolkit_add /usr/local 12.2
    toolkit_add /opt/sdk/one 12.0
    toolkits 12.1
    settings '{"toolkit_paths": ["/usr/local", "/opt/sdk/*"]}'
    assert_equal "$(gpu-hook info --json | jq -r '.toolkits[].path')" /opt/sdk/one
}

@test "a runtime image keeps its files and gains the rest" {
    toolkits 12.2
    home=$ROOTFS/usr/local/cuda-12.1
    make_library "$home/lib64/libcudart.so.12.1.105" libcudart.so.12
    make_library /usr/local/cuda-12.2/lib64/libcudart.so.12.2.140 libcudart.so.12
    mkdir "$home"/{include,bin} "$ROOTFS/etc/alternatives"
    echo "the image's" | tee "$home/include/nvToolsExt.h" >"$home/bin/ptxas"
    ln -s /usr/local/cuda-12.1 "$ROOTFS/etc/alternatives/cuda"
    ln -s /etc/alternatives/cuda "$ROOTFS/usr/local/cuda"
    before=$(find "$home" -not -type d | sort)
    assert_nvcc 12.2
    run -0 start 'cd /usr/local/cuda; cat include/* bin/ptxas; echo include/* lib64/*; test -e nvvm/bin/cicc'
    assert_output "the image's
the image's
include/cuda_runtime.h include/nvToolsExt.h lib64/libcudart.so.12.1.105 lib64/libcudart_static.a"
    ask GPU_HOOK_CAPABILITIES=
    assert_served
    assert_equal "$(find "$home" -not -type d | sort)" "$before"
}

@test "an image's own nvcc is kept, and is what a requirement is held against" {
    toolkits 12.2
    toolkit_add "$ROOTFS/usr/local/cuda" 11.8
    assert_nvcc 11.8
    ask 'GPU_HOOK_REQUIRE=nvcc>=12'
    assert_refused require-nvcc "the image's own nvcc 11.8"
}

@test "nvcc joins PATH only where that cannot mislead PyTorch about CUDA_HOME" {
    toolkits 12.2
    inspect_patiently
    # The shell works out the name, so the command is not seen to run nvcc.
    hidden='name=$(echo ccvn | rev); which $name'
    run -0 start "$hidden"
    assert_output /usr/local/bin/nvcc
    python_add /usr
    run -1 start "$hidden"
    assert_line --partial "add \`--env CUDA_HOME=/usr/local/cuda\`, which also puts nvcc on PATH"
    runs python -c pass
    assert_silent
    ask CUDA_HOME=/usr/local/cuda
    run -0 start "$hidden"
    assert_output /usr/local/bin/nvcc
    ask PATH=/usr/local/bin:/bin:/usr/local/cuda/bin # as a route sets it; an exec may get neither variable
    run -0 start 'which nvcc; unset CUDA_HOME; ! PATH=/usr/local/bin:/bin which nvcc'
    assert_output /usr/local/cuda/bin/nvcc
}

@test "a command or a script that runs plain nvcc finds it, or is told what to add" {
    toolkits 12.2
    python_add /usr
    runs nvcc
    assert_silent
    assert_output --partial "release 12.2"
    image_script /build '#!/bin/sh' nvcc
    runs /build
    assert_silent
    torch_add 12.1 sm_86
    script 'nvcc; python -c "import torch"'
    assert_warned torch-cuda-home "takes /usr/local for CUDA_HOME"
    ask PATH=/usr/bin
    script 'nvcc || true'
    assert_warned nvcc-not-on-path "--env PATH=/usr/bin:/usr/local/cuda/bin"
}

@test "an image with no gcc, or too new a one, is warned" {
    toolkits 12.2
    image_gcc 14
    run -0 start
    assert_line "gpu-hook: warning: nvcc 12.2.1 rejects the image's gcc 14"
    rm "$ROOTFS/usr/bin/g++"
    run -0 start
    assert_line --partial "the image has no gcc and g++"
}

@test "a toolkit too new for the driver is given with a warning" {
    toolkits 13.0
    assert_nvcc 13.0
    assert_line --partial "makes programs that driver $DRIVER_VERSION cannot run"
}

@test "the host's forward-compatibility package is given when only a newer toolkit will do" {
    assert_pair() {
        run -0 start 'nvcc; probe load libcuda.so.1'
        assert_line --partial "release $1,"
        assert_line --partial "/libcuda.so.$2"
        refute_output --partial warning
    }
    ask NVIDIA_VISIBLE_DEVICES=1
    toolkits 13.0
    runs nvcc
    assert_warned nvcc-unsuited "install NVIDIA's package cuda-compat-13-0 on the host; or "
    compat_package /usr/local/cuda-13.1/compat 590.48.01 13.1 535
    assert_pair 13.0 590.48.01
    toolkits 12.2
    math_header /usr/local/cuda-12.2 ""
    assert_pair 12.2 "$DRIVER_VERSION"
    image_glibc 41
    assert_pair 13.0 590.48.01
    image_glibc 40
    ask 'GPU_HOOK_REQUIRE=nvcc>=13'
    assert_pair 13.0 590.48.01
}

@test "nvcc with no GPU is told how to get it, and that works" {
    toolkits 12.2
    bundle_new
    image_gcc 11
    ask GPU_HOOK_CAPABILITIES=nvcc
    assert_warned request-ignored "starts without nvcc" "to none for nvcc"
    ask NVIDIA_VISIBLE_DEVICES=void
    assert_silent
    ask NVIDIA_VISIBLE_DEVICES=none
    runs nvcc
    assert_silent
    assert_output --partial "release 12.2"
}

@test "a command that depends on nvcc and did not ask for it is told, and that works" {
    toolkits 12.2
    ask GPU_HOOK_CAPABILITIES=
    script 'nvcc -o app app.cu; probe load libcuda.so.1'
    assert_warned nvcc-not-found '--env GPU_HOOK_CAPABILITIES=nvcc'
    runs nvcc --version
    run ! start
    assert_equal "$(last_logged '.findings[].id')" nvcc-not-found
    for harmless in 'nvcc -V; probe open /dev/null' 'if which nvcc; then nvcc app.cu; fi' 'install-cuda; nvcc app.cu; true'; do
        script "$harmless"
        assert_silent
    done
    ask GPU_HOOK_CAPABILITIES=nvcc
    runs nvcc --version
    assert_silent
}
