# Five public cases in which a GPU was present and hours were lost. Each test fails as its case did, then is mended.
# The packages are real, from conda-forge; the hosts are simulated.

load ../support/common
load ../support/inspect

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
    runs python -c pass
}

@test "spaCy that finds no GPU is told which CuPy suits the driver and the card" {
    only_gpu "Quadro P4000" 6.1 510.73.05 11060
    conda_image spacy cuda-11.7
    assert_warned thinc-no-cupy "spaCy 3.4.4 will find no GPU" "install cupy-cuda11x" "Quadro P4000 (sm_61)"

    conda_image cupy-13
    assert_warned cuda-too-new "CuPy 13.6.0 is built for CUDA 13" "install cupy-cuda11x; a newer driver would not help"
    conda_image spacy cupy-11
    assert_warned cuda-library-missing "CuPy 11.6.0 needs libcudart.so.11.0, libnvrtc.so.11.2"

    conda_image spacy cupy-11 cuda-11.7
    assert_silent
    assert_outcome runs
}

@test "Merlin on Theano is told of the old device flag, then of pygpu, then of CUDA's libraries" {
    conda_image theano
    ask THEANO_FLAGS=mode=FAST_RUN,device=gpu0,floatX=float32
    assert_warned theano-old-device "Theano 1.0.5 rejects device=gpu0" "set device=cuda0"
    ask THEANO_FLAGS=mode=FAST_RUN,device=cuda0,floatX=float32
    assert_warned theano-no-pygpu "will run on the CPU" "pygpu 0.7.6"
    conda_image theano pygpu
    assert_warned cuda-library-missing "pygpu 0.7.6 needs libnvrtc.so, libcublas.so"

    conda_image theano pygpu cuda-11.7
    assert_silent
    run -0 start 'probe load libcuda.so'
}

two_a5000() {
    only_gpu "RTX A5000" 8.6 "$@"
    gpu_add 1 0000:41:00.0 "RTX A5000" nvidiartx 8.6 24564
}

# cuDNN 8.5 is not among the downloads, so the mended image has an empty library of that name.
@test "a pinned CUDA and cuDNN are verified at each start" {
    two_a5000 515.65.01 11070
    ask 'GPU_HOOK_REQUIRE=cuda>=11.7,cudnn>=8.5,cudnn<8.6'
    conda_image pygpu cuda-11.7 cudnn-8.9
    assert_stopped require-cudnn
    assert_output --partial "cuDNN 8.9.7 in the image"

    conda_image pygpu cuda-11.7
    make_library "$ROOTFS/usr/local/lib/libcudnn.so.8.5.0" libcudnn.so.8
    ln -s libcudnn.so.8.5.0 "$ROOTFS/usr/local/lib/libcudnn.so.8"
    assert_silent
    two_a5000 510.73.05 11060
    assert_stopped require-cuda
}

@test "ONNX Runtime is told when its provider's CUDA or cuDNN major is not in the image" {
    two_a5000 515.65.01 11070
    conda_image onnxruntime-1.22 cuda-11.7 cudnn-8.9
    assert_warned cuda-too-new "ONNX Runtime 1.22.0 is built for CUDA 12" "onnxruntime-gpu 1.17 (CUDA 11, cuDNN 8)"
    two_a5000 550.54.14 12040
    assert_warned cuda-library-missing libcudart.so.12 libcublas.so.12
    conda_image onnxruntime-1.22 cuda-12.9 cudnn-8.9
    assert_findings cudnn-missing
    assert_warned cudnn-missing "needs cuDNN 9"

    conda_image onnxruntime-1.22 cuda-12.9 cudnn-9.10
    assert_silent
    assert_outcome runs
}
