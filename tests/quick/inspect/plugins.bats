# The libraries and modules that a Python package opens as it runs, each judged in the process that opens it.
# shellcheck disable=SC2016  # the loader expands these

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

llama_add() {
    package_add llama_cpp llama_cpp_python-0.3.0
    image_file "$SITE/llama_cpp_python-0.3.0.dist-info/top_level.txt" llama_cpp
    package_requires llama_cpp_python-0.3.0
    cuda_file "$ROOTFS$SITE/llama_cpp/lib/libllama.so" sm_86 libcudart.so.12 "$@"
    main_is 'import llama_cpp'
}

cudart_wheel() {
    wheel_add cuda_runtime nvidia_cuda_runtime_cu12-12.4.127 libcudart.so.12
}

@test "a library in NVIDIA's wheels is found by an RPATH or the library path, and the pip fix says so" {
    llama_add
    folder=$SITE/nvidia/cuda_runtime/lib
    assert_says "(with pip: nvidia-cuda-runtime-cu12, and then add $folder to LD_LIBRARY_PATH)"
    cudart_wheel
    assert_verdict "cannot run: cuda-library-missing"
    assert_says "fix   add $folder to LD_LIBRARY_PATH"
    assert_verdict runs --env "LD_LIBRARY_PATH=$folder"
    image_file "$SITE/llama_cpp/_load.py" 'import nvidia.cuda_runtime'
    assert_verdict unknown
    llama_add '-Wl,-rpath,$ORIGIN/../../nvidia/cuda_runtime/lib'
    assert_verdict runs
}

@test "PyTorch serves another package only with what it loads, and only once it is imported" {
    llama_add
    cudart_wheel
    torch_add 12.4 sm_86 libcudart.so.12
    package_requires torch-2.5.1
    assert_verdict "cannot run: cuda-library-missing"
    main_is 'import torch' 'import llama_cpp'
    assert_verdict runs
    main_is 'import llama_cpp' 'import torch'
    assert_verdict "cannot run: cuda-library-missing"
    main_is 'import llama_cpp'
    image_file "$SITE/llama_cpp/__init__.py" 'import torch'
    assert_verdict runs
    torch_add 11.8 sm_86 libcudart.so.11.0
    wheel_add cuda_runtime nvidia_cuda_runtime_cu11-11.8.89 libcudart.so.11.0
    main_is 'import torch' 'import llama_cpp'
    assert_verdict "cannot run: cuda-library-missing"
}

@test "ONNX Runtime looks in the wheels once it is told to, and CuPy from 14 on" {
    package_add onnxruntime onnxruntime_gpu-1.22.0
    cuda_file "$ROOTFS$SITE/onnxruntime/capi/libonnxruntime_providers_cuda.so" sm_86 libcudart.so.12 libcudnn.so.9
    cudart_wheel
    wheel_add cudnn nvidia_cudnn_cu12-9.1.0.70 libcudnn.so.9
    main_is 'import onnxruntime'
    assert_verdict "cannot run: cuda-library-missing cudnn-missing"
    main_is 'import onnxruntime' 'onnxruntime.preload_dlls()'
    assert_verdict runs
    rm -r "$ROOTFS$SITE"/onnxruntime*
    cupy_add 12
    wheel_add cuda_nvrtc nvidia_cuda_nvrtc_cu12-12.4.127 libnvrtc.so.12
    main_is 'import cupy'
    assert_verdict "cannot run: cuda-library-missing"
    image_file "$SITE/cupy/_version.py" "__version__ = '14.0.0'"
    assert_verdict runs
}

# assert_needs_each SONAME...
assert_needs_each() {
    local soname
    image_libraries /usr/lib libcudnn.so.9 "$@"
    assert_verdict runs
    for soname; do
        rm "$ROOTFS/usr/lib/$soname"
        assert_says "needs $soname, which the image lacks, so it will fall back to the CPU"
        assert_failure
        image_libraries /usr/lib "$soname"
    done
}

@test "JAX falls back to the CPU without any library whose version it checks" {
    package_add jax jax-0.6.0
    package_add jaxlib jaxlib-0.6.0
    package_add jax_plugins/xla_cuda12 jax_cuda12_plugin-0.6.0
    cuda_file "$ROOTFS$SITE/jax_plugins/xla_cuda12/xla_cuda_plugin.so" sm_86
    main_is 'import jax'
    assert_needs_each lib{cudart,cublas,cupti,cusparse}.so.12 libcufft.so.11
    rm "$ROOTFS/usr/lib/libcupti.so.12"
    assert_verdict runs --env JAX_SKIP_CUDA_CONSTRAINTS_CHECK=1
}

@test "TensorFlow falls back to the CPU without any library that it tries, and finds the wheels from 2.14 on" {
    package_add tensorflow tensorflow-2.18.0
    image_file "$SITE/tensorflow/python/platform/build_info.py" \
        "build_info = {'cuda_version': '12.2', 'cudnn_version': '9', 'is_cuda_build': True}"
    cuda_file "$ROOTFS$SITE/tensorflow/libtensorflow_cc.so.2" sm_86
    main_is 'import tensorflow'
    assert_needs_each lib{cudart,cublas,cublasLt,cusparse}.so.12 lib{cufft,cusolver}.so.11
    rm "$ROOTFS/usr/lib/libcudart.so.12"
    cudart_wheel
    assert_verdict runs
    mv "$ROOTFS$SITE"/tensorflow-2.{18,13}.0.dist-info
    assert_verdict "cannot run: cuda-library-missing"
}

@test "a module that its package imports only within a try is optional, whatever the modules are called" {
    package_add engine engine-1.0
    cuda_file "$ROOTFS$SITE/engine/sm100/common.abi3.so" "sm_80 sm_90"
    cuda_file "$ROOTFS$SITE/engine/hopper.abi3.so" sm_90a
    cuda_file "$ROOTFS$SITE/engine/third_party/_C.abi3.so" "" libcuda.so.1
    image_file "$SITE/engine/mla.py" 'try:' '' '    from engine import hopper' 'except ImportError:' '    pass'
    main_is 'import engine'
    assert_verdict "runs in part: kernels-unsupported"
    image_file "$SITE/engine/__init__.py" 'load(folder / "common.*")'
    assert_verdict runs
    assert_says 'imports it only within a `try`'
    assert_verdict "cannot run: kernels-unsupported" --sm 75 --driver 550.54.14
    main_is 'from engine import hopper'
    assert_verdict "runs in part: kernels-unsupported"
    main_is 'import engine'
    image_file "$SITE/engine/layers/attention.py" 'try:' '    pass' 'finally:' '    from ..hopper import run'
    assert_verdict "runs in part: kernels-unsupported"
}

@test "a _C with no kernels does not excuse the module that has them" {
    package_add engine engine-1.0
    cuda_file "$ROOTFS$SITE/engine/_C.abi3.so" "" libcuda.so.1
    cuda_file "$ROOTFS$SITE/engine/_C_stable_libtorch.abi3.so" sm_90
    main_is 'import engine'
    assert_verdict "cannot run: kernels-unsupported"
}
