# Applications with the entry points that real images give them: healthy, and broken as users break them.
# score.bash says what each image_NAME sets.
# shellcheck disable=SC2016,SC2034  # containers expand the quoted scripts; score.bash reads the variables

# What images that begin FROM nvidia/cuda inherit: its variables, and an entry point that runs a folder of hooks.
cuda_base() {
    path_add "${1:+$1:}/usr/local/nvidia/bin:/usr/local/cuda/bin"
    ask LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility
    image_file /etc/ld.so.conf.d/000_cuda.conf /usr/local/cuda/targets/x86_64-linux/lib
    chroot "$ROOTFS" ldconfig
    image_file /opt/nvidia/entrypoint.d/10-banner.sh 'echo "== CUDA =="'
    image_file /opt/nvidia/entrypoint.d/30-container-license.txt 'This image is governed by a licence.'
    image_file /opt/nvidia/entrypoint.d/50-gpu-driver-check.sh 'if ! ldconfig -p | grep -q libcuda.so.1; then' \
        '  echo "WARNING: no driver"' '  export NVIDIA_CPU_ONLY=1' 'fi'
    image_script /opt/nvidia/nvidia_entrypoint.sh '#!/bin/bash' 'shopt -s nullglob extglob' \
        'here="$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"' 'declare -a parts=( "${here}/entrypoint.d"/*@(.txt|.sh) )' \
        'shopt -u nullglob extglob' 'for part in "${parts[@]}"; do' '  case "${part}" in' '    *.txt) cat "${part}";;' \
        '    *.sh) source "${part}";;' '  esac' 'done' 'if [[ $# -eq 0 ]]; then' '  exec "/bin/bash"' 'else' '  exec "$@"' 'fi'
}

image_own_program() {
    layers corpus-own-program
    cuda_base
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh ./solver) REACHES='^no GPU' PROGRAM=/app/solver
}

# The builder's stub, linked so that the build would pass, and left on the path. A start mounts the driver's over it.
image_own_program_with_stub() {
    image_own_program
    ln -sf libcuda.so "$ROOTFS/usr/local/cuda/lib64/stubs/libcuda.so.1"
    ask LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs:/usr/local/nvidia/lib64
}

# The same path, set by an entry hook, where a start leaves the stub in place.
image_own_program_with_stub_in_hook() {
    image_own_program
    ln -sf libcuda.so "$ROOTFS/usr/local/cuda/lib64/stubs/libcuda.so.1"
    image_file /opt/nvidia/entrypoint.d/60-paths.sh 'export LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs:$LD_LIBRARY_PATH'
}

# The last stage begins FROM the "base" flavour, which has the runtime and no cuBLAS.
image_own_program_without_cublas() {
    image_own_program
    find "$ROOTFS/usr/local/cuda" -name 'libcublas*' -delete
    chroot "$ROOTFS" ldconfig
}

image_unidock() {
    layers corpus-unidock
    path_add /opt/conda/bin
    image_script /app/dock.sh '#!/usr/bin/env bash' 'set -e' ': "${OUT:=/tmp/poses}"' 'mkdir -p "$OUT"' \
        'unidock --receptor "${RECEPTOR:-/data/receptor.pdbqt}" --dir "$OUT" "$@"' 'echo "poses are in $OUT"'
    COMMAND=(./dock.sh --ligand_index /data/ligands.txt) LOAD='./dock.sh --help' REACHES=gpu_batch PROGRAM=/opt/conda/bin/unidock
}

# The script was saved on Windows.
image_unidock_with_crlf() {
    image_unidock
    sed -i 's/$/\r/' "$ROOTFS/app/dock.sh"
}

image_openmm() {
    layers corpus-openmm
    app_add openmm_simulate.py /app/simulate.py
    image_script /entrypoint.sh '#!/bin/bash' 'export CONDA_PREFIX=/opt/conda/envs/md' 'export PATH=$CONDA_PREFIX/bin:$PATH' \
        'exec "$@"'
    COMMAND=(/entrypoint.sh python -u simulate.py /data/input.pdb) ENTER=/entrypoint.sh COMPILE=openmm
    LOAD="$ENTER python -c 'from simulate import *; print(\"platform\", Platform.getPlatformByName(\"CUDA\").getName())'"
    REACHES='^platform CUDA'
}

# Slimmed by deleting the large libraries that seemed unused.
image_openmm_without_cufft() {
    image_openmm
    find "$ROOTFS/opt/conda/envs/md" -name 'libcufft*' -delete
}

image_numba() {
    layers corpus-numba
    path_add /opt/conda/bin
    app_add numba_render.py /app/render.py
    COMMAND=(/bin/sh -c 'python render.py') COMPILE=numba CUDA=11.8 REACHES=CUDA_ERROR_NO_DEVICE
}

# As after `pip install numba` alone: no toolkit.
image_numba_without_toolkit() {
    image_numba
    conda_remove /opt/conda cudatoolkit
}

image_catboost() {
    layers corpus-catboost
    path_add /opt/conda/bin
    image_file /app/trainer/__init__.py
    app_add catboost_train.py /app/trainer/__main__.py
    image_file /app/sample.csv x,y {1,2,3,4,5,6},{0,1}
    COMMAND=(python -m trainer --data sample.csv) REACHES='CUDA error 100' CODE=_catboost
}

image_cufinufft() {
    layers corpus-cufinufft
    app_add cufinufft_recon.py /app/recon.py
    COMMAND=(/opt/conda/bin/conda run --no-capture-output -n base python recon.py) REACHES=cudaErrorNoDevice CODE=libcufinufft
}

# lightgbm_image DOWNLOAD
lightgbm_image() {
    layers "$1"
    path_add /opt/conda/bin
    app_add lightgbm_train.py /app/train.py
    image_file /app/sample.csv x,y {1,2,3,4,5,6},{0,1}
    COMMAND=(python train.py --data sample.csv) REACHES='\[CUDA\]' CODE=lib_lightgbm
}

image_lightgbm() {
    lightgbm_image corpus-lightgbm
    CUDA=11.8
}

image_lightgbm_for_cpu() {
    lightgbm_image corpus-lightgbm-cpu
}

image_llama_python_for_cpu() {
    layers corpus-llama-python-cpu
    path_add /opt/conda/bin
    COMMAND=(python3 -m llama_cpp.server --model /models/model.gguf --n_gpu_layers -1) CODE=libggml-cuda
    LOAD='python3 -c "import llama_cpp.server.app, llama_cpp; print(llama_cpp.llama_print_system_info())"' REACHES=ggml_cuda_init
}

image_transformers() {
    layers corpus-transformers
    path_add /opt/conda/bin
    image_file /app/api/__init__.py
    app_add transformers_api.py /app/api/main.py
    COMMAND=(uvicorn api.main:app --host 0.0.0.0 --port 8000) CODE='libtorch_cuda\.so'
    LOAD='uvicorn --version && python -c "import api.main, torch; torch.cuda.init()"' REACHES=$TORCH_FINDS_NO_GPU
}

# The code gained an import, and the environment did not.
image_transformers_without_peft() {
    image_transformers
    sed -i 's/^from pydantic/from peft import PeftModel\n&/' "$ROOTFS/app/api/main.py"
}

image_hashcat() {
    layers corpus-hashcat
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    COMMAND=(hashcat -b -m 0 -D 2) OPENCL=yes REACHES='No devices found|No OpenCL.*platform found'
}

# As `apt-get install --no-install-recommends hashcat` leaves it.
image_hashcat_without_icd_loader() {
    image_hashcat
    chroot "$ROOTFS" dpkg --purge ocl-icd-libopencl1 >/dev/null
}

image_node_llama() {
    layers corpus-node-llama
    cuda_base /opt/node/bin
    app_add server.mjs /app/server.mjs
    jq '.scripts.start = "node server.mjs"' "$FIELD/corpus-node-llama/app/package.json" >"$ROOTFS/app/package.json"
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh npm start) CODE=libggml-cuda
    REACHES='calling init: .*/libggml-cuda' # it tries its back ends in a child, whose output it hides
}

# As after `npm ci --omit=optional`: the builds for each platform are optional packages.
image_node_llama_without_optional() {
    image_node_llama
    rm -r "$ROOTFS/app/node_modules/@node-llama-cpp"
}

image_rocsparse() {
    layers corpus-rocsparse
    COMMAND=(/usr/libexec/rocm/librocsparse0-tests/rocsparse-test '--gtest_filter=*quick*axpyi*') VENDOR=amd CODE=librocsparse
    REACHES='cannot get device count'
}

image_pycuda() {
    layers corpus-pycuda
    app_add pycuda_double.py /app/double.py
    image_script /usr/local/bin/_entrypoint.sh '#!/bin/bash' 'set -e' 'export CONDA_PREFIX=/opt/conda' \
        'export PATH="$CONDA_PREFIX/bin:$PATH"' 'for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$hook"; done' 'exec "$@"'
    ENTER=/usr/local/bin/_entrypoint.sh COMPILE=pycuda
    COMMAND=("$ENTER" python double.py) REACHES='cuInit failed'
}

# The last stage of the build leaves the compiler behind.
image_pycuda_without_nvcc() {
    image_pycuda
    conda_remove /opt/conda cuda-nvcc cuda-nvcc_linux-64 cuda-nvcc-impl cuda-nvcc-tools
}

image_pyopencl() {
    layers corpus-pyopencl
    path_add /opt/conda/bin
    app_add pyopencl_sum.py /app/total.py
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    sed -i '1i #!/usr/bin/env python3' "$ROOTFS/app/total.py"
    chmod +x "$ROOTFS/app/total.py"
    COMMAND=(./total.py) OPENCL=yes REACHES=INVALID_PLATFORM
}

# conda's ICD loader reads only its own prefix, unless that package links the system's folder there.
image_pyopencl_without_system_icds() {
    image_pyopencl
    conda_remove /opt/conda ocl-icd-system
    rm -f "$ROOTFS/opt/conda/etc/OpenCL/vendors/ocl-icd-system"
}

image_astra_for_cpu() {
    layers corpus-astra
    path_add /opt/conda/bin
    app_add astra_reconstruct.py /app/reconstruct.py
    COMMAND=(python reconstruct.py) CODE=libastra REACHES='no CUDA-capable'
}

image_hoomd() {
    layers corpus-hoomd
    path_add /opt/conda/bin
    app_add hoomd_run.py /app/run.py
    COMMAND=(bash -c 'cd /app && exec python run.py') CODE='hoomd/(md/)?_(hoomd|md)\.' REACHES='no CUDA-capable'
}

# A login shell sets PATH anew from /etc/profile, so the environment is no longer on it.
image_hoomd_in_login_shell() {
    image_hoomd
    COMMAND=(bash -lc 'cd /app && exec python run.py')
}

image_lightning_for_cpu() {
    layers corpus-lightning-cpu
    path_add /opt/conda/bin
    app_add lightning_train.py /app/train.py
    COMMAND=(python train.py) LOAD='python -c "import train, torch; torch.cuda.init()"' REACHES=$TORCH_FINDS_NO_GPU
}

image_sentence_transformers() {
    layers corpus-sentence-transformers
    path_add /opt/conda/envs/search/bin
    app_add search_wsgi.py /app/wsgi.py
    image_script /app/start.sh '#!/bin/sh' 'set -e' 'if [ -f /app/prestart.sh ]; then . /app/prestart.sh; fi' \
        'exec gunicorn --workers "${WORKERS:-1}" --bind "0.0.0.0:${PORT:-8000}" wsgi:app'
    COMMAND=(/app/start.sh) CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
    LOAD='gunicorn --version && python -c "import wsgi, torch; torch.cuda.init()"'
}

# Slimmed by deleting NCCL, which one GPU seemed not to need.
image_sentence_transformers_without_nccl() {
    image_sentence_transformers
    rm "$ROOTFS"/opt/conda/envs/search/lib/libnccl.so*
}

image_jupyter() {
    layers corpus-jupyter
    path_add /opt/conda/bin
    image_script /usr/local/bin/start-notebook.sh '#!/bin/bash' 'set -e' 'exec jupyter lab ${NOTEBOOK_ARGS} "$@"'
    COMMAND=(tini -g -- start-notebook.sh --ip 0.0.0.0) CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
    LOAD='tini -g -- start-notebook.sh --version && python -c "import ipykernel, torch; torch.cuda.init()"'
}

image_kaldi() {
    layers corpus-kaldi
    image_file /app/path.sh 'export KALDI_ROOT=/opt/kaldi' 'export PATH=$KALDI_ROOT/bin:$PATH' 'export LC_ALL=C'
    image_script /app/train.sh '#!/usr/bin/env bash' '. ./path.sh || exit 1' \
        'nnet3-train --use-gpu=yes "$1" ark:/data/egs.ark /data/final.raw 2>&1 | tee /tmp/train.log'
    COMMAND=(./train.sh /data/0.raw) CODE=libkaldi-cudamatrix REACHES='no CUDA-capable'
}

# Started from another folder, where the script does not find its path.sh.
image_kaldi_in_another_folder() {
    image_kaldi
    configure '.process.cwd = "/"'
    COMMAND=(/app/train.sh /data/0.raw)
}

image_colmap() {
    layers corpus-colmap
    path_add /opt/conda/bin
    COMMAND=(tini -- colmap patch_match_stereo --workspace_path /data/dense) PROGRAM=/opt/conda/bin/colmap
    LOAD='tini -- colmap help' REACHES='with CUDA'
}

image_leela() {
    layers corpus-leela
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    # The smallest network that it takes: one filter, and no residual block.
    awk 'BEGIN { print 1; layers = split("162 1 1 1 2 2 2 2 261364 362 1 1 1 1 92416 256 256 1", sizes)
                 for (i = 1; i <= layers; i++) for (j = sizes[i]; j > 0; j--) printf "1%s", (j > 1 ? " " : "\n") }' >"$ROOTFS/app/weights.txt"
    COMMAND=(/usr/games/leelaz --gtp --weights /app/weights.txt) OPENCL=yes REACHES=clGetPlatformIDs
}

image_node_whisper() {
    layers corpus-node-whisper
    app_add transcribe.js /app/index.js
    ask LD_LIBRARY_PATH=/usr/local/cuda/lib NODE_ENV=production
    COMMAND=(dumb-init node index.js) CODE='linux-x64-cuda/.*\.node' REACHES='calling init: .*/node-whisper-linux-x64-cuda/'
}

# CUDA's libraries were copied in, and nothing tells the loader where they are. The package falls back to the processor.
image_node_whisper_without_library_path() {
    image_node_whisper
    configure '.process.env |= map(select(startswith("LD_LIBRARY_PATH=") | not))'
}

image_rocsolver() {
    layers corpus-rocsolver corpus-lapack corpus-rocsparse
    COMMAND=(/usr/libexec/rocm/librocsolver0-bench/rocsolver-bench -f getrf -m 64) VENDOR=amd
    REACHES='hipErrorNoDevice|[Ii]nvalid [Dd]evice|cannot get device count'
}

# Two short genomes are sketched on the processor, and compared on the GPU.
sketchlib_command() {
    awk -v app="$ROOTFS/app" 'BEGIN { for (n = 1; n <= 2; n++) { srand(1); file = app "/" n ".fa"; print ">" n >file
        for (i = 0; i < 50000 + 1000 * n; i++) printf "%s", substr("ACGT", 1 + int(rand() * 4), 1) >file; print "" >file } }'
    image_script /app/compare.sh '#!/bin/bash' 'set -euo pipefail' 'sketchlib sketch ./*.fa -o /tmp/genomes -k 15,27,4 -s 1000' \
        'sketchlib query dist /tmp/genomes --gpu "${GPU:-0}"'
    COMMAND=("$@" ./compare.sh) CODE=pp_sketchlib REACHES='no CUDA-capable|Failed to set device|cudaErrorNoDevice'
}

# As images that begin FROM mambaorg/micromamba enter their environment.
image_sketchlib() {
    layers corpus-sketchlib
    ask MAMBA_ROOT_PREFIX=/opt/conda MAMBA_EXE=/opt/micromamba/bin/micromamba ENV_NAME=poppunk
    mkdir -p "$ROOTFS/opt/conda/conda-meta"
    image_file /usr/local/bin/_activate_current_env.sh 'eval "$("${MAMBA_EXE}" shell hook --shell=bash)"' \
        'micromamba activate "${ENV_NAME}"'
    image_script /usr/local/bin/_entrypoint.sh '#!/bin/bash' 'set -ef -o pipefail' 'source _activate_current_env.sh' 'exec "$@"'
    sketchlib_command /usr/local/bin/_entrypoint.sh
}

# The packages went into a named environment, and the base image's variable still says "base".
image_sketchlib_in_base() {
    image_sketchlib
    ask ENV_NAME=base
}

# The first line of each console script still names the builder's prefix.
image_sketchlib_moved() {
    layers corpus-sketchlib-moved
    path_add /env/bin
    sketchlib_command
}

# isce3_image DOWNLOAD
isce3_image() {
    layers "$1"
    path_add /opt/conda/bin
    image_file /app/geo2rdr.yaml 'runconfig:' '  groups:' '    worker:' '      gpu_enabled: true'
    COMMAND=(timeout 6h python3 -m nisar.workflows.geo2rdr geo2rdr.yaml) CODE=libisce3-cuda REACHES='no CUDA-capable'
    LOAD='timeout 6h python3 -c "import nisar.workflows.geo2rdr, isce3; isce3.core.gpu_check.use_gpu(True, 0)"'
}

image_isce3() {
    isce3_image corpus-isce3
}

image_isce3_for_cpu() {
    isce3_image corpus-isce3-cpu
}

image_diffusers() {
    layers corpus-diffusers
    path_add /opt/conda/bin
    app_add diffusers_train.py /app/train.py
    COMMAND=(accelerate launch --num_processes 1 train.py) CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# Slimmed by deleting every folder of tests, one of which PyTorch imports.
image_diffusers_without_testing() {
    image_diffusers
    find "$ROOTFS"/opt/conda/lib/python3.13/site-packages -maxdepth 2 -type d \( -name tests -o -name testing \) -exec rm -r {} +
}

image_leap() {
    layers corpus-leap
    app_add leap_project.py /app/project.py
    image_script /app/run.sh '#!/bin/sh' 'set -eu' 'PYTHON=${PYTHON:-/opt/conda/bin/python}' 'case "${1:-project}" in' \
        '  shell) exec /bin/bash ;;' '  project) exec "$PYTHON" /app/project.py ;;' '  *) exec "$@" ;;' 'esac'
    COMMAND=(/app/run.sh project) CODE=libleapct REACHES='LEAP found no GPU'
}

# The script gained a line that only bash knows, and Debian's sh is dash.
image_leap_with_source_in_sh() {
    image_leap
    image_file /app/settings.env 'export OMP_NUM_THREADS=4'
    sed -i '2a source /app/settings.env' "$ROOTFS/app/run.sh"
}

# clesperanto_image [DOWNLOAD]: over that one.
clesperanto_image() {
    layers corpus-clesperanto "$@"
    path_add /opt/conda/bin
    app_add clesperanto_count.py /app/count.py
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    COMMAND=(env MPLBACKEND=agg python count.py) OPENCL=yes REACHES='INVALID_PLATFORM|PLATFORM_NOT_FOUND|DEVICE_NOT_FOUND'
}

image_clesperanto() {
    clesperanto_image
}

# The command names Debian's Python, and the packages are in conda's.
image_clesperanto_in_system_python() {
    clesperanto_image corpus-clpeak
    COMMAND=(/usr/bin/python3 count.py)
}

# The entry point begins as root, and gives that up.
image_clpeak() {
    layers corpus-clpeak
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    image_script /docker-entrypoint.sh '#!/bin/sh' 'set -e' 'if [ "${1#-}" != "$1" ]; then set -- clpeak "$@"; fi' \
        'if [ "$(id -u)" = 0 ]; then exec gosu nobody "$@"; fi' 'exec "$@"'
    COMMAND=(/docker-entrypoint.sh --compute-sp) OPENCL=yes REACHES='clGetPlatformIDs|no platforms'
}

# The script was copied from a checkout that had lost its mode.
image_clpeak_not_executable() {
    image_clpeak
    chmod 644 "$ROOTFS/docker-entrypoint.sh"
}

image_mumax() {
    layers corpus-mumax
    image_file /app/film.mx3 'SetGridsize(128, 32, 1)' 'SetCellsize(4e-9, 4e-9, 3e-9)' 'Msat = 800e3' 'Aex = 13e-12' 'relax()'
    COMMAND=(mumax3 -http= film.mx3) PROGRAM=/usr/bin/mumax3 CUDA=12.4 REACHES=CUDA_ERROR_NO_DEVICE
}

# Only the versioned files were copied from the builder, and ldconfig was never run to make their links.
image_mumax_without_links() {
    image_mumax
    rm "$ROOTFS"/usr/lib/*/libcu{fft.so.11,rand.so.10}
}

image_llama_node() {
    layers corpus-llama-node corpus-node-whisper
    app_add chat.js /srv/chat/chat.js
    configure '.process.cwd = "/srv/chat"'
    image_file /etc/ld.so.conf.d/cuda.conf /usr/local/cuda/lib
    chroot "$ROOTFS" ldconfig
    image_script /usr/local/bin/docker-entrypoint.sh '#!/bin/sh' 'set -e' \
        'if [ -z "$(command -v "$1")" ]; then set -- node "$@"; fi' 'exec "$@"'
    COMMAND=(docker-entrypoint.sh node chat.js) CODE='llama-linux-x64-cuda/.*\.node'
    REACHES='calling init: .*/node-llama-linux-x64-cuda/'
}

# The folder is listed for the loader, and ldconfig was never run. A start makes the cache anew.
image_llama_node_without_ldconfig() {
    image_llama_node
    cp "$FIELD/corpus-node-whisper/etc/ld.so.cache" "$ROOTFS/etc/"
}

# The last stage begins FROM a slim base, which has no OpenMP runtime.
image_llama_node_without_openmp() {
    image_llama_node
    rm "$ROOTFS"/usr/lib/*/libgomp.so* "$ROOTFS"/usr/local/cuda/lib/libgomp.so*
    chroot "$ROOTFS" ldconfig
}

image_hipsparse() {
    layers corpus-hipsparse corpus-rocsparse
    COMMAND=(sh -c 'cd /usr/libexec/rocm/libhipsparse0-tests && ./hipsparse-test --gtest_filter="*axpyi*"') VENDOR=amd
    CODE=librocsparse REACHES='hip error code: 100'
}

image_hiprand() {
    layers corpus-hipsparse corpus-rocsparse
    COMMAND=(stdbuf -oL /usr/libexec/rocm/libhiprand1-tests/test_hiprand_api) VENDOR=amd CODE=librocrand REACHES='hipError|HIPRAND_STATUS'
}

# The last stage copied the wrapper, and not the library that it wraps.
image_hiprand_without_rocrand() {
    image_hiprand
    rm "$ROOTFS"/usr/lib/*/librocrand.so*
}

image_gpytorch() {
    layers corpus-gpytorch
    path_add /opt/conda/bin
    app_add gpytorch_tasks.py /app/tasks.py
    COMMAND=(celery -A tasks worker --pool solo --loglevel INFO) CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# As after `pip install --no-deps gpytorch`, which was meant to keep pip away from PyTorch.
image_gpytorch_without_dependencies() {
    image_gpytorch
    conda_remove /opt/conda linear_operator
    rm -r "$ROOTFS"/opt/conda/lib/python3.13/site-packages/linear_operator*
}

image_abacus() {
    layers corpus-abacus
    image_file /etc/profile.d/abacus.sh 'export PATH=/opt/abacus/bin:$PATH' 'export OMP_NUM_THREADS=1'
    COMMAND=(bash -lc 'ulimit -c 0; abacus >abacus.log') PROGRAM=/opt/abacus/bin/abacus
    LOAD="bash -lc 'abacus --version'" REACHES='ABACUS version'
}

# The program was copied to a folder on the path, away from the libraries that it finds beside itself.
image_abacus_copied() {
    layers corpus-abacus
    cp "$ROOTFS/opt/abacus/bin/abacus" "$ROOTFS/usr/local/bin/"
    COMMAND=(abacus) PROGRAM=/usr/local/bin/abacus LOAD='abacus --version' REACHES='ABACUS version'
}

image_clfft() {
    layers corpus-clfft corpus-clpeak
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    image_file /app/.env 'TOOLS=/usr/bin' 'LENGTH=4096'
    image_script /app/entrypoint.sh '#!/usr/bin/env bash' 'set -Eeuo pipefail' 'set -a' 'source /app/.env' 'set +a' \
        'log() { echo "[$(date +%T)] $*" >&2; }' 'log "length $LENGTH"' 'exec "$TOOLS/clFFT-client" -x "$LENGTH" "$@"'
    COMMAND=(/app/entrypoint.sh --gpu) OPENCL=yes REACHES='clGetPlatform|[Pp]latforms'
}

# The settings were saved on Windows, so each value ends in a carriage return.
image_clfft_with_crlf_settings() {
    image_clfft
    sed -i 's/$/\r/' "$ROOTFS/app/.env"
}

image_sigpy() {
    layers corpus-sigpy
    path_add /opt/conda/envs/mri/bin
    ask CONDA_PREFIX=/opt/conda/envs/mri NUMBA_CACHE_DIR=/tmp
    app_add sigpy_scale.py /app/scale.py
    COMMAND=(nice -n 5 python -u scale.py) COMPILE=cupy REACHES=cudaErrorNoDevice
}

# Slimmed by keeping only the libraries that ldd names. NVRTC opens this one as it compiles.
image_sigpy_without_nvrtc_builtins() {
    image_sigpy
    find "$ROOTFS/opt/conda/envs/mri" -name 'libnvrtc-builtins*' -delete
}

image_mandrake() {
    layers corpus-mandrake
    path_add /opt/conda/bin
    ask NUMBA_CACHE_DIR=/tmp
    COMMAND=(mandrake --accessory /data/genes.Rtab --kNN 50 --use-gpu) CODE='/SCE\.' REACHES='^<built-in .*wtsne_gpu'
    LOAD='mandrake --version && python -c "import SCE; print(SCE.wtsne_gpu_fp32)"'
}

image_clblast() {
    layers corpus-clblast corpus-clpeak
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    image_script /app/tune.sh '#!/bin/sh' 'set -e' 'cd /tmp' 'for precision in 32 64; do' \
        '  clblast_tuner_xgemm -precision "$precision"' 'done'
    COMMAND=(sh tune.sh) OPENCL=yes REACHES=clGetPlatformIDs
}

# The last stage copied /usr/bin/clblast_*, and not the ICD loader.
image_clblast_without_icd_loader() {
    image_clblast
    rm "$ROOTFS"/usr/lib/*/libOpenCL.so*
}

image_vkfft() {
    layers corpus-vkfft
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    app_add vkfft_spectrum.py /usr/local/bin/spectrum
    chmod +x "$ROOTFS/usr/local/bin/spectrum"
    chroot "$ROOTFS" python3 -m venv --without-pip --system-site-packages /opt/venv
    path_add /opt/venv/bin
    COMMAND=(spectrum) OPENCL=yes REACHES='^no OpenCL GPU'
}

# The virtual environment was made without --system-site-packages, and the packages came from apt.
image_vkfft_in_closed_venv() {
    image_vkfft
    sed -i '/^include-system/s/true/false/' "$ROOTFS/opt/venv/pyvenv.cfg"
}

# With no GPU the burn itself forks without end, so the truth comes from its list of GPUs.
image_gpu_burn() {
    layers corpus-gpu-burn corpus-own-program
    rm "$ROOTFS/app/solver"
    cuda_base
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh gpu-burn 60) PROGRAM=/usr/share/gpu-burn/compare.ptx
    LOAD='timeout 20 /opt/nvidia/nvidia_entrypoint.sh gpu-burn -l' REACHES='no CUDA-capable'
}

# The base image went from CUDA 12 to 13, and the program was not built again.
image_gpu_burn_on_cuda13() {
    layers corpus-gpu-burn corpus-llama-cuda13
    ask LD_LIBRARY_PATH=/app/.pixi/envs/default/lib
    COMMAND=(/usr/sbin/gpu-burn 60) PROGRAM=/usr/share/gpu-burn/compare.ptx
    LOAD='timeout 20 /usr/sbin/gpu-burn -l' REACHES='no CUDA-capable'
}

# As after `npm ci --ignore-scripts`: the package's install script is what fetches its CUDA provider.
image_onnxruntime_node_without_scripts() {
    layers npm-addons
    local node
    node=$(compgen -G "$ROOTFS/opt/*/bin/node" || compgen -G "$ROOTFS/usr/local/bin/node")
    node=${node#"$ROOTFS"}
    path_add "${node%/*}"
    # The smallest model that it takes: one Identity node.
    image_file /app/infer.js 'const ort = require("onnxruntime-node");' \
        'const model = Buffer.from("08083a370a100a017812017922084964656e746974791201675a0f0a0178120a0a08080112040a020801620f0a0179120a0a08080112040a0208014202100d", "hex");' \
        'ort.InferenceSession.create(model, { executionProviders: ["cuda"] }).then((session) => console.log(session.inputNames));'
    COMMAND=(node --enable-source-maps infer.js) CODE=libonnxruntime_providers_cuda REACHES='no CUDA-capable'
}

# limited_command WORD...: the image's command, which the truth starts with a time limit.
limited_command() {
    COMMAND=("$@") LOAD="timeout 400 ${*@Q}"
}

image_geometric() {
    layers corpus-geometric
    chmod 700 "$ROOTFS/root" # as Debian has it
    path_add /root/miniforge3/bin
    app_add geometric_train.py /app/train.py
    limited_command python train.py
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# A USER line was added to satisfy a policy, and the environment is still in root's home.
image_geometric_as_user() {
    image_geometric
    configure '.process.user = {uid: 1000, gid: 1000} | del(.process.capabilities)'
}

image_keras() {
    layers corpus-keras
    path_add /opt/conda/bin
    ask KERAS_BACKEND=torch
    app_add keras_fit.py /app/fit.py
    limited_command /bin/sh -c 'python -u fit.py'
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# The variable was set only in the developer's shell, so Keras looks for TensorFlow.
image_keras_without_backend() {
    image_keras
    configure '.process.env |= map(select(startswith("KERAS_BACKEND=") | not))'
}

image_monai() {
    layers corpus-monai
    path_add /opt/conda/bin
    app_add monai_viewer.py /app/viewer.py
    app_add monai_model.py /app/segmentation/model.py
    COMMAND=(streamlit run viewer.py --server.port=8501 --server.address=0.0.0.0)
    LOAD='timeout 400 streamlit version && timeout 400 python viewer.py' # Streamlit runs the page only for a browser
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# `COPY *.py ./` left the application's own package behind.
image_monai_without_own_package() {
    image_monai
    rm -r "$ROOTFS/app/segmentation"
}

# The truth gives it a checkpoint of one tensor, which it loads straight onto the GPU.
image_whisper() {
    layers corpus-whisper
    path_add /opt/conda/bin
    limited_command whisper /data/talk.wav --model /models/small.pt --device cuda --output_dir /tmp
    LOAD="mkdir /models && python -c 'import torch; torch.save(torch.ones(1), \"/models/small.pt\")' && $LOAD"
    CODE='libtorch_cuda\.so' REACHES='deserialize object on a CUDA device'
}

image_ultralytics() {
    layers corpus-ultralytics
    path_add /opt/conda/bin
    ask YOLO_OFFLINE=true YOLO_CONFIG_DIR=/tmp
    limited_command yolo detect train model=yolo11n.yaml data=/data/parts.yaml pretrained=False device=0
    LOAD="timeout 400 python -c 'import torchvision.ops'; $LOAD" # for validation, which comes after the GPU is chosen
    CODE='libtorch_cuda\.so|torchvision/_C' REACHES="Invalid CUDA 'device=0'"
}

# Slimmed by deleting X11's libraries, which a server seemed not to need. OpenCV links them.
image_ultralytics_without_x11() {
    image_ultralytics
    conda_remove /opt/conda libxcb xorg-libx11
}

image_spacy() {
    layers corpus-spacy
    path_add /opt/conda/bin
    ask CONDA_PREFIX=/opt/conda
    image_file /app/config.cfg '[nlp]' 'lang = "en"' 'pipeline = ["ner"]'
    limited_command python -m spacy train config.cfg --output /tmp/model --gpu-id 0
    COMPILE=thinc REACHES='No GPU devices'
}

# As after `pip install spacy`, without the extra for CUDA.
image_spacy_without_cupy() {
    image_spacy
    conda_remove /opt/conda cupy cupy-core
    rm -rf "$ROOTFS"/opt/conda/lib/python3.12/site-packages/cupy*
}

# As the solver installs it when only spaCy and CuPy are asked for: Typer no longer brings Click along.
image_spacy_without_click() {
    image_spacy
    conda_remove /opt/conda click
    rm -rf "$ROOTFS"/opt/conda/lib/python3.12/site-packages/click{,-*}
}

image_numpyro() {
    layers "${1:-corpus-numpyro}"
    path_add /opt/conda/bin
    ask XLA_PYTHON_CLIENT_PREALLOCATE=false
    app_add numpyro_sample.py /app/sample.py
    limited_command python3 /app/sample.py
    # With no GPU, JAX gives up before it loads its plugin.
    LOAD="probe load /opt/conda/lib/python3.12/site-packages/jax_plugins/xla_cuda12/xla_cuda_plugin.so; $LOAD"
    CODE=xla_cuda_plugin REACHES='CUDA_ERROR_NO_DEVICE'
}

image_numpyro_for_cpu() {
    image_numpyro corpus-numpyro-cpu
}

image_libtorch() {
    layers corpus-libtorch
    ask LD_LIBRARY_PATH=/opt/libtorch/lib
    limited_command /app/score
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# The variable is set in ~/.bashrc, which a shell that runs a command does not read.
image_libtorch_with_path_in_bashrc() {
    layers corpus-libtorch
    echo 'export LD_LIBRARY_PATH=/opt/libtorch/lib' >>"$ROOTFS/root/.bashrc"
    limited_command /bin/bash -c ./score
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

image_ufo() {
    layers corpus-ufo
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    image_script /usr/local/bin/reconstruct '#!/bin/bash' 'set -euo pipefail' 'input=${1:?a folder of sinograms}' \
        'ufo-launch read path="$input" ! fft ! filter ! ifft ! backproject ! write filename="${2:-/tmp}/slices.tif"'
    limited_command reconstruct /data/sinograms
    OPENCL=yes REACHES='[Pp]latform|OpenCL'
}

image_langchain() {
    layers corpus-langchain
    cuda_base /app/node_modules/.bin:/opt/node/bin
    ask NODE_ENV=production NODE_LLAMA_CPP_SKIP_DOWNLOAD=true
    app_add langchain_server.mjs /app/server.mjs
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh pm2-runtime start server.mjs)
    LOAD="timeout 200 ${COMMAND[0]} sh -c 'pm2-runtime --version && node server.mjs'" # PM2 would start it again and again
    CODE=libggml-cuda REACHES='calling init: .*/libggml-cuda'
}

# The last stage begins FROM node:22-slim, which has no CUDA. The package falls back to the processor.
image_langchain_on_plain_node() {
    layers corpus-langchain
    rm -r "$ROOTFS/usr/local/cuda"
    path_add /app/node_modules/.bin:/opt/node/bin
    ask NODE_ENV=production NODE_LLAMA_CPP_SKIP_DOWNLOAD=true
    app_add langchain_server.mjs /app/server.mjs
    COMMAND=(pm2-runtime start server.mjs)
    LOAD="timeout 200 sh -c 'pm2-runtime --version && node server.mjs'"
    CODE=libggml-cuda REACHES='calling init: .*/libggml-cuda'
}

image_baselines() {
    layers corpus-baselines
    app_add baselines_train.py /app/train.py
    image_script /app/entrypoint.sh '#!/bin/bash' 'set -e' 'ENV_NAME=${ENV_NAME:-rl}' \
        'export PATH="/opt/conda/envs/$ENV_NAME/bin:$PATH"' 'exec python -u "$@"'
    limited_command ./entrypoint.sh train.py
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# The script comes from a tutorial that was written before Gym became Gymnasium.
image_baselines_with_old_gym() {
    image_baselines
    sed -i 's/^import gymnasium as gym/import gym/' "$ROOTFS/app/train.py"
}

image_pyro() {
    layers corpus-pyro
    path_add /opt/conda/bin
    app_add pyro_fit.ipynb /app/fit.ipynb
    limited_command papermill fit.ipynb /tmp/fitted.ipynb
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# Papermill does not bring a kernel along, and none was asked for.
image_pyro_without_kernel() {
    image_pyro
    conda_remove /opt/conda ipykernel
    rm -rf "$ROOTFS"/opt/conda/lib/python3.13/site-packages/ipykernel* "$ROOTFS/opt/conda/share/jupyter/kernels"
}

image_timm() {
    layers corpus-timm
    path_add /opt/conda/bin
    ask GRADIO_ANALYTICS_ENABLED=False HF_HUB_OFFLINE=1
    app_add timm_demo.py /app/app.py
    limited_command python app.py
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# CMD ["python", "$APP"]: with no shell, nothing expands the variable.
image_timm_with_unexpanded_variable() {
    image_timm
    ask APP=app.py
    limited_command python '$APP'
}

# It wants its models before it wants the GPU, so the truth starts the command for its help, and then asks for the GPU.
image_easyocr() {
    layers corpus-easyocr
    path_add /opt/conda/bin
    COMMAND=(easyocr -l en -f /data/scan.png --gpu True)
    LOAD='timeout 400 easyocr --help && timeout 400 python -c "import easyocr, torch; torch.cuda.init()"'
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

# Slimmed by deleting cuDNN, which the base image was thought to have.
image_easyocr_without_cudnn() {
    image_easyocr
    rm "$ROOTFS"/opt/conda/lib/libcudnn*
}

image_fastai() {
    layers corpus-fastai
    path_add /opt/conda/bin
    image_file /app/classifier/__init__.py
    app_add fastai_train.py /app/classifier/train.py
    configure '.process.user = {uid: 1000, gid: 1000} | del(.process.capabilities)'
    ask HOME=/tmp
    limited_command python -m classifier.train
    CODE='libtorch_cuda\.so' REACHES=$TORCH_FINDS_NO_GPU
}

image_equinox() {
    layers corpus-equinox
    path_add /opt/conda/bin
    ask JAX_PLATFORMS=cuda
    app_add equinox_train.py /app/train.py
    limited_command /bin/sh -c 'python train.py 2>&1 | tee /tmp/train.log'
    # With no GPU, JAX gives up before it loads its plugin.
    LOAD="probe load /opt/conda/lib/python3.12/site-packages/jax_plugins/xla_cuda12/xla_cuda_plugin.so; $LOAD"
    CODE=xla_cuda_plugin REACHES="initialize backend 'cuda'"
}

# The variable was set for the tests that run during the build, and stayed.
image_equinox_held_to_cpu() {
    image_equinox
    ask JAX_PLATFORMS=cpu
}

image_hipblas() {
    layers corpus-hipblas
    configure '.process.cwd = "/usr/libexec/rocm/libhipblas0-tests"'
    limited_command ./hipblas-test '--gtest_filter=*axpy*'
    VENDOR=amd CODE=librocblas REACHES='cannot get device count'
}

image_dask() {
    layers corpus-dask
    ask CONDA_PREFIX=/opt/conda
    app_add dask_scale.py /app/scale.py
    limited_command /opt/conda/bin/python scale.py
    ENTER='env PATH=/opt/conda/bin:/usr/bin' COMPILE=cupy REACHES=cudaErrorNoDevice
}

# As after `pip install cupy-cuda12x` on a base that has CUDA's runtime and no NVRTC.
image_dask_without_nvrtc() {
    image_dask
    conda_remove /opt/conda cuda-nvrtc
}

image_pyfai() {
    layers corpus-pyfai
    image_file /etc/OpenCL/vendors/nvidia.icd libnvidia-opencl.so.1
    app_add pyfai_integrate.py /app/integrate.py
    limited_command python3 integrate.py
    OPENCL=yes REACHES='^no OpenCL GPU'
}

# The command says "python", and Debian has only "python3".
image_pyfai_without_python_link() {
    image_pyfai
    limited_command python integrate.py
}

image_qmd() {
    layers corpus-qmd
    cuda_base /opt/node/bin
    ask NODE_LLAMA_CPP_SKIP_DOWNLOAD=true
    COMMAND=(/opt/nvidia/nvidia_entrypoint.sh qmd mcp --http)
    LOAD="timeout 100 ${COMMAND[0]} qmd doctor" # the server opens the GPU at its first query, and this does at once
    CODE=libggml-cuda REACHES='calling init: .*/libggml-cuda'
}

# As after `npm install --omit=optional`: the built back ends are optional dependencies.
image_qmd_without_optional() {
    image_qmd
    rm -r "$ROOTFS/usr/local/lib/node_modules/@tobilu/qmd/node_modules/@node-llama-cpp"
}
