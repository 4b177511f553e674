# MONAI on PyTorch 2.10 for CUDA 12.9, with Streamlit.
download() {
    conda_install "$1" /opt/conda monai=1.5.2 streamlit=1.55.0 \
        pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 cuda-version=12.9
}
