# Theano, with no pygpu.
download() {
    conda_unpack "$1" python=3.7 theano=1.0.5=py37hd23a5d3_3
}
