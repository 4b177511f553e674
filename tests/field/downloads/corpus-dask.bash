# Dask's arrays on CuPy 13 for CUDA 12.9.
download() {
    conda_install "$1" /opt/conda --no-pyc dask-core=2026.8.0 python=3.12 cupy=13.6 cuda-version=12.9
}
