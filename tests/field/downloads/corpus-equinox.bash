# Equinox and Optax on JAX with its CUDA 12 plugin.
download() {
    conda_install "$1" /opt/conda --no-pyc equinox=0.13.8 optax=0.2.8 jaxlib=0.10.2=cuda129_py312h3bf43a3_201 cuda-version=12.9
}
