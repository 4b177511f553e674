# CuPy for CUDA 11, for the Python of spacy.bash.
download() {
    conda_unpack "$1" python=3.9 cupy=11.6.0=py39hc3c280e_0
}
