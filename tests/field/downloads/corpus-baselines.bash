# Stable-Baselines3 on PyTorch 2.5 for CUDA 11.8.
download() {
    conda_install "$1" /opt/conda/envs/rl --no-pyc stable-baselines3=2.7.1 pytorch=2.5.1=cuda118_py310h920319e_303
}
