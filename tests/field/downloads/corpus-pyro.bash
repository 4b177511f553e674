# Pyro on PyTorch 2.10 for CUDA 12.9, with Papermill, which runs a notebook as a job.
download() {
    conda_install "$1" /opt/conda pyro-ppl=1.9.1 papermill=2.7.0 ipykernel \
        pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 cuda-version=12.9
}
