# Each framework's check, on packages laid out as pip lays them out. tests/field has the real ones from conda-forge.

load ../../support/common
load ../../support/inspect

# The host's driver is CUDA 12.2, and the GPU is sm_86.
setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /usr/local
    runs python
}

cuda_wheels() {
    wheel_add cuda_runtime nvidia_cuda_runtime_cu12-12.4.127 libcudart.so.12
    wheel_add cublas nvidia_cublas_cu12-12.4.5.8 libcublas{,Lt}.so.12
    wheel_add cufft nvidia_cufft_cu12-11.2.1.3 libcufft.so.11
    wheel_add cusolver nvidia_cusolver_cu12-11.6.1.9 libcusolver.so.11
    wheel_add cusparse nvidia_cusparse_cu12-12.3.1.170 libcusparse.so.12
    wheel_add cuda_cupti nvidia_cuda_cupti_cu12-12.4.127 libcupti.so.12
    wheel_add cuda_nvrtc nvidia_cuda_nvrtc_cu12-12.4.127 libnvrtc.so.12
}

cudnn_wheel() {
    rm -rf "$ROOTFS$SITE"/nvidia{_cudnn*,/cudnn}
    wheel_add cudnn "nvidia_cudnn_cu12-$1" "libcudnn.so.${1%%.*}"
}

jax_add() {
    package_add jax jax-0.6.0
    package_add jaxlib jaxlib-0.6.0
    (($#)) || return 0
    package_add "jax_plugins/xla_cuda$1" "jax_cuda$1_plugin-0.6.0"
    image_file "$SITE/jax_cuda$1_plugin-0.6.0.dist-info/METADATA" "Requires-Dist: nvidia-cudnn-cu$1<10.0,>=9.8; extra"
    cuda_file "$ROOTFS$SITE/jax_plugins/xla_cuda$1/xla_cuda_plugin.so" "sm_75 sm_80 sm_90"
}

# onnxruntime_add PACKAGE [SONAME...]
onnxruntime_add() {
    package_add onnxruntime "${1/-/_}-1.20.1"
    image_file "$SITE/onnxruntime/capi/build_and_package_info.py" "package_name = '$1'" "__version__ = '1.20.1'"
    (($# == 1)) || cuda_file "$ROOTFS$SITE/onnxruntime/capi/libonnxruntime_providers_cuda.so" sm_80 "${@:2}"
}

@test "PyTorch, JAX and CuPy for CUDA 13 in one environment are silent on a host that suits them" {
    only_gpu H100 9.0 580.65.06 13000
    torch_add 13.0 "sm_75 sm_90 compute_120@9.0" lib{cudart,nvrtc}.so.13 libcufft.so.12 libcudnn.so.9 libnccl.so.2
    jax_add 13
    cupy_add 13
    wheel_add cu13 nvidia_cuda_runtime-13.0.96 lib{cudart,cublas,nvrtc,cupti}.so.13 lib{cufft,cusparse}.so.12
    wheel_add cudnn nvidia_cudnn_cu13-9.19.0.56 libcudnn.so.9
    wheel_add nccl nvidia_nccl_cu13-2.28.9 libnccl.so.2
    ask GPU_HOOK_INSPECT=enforce
    assert_silent
    assert_outcome runs
    assert_equal "$(gpu-hook inspect --json "$BUNDLE" | jq -c '[.components[].cuda]')" '["13.0","13","13"]'
}

@test "the PyTorch that a fix names suits the driver and the GPU" {
    torch_add 13.0 "sm_75 sm_86"
    assert_warned cuda-too-new "PyTorch 2.5.1 is built for CUDA 13.0" "pip install torch==2.10.0+cu128"
    assert_equal "$(check_json '.findings[].fix' --sm 61 --driver 580.65.06)" \
        "run \`pip install torch==2.10.0+cu126 --index-url https://download.pytorch.org/whl/cu126\`"
    assert_equal "$(check_json '.findings[].fix' --sm 37 --driver 470.256.02)" \
        "move to Python 3.7 to 3.10, and run \`pip install torch==1.13.1+cu117 --extra-index-url https://download.pytorch.org/whl/cu117\`; a newer driver alone would not help, since CUDA 13.0 has dropped sm_37"
}

@test "a PyTorch whose kernels are split over two libraries is judged on both" {
    torch_add 11.3 sm_70
    assert_findings kernels-unsupported
    cuda_file "$ROOTFS$SITE/torch/lib/libtorch_cuda_cu.so" sm_86
    assert_findings
}

@test "a CPU-only build is no fault beside a CUDA build of something else" {
    torch_add None
    jax_add
    assert_findings no-cuda-build no-cuda-build
    cupy_add 12
    cuda_wheels
    assert_silent
    runs python -c 'import jax, cupy'
    assert_verdict "cannot run: cuda-library-missing"
    image_libraries /usr/local/lib libnvrtc.so.12
    assert_verdict runs
    runs python -c 'import jax'
    assert_verdict "unknown: no-cuda-build"
}

@test "a Python script or module that is not in the image is unknown, and a Python that xargs may start counts" {
    torch_add 12.1 sm_86
    assert_verdict runs --command "python -m torch"
    assert_verdict unknown --command "python -m app.main"
    runs python /app/train.py
    assert_verdict unknown
    assert_silent
    cuda_file "$ROOTFS/opt/selftest" sm_75
    runs sh -c '/opt/selftest; ls /app | xargs -n1 python'
    assert_verdict "runs in part: kernels-unsupported" --sm 75 --driver 550.54.14
}

@test "a container that asks for no compute hears nothing of its frameworks' builds" {
    torch_add None
    package_add thinc thinc-8.1.0
    package_add theano Theano-1.0.5
    assert_findings no-cuda-build thinc-no-cupy theano-no-pygpu
    ask NVIDIA_DRIVER_CAPABILITIES=graphics,utility
    assert_silent
}

@test "a ROCm PyTorch that is given only an NVIDIA GPU is named as such" {
    torch_add None
    image_file "$SITE/torch/version.py" "cuda = None" "hip = '6.2.41133-dd7f95766'"
    assert_warned no-cuda-build "PyTorch 2.5.1 is a ROCm build"
    amd_add
    settings '{"unprivileged_features": ["other-vendors"]}'
    ask GPU_HOOK_DEVICES=0,amd
    assert_findings
}

@test "PyTorch needs cuDNN of its own major, no older than it was built with" {
    torch_add 12.4 sm_86 libcudnn.so.9
    image_file "$SITE/torch/include/caffe2/core/macros.h" '  {"CUDNN_VERSION", "9.5.1"}, '
    cudnn_wheel 8.9.7.29
    assert_warned cudnn-missing "nvidia-cudnn-cu12>=9.5,<10"
    cudnn_wheel 9.1.0.70
    assert_warned cudnn-too-old "needs cuDNN 9.5 or later, but would load 9.1.0"
    ask PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK=1
    assert_findings
    ask PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK=
    cudnn_wheel 9.10.2.21
    assert_silent
    c_library "$SITE/nvidia/cudnn/lib/libcudnn.so.9" 'const char *opens = "libcudnn_ops.so";'
    assert_verdict "runs in part: cudnn-missing"
    image_libraries "$SITE/nvidia/cudnn/lib" libcudnn_ops.so.9
    assert_verdict runs
}

@test "a cuDNN that has dropped the GPU is named with the last that has not" {
    only_gpu V100 7.0
    torch_add 12.6 sm_70 libcudnn.so.9
    cudnn_wheel 9.19.0.56
    assert_warned cudnn-gpu-too-old "nvidia-cudnn-cu12==9.10.*"
}

@test "nvcc is compared with PyTorch's CUDA only when it is asked for, and only by major" {
    torch_add 11.8 sm_86
    toolkit_add "$ROOTFS/opt/toolkit" 12.2
    ask CUDA_HOME=/opt/toolkit
    assert_findings
    toolkit_add /usr/local/cuda-12.2 12.2
    ask GPU_HOOK_CAPABILITIES=nvcc
    assert_warned torch-nvcc-mismatch "nvcc 12.2.1 in /opt/toolkit" "a toolkit of CUDA 11.1 to 11.8 in the image"
    ask CUDA_HOME=/usr/local/cuda
    assert_warned torch-nvcc-mismatch "a toolkit of CUDA 11.1 to 11.8 on the host"
    torch_add 12.4 sm_86
    assert_findings nvcc-no-gcc
    ask CUDA_HOME=/opt/absent
    assert_warned torch-cuda-home "/opt/absent, which has none"
}

@test "of the host's toolkits, the one of PyTorch's CUDA is mounted" {
    toolkit_add /usr/local/cuda-11.8 11.8
    toolkit_add /usr/local/cuda-12.2 12.2
    ask GPU_HOOK_CAPABILITIES=nvcc
    assert_equal "$(check_json .toolkit)" /usr/local/cuda-12.2
    torch_add 11.7 sm_86
    assert_equal "$(check_json .toolkit)" /usr/local/cuda-11.8
}

@test "CuPy needs NVRTC of its own CUDA, which must know the GPU" {
    cupy_add 12
    assert_warned cuda-library-missing libnvrtc.so.12 "with pip: nvidia-cuda-nvrtc-cu12"
    image_libraries /usr/local/cuda/lib64 libnvrtc.so.12
    assert_silent
    assert_outcome runs
    rm -r "$ROOTFS$SITE"/cupy*
    cupy_add 13
    assert_equal "$(check_json '.findings[] | "\(.id): \(.fix)"' --sm 70 --driver 580.65.06)" \
        "kernels-unsupported: run \`pip uninstall -y cupy-cuda13x && pip install cupy-cuda12x\`, which needs the libraries of CUDA 12"
}

@test "two CuPy builds at once are named" {
    cupy_add 11
    cupy_add 12
    assert_warned package-conflict "cupy-cuda11x and cupy-cuda12x" "pip uninstall -y cupy-cuda11x cupy-cuda12x && pip install cupy-cuda1"
}

@test "spaCy without CuPy is told the one for the CUDA that the image has, and is never refused" {
    package_add spacy spacy-3.4.1
    package_add thinc thinc-8.1.0
    ask GPU_HOOK_INSPECT=enforce
    assert_warned thinc-no-cupy "spaCy 3.4.1 will find no GPU" cupy-cuda12x
    torch_add 11.8 sm_86
    assert_warned thinc-no-cupy cupy-cuda11x
}

@test "Theano's device is read from its files, its variable and the command, the later winning" {
    package_add theano Theano-1.0.5
    assert_findings theano-no-pygpu
    image_file /root/.theanorc $'[global]\r' $'Device : cpu\r' '[other]' 'device = gpu'
    assert_findings
    image_file /etc/theanorc '[global]' 'device=cuda1'
    ask 'THEANORC=~/.theanorc:/etc/theanorc'
    assert_findings theano-no-pygpu
    ask "THEANO_FLAGS=device=cuda, floatX=float32, device='cpu'"
    assert_findings
    script 'THEANO_FLAGS="mode=FAST_RUN,device=gpu1" python train.py'
    assert_warned theano-old-device "set device=cuda1"
    mv "$ROOTFS$SITE"/Theano-{1.0.5,0.9.0}.dist-info
    assert_findings
}

@test "ONNX Runtime's CPU build only warns, and so does one installed over the GPU build" {
    ask GPU_HOOK_INSPECT=enforce
    onnxruntime_add onnxruntime
    assert_warned no-cuda-build "pip install onnxruntime-gpu==1.22.0"
    onnxruntime_add onnxruntime-gpu libcudart.so.12 libcudnn.so.9
    cuda_wheels
    cudnn_wheel 9.1.0.70
    assert_silent
    onnxruntime_add onnxruntime
    assert_warned package-conflict "onnxruntime and onnxruntime-gpu"
}

@test "a cuDNN of another major is named beside the one that is needed" {
    onnxruntime_add onnxruntime-gpu libcudart.so.12 libcudnn.so.9
    cuda_wheels
    cudnn_wheel 8.9.7.29
    assert_warned cudnn-missing "needs cuDNN 9" "cuDNN 8.9.7 in $SITE/nvidia/cudnn/lib"
}

@test "a missing library refuses only when the command is that very Python" {
    ask GPU_HOOK_INSPECT=enforce
    onnxruntime_add onnxruntime-gpu libcudart.so.11.0 libcublas.so.11
    cuda_wheels
    assert_stopped cuda-library-missing
    assert_output --partial "nvidia-cuda-runtime-cu11 nvidia-cublas-cu11"
    runs sleep 0
    assert_warned cuda-library-missing
}

@test "JAX needs its plugin, and the cuDNN that the plugin asks for" {
    jax_add
    assert_warned no-cuda-build "pip install 'jax[cuda12]==0.10.2'"
    jax_add 12
    cuda_wheels
    cudnn_wheel 9.1.0.70
    assert_warned cudnn-too-old "JAX 0.6.0 needs cuDNN 9.8"
    cudnn_wheel 9.8.0.87
    assert_silent
}

@test "TensorFlow without the libraries that it loads by name is told which" {
    package_add tensorflow tensorflow-2.18.0
    info=$SITE/tensorflow/python/platform/build_info.py
    image_file "$info" "build_info = collections.OrderedDict([('is_cuda_build', False), ('is_rocm_build', False)])"
    assert_warned no-cuda-build "TensorFlow 2.18.0" "tensorflow[and-cuda]"
    image_file "$info" "build_info = {'cuda_version': '12.5.1', 'cudnn_version': '9', 'is_cuda_build': True}"
    cuda_file "$ROOTFS$SITE/tensorflow/libtensorflow_cc.so.2" "sm_80 compute_90@8.5"
    assert_findings cuda-library-missing cudnn-missing
    cuda_wheels
    cudnn_wheel 9.3.0.75
    assert_silent
    assert_outcome runs
}

@test "a declared cuDNN is verified with inspection off, however cuDNN was installed" {
    ask GPU_HOOK_INSPECT=off 'GPU_HOOK_REQUIRE=cudnn>=8.5,cudnn<8.6'
    have() { check_json '.findings[0].have'; }
    assert_equal "$(have)" "no cuDNN"

    image_libraries /usr/local/lib libcudnn.so.8
    image_file /usr/local/include/cudnn_version.h '#define CUDNN_MAJOR 8' $'#define CUDNN_MINOR\t1\r' '#define CUDNN_PATCHLEVEL 1'
    assert_equal "$(have)" "cuDNN 8.1.1"
    cc -shared -o "$ROOTFS/usr/local/lib/libcudnn_ops_infer.so.8" -x c - <<<'char cudnn_ops_infer_version[4] = {4, 2, 8};'
    assert_equal "$(have)" "cuDNN 8.2.4"

    image_libraries /opt/cudnn libcudnn.so.8.4.1
    ln -s libcudnn.so.8.4.1 "$ROOTFS/opt/cudnn/libcudnn.so.8"
    ask LD_LIBRARY_PATH=/opt/cudnn
    assert_stopped require-cudnn
    assert_output --partial "cuDNN 8.4.1"
    cudnn_wheel 8.5.0.96
    assert_silent
}
