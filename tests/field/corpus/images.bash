# The corpus: complete environments on Debian 13, started as real images start them. Each image_NAME sets
#   LOAD      a command that really loads what the image's command would; it fails if the loader does
#   CODE      a pattern for the names of the loaded files whose kernels that command needs (model-labelled)
#   OPTIONAL  a command that loads an installed package which the image's command can do without; may be empty
# shellcheck disable=SC2016,SC2034  # containers expand the quoted scripts; truth.bash reads the variables

# layers DOWNLOAD...: a bundle with those over the base.
layers() {
    local name lower=
    for name in "$@" debian-13; do
        need_download "$name"
        lower+=:$FIELD/$name
    done
    bundle_overlay "${lower#:}"
    cp "$BUILD/sim/probe" "$ROOTFS/usr/local/bin/"
    ask NVIDIA_VISIBLE_DEVICES=all
    configure '.process.cwd = "/app"'
    mkdir -p "$ROOTFS/app"
    OPTIONAL='' CODE=none
}

# extension_add DOWNLOAD: its packages go into SITE, as pip would put them there without asking what else is.
extension_add() {
    local path
    need_download extensions
    for path in "$FIELD/extensions/$1"/lib/python3.*/site-packages/*; do
        if [[ -d $path ]]; then mkdir -p "$ROOTFS$SITE/${path##*/}"; else touch "$ROOTFS$SITE/${path##*/}"; fi
        mount --bind "$path" "$ROOTFS$SITE/${path##*/}"
    done
}

# python_loads STATEMENT [LIBRARY...]
python_loads() {
    echo "python -c '$1; import ctypes, sys; [ctypes.CDLL(name) for name in sys.argv[1:]]' ${*:2}"
}

# python_image DOWNLOAD PREFIX STATEMENT: `python main.py`, which begins so.
python_image() {
    layers "$1"
    ask "PATH=$2/bin:/usr/local/bin:/usr/bin:/bin"
    SITE=$(realpath "$ROOTFS$2"/lib/python3.??/site-packages)
    SITE=${SITE#"$ROOTFS"}
    image_file /app/main.py "$3"
    COMMAND=(python main.py) LOAD=$(python_loads "$3")
}

image_llama_cuda12() {
    layers corpus-llama-cuda12
    image_script /entrypoint.sh '#!/bin/bash' 'set -euo pipefail' 'export PATH="${LLAMA_HOME:-/opt/llama}/bin:$PATH"' \
        'exec llama-server "$@"'
    COMMAND=(/entrypoint.sh --port 8080) LOAD='/entrypoint.sh --version' CODE=libggml-cuda
}

image_llama_cuda13() {
    layers corpus-llama-cuda13
    image_script /usr/local/bin/pixi '#!/bin/sh' ': PIXI_PROJECT_MANIFEST' # stands in for pixi, which the download lacks
    COMMAND=(pixi run llama-cli) LOAD='.pixi/envs/default/bin/llama-cli --version' CODE=libggml-cuda
}

image_ollama() {
    local folder=/opt/ollama/lib/ollama/cuda_v13
    layers corpus-ollama
    COMMAND=(/opt/ollama/bin/ollama serve) CODE=libggml-cuda
    LOAD="LD_LIBRARY_PATH=$folder probe load $folder/libggml-cuda.so"
}

image_torch_cuda12() {
    python_image corpus-torch-cuda12 /opt/conda/envs/train 'import torch'
    COMMAND=(torchrun --standalone main.py) CODE='libtorch_cuda\.so'
}

# conda's RPATH outranks the variable, so this old library does no harm.
image_torch_with_old_nvjitlink() {
    image_torch_cuda12
    need_download extensions
    mkdir -p "$ROOTFS/opt/cuda"
    cp -L "$FIELD/extensions/nvjitlink/lib/libnvJitLink.so.12" "$ROOTFS/opt/cuda/"
    ask LD_LIBRARY_PATH=/opt/cuda
}

image_torch_beside_flash_attn() {
    image_torch_cuda12
    extension_add flash-attn
    image_file /app/main.py 'import torch' 'try:' '    import flash_attn' 'except ImportError:' '    pass'
    OPTIONAL=$(python_loads 'import torch' "$SITE/flash_attn_2_cuda*.so")
}

image_torch_using_flash_attn() {
    image_torch_beside_flash_attn
    image_file /app/main.py 'import torch' 'from flash_attn import flash_attn_func'
    LOAD=$OPTIONAL OPTIONAL=
}

image_torch_using_bitsandbytes() {
    image_torch_cuda12
    extension_add bitsandbytes
    cp -r "$ROOTFS$SITE/setuptools/_vendor/packaging" "$ROOTFS$SITE/"
    image_file /app/main.py 'import torch, bitsandbytes'
    LOAD=$(python_loads 'import torch' "$SITE/bitsandbytes/libbitsandbytes_cuda129.so") CODE+='|libbitsandbytes'
}

image_vllm_on_another_torch() {
    image_torch_cuda12
    extension_add vllm
    COMMAND=(python -m vllm.entrypoints.openai.api_server) LOAD=$(python_loads 'import torch' "$SITE/vllm/_C.abi3.so")
}

image_torchvision_cuda11() {
    python_image corpus-torch-cuda11 /opt/conda 'import torch, torchvision'
    image_script /start.sh '#!/bin/sh' 'cd "$(dirname "$0")/app"' 'if [ $# -eq 0 ]; then set -- main.py; fi' 'python "$@"'
    COMMAND=(/start.sh) CODE='libtorch_cuda\.so|torchvision/_C'
}

image_torchvision_for_another_torch() {
    python_image corpus-torch-cuda11 /opt/conda 'import torch, torchvision'
    extension_add torchvision
    LOAD=$(python_loads 'import torch' "$SITE/torchvision/_C.so")
}

image_cupy() {
    python_image corpus-cupy-cuda12 /opt/conda 'import cupy'
    LOAD=$(python_loads 'from cupy_backends.cuda.libs import cublas, nvrtc; nvrtc.getVersion()')
}

image_onnxruntime() {
    python_image corpus-onnxruntime /srv/env 'import onnxruntime'
    # The provider expects its host at once, so the loader is asked to bind it without starting it.
    LOAD="! LD_PRELOAD=$SITE/onnxruntime/capi/libonnxruntime_providers_shared.so LD_DEBUG= ldd -r"
    LOAD+=" $SITE/onnxruntime/capi/libonnxruntime_providers_cuda.so | tee /dev/stderr | grep -q 'not found\|undefined'"
    LOAD+=" && echo \"calling init: $SITE/onnxruntime/capi/libonnxruntime_providers_cuda.so\""
    CODE=libonnxruntime_providers_cuda
}

image_onnxruntime_without_cudnn() {
    image_onnxruntime
    rm "$ROOTFS"/srv/env/lib/libcudnn.so.9*
}

image_jax() {
    python_image corpus-jax /opt/conda 'import jax'
    LOAD=$(python_loads 'import jaxlib' "$SITE/jax_plugins/xla_cuda12/xla_cuda_plugin.so" \
        lib{cudart,cublas,cupti,cusparse}.so.12 libcufft.so.11 libcudnn.so.9)
    CODE=xla_cuda_plugin
}

image_tensorflow() {
    python_image corpus-tensorflow /opt/conda 'import tensorflow'
    LOAD=$(python_loads 'import tensorflow' libcudart.so.11.0 lib{cublas,cublasLt,cusolver,cusparse}.so.11 \
        libcufft.so.10 libcudnn.so.8) CODE=libtensorflow_cc
}

image_faiss_with_too_new_mkl() {
    python_image corpus-faiss /opt/conda 'import faiss'
}

image_xgboost() {
    python_image corpus-xgboost /opt/conda 'import xgboost'
    LOAD=$(python_loads pass /opt/conda/lib/libxgboost.so) CODE=libxgboost
}

image_gromacs() {
    layers corpus-gromacs
    COMMAND=(/opt/gromacs/bin/gmx mdrun) LOAD='/opt/gromacs/bin/gmx help' CODE=libgromacs
}

image_ffmpeg_nvenc() {
    layers corpus-ffmpeg
    ask NVIDIA_DRIVER_CAPABILITIES=compute,video
    COMMAND=(/opt/media/bin/ffmpeg -f lavfi -i testsrc=d=1 -c:v h264_nvenc -f null -)
    LOAD="${COMMAND[*]} 2>&1 | grep 'minimum required Nvidia driver'"
}

image_rocrand() {
    layers corpus-rocrand
    COMMAND=(/usr/libexec/rocm/librocrand1-tests/test_rocrand_basic) CODE=librocrand
    LOAD="${COMMAND[*]} --gtest_list_tests"
}

image_rocblas() {
    layers corpus-rocblas
    COMMAND=(/usr/libexec/rocm/librocblas0-bench/rocblas-bench) LOAD='probe load librocblas.so.0' CODE=librocblas
}

image_rocblas_without_kernels_for_gfx1100() {
    image_rocblas
    rm "$ROOTFS"/usr/lib/*/rocblas/*/library/*gfx1100*
}

image_ggml_rocm_with_no_command() {
    layers corpus-ggml-rocm
    COMMAND=(bash) LOAD='probe load /usr/lib/*/ggml/backends0/libggml-hip.so' CODE=libggml-hip
}
