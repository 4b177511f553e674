# QMD, a search server on node-llama-cpp, installed globally from the npm registry, Node 22, and CUDA 12.9's runtime.
download() {
    if ! command -v npm >/dev/null; then
        echo "no npm: leaving out QMD" >&2
        return 0
    fi
    conda_install "$1" /opt/node nodejs=22
    conda_install "$1" /usr/local/cuda cuda-cudart libcublas cuda-version=12.9
    npm install --silent --ignore-scripts --global --prefix "$1/usr/local" @tobilu/qmd@2.8.3 >&2
}
