# Real frameworks from conda-forge, beyond those of the stories, on simulated hosts.

load ../support/common
load ../support/inspect

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    runs python
}

@test "a healthy PyTorch on an older minor's driver starts without a word, even when enforced" {
    conda_image pytorch-2.10 cuda-12.9 cudnn-9.10
    ask GPU_HOOK_INSPECT=enforce
    assert_silent
    assert_outcome runs
    run -0 gpu-hook inspect "$BUNDLE"
    assert_line "  cuDNN    needs 9.10, finds 9.10.2"
    assert_line 'ENV GPU_HOOK_REQUIRE_CUDNN="cudnn>=9.10,cudnn<10"'
}

@test "PyTorch for CUDA 12 is refused on a CUDA 11 driver, with a build that would do" {
    only_gpu "RTX A5000" 8.6 515.65.01 11070
    conda_image pytorch-2.10 cuda-12.9 cudnn-9.10
    ask GPU_HOOK_INSPECT=enforce
    assert_stopped cuda-too-new
    assert_output --partial "-c conda-forge 'pytorch=2.5.1=cuda118*'\`, or install driver 525.60.13 or later"
}

@test "conda's CPU-only PyTorch is named" {
    conda_image pytorch-cpu
    assert_warned no-cuda-build "PyTorch 2.10.0 is a CPU-only build"
}

@test "JAX is silent with its libraries, and is told of a missing cuDNN" {
    conda_image jax cuda-12.9 cudnn-9.10
    assert_silent
    assert_outcome runs
    conda_image jax cuda-12.9
    assert_warned cudnn-missing "JAX 0.10.2 needs cuDNN 9" "nvidia-cudnn-cu12>=9.8,<10"
}

@test "TensorFlow is silent with its libraries, runs on a later GPU through PTX, and is told of another CUDA's" {
    conda_image tensorflow cuda-11.7 cudnn-8.9
    assert_silent
    assert_outcome runs
    assert_equal "$(check_json .outcome --sm 120 --driver 580.65.06)" "runs through PTX"
    conda_image tensorflow cuda-12.9 cudnn-9.10
    assert_findings cuda-library-missing cudnn-missing
}

@test "an ONNX Runtime with no PTX cannot run on a GPU beside its targets, and its two dist-infos are no conflict" {
    conda_image onnxruntime-1.30 cuda-12.9 cudnn-9.10
    assert_silent
    assert_equal "$(check_json .outcome --sm 120 --driver 580.65.06)" runs
    assert_equal "$(check_json '.findings[].id' --sm 121 --driver 580.65.06)" kernels-unsupported
    conda_image onnxruntime-1.30 cuda-12.9
    ask GPU_HOOK_INSPECT=enforce
    assert_warned cudnn-missing "for some operations"
}

@test "a real cuDNN tells its version from the binary when its file's name does not" {
    need_download cudnn-9.10
    mkdir -p "$ROOTFS/usr/local/lib"
    cp -L "$FIELD"/cudnn-9.10/lib/libcudnn{,_graph}.so.9 "$ROOTFS/usr/local/lib/"
    ask 'GPU_HOOK_REQUIRE=cudnn>=9.11'
    assert_refused require-cudnn "cuDNN 9.10.2"
}
