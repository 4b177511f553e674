# Five public cases in which a GPU was present and hours were lost. Each test fails as its case did, then is mended.
# The packages are real, from conda-forge; the hosts are simulated.

load ../support/common
load ../support/inspect

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
    runs python
}

@test "spaCy that finds no GPU is told which CuPy suits the driver and the card" {
    only_gpu "Quadro P4000" 6.1 510.73.05 11060
    conda_image spacy cuda-11.7
    assert_warned thinc-no-cupy "spaCy 3.4.4 will find no GPU" "-c conda-forge cupy cuda-version=11.8" "Quadro P4000 (sm_61)"

    conda_image cupy-13
    assert_warned cuda-too-new "CuPy 13.6.0 is built for CUDA 13" "cupy cuda-version=11.8\`; a newer driver alone would not help"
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
    assert_output --partial "needs cudnn<8.6, but it has cuDNN 8.9.7"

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
    assert_warned cuda-too-new "ONNX Runtime 1.22.0 is built for CUDA 12" "pip install onnxruntime-gpu==1.17.1"
    two_a5000 550.54.14 12040
    assert_warned cuda-library-missing libcudart.so.12 libcublas.so.12
    conda_image onnxruntime-1.22 cuda-12.9 cudnn-8.9
    assert_findings cudnn-missing
    assert_warned cudnn-missing "needs cuDNN 9"

    conda_image onnxruntime-1.22 cuda-12.9 cudnn-9.10
    assert_silent
    assert_outcome runs
}

# The real Vulkan loader loads both drivers, and the container can open both cards' nodes.
assert_vulkan_has_both_cards() {
    run -0 start 'LD_DEBUG=libs vulkaninfo --summary 2>&1; probe open /dev/nvidia0 /dev/dri/renderD168'
    assert_line --regexp 'calling init: /usr/lib/gpu-hook/.*libvulkan_radeon.so'
    assert_line --regexp 'calling init: /usr/lib/gpu-hook/.*lib(EGL|GLX)_nvidia.so'
}

@test "Burn on wgpu gets both cards' Vulkan drivers from a host without NVIDIA's ICD file, and doctor says how to mend it" {
    need_download debian
    only_gpu "GeForce RTX 2080 Ti" 7.5
    amd_add
    mesa_install
    bundle_overlay "$FIELD/debian"
    cp "$BUILD/sim/probe" "$ROOTFS/usr/bin/"
    ask GPU_HOOK_DEVICES=all GPU_HOOK_CAPABILITIES=graphics
    icd_advice() { gpu-hook doctor --json | jq -r '.findings[] | select(.id == "host-icd-missing").fix'; }

    mv /usr/share/vulkan/icd.d/nvidia_icd.json "$WORK/"
    assert_vulkan_has_both_cards
    assert_regex "$(icd_advice)" nvidia-vulkan-icd

    mv "$WORK/nvidia_icd.json" /usr/share/vulkan/icd.d/
    assert_vulkan_has_both_cards
    assert_equal "$(icd_advice)" ""
}

@test "ParlAI on WSL2 is told of the Windows toolkit and of the sm gap, then compiles where PyTorch looks" {
    need_download debian
    need_download toolkit-12.2
    host_end
    host_begin
    host_wsl
    windows_toolkit_add
    bundle_overlay "$FIELD/debian"
    conda_image pytorch-1.10
    runs python
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_warned kernels-ptx-only "GeForce RTX 3080 (sm_86) runs PyTorch 1.10.0 only through PTX"
    ask CUDA_DISABLE_PTX_JIT=1
    assert_outcome "cannot run"
    ask CUDA_DISABLE_PTX_JIT=0 GPU_HOOK_CAPABILITIES=nvcc "CUDA_HOME=$(echo /mnt/c/Program*/*/CUDA/*)"
    assert_stopped nvcc-windows

    mkdir /usr/local/cuda-12.2
    mount --bind "$FIELD/toolkit-12.2" /usr/local/cuda-12.2
    assert_warned torch-cuda-home "which is a Windows toolkit"
    configure '.process.env |= map(select(startswith("CUDA_HOME=") | not))'
    assert_warned torch-nvcc-mismatch "built for CUDA 10.2" "nvcc 12.2"

    conda_image pytorch-2.10 cuda-12.9 cudnn-9.10
    assert_silent
    assert_outcome runs
    cp "$TESTS/gpu/square.cu" "$ROOTFS/"
    run -0 start '/usr/local/cuda/bin/nvcc -arch=sm_86 -o /square /square.cu'
    run -0 gpu-hook inspect "$ROOTFS/square"
    assert_line "  cubins   sm_86"
}
