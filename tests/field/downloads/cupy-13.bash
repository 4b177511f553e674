# CuPy for CUDA 13.
download() {
    conda_unpack "$1" python=3.11 cupy-core=13.6.0=py311h2124c9d_2
}
