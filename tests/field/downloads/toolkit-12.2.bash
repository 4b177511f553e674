# A self-contained CUDA toolkit, from conda-forge.
download() {
    conda_unpack "$1" cuda-{nvcc-tools,nvcc-impl,crt-tools,nvvm-tools,nvvm-impl}=12.2 \
        cuda-{nvcc-dev,crt-dev,cudart-dev,cudart-static,cudart,cccl}_linux-64=12.2
}
