# ONNX Runtime whose CUDA provider links CUDA 12 and cuDNN 9.
download() {
    conda_unpack "$1" python=3.12 onnxruntime=1.22.0=py312hadc37f1_200_cuda
}
