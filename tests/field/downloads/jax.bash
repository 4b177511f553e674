# JAX with its CUDA 12 plugin.
download() {
    conda_unpack "$1" python=3.12 jax=0.10.2 jaxlib=0.10.2=cuda129_py312h3bf43a3_201
}
