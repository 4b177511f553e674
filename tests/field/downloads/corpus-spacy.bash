# spaCy with CuPy 13 for CUDA 12.9. It imports Click, which its package does not ask for.
download() {
    conda_install "$1" /opt/conda spacy=3.8.14 click python=3.12 cupy=13.6 cuda-version=12.9
}
