# NVIDIA's forward-compatibility libraries for CUDA 12.9, from conda-forge.
download() {
    conda_unpack "$1" cuda-compat-impl=575
}
