# Ultralytics YOLO on PyTorch 2.5 and its torchvision, for CUDA 11.8.
download() {
    conda_install "$1" /opt/conda ultralytics=8.3.235 \
        pytorch=2.5.1=cuda118_py310h920319e_303 torchvision=0.20.1=cuda118py310habec9e3_0
}
