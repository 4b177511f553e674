# Images that nobody who wrote inspection had seen when they were first scored. score.bash says what each image_NAME sets.
# shellcheck disable=SC2016,SC2034  # containers expand the quoted scripts; score.bash reads the variables

image_baselines() {
    layers corpus-baselines
    app_add baselines_train.py /app/train.py
    image_script /app/entrypoint.sh '#!/bin/bash' 'set -e' 'ENV_NAME=${ENV_NAME:-rl}' \
        'export PATH="/opt/conda/envs/$ENV_NAME/bin:$PATH"' 'exec python -u "$@"'
    limited_command ./entrypoint.sh train.py
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# The script comes from a tutorial that was written before Gym became Gymnasium.
image_baselines_with_old_gym() {
    image_baselines
    sed -i 's/^import gymnasium as gym/import gym/' "$ROOTFS/app/train.py"
}

image_pyro() {
    layers corpus-pyro
    path_add /opt/conda/bin
    app_add pyro_fit.ipynb /app/fit.ipynb
    limited_command papermill fit.ipynb /tmp/fitted.ipynb
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# Papermill does not bring a kernel along, and none was asked for.
image_pyro_without_kernel() {
    image_pyro
    conda_remove /opt/conda ipykernel
    rm -rf "$ROOTFS"/opt/conda/lib/python3.13/site-packages/ipykernel* "$ROOTFS/opt/conda/share/jupyter/kernels"
}

image_timm() {
    layers corpus-timm
    path_add /opt/conda/bin
    ask GRADIO_ANALYTICS_ENABLED=False HF_HUB_OFFLINE=1
    app_add timm_demo.py /app/app.py
    limited_command python app.py
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# CMD ["python", "$APP"]: with no shell, nothing expands the variable.
image_timm_with_unexpanded_variable() {
    image_timm
    ask APP=app.py
    limited_command python '$APP'
}

# It wants its models before it wants the GPU, so the truth starts the command for its help, and then asks for the GPU.
image_easyocr() {
    layers corpus-easyocr
    path_add /opt/conda/bin
    COMMAND=(easyocr -l en -f /data/scan.png --gpu True)
    LOAD='timeout 400 easyocr --help && timeout 400 python -c "import easyocr, torch; torch.cuda.init()"'
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# Slimmed by deleting cuDNN, which the base image was thought to have.
image_easyocr_without_cudnn() {
    image_easyocr
    rm "$ROOTFS"/opt/conda/lib/libcudnn*
}

image_fastai() {
    layers corpus-fastai
    path_add /opt/conda/bin
    image_file /app/classifier/__init__.py
    app_add fastai_train.py /app/classifier/train.py
    configure '.process.user = {uid: 1000, gid: 1000} | del(.process.capabilities)'
    ask HOME=/tmp
    limited_command python -m classifier.train
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

image_equinox() {
    layers corpus-equinox
    path_add /opt/conda/bin
    ask JAX_PLATFORMS=cuda
    app_add equinox_train.py /app/train.py
    limited_command /bin/sh -c 'python train.py 2>&1 | tee /tmp/train.log'
    # With no GPU, JAX gives up before it loads its plugin.
    LOAD="probe load /opt/conda/lib/python3.12/site-packages/jax_plugins/xla_cuda12/xla_cuda_plugin.so; $LOAD"
    CODE=xla_cuda_plugin REACHES="initialize backend 'cuda'"
}

# The variable was set for the tests that run during the build, and stayed.
image_equinox_held_to_cpu() {
    image_equinox
    ask JAX_PLATFORMS=cpu
}

image_hipblas() {
    layers corpus-hipblas
    configure '.process.cwd = "/usr/libexec/rocm/libhipblas0-tests"'
    limited_command ./hipblas-test '--gtest_filter=*axpy*'
    VENDOR=amd CODE=librocblas REACHES='cannot get device count'
}

image_dask() {
    layers corpus-dask
    ask CONDA_PREFIX=/opt/conda
    app_add dask_scale.py /app/scale.py
    limited_command /opt/conda/bin/python scale.py
    ENTER='env PATH=/opt/conda/bin:/usr/bin' COMPILE=cupy REACHES=cudaErrorNoDevice
}

# As after `pip install cupy-cuda12x` on a base that has CUDA's runtime and no NVRTC.
image_dask_without_nvrtc() {
    image_dask
    conda_remove /opt/conda cuda-nvrtc
}

image_pyfai() {
    layers corpus-pyfai
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    app_add pyfai_integrate.py /app/integrate.py
    limited_command python3 integrate.py
    OPENCL=yes REACHES='^no OpenCL GPU'
}

# The command says "python", and Debian has only "python3".
image_pyfai_without_python_link() {
    image_pyfai
    limited_command python integrate.py
}

image_qmd() {
    layers corpus-qmd
    cuda_base /opt/node/bin
    ask NODE_LLAMA_CPP_SKIP_DOWNLOAD=true
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh qmd mcp --http)
    LOAD="timeout 100 ${COMMAND[0]} qmd doctor" # the server opens the GPU at its first query, and this does at once
    CODE=libggml-cuda REACHES='calling init: .*/libggml-cuda'
}

# As after `npm install --omit=optional`: the built back ends are optional dependencies.
image_qmd_without_optional() {
    image_qmd
    rm -r "$ROOTFS/usr/local/lib/node_modules/@tobilu/qmd/node_modules/@node-llama-cpp"
}
