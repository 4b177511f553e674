# Real packages that compile kernels as they run, from conda-forge and Debian. The hosts are assumed, and no kernel runs.

load ../support/common
load ../support/inspect

OLD=(--sm 86 --driver 550.54.14)
NEW=(--sm 86 --driver 575.51.03)

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
}

with_packages() {
    conda_image compilers cuda-12.9
    image_script /usr/bin/gcc-12 '#!/bin/sh'
    ln -s gcc-12 "$ROOTFS/usr/bin/gcc"
    ln -s gcc-12 "$ROOTFS/usr/bin/g++"
    runs python /app/main.py
}

@test "Triton and PyCUDA are said to lack a target exactly where the real ptxas rejects it" {
    with_packages
    printf '.version 8.8\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }\n' >"$WORK/k.ptx"
    image_file /app/main.py 'from pycuda.compiler import SourceModule'
    for sm in 61 86 103 110 121; do
        expected=runs
        "$FIELD/compilers/bin/ptxas" "-arch=sm_$sm" -o /dev/null "$WORK/k.ptx" || expected="cannot run: kernels-unsupported"
        assert_verdict "$expected" --sm "$sm" --driver 580.65.06
    done
    image_file /app/main.py 'import triton' '@triton.jit' 'def add(): pass'
    assert_verdict runs "${OLD[@]}"
    # This build looks on PATH for a ptxas-blackwell that no package has.
    assert_verdict "cannot run: compiler-missing" --sm 120 --driver 575.51.03
    assert_verdict runs --sm 120 --driver 575.51.03 --env TRITON_PTXAS_BLACKWELL_PATH=/opt/conda/bin/ptxas
}

@test "Numba's and OpenMM's PTX needs the driver of their compiler, and OpenCL a way to the driver's ICD file" {
    with_packages
    image_file /app/main.py 'from numba import cuda' '@cuda.jit' 'def add(): pass'
    assert_verdict "cannot run: kernels-ptx-too-new" "${OLD[@]}"
    assert_verdict runs "${NEW[@]}"
    image_file /app/main.py 'import openmm' 'openmm.Platform.getPlatformByName("CUDA")'
    assert_verdict "cannot run: kernels-ptx-too-new" "${OLD[@]}"
    assert_verdict runs "${NEW[@]}"
    image_file /app/main.py 'import openmm'
    assert_verdict runs "${OLD[@]}" --env OCL_ICD_VENDORS=/etc/OpenCL/vendors
    image_file /app/main.py 'import pyopencl'
    assert_verdict "cannot run: opencl-no-driver" "${OLD[@]}"
    assert_verdict runs "${OLD[@]}" --env OCL_ICD_VENDORS=/etc/OpenCL/vendors
}

@test "Debian's hashcat runs by OpenCL, and by NVRTC where it finds one" {
    need_download hashcat
    need_download compilers
    cp -a "$FIELD"/hashcat/program/{usr/bin/hashcat,{usr/,}lib/"$TRIPLET"/*.so*} "$ROOTFS/usr/lib/"
    cp -L "/usr/lib/$TRIPLET/libm.so.6" "$ROOTFS/usr/lib/"
    runs /usr/lib/hashcat -b
    assert_verdict "cannot run: opencl-no-loader" "${OLD[@]}"
    cp -a "$FIELD/hashcat/loader/usr/lib/$TRIPLET"/*.so* "$ROOTFS/usr/lib/"
    assert_verdict runs "${OLD[@]}"
    cp -L "$FIELD/compilers/lib/libnvrtc.so.12" "$ROOTFS/usr/lib/libnvrtc.so"
    assert_verdict "cannot run: compiler-missing" "${NEW[@]}"
    cp -L "$FIELD/compilers/lib/libnvrtc-builtins.so.12.9" "$ROOTFS/usr/lib/"
    assert_verdict "cannot run: kernels-ptx-too-new" "${OLD[@]}"
    assert_verdict runs "${NEW[@]}"
}
