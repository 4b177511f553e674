# cuDNN 8.9 for CUDA 11.
download() {
    conda_unpack "$1" cudnn=8.9.7.29=hbc23b4c_3
}
