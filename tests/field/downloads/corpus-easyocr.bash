# EasyOCR on PyTorch 2.5 for CUDA 11.8.
download() {
    conda_install "$1" /opt/conda --no-pyc easyocr=1.7.2 \
        pytorch=2.5.1=cuda118_py310h920319e_303 torchvision=0.20.1=cuda118py310habec9e3_0
}
