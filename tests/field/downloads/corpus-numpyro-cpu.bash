# NumPyro as the solver picks it on a build machine with no GPU.
download() {
    conda_install "$1" /opt/conda numpyro=0.21.0 python=3.12 'jaxlib=*=cpu*'
}
