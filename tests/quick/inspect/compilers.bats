# Code that is compiled as it runs: the compiler is there, knows the GPU, and makes what the driver takes.

load ../../support/quick
load ../../support/inspect
load ../../support/records

# The host's driver is CUDA 12.2, and the GPU is sm_86.
setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /usr/local
    runs python /app/main.py
}

# gcc_add VERSION
gcc_add() {
    image_script "/usr/bin/gcc-$1" '#!/bin/sh'
    ln -sf "gcc-$1" "$ROOTFS/usr/bin/gcc"
    ln -sf "gcc-$1" "$ROOTFS/usr/bin/g++"
}

# nvrtc_user PATH FUNCTION...: it links the NVRTC of CUDA 12.9, and calls those functions.
nvrtc_user() {
    c_library /usr/lib/libnvrtc.so.12 "$(printf 'void %s(void) {}' nvrtc{CompileProgram,GetPTX,GetCUBIN,GetSupportedArchs})"
    image_libraries /usr/lib libnvrtc-builtins.so.12.9
    mkdir -p "$ROOTFS${1%/*}"
    cc -o "$ROOTFS$1" -x c - -x none "$ROOTFS/usr/lib/libnvrtc.so.12" \
        <<<"$(printf 'void %s(void);' "${@:2}") int main(void) { $(printf '%s();' "${@:2}") }"
}

@test "Triton's ptxas must know the GPU, and the fix is a variable that works" {
    triton_add 3.4.0 12.8
    main_is 'import triton' '@triton.jit' 'def add(): pass'
    assert_verdict "cannot run: triton-no-compiler"
    gcc_add 12
    image_file /usr/local/include/python3.11/Python.h
    assert_verdict runs
    assert_verdict "cannot run: kernels-unsupported" --sm 121 --driver 580.65.06
    assert_says "set TRITON_PTXAS_PATH to the ptxas of CUDA 13.0" --sm 121 --driver 580.65.06
    compiler_file /opt/ptxas 13.0
    assert_verdict runs --sm 121 --driver 580.65.06 --env TRITON_PTXAS_PATH=/opt/ptxas
    assert_verdict "cannot run: cuda-too-new" --env TRITON_PTXAS_PATH=/opt/ptxas
    assert_verdict unknown --sm 61 --driver 535.54.03

    image_file "$SITE/triton/backends/nvidia/compiler.py" 'def get_ptxas(arch: int):' '    return ptxas_blackwell'
    assert_verdict runs
    assert_verdict "cannot run: compiler-missing" --sm 120 --driver 570.26
    compiler_file "$SITE/triton/backends/nvidia/bin/ptxas-blackwell" 13.1
    assert_verdict runs
    assert_verdict "cannot run: cuda-too-new" --sm 120 --driver 570.26
    assert_verdict runs --sm 120 --driver 580.65.06
}

@test "torch.compile needs what Triton does, and a program may do without it" {
    torch_add 12.1 sm_86
    triton_add 3.1.0 12.4
    main_is 'import torch, triton'
    assert_verdict runs
    main_is 'import torch' 'model = torch.compile(model)'
    assert_verdict "runs in part: triton-no-compiler"
}

@test "Numba needs libnvvm, whose PTX the driver must take, but only for a program that has kernels" {
    package_add numba numba-0.60.0
    torch_add 12.1 sm_86
    main_is 'import torch' 'from numba import cuda' 'cuda.close()'
    assert_verdict runs
    main_is 'from numba import cuda' '@cuda.jit' 'def add(): pass'
    rm -r "$ROOTFS$SITE"/torch*
    assert_verdict "cannot run: compiler-missing"
    compiler_file /usr/local/cuda/nvvm/lib64/libnvvm.so.4 12.4
    image_libraries /usr/local/cuda/lib64 libcudart.so.12
    assert_says "Numba needs libdevice"
    image_file /usr/local/cuda/nvvm/libdevice/libdevice.10.bc
    assert_verdict "cannot run: kernels-ptx-too-new"
    assert_says "install the libnvvm of CUDA 12.0 to 12.2 in its place, or install driver 550.54.14 or later"
    assert_verdict runs --sm 86 --driver 550.54.14
    assert_verdict "runs through PTX" --sm 120 --driver 570.26

    image_file "$SITE/numba_cuda/numba/cuda/cudadrv/driver.py" 'from cuda.core import Linker'
    image_file "$SITE/cuda/core/__init__.py"
    image_libraries /usr/local/cuda/lib64 libnvJitLink.so.12
    assert_verdict runs
}

@test "PyCUDA needs an nvcc on PATH, and a gcc that it accepts" {
    package_add pycuda pycuda-2025.1
    c_library "$SITE/pycuda/_driver.so" 'void cuModuleLoad(void); void f(void) { cuModuleLoad(); }' "$(stub_library libcuda.so.1)"
    main_is 'import pycuda.driver'
    assert_verdict unknown
    main_is 'from pycuda.compiler import SourceModule'
    assert_verdict "cannot run: compiler-missing"
    compiler_file /usr/bin/nvcc 12.4
    assert_verdict "cannot run: nvcc-no-gcc"
    gcc_add 14
    assert_verdict "cannot run: nvcc-gcc-too-new"
    assert_verdict runs --env "NVCC_PREPEND_FLAGS=-ccbin g++-13"
    gcc_add 13
    assert_verdict runs
    assert_verdict "cannot run: kernels-unsupported" --sm 120 --driver 570.26
}

@test "a program that the command builds with nvcc is judged by nvcc's options" {
    compiler_file /usr/bin/nvcc 12.4
    gcc_add 13
    runs sh -c 'nvcc -arch=native -o /tmp/add add.cu && /tmp/add'
    assert_verdict runs
    assert_verdict "cannot run: kernels-unsupported" --sm 120 --driver 570.26
    runs sh -c 'nvcc add.cu && ./a.out'
    assert_verdict "cannot run: kernels-ptx-too-new"
    assert_verdict "runs through PTX: kernels-ptx-only" --sm 86 --driver 550.54.14
    runs sh -c 'nvcc -gencode arch=compute_80,code=sm_80 add.cu && ./a.out'
    assert_verdict runs
    assert_verdict "cannot run: kernels-unsupported" --sm 90 --driver 550.54.14
    runs sh -c 'nvcc -arch sm_86 add.cu && ./other'
    assert_verdict unknown
    assert_verdict unknown --command "nvcc --version"
}

@test "a program that links NVRTC is judged by what it asks NVRTC for" {
    runs /opt/run
    nvrtc_user /opt/run nvrtcCompileProgram nvrtcGetCUBIN
    assert_verdict runs
    assert_verdict "cannot run: kernels-unsupported" --sm 110 --driver 580.65.06
    nvrtc_user /opt/run nvrtcCompileProgram nvrtcGetPTX
    assert_verdict "cannot run: kernels-ptx-too-new"
    assert_verdict runs --sm 86 --driver 575.51.03
    assert_verdict unknown --sm 110 --driver 580.65.06
    run -0 gpu-hook inspect "$BUNDLE"
    assert_line --partial 'GPU_HOOK_REQUIRE_CUDA="cuda>=12.9"'
    nvrtc_user /opt/run nvrtcCompileProgram nvrtcGetPTX nvrtcGetSupportedArchs
    assert_verdict "runs through PTX" --sm 110 --driver 580.65.06
    rm "$ROOTFS/usr/lib/libnvrtc-builtins.so.12.9"
    assert_verdict unknown
    assert_verdict runs --sm 86 --driver 580.65.06
}

@test "a library with kernels of its own is open where NVRTC's PTX would be too new, unless it is known to avoid that" {
    nvrtc_user /opt/run nvrtcCompileProgram
    rm "$ROOTFS/opt/run"
    package_add warp warp-1.0
    c_library "$SITE/warp/bin/warp.so" 'void nvrtcCompileProgram(void), nvrtcGetPTX(void), nvrtcGetCUBIN(void);
        void f(void) { nvrtcCompileProgram(); nvrtcGetPTX(); nvrtcGetCUBIN(); }' "$ROOTFS/usr/lib/libnvrtc.so.12"
    kernels_add "$SITE/warp/bin/warp.so" sm_86
    main_is 'import warp'
    assert_verdict runs
    mv "$ROOTFS$SITE"/{warp,other}
    main_is 'import other'
    assert_verdict unknown
    assert_verdict runs --sm 86 --driver 575.51.03
}

@test "PTX that is held as text is the program's own code, whatever lies beside it" {
    cuda_file "$ROOTFS/usr/local/lib/libcublas.so.12" sm_86
    runs /opt/run
    text_file /opt/run libcuda.so.1 cuModuleLoadData '.version 8.0\n.target sm_90\n'
    assert_verdict "cannot run: kernels-unsupported"
    text_file /opt/run libcuda.so.1 cuModuleLoadData '.version 8.7\n.target sm_75\n'
    assert_verdict "cannot run: kernels-ptx-too-new"
    assert_verdict "runs through PTX: kernels-ptx-only" --sm 86 --driver 570.26
    text_file /opt/run libcuda.so.1 cuModuleLoad add.ptx
    assert_verdict unknown
    image_file /opt/add.ptx '.version 7.0' '.target sm_80'
    assert_verdict "runs through PTX: kernels-ptx-only"
    run gpu-hook check --sm 75 --driver 550.54.14 "$ROOTFS/opt/add.ptx"
    assert_output --partial "add.ptx has no code that"

    text_file /opt/lib/libkernels.so libcuda.so.1 cuModuleLoadData '.version 8.0\n.target sm_90\n'
    text_file /opt/run -- "$ROOTFS/opt/lib/libkernels.so" -Wl,-rpath,/opt/lib
    assert_verdict "cannot run: kernels-unsupported"
    main_is 'module = load("/opt/add.ptx")'
    assert_verdict "cannot run: kernels-unsupported" --sm 75 --driver 550.54.14 --command "python /app/main.py"
}

@test "the empty PTX that nvcc links into a program with no kernel is not taken for its code" {
    runs /opt/run
    text_file /opt/run libcuda.so.1 cuModuleLoadData
    "$BUILD/sim/fatbin" stub_90 >"$WORK/section"
    # LZ4 leaves the start of a text as it is.
    truncate --size -24 "$WORK/section"
    printf '.version 8 .target sm_90' >>"$WORK/section"
    objcopy --add-section ".nv_fatbin=$WORK/section" "$ROOTFS/opt/run"
    run -0 gpu-hook inspect "$ROOTFS/opt/run"
    assert_line --partial "kernels  unknown"
    assert_verdict unknown
    assert_verdict unknown --sm 90 --driver 570.26
}

@test "OpenCL needs its loader, an ICD file that the loader reads, and the compute capability" {
    local -a host=(--sm 86 --driver 550.54.14)
    runs /opt/crack
    text_file /opt/crack libOpenCL.so.1 clBuildProgram libcuda.so cuModuleLoad libnvrtc.so nvrtcCompileProgram nvrtcGetPTX
    assert_verdict "cannot run: opencl-no-loader" "${host[@]}"
    text_file /usr/lib/libOpenCL.so.1 /etc/OpenCL/vendors
    assert_verdict runs "${host[@]}"
    assert_verdict "cannot run: capability-not-granted" "${host[@]}" --env NVIDIA_DRIVER_CAPABILITIES=utility
    assert_verdict "cannot run: opencl-no-driver" "${host[@]}" --env OCL_ICD_VENDORS=/opt/none
    assert_verdict "cannot run: opencl-no-driver" --gfx 1100
    image_file /etc/OpenCL/vendors/amdocl64.icd libamdocl64.so
    assert_verdict unknown --gfx 1100

    text_file /usr/lib/libOpenCL.so.1 /opt/conda/etc/OpenCL/vendors
    assert_verdict "cannot run: opencl-no-driver" "${host[@]}"
    assert_verdict runs "${host[@]}" --env OCL_ICD_VENDORS=/etc/OpenCL/vendors
    mkdir -p "$ROOTFS/opt/conda/etc/OpenCL/vendors"
    ln -s /etc/OpenCL/vendors "$ROOTFS/opt/conda/etc/OpenCL/vendors/ocl-icd-system"
    assert_verdict runs "${host[@]}"

    # With NVRTC at hand, such a program takes CUDA.
    compiler_file /usr/lib/libnvrtc.so 12.9
    assert_verdict "cannot run: kernels-ptx-too-new" "${host[@]}"
}

@test "LightGBM's OpenCL counts only for a program that asks for the GPU" {
    package_add lightgbm lightgbm-4.6.0
    text_file "$SITE/lightgbm/lib/lib_lightgbm.so" clBuildProgram /etc/OpenCL/vendors
    main_is 'import lightgbm'
    assert_verdict unknown --sm 86 --driver 550.54.14
    main_is 'import lightgbm' 'lightgbm.train({"device": "gpu"})'
    assert_verdict runs --sm 86 --driver 550.54.14
}

@test "an NVRTC cannot compile without the library of built-ins that it names" {
    runs /opt/run
    nvrtc_user /opt/run nvrtcCompileProgram nvrtcGetCUBIN
    c_library /usr/lib/libnvrtc.so.12 'const char name[] = "libnvrtc-builtins.so.12.9\0and more";
        void nvrtcCompileProgram(void) {} void nvrtcGetCUBIN(void) {}'
    assert_verdict runs
    rm "$ROOTFS/usr/lib/libnvrtc-builtins.so.12.9"
    assert_verdict "cannot run: compiler-missing"
}

@test "a sourced file with Windows line endings never leads to runs" {
    nvrtc_user /opt/run nvrtcCompileProgram nvrtcGetCUBIN
    # shellcheck disable=SC2016  # the container's variable
    runs sh -c '. /settings; exec "$FOLDER/run"'
    echo FOLDER=/opt >"$ROOTFS/settings"
    assert_verdict runs
    sed -i 's/$/\r/' "$ROOTFS/settings"
    assert_verdict "cannot run: script-crlf"
}

@test "a program uses OpenCL through a library when it opens the device itself, or is named for the library" {
    local -a host=(--sm 86 --driver 550.54.14)
    runs /opt/client
    text_file /usr/lib/libOpenCL.so.1 /etc/OpenCL/vendors
    text_file /usr/lib/libfft.so.2 clBuildProgram -- "$ROOTFS/usr/lib/libOpenCL.so.1"
    text_file /opt/client none -- "$ROOTFS/usr/lib/libfft.so.2" "-Wl,-rpath-link,$ROOTFS/usr/lib"
    assert_verdict unknown "${host[@]}"
    cp "$ROOTFS"/opt/{client,fft-launch}
    assert_verdict runs "${host[@]}" --command /opt/fft-launch
    text_file /opt/client none -- "$ROOTFS/usr/lib/libfft.so.2" "-Wl,-rpath-link,$ROOTFS/usr/lib" -Wl,--defsym=clCreateCommandQueue=main,-E
    assert_verdict runs "${host[@]}"
    rm "$ROOTFS/usr/lib/libOpenCL.so.1"
    assert_verdict "cannot run: library-not-found" "${host[@]}"
}
