# PyTorch Geometric on PyTorch 2.10 for CUDA 12.9, in root's home, where Miniforge's installer puts it.
download() {
    conda_install "$1" /root/miniforge3 pytorch_geometric=2.7.0 \
        pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 cuda-version=12.9
}
