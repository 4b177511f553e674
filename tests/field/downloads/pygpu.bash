# Theano's GPU back end.
download() {
    conda_unpack "$1" python=3.7 pygpu=0.7.6=py37hb1e94ed_1003 libgpuarray=0.7.6=h7f98852_1003
}
