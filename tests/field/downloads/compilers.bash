# Packages that compile kernels as they run, with CUDA 12.9's compilers and the modules that they import.
download() {
    conda_create "$1" --relocate-prefix /opt/conda --no-deps python=3.12 cuda-version=12.9 numba=0.68.0 numba-cuda=0.5.0 \
        pycuda=2025.1.2 pyopencl=2026.1.1 ocl-icd openmm=8.6.0 triton=3.3.0 \
        llvmlite mako numpy platformdirs pytools setuptools siphash24 typing_extensions \
        cuda-{nvvm-impl,nvvm-tools,nvcc-tools,nvrtc,cudart,cudart_linux-64}
}
