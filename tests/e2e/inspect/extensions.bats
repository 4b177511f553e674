# Python packages beside a framework: PyTorch's extensions, CTranslate2, and those that compile as they run.
# shellcheck disable=SC2016  # the loader and the containers expand these

load ../../support/common
load ../../support/inspect

# The host's driver is CUDA 12.2. GPU 0 is sm_86 and GPU 1 is sm_75.
setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /usr/local
    torch_add 12.4 "sm_75 sm_86" libcudart.so.12
    wheel_add cuda_runtime nvidia_cuda_runtime_cu12-12.4.127 libcudart.so.12
    c_library "$SITE/torch/lib/libc10.so" 'void _ZN3c103newEv(void) {}'
    image_file /train.py 'import torch'
    runs python /train.py
}

@test "an extension for another CUDA is named with all that is wrong, and decides only when it is imported" {
    package_add flash_attn flash_attn-2.8.3
    extension flash_attn_2_cuda.cpython-311.so _ZN3c103newEv libcudart.so.13 sm_80 sm_90
    ask GPU_HOOK_INSPECT=enforce
    assert_verdict "runs in part: kernels-unsupported cuda-library-missing" --sm 75 --driver 580.65.06
    assert_says "remove FlashAttention, which supports no GPU before sm_80" --sm 75 --driver 580.65.06
    assert_warned cuda-library-missing "FlashAttention 2.8.3 needs libcudart.so.13" "for PyTorch 2.5.1 with CUDA 12.4"
    image_file /train.py 'import torch' 'import model'
    image_file /model.py '"""import nothing"""' 'from flash_attn import flash_attn_func'
    assert_stopped cuda-too-new
}

@test "an extension that no table names is found by what it requires, and its symbols are looked up in PyTorch" {
    package_add fancy fancy_ops-1.0
    image_file "$SITE/fancy_ops-1.0.dist-info/WHEEL" 'Root-Is-Purelib: false'
    image_file "$SITE/fancy_ops-1.0.dist-info/METADATA" 'Requires-Dist: torch>=2'
    image_file "$SITE/fancy_ops-1.0.dist-info/top_level.txt" fancy
    extension fancy/ops/kernels.so _ZN3c103newEv libcudart.so.12 sm_86
    assert_silent
    assert_verdict runs
    extension fancy/ops/kernels.so _ZN3c103oldEv libcudart.so.12 sm_86
    assert_warned extension-abi "fancy was built for another PyTorch than 2.5.1" _ZN3c103oldEv
    mkdir -p "$ROOTFS$SITE/fancy/deep/down"
    mv "$ROOTFS$SITE"/fancy/{ops,deep/down}/kernels.so
    assert_verdict "runs in part: extension-abi"
}

@test "an extension must be for this Python, and may lie among NVIDIA's packages" {
    image_file /train.py 'import torch, conv'
    package_add conv conv-1.0
    extension conv/_C.cpython-310-x86_64-linux-gnu.so _ZN3c103newEv libcudart.so.12 sm_86
    assert_verdict "cannot run: extension-python"
    extension conv/_C.cpython-311-x86_64-linux-gnu.so _ZN3c103newEv libcudart.so.12 sm_86
    cuda_file "$ROOTFS$SITE/nvidia/cuda_cupti/lib/libcheckpoint.so" sm_90
    assert_verdict runs
    cuda_file "$ROOTFS$SITE/nvidia/dali/libdali_kernels.so" sm_90
    assert_warned kernels-unsupported DALI
    mv "$ROOTFS$SITE"/nvidia/{dali,other}
    assert_verdict "runs in part: kernels-unsupported"
    mv "$ROOTFS$SITE"/nvidia{/,_}other
    assert_verdict "runs in part: kernels-unsupported"
}

@test "torchvision must have PyTorch's CUDA major, and bitsandbytes a library for it" {
    package_add torchvision torchvision-0.20.1
    extension torchvision/_C.so _ZN3c103newEv libcudart.so.11.0 sm_86
    image_libraries /usr/local/lib libcudart.so.11.0
    assert_warned extension-cuda-mismatch "built for CUDA 11, and will not load with a PyTorch for CUDA 12.4"
    rm -r "$ROOTFS$SITE/torchvision"
    package_add bitsandbytes bitsandbytes-0.49.1
    cuda_file "$ROOTFS$SITE/bitsandbytes/libbitsandbytes_cuda118.so" sm_86 libcudart.so.11.0
    assert_warned bitsandbytes-no-library libbitsandbytes_cuda124.so
    cuda_file "$ROOTFS$SITE/bitsandbytes/libbitsandbytes_cuda124.so" sm_86 libcudart.so.12
    assert_verdict runs
    assert_verdict "runs in part: bitsandbytes-no-library" --env BNB_CUDA_VERSION=130
}

@test "vLLM needs a compiler for Triton, FlashInfer needs nvcc, and vLLM's kernels for one sm are optional" {
    package_add vllm vllm-0.10.2
    extension vllm/_C.abi3.so _ZN3c103newEv libcudart.so.12 sm_86
    extension vllm/_flashmla_C.abi3.so _ZN3c103newEv libcudart.so.12 sm_90a
    image_script /usr/local/bin/vllm '#!/usr/local/bin/python' 'from vllm.entrypoints.cli.main import main'
    runs vllm serve
    assert_warned triton-no-compiler "vLLM 0.10.2 needs a C compiler"
    assert_verdict "cannot run: triton-no-compiler"
    image_script /usr/bin/gcc '#!/bin/sh'
    assert_says "needs Python.h"
    image_file /usr/local/include/python3.11/Python.h
    assert_says "not looked at: whether vLLM 0.10.2 can do without Triton"
    triton_add 3.2.0 12.4
    assert_verdict runs
    package_add flashinfer flashinfer_python-0.5.0
    assert_verdict "runs in part: flashinfer-no-nvcc"
    package_add flashinfer_jit_cache flashinfer_jit_cache-0.5.0
    assert_silent
}

@test "CTranslate2 4.4 needs cuDNN 8 where the loader looks, whatever PyTorch has" {
    wheel_add cudnn nvidia_cudnn_cu12-9.1.0.70 libcudnn.so.9 libcudnn_ops.so.9
    image_libraries /usr/local/lib libcublas.so.12
    image_file /train.py 'import faster_whisper'
    package_add ctranslate2 ctranslate2-4.4.0
    package_add faster_whisper faster_whisper-1.0.3
    cuda_file "$ROOTFS$SITE/ctranslate2.libs/libctranslate2-0a1b2c3d.so.4.4.0" sm_86 libcudnn-463fd6d5.so.8.9.7 '-Wl,-rpath,$ORIGIN'
    image_libraries "$SITE/ctranslate2.libs" libcudnn-463fd6d5.so.8.9.7
    assert_warned cudnn-missing "CTranslate2 4.4.0 needs cuDNN 8" libcudnn_ops_infer.so.8 "cuDNN 9.1.0 in"
    assert_verdict "cannot run: cudnn-missing"
    mv "$ROOTFS$SITE"/ctranslate2-{4.4.0,4.5.0}.dist-info
    assert_says "fix   add $SITE/nvidia/cudnn/lib to LD_LIBRARY_PATH"
    assert_verdict runs --env "LD_LIBRARY_PATH=$SITE/nvidia/cudnn/lib"
}

@test "a script that runs a venv's Python, or activates an environment, is judged as that Python is" {
    venv_add /app/.venv
    torch_add 12.4 sm_90
    python_add /opt/conda/envs/gpu
    mkdir "$ROOTFS/opt/conda/envs/gpu/conda-meta"
    torch_add 12.4 sm_80
    image_script /run.sh '#!/bin/sh' 'APP=/app' '"$APP/.venv/bin/python" -m server'
    image_file /server.py 'import torch'
    image_file /app/main.py 'import torch'
    runs /run.sh
    assert_warned kernels-unsupported /app/.venv
    assert_verdict "cannot run: kernels-unsupported"
    image_script /usr/local/bin/uv '#!/bin/sh'
    assert_verdict "cannot run: kernels-unsupported" --command "uv run --directory /app main.py"
    image_script /usr/local/bin/conda '#!/usr/local/bin/python' 'from conda.cli import main'
    assert_verdict runs --command "conda run -n gpu python /train.py"
    ln -s sh "$ROOTFS/bin/bash"
    image_script /run.sh '#!/bin/bash' 'eval "$(conda shell.bash hook)"' 'conda activate gpu' 'exec python "$@"'
    assert_verdict runs
}

@test "a 64 MiB /dev/shm is named under several GPUs, and not under one" {
    configure '(.mounts[] | select(.destination == "/dev/shm").options) += ["size=65536k"]'
    assert_silent
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_warned shm-too-small "only 64 MiB" --shm-size
    assert_verdict "runs: shm-too-small"
    assert_verdict runs --env NCCL_SHM_DISABLE=1
    configure '(.mounts[] | select(.destination == "/dev/shm").options) += ["size=1g"]'
    assert_silent
}

@test "torchaudio must have PyTorch's CUDA minor too" {
    package_add torchaudio torchaudio-2.5.1
    extension torchaudio/lib/libtorchaudio.so _ZN3c103newEv libcudart.so.12 sm_86
    extension torchaudio/lib/libctc_prefix_decoder.so _ZN3c103newEv libcudart.so.12 sm_86
    image_file /train.py 'import torchaudio'
    image_file "$SITE/torchaudio/version.py" "__version__ = '2.5.1+cu124'"
    assert_verdict runs
    image_file "$SITE/torchaudio/version.py" "__version__ = '2.5.1+cu121'"
    assert_warned extension-cuda-mismatch "built for CUDA 12.1, and will not load with a PyTorch for CUDA 12.4"
    assert_verdict "cannot run: extension-cuda-mismatch"
}
