# Scenes for messages.bats: what inspection finds in an image. Unless `check` is told of another, the container gets a
# GeForce RTX 3080 with a driver for CUDA 12.2.
# shellcheck disable=SC2016  # a script's own variable

SCENES+=(running_a_program running_a_script running_python drawing_and_encoding compiling_with_nvcc)

program() {
    cuda_file "$ROOTFS/app/solve" "$@"
}

running_a_program() {
    host_standard
    typed "checked an image with no GPU code" gpu-hook check bundle
    runs /app/solve
    program sm_86
    typed "checked a program that runs" gpu-hook check bundle
    typed "checked it for two other hosts" gpu-hook check --gpu T4,rtx4090 --driver 550 bundle
    checked compute-not-granted "left compute out of the capabilities" --env NVIDIA_DRIVER_CAPABILITIES=utility
    checked visible-devices-none "numbered the container's GPU as the host does" --env CUDA_VISIBLE_DEVICES=1
    checked kernels-unsupported "ran a program for sm_86 on an older GPU" --sm 75 --driver 550
    checked kernels-inexact "ran it on an Orin" --sm 87 --driver 540
    checked wrong-vendor "ran it on an AMD GPU" --gfx gfx1100
    gpu-hook info --json | jq '.processor |= if . == "x86_64" then "aarch64" else "x86_64" end' >"$WORK/other.json"
    gpu-hook check --json --host "$WORK/other.json" "$ROOTFS/app/solve" |
        print_findings wrong-processor "checked it for a host with another processor" refused
    configure --arg strace "$(command -v strace)" --arg hook "$HOOK" \
        '.hooks.prestart[0] = {path: $strace, args: ["strace", "-fo", "/dev/null", "-e", "inject=/fadvise:signal=STOP", $hook, "prestart"]}'
    started inspection-unfinished "started it from a disk that does not answer"
    program "sm_70 compute_70@8.2"
    checked kernels-ptx-only "ran a program for an older GPU, with PTX"
    checked kernels-ptx-too-new "ran it on an older driver" --sm 86 --driver 525
    program sm_86z
    checked kernels-compressed "ran a program built with nvcc --compress-mode"
    program "sm_80 compute_90@9.0"
    checked cuda-too-new "ran a program built with CUDA 13"
    checked compat-graphics "ran it with graphics, on a host with a forward-compatibility package" \
        --gpu A100 --driver 535 --compat 13.1 --env GPU_HOOK_CAPABILITIES=graphics
    program sm_86 libcublas.so.12 libhdf5.so.103
    checked "cuda-library-missing library-not-found" "copied a program into an image without its libraries"

    c_library /app/lib/libnvJitLink.so.12 'void __nvJitLinkAddData_12_4(void) {}'
    c_library /old/libnvJitLink.so.12 'void __nvJitLinkAddData_12_1(void) {}'
    c_library /usr/lib/libcusparse.so.12 'void __nvJitLinkAddData_12_4(void); void f(void) { __nvJitLinkAddData_12_4(); }' \
        "$ROOTFS/app/lib/libnvJitLink.so.12" -Wl,-z,now,--enable-new-dtags,-rpath,/app/lib
    program sm_86 "-L$ROOTFS/usr/lib" -l:libcusparse.so.12 "-Wl,-rpath-link,$ROOTFS/app/lib"
    checked library-shadowed "put an older toolkit first on the library path" --env LD_LIBRARY_PATH=/old
    mv "$ROOTFS/old/libnvJitLink.so.12" "$ROOTFS/app/lib/"
    checked library-too-old "mixed the libraries of two toolkits"
    program sm_86
    image_libraries /opt/vgpu libcuda.so.1
    checked libcuda-shadowed "put another libcuda on the library path" --env LD_LIBRARY_PATH=/opt/vgpu

    rocm_file "$ROOTFS/app/solve" "plain gfx1030 gfx90a:xnack+"
    checked gfx-unsupported "ran a ROCm program on a GPU that it has no code for" --gfx gfx1031
    checked gfx-features "ran it on a GPU with xnack off" --gfx gfx90a
    checked gfx-override-malformed "wrote a target as the override" --gfx gfx1031 --env HSA_OVERRIDE_GFX_VERSION=gfx1030
    checked gfx-override-harmful "copied another GPU's override" --gfx gfx1030 --env HSA_OVERRIDE_GFX_VERSION=11.0.0

    text_file /app/solve libOpenCL.so.1 clBuildProgram
    checked opencl-no-loader "ran an OpenCL program in a bare image" --sm 86 --driver 550
    text_file /usr/lib/libOpenCL.so.1 /opt/conda/etc/OpenCL/vendors
    checked opencl-no-driver "added conda's OpenCL loader" --sm 86 --driver 550

    cuda_file "$ROOTFS/usr/bin/ollama" ""
    image_libraries /usr/lib/ollama libggml-base.so
    cuda_file "$ROOTFS/usr/lib/ollama/cuda_v12/libggml-cuda.so" sm_86
    checked ollama-no-back-end "chose Ollama's back end" --command 'ollama serve' --env OLLAMA_LLM_LIBRARY=cuda

    new_container
    runs /app/solve
    program sm_86 -Wl,--dynamic-linker=/nix/store/0000-glibc/lib/ld.so
    mkdir -p "$ROOTFS/nix/store/0000-glibc/lib"
    perl -pe 's|/etc/ld\.so\.cache|/nix/ld.so.cache|g' "$ROOTFS/usr/lib/$TRIPLET"/ld-linux* |
        install /dev/stdin "$ROOTFS/nix/store/0000-glibc/lib/ld.so"
    checked loader-ignores-cache "ran a program built with Nix"
    rm -r "${ROOTFS:?}"/*
    install -D {,"$ROOTFS"}"/lib/ld-musl-$(uname -m).so.1"
    checked musl-image "used an Alpine image"
}

running_a_script() {
    host_standard
    program sm_86
    runs /app/start
    image_file /app/start '#!/bin/sh' /app/solve
    checked command-not-executable "copied a start script without its mode"
    image_script /app/start $'#!/bin/sh\r' $'/app/solve\r'
    checked script-crlf "wrote the script on Windows"
    image_script /app/start '#!/bin/bash' /app/solve
    checked interpreter-missing "used bash in an image without it"
    image_script /app/start '#!/bin/sh -eu' '/app/solve "$DATA"'
    checked command-missing "left a variable unset under set -u"
    image_script /app/start '#!/bin/sh -e' solve
    checked command-missing "named a program that is not on PATH"
    install "$(command -v dash)" "$ROOTFS/usr/bin/dash"
    ln -sf dash "$ROOTFS/usr/bin/sh"
    image_script /app/start '#!/bin/sh -e' 'source /app/settings' /app/solve
    image_file /app/settings
    checked script-needs-bash "used one of bash's commands under dash"
}

# imports MODULE...: the application's one line.
imports() {
    local IFS=,
    image_file /app/main.py "import $*"
}

# new_packages: an empty site-packages.
new_packages() {
    rm -r "${ROOTFS:?}${SITE:?}"
    mkdir "$ROOTFS$SITE"
}

running_python() {
    host_standard
    python_add /usr/local
    runs python /app/main.py
    imports torch
    torch_add None
    checked no-cuda-build "installed PyTorch's CPU wheel" --gpu H100 --driver 580
    torch_add 12.4 "sm_70 sm_75 sm_86" libcudart.so.12 libcudnn.so.9
    wheel_add cuda_runtime nvidia_cuda_runtime_cu12-12.4.127 libcudart.so.12
    checked cudnn-missing "installed PyTorch without its dependencies"
    wheel_add cudnn nvidia_cudnn_cu12-9.19.0.56 libcudnn.so.9
    c_library "$SITE/torch/lib/libc10.so" 'void _ZN3c103newEv(void) {}'
    typed "checked a PyTorch application that runs" gpu-hook check bundle
    checked cudnn-gpu-too-old "ran it on a V100" --gpu V100 --driver 550
    configure '(.mounts[] | select(.destination == "/dev/shm").options) += ["size=65536k"]'
    checked shm-too-small "ran it on two GPUs with Docker's /dev/shm" --env NVIDIA_VISIBLE_DEVICES=all
    toolkit_add /usr/local/cuda-11.8 11.8
    checked torch-nvcc-mismatch "asked for nvcc on a host with CUDA 11" --env GPU_HOOK_CAPABILITIES=nvcc
    checked torch-cuda-home "kept an old CUDA_HOME" --env GPU_HOOK_CAPABILITIES=nvcc --env CUDA_HOME=/opt/cuda

    imports torch flash_attn
    checked import-missing "imported a package that is not installed"
    package_add flash_attn flash_attn-2.6.3
    extension flash_attn_2_cuda.cpython-311-linux.so _ZN3c103oldEv libcudart.so.12 sm_86
    checked extension-abi "installed a wheel that was built for another PyTorch"
    rm -r "$ROOTFS$SITE"/flash_attn*
    imports torch conv
    package_add conv conv-1.0
    extension "conv/_C.cpython-310-$TRIPLET.so" _ZN3c103newEv libcudart.so.12 sm_86
    checked extension-python "copied site-packages from an image with Python 3.10"
    imports torch torchaudio
    package_add torchaudio torchaudio-2.5.1
    extension torchaudio/lib/libtorchaudio.so _ZN3c103newEv libcudart.so.12 sm_86
    image_file "$SITE/torchaudio/version.py" "__version__ = '2.5.1+cu121'"
    checked extension-cuda-mismatch "installed torchaudio from another index than PyTorch"
    imports torch bitsandbytes
    package_add bitsandbytes bitsandbytes-0.49.1
    cuda_file "$ROOTFS$SITE/bitsandbytes/libbitsandbytes_cuda118.so" sm_86
    checked bitsandbytes-no-library "installed a bitsandbytes for CUDA 11"
    triton_add 3.1.0 12.4
    image_file /app/main.py 'import torch' 'model = torch.compile(model)'
    checked triton-no-compiler "called torch.compile in a slim image"
    imports torch flashinfer
    package_add flashinfer flashinfer_python-0.5.0
    checked flashinfer-no-nvcc "installed FlashInfer alone"
    imports torch
    (venv_add /srv/env) # SITE stays the first Python's
    checked package-elsewhere "installed PyTorch outside the virtual environment" --command '/srv/env/bin/python /app/main.py'
    rm -r "$ROOTFS/srv/env"

    new_packages
    imports jax
    package_add jax jax-0.6.0
    package_add jaxlib jaxlib-0.6.0
    package_add jax_plugins/xla_cuda12 jax_cuda12_plugin-0.6.0
    image_file "$SITE/jax_cuda12_plugin-0.6.0.dist-info/METADATA" "Requires-Dist: nvidia-cudnn-cu12<10.0,>=9.8; extra"
    cuda_file "$ROOTFS$SITE/jax_plugins/xla_cuda12/xla_cuda_plugin.so" sm_80
    wheel_add cudnn nvidia_cudnn_cu12-9.1.0.70 libcudnn.so.9
    checked cudnn-too-old "installed JAX beside an older cuDNN"
    checked held-to-cpu "kept a variable from tests that ran without a GPU" --env JAX_PLATFORMS=cpu

    new_packages
    imports thinc theano
    package_add thinc thinc-8.1.0
    package_add theano Theano-1.0.5
    checked "thinc-no-cupy theano-no-pygpu" "installed thinc and Theano alone"
    checked theano-old-device "followed an old guide to Theano" --env THEANO_FLAGS=device=gpu0
    imports cupy
    cupy_add 11
    cupy_add 12
    checked package-conflict "installed a second CuPy over the first"

    new_packages
    package_add pycuda pycuda-2025.1
    c_library "$SITE/pycuda/_driver.so" 'void cuModuleLoad(void); void f(void) { cuModuleLoad(); }' "$(stub_library libcuda.so.1)"
    imports pycuda.compiler
    checked compiler-missing "compiled a kernel with PyCUDA in an image without nvcc"
}

drawing_and_encoding() {
    host_standard
    cuda_file "$ROOTFS/usr/bin/vulkaninfo" ""
    checked "capability-not-granted graphics-library-missing" "ran a Vulkan program in a bare image" --command vulkaninfo
    checked vaapi-wrong-driver "named Intel's VA-API driver on an AMD GPU" --gfx gfx1100 --env LIBVA_DRIVER_NAME=i965
    c_library /usr/lib/libavcodec.so.62 'const char *a = "570.0", *b = "The minimum required Nvidia driver for nvenc is";'
    cuda_file "$ROOTFS/usr/bin/ffmpeg" "" libavcodec.so.62
    runs ffmpeg -i in.mkv -c:v h264_nvenc out.mkv
    checked "capability-not-granted nvenc-driver-too-old" "encoded with a recent ffmpeg's h264_nvenc"
    checked nvenc-no-encoder "did so on an H100" --gpu H100 --driver 580 --env GPU_HOOK_CAPABILITIES=video
}

compiling_with_nvcc() {
    host_standard
    runs nvcc app.cu
    checked nvcc-not-found "ran nvcc in an image without it"
    ask GPU_HOOK_CAPABILITIES=nvcc
    checked nvcc-missing "asked for the nvcc of a host without one"
    toolkit_add /usr/local/cuda-12.8 12.8
    echo 'extern double cospi(double x);' | install -D -m 644 /dev/stdin /usr/local/cuda-12.8/include/crt/math_functions.h
    checked "nvcc-unsuited nvcc-no-gcc" "installed a toolkit that is newer than the driver, and used a bare image"
    checked nvcc-not-on-path "used an image with a short PATH" --env PATH=/usr/bin
    touch "$ROOTFS"/usr/bin/{"$TRIPLET-gcc-15",g++}
    ln -s "$TRIPLET-gcc-15" "$ROOTFS/usr/bin/gcc"
    image_file /usr/include/features.h $'#define\t__GLIBC__\t2' $'#define\t__GLIBC_MINOR__\t41'
    checked "nvcc-gcc-too-new nvcc-glibc-too-new" "used an image of a very recent distribution"
}
