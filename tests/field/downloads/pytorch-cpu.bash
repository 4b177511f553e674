# A CPU-only build of PyTorch.
download() {
    conda_unpack "$1" python=3.11 pytorch=2.10.0=cpu_generic_py311_hf96630c_3
}
