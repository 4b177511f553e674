# The run-time libraries of CUDA 11.7.
download() {
    conda_unpack "$1" cudatoolkit=11.7.1=h4bc3d14_13
}
