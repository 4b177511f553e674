# NVIDIA's own reader of fat binaries, for the benchmark.
download() {
    conda_unpack "$1" cuda-cuobjdump=13.2
}
