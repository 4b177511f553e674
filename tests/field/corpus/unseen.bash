# Images that nobody who wrote inspection had seen when they were first scored. score.bash says what each image_NAME sets.
# shellcheck disable=SC2016,SC2034  # containers expand the quoted scripts; score.bash reads the variables

# limited_command WORD...: the image's command, which the truth starts with a time limit.
limited_command() {
    COMMAND=("$@") LOAD="timeout 400 ${*@Q}"
}

image_geometric() {
    layers corpus-geometric
    chmod 700 "$ROOTFS/root" # as Debian has it
    path_add /root/miniforge3/bin
    app_add geometric_train.py /app/train.py
    limited_command python train.py
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# A USER line was added to satisfy a policy, and the environment is still in root's home.
image_geometric_as_user() {
    image_geometric
    configure '.process.user = {uid: 1000, gid: 1000} | del(.process.capabilities)'
}

image_keras() {
    layers corpus-keras
    path_add /opt/conda/bin
    ask KERAS_BACKEND=torch
    app_add keras_fit.py /app/fit.py
    limited_command /bin/sh -c 'python -u fit.py'
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# The variable was set only in the developer's shell, so Keras looks for TensorFlow.
image_keras_without_backend() {
    image_keras
    configure '.process.env |= map(select(startswith("KERAS_BACKEND=") | not))'
}

image_monai() {
    layers corpus-monai
    path_add /opt/conda/bin
    app_add monai_viewer.py /app/viewer.py
    app_add monai_model.py /app/segmentation/model.py
    COMMAND=(streamlit run viewer.py --server.port=8501 --server.address=0.0.0.0)
    LOAD='timeout 400 streamlit version && timeout 400 python viewer.py' # Streamlit runs the page only for a browser
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# `COPY *.py ./` left the application's own package behind.
image_monai_without_own_package() {
    image_monai
    rm -r "$ROOTFS/app/segmentation"
}

# The truth gives it a checkpoint of one tensor, which it loads straight onto the GPU.
image_whisper() {
    layers corpus-whisper
    path_add /opt/conda/bin
    limited_command whisper /data/talk.wav --model /models/small.pt --device cuda --output_dir /tmp
    LOAD="mkdir /models && python -c 'import torch; torch.save(torch.ones(1), \"/models/small.pt\")' && $LOAD"
    CODE='libtorch_cuda\.so' REACHES='deserialize object on a CUDA device'
}

image_ultralytics() {
    layers corpus-ultralytics
    path_add /opt/conda/bin
    ask YOLO_OFFLINE=true YOLO_CONFIG_DIR=/tmp
    limited_command yolo detect train model=yolo11n.yaml data=/data/parts.yaml pretrained=False device=0
    LOAD="timeout 400 python -c 'import torchvision.ops'; $LOAD" # for validation, which comes after the GPU is chosen
    CODE='libtorch_cuda\.so|torchvision/_C' REACHES="Invalid CUDA 'device=0'"
}

# Slimmed by deleting X11's libraries, which a server seemed not to need. OpenCV links them.
image_ultralytics_without_x11() {
    image_ultralytics
    conda_remove /opt/conda libxcb xorg-libx11
}

image_spacy() {
    layers corpus-spacy
    path_add /opt/conda/bin
    ask CONDA_PREFIX=/opt/conda
    image_file /app/config.cfg '[nlp]' 'lang = "en"' 'pipeline = ["ner"]'
    limited_command python -m spacy train config.cfg --output /tmp/model --gpu-id 0
    COMPILE=thinc REACHES='No GPU devices'
}

# As after `pip install spacy`, without the extra for CUDA.
image_spacy_without_cupy() {
    image_spacy
    conda_remove /opt/conda cupy cupy-core
    rm -rf "$ROOTFS"/opt/conda/lib/python3.12/site-packages/cupy*
}

# As the solver installs it when only spaCy and CuPy are asked for: Typer no longer brings Click along.
image_spacy_without_click() {
    image_spacy
    conda_remove /opt/conda click
    rm -rf "$ROOTFS"/opt/conda/lib/python3.12/site-packages/click{,-*}
}

image_numpyro() {
    layers "${1:-corpus-numpyro}"
    path_add /opt/conda/bin
    ask XLA_PYTHON_CLIENT_PREALLOCATE=false
    app_add numpyro_sample.py /app/sample.py
    limited_command python3 /app/sample.py
    # With no GPU, JAX gives up before it loads its plugin.
    LOAD="probe load /opt/conda/lib/python3.12/site-packages/jax_plugins/xla_cuda12/xla_cuda_plugin.so; $LOAD"
    CODE=xla_cuda_plugin REACHES='CUDA_ERROR_NO_DEVICE'
}

image_numpyro_for_cpu() {
    image_numpyro corpus-numpyro-cpu
}

image_libtorch() {
    layers corpus-libtorch
    ask LD_LIBRARY_PATH=/opt/libtorch/lib
    limited_command /app/score
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# The variable is set in ~/.bashrc, which a shell that runs a command does not read.
image_libtorch_with_path_in_bashrc() {
    layers corpus-libtorch
    echo 'export LD_LIBRARY_PATH=/opt/libtorch/lib' >>"$ROOTFS/root/.bashrc"
    limited_command /bin/bash -c ./score
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

image_ufo() {
    layers corpus-ufo
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    image_script /usr/local/bin/reconstruct '#!/bin/bash' 'set -euo pipefail' 'input=${1:?a folder of sinograms}' \
        'ufo-launch read path="$input" ! fft ! filter ! ifft ! backproject ! write filename="${2:-/tmp}/slices.tif"'
    limited_command reconstruct /data/sinograms
    OPENCL=yes REACHES='[Pp]latform|OpenCL'
}

image_langchain() {
    layers corpus-langchain
    cuda_base /app/node_modules/.bin:/opt/node/bin
    ask NODE_ENV=production NODE_LLAMA_CPP_SKIP_DOWNLOAD=true
    app_add langchain_server.mjs /app/server.mjs
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh pm2-runtime start server.mjs)
    LOAD="timeout 200 ${COMMAND[0]} sh -c 'pm2-runtime --version && node server.mjs'" # PM2 would start it again and again
    CODE=libggml-cuda REACHES='calling init: .*/libggml-cuda'
}

# The last stage begins FROM node:22-slim, which has no CUDA. The package falls back to the processor.
image_langchain_on_plain_node() {
    layers corpus-langchain
    rm -r "$ROOTFS/usr/local/cuda"
    path_add /app/node_modules/.bin:/opt/node/bin
    ask NODE_ENV=production NODE_LLAMA_CPP_SKIP_DOWNLOAD=true
    app_add langchain_server.mjs /app/server.mjs
    COMMAND=(pm2-runtime start server.mjs)
    LOAD="timeout 200 sh -c 'pm2-runtime --version && node server.mjs'"
    CODE=libggml-cuda REACHES='calling init: .*/libggml-cuda'
}
