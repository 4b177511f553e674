# PyTorch 2.10 for CUDA 12.9, whose libtorch_cuda.so takes 1.7 GB.
download() {
    conda_unpack "$1" python=3.13 pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 libtorch=2.10.0=cuda129_mkl_hd6d2a1f_303
}
