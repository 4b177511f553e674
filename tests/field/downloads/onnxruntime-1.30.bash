# ONNX Runtime with no PTX, which loads cuDNN only when it needs it.
download() {
    conda_unpack "$1" python=3.14 onnxruntime=1.30.0=py314hed3df5e_202_cuda129
}
