# timm on PyTorch 2.5 for CUDA 11.8, with Gradio.
download() {
    conda_install "$1" /opt/conda timm=1.0.27 gradio=6.8.0 \
        pytorch=2.5.1=cuda118_py310h920319e_303 torchvision=0.20.1=cuda118py310habec9e3_0
}
