# PyTorch 1.10 for CUDA 10.2: cubins up to sm_75, and PTX for compute_50.
download() {
    conda_unpack "$1" python=3.7 pytorch=1.10.0=cuda102py37h689c94d_1 cudatoolkit=10.2.89=hdec6ad0_13 cudnn=7.6.5.32
}
