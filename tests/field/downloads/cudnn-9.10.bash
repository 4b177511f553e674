# cuDNN 9.10 for CUDA 12.
download() {
    conda_unpack "$1" libcudnn=9.10.2.21=hf7e9902_0
}
