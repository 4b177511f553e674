# LangChain.js on node-llama-cpp, with PM2, from the npm registry, Node 22, and CUDA 12.9's runtime.
download() {
    if ! command -v npm >/dev/null; then
        echo "no npm: leaving out LangChain.js" >&2
        return 0
    fi
    conda_install "$1" /opt/node nodejs=22
    conda_install "$1" /usr/local/cuda cuda-cudart libcublas cuda-version=12.9
    npm install --silent --ignore-scripts --legacy-peer-deps --save-exact --prefix "$1/app" @langchain/community@1.1.29 \
        @langchain/core@1 node-llama-cpp@3.21.1 pm2@7 >&2
}
