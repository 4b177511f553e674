# A team's own C++ program on LibTorch 2.10 for CUDA 12.9, with no Python. It finds its libraries by LD_LIBRARY_PATH.
download() {
    local torch=$1/opt/libtorch
    conda_install "$1" /opt/libtorch libtorch=2.10.0=cuda129_mkl_hd6d2a1f_303 cuda-version=12.9
    [[ -d $torch ]] || return 0
    mkdir -p "$1/app"
    g++ -std=c++17 -I "$torch/include" -o "$1/app/score" "$HERE/corpus/apps/score.cpp" -L "$torch/lib" \
        -Wl,--no-as-needed,--allow-shlib-undefined -ltorch -ltorch_cpu -lc10
}
