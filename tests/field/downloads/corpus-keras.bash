# Keras 3 on PyTorch 2.10 for CUDA 12.9.
download() {
    conda_install "$1" /opt/conda keras=3.13.2 \
        pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 cuda-version=12.9
}
