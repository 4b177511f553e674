# What it takes to be said to run: the command's own use of the GPU proved, and nothing failed or open.
# shellcheck disable=SC2016  # the loader and the containers expand these

load ../../support/quick
load ../../support/inspect
load ../../support/records

# The host's driver is CUDA 12.2, and the GPU is sm_86.
setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /usr/local
    runs python /app/main.py
}

good_torch() {
    torch_add 12.1 sm_86
    package_requires torch-2.5.1
}

@test "an import that is sure to run and is not installed fails, and a guarded one is no fault" {
    good_torch
    main_is 'import os, torch' 'from flash_attn import flash_attn_func'
    assert_verdict "cannot run: import-missing"
    assert_says "/app/main.py imports flash_attn, which is not installed"
    main_is 'import tensorflow'
    assert_verdict "cannot run: import-missing"
    main_is 'import torch' 'try:' '    import flash_attn' 'except ImportError: pass' 'if False: x = 1; import apex'
    assert_verdict runs
    main_is 'from lib.models import net'
    image_file /app/lib/models/__init__.py
    image_file /app/lib/models/net.py 'import torch' 'from ..ops import (' '    first,' '    second)'
    assert_verdict runs
    image_file /app/lib/ops/second.py 'import einops'
    assert_says "/app/lib/ops/second.py imports einops"
}

@test "an import is left open when the script, an installer or a volume may yet bring it" {
    good_torch
    main_is 'import sys, torch' 'sys.path.append("/elsewhere")' 'import helper'
    assert_verdict unknown
    assert_says "not looked at: the module helper, which may be there only once"
    main_is 'import torch, helper'
    assert_verdict unknown --env PYTHONPATH=/absent
    runs sh -c 'python -m pip install helper; python /app/main.py'
    assert_verdict unknown
    assert_says "not looked at: what python installs"
    image_file /helper.py
    assert_verdict unknown --command "python /app/main.py"
    rm "$ROOTFS/helper.py"
    venv_add /app/.venv
    good_torch
    image_script /usr/local/bin/uv '#!/bin/sh'
    assert_verdict unknown --command "uv run --directory /app main.py"
    assert_verdict "cannot run: import-missing" --command "uv run --directory /app --no-sync main.py"
    runs python /app/main.py
    configure '.mounts += [{destination: "/app", type: "bind", source: "/absent"}]'
    assert_verdict unknown
}

@test "a PyTorch that nothing imports changes nothing for a script that starts a worker" {
    cuda_file "$ROOTFS/app/worker" sm_90
    main_is 'import subprocess' 'subprocess.run(["/app/worker"])'
    assert_verdict "cannot run: kernels-unsupported"
    assert_verdict runs --sm 90 --driver 550.54.14
    good_torch
    assert_verdict "cannot run: kernels-unsupported"
    main_is 'import os, subprocess' 'subprocess.run([os.environ["WORKER"]])'
    assert_verdict "cannot run: kernels-unsupported"
    rm "$ROOTFS/app/worker"
    assert_verdict unknown
    assert_says "not looked at: how the command uses a GPU"
}

@test "a Python package counts when pip's records lead to it, and is otherwise excused with the reason" {
    good_torch
    package_add kernels fast_kernels-1.0
    package_requires fast_kernels-1.0
    image_file "$SITE/fast_kernels-1.0.dist-info/RECORD" 'kernels/ops.so,sha256=a,1'
    cuda_file "$ROOTFS$SITE/kernels/ops.so" sm_90
    package_add model model-1.0
    package_requires model-1.0 'Torch>=2'
    main_is 'import model'
    assert_verdict "runs: kernels-unsupported"
    assert_equal "$(check_json '.coverage.parts[] | select(.counts | not).excuse')" \
        "it belongs to the Python package fast-kernels, which the command does not reach"
    package_requires model-1.0 torch 'Fast.Kernels (>=1); extra == "fast"'
    assert_verdict "unknown: kernels-unsupported"
    package_requires model-1.0 torch
    main_is 'import importlib, model' 'importlib.import_module(name)'
    assert_verdict "runs in part: kernels-unsupported"
    main_is 'import model'
    rm -r "$ROOTFS$SITE/fast_kernels-1.0.dist-info"
    assert_verdict "runs in part: kernels-unsupported"
}

@test "a conda package's plug-in counts only when the command reaches that package" {
    cuda_file "$ROOTFS/usr/local/bin/solver" sm_86
    cuda_file "$ROOTFS/usr/local/lib/ucc/libplugin.so" sm_90
    conda_owns /usr/local solver ucc bin/solver
    conda_owns /usr/local ucc "" lib/ucc/libplugin.so
    assert_verdict runs --command solver
    assert_says "does not count: it belongs to conda's package ucc" --command solver
    good_torch
    main_is 'import torch'
    conda_owns /usr/local pytorch "" "${SITE#/usr/local/}/torch/__init__.py"
    assert_verdict runs
    conda_owns /usr/local pytorch "python ucc" "${SITE#/usr/local/}/torch/__init__.py"
    assert_verdict "runs in part: kernels-unsupported"
    rm "$ROOTFS"/usr/local/conda-meta/ucc*
    conda_owns /usr/local solver "" bin/solver lib/ucc/libplugin.so
    assert_verdict "runs in part: kernels-unsupported" --command solver
}

@test "a program is judged by its file, whatever its name and however it is started" {
    cuda_file "$ROOTFS/opt/good" sm_86
    cuda_file "$ROOTFS/app/bad" sm_90
    dpkg_owns bad /app/{bad,sort,env,bash,python,pip,nvidia-smi}
    assert_verdict runs --command /opt/good
    for name in sort env bash python pip nvidia-smi; do
        mv "$ROOTFS"/app/{bad,$name}
        runs sh -c "/opt/good; /app/$name /opt/good"
        assert_verdict "cannot run: kernels-unsupported"
        mv "$ROOTFS"/app/{$name,bad}
    done
    runs sh -c 'trap /app/bad EXIT; /opt/good'
    assert_verdict "runs in part: kernels-unsupported"
    runs sh -c "/opt/good; $(printf 'env %.0s' {1..16}) /app/bad"
    assert_verdict "runs in part: kernels-unsupported"
    assert_says "not looked at: what the command starts behind more than 16 wrappers"
}

@test "a script that names an absent tool or is sure to fail is not said to run, and one that asks first is" {
    cuda_file "$ROOTFS/opt/good" sm_86
    for script in 'curl -O x; /opt/good' 'exit 1' 'echo hello'; do
        runs sh -c "$script"
        assert_verdict unknown
    done
    runs sh -c 'if command -v curl >/dev/null; then curl -O x; fi; mkdir x || exit 1; /opt/good'
    assert_verdict runs
}

@test "a launcher's options may take values, and a script may choose among builds" {
    cuda_file "$ROOTFS/opt/bin.AVX2/run" sm_86
    cuda_file "$ROOTFS/opt/bin.SSE2/run" sm_86
    text_file /usr/bin/mpirun orterun
    assert_verdict runs --command "mpirun --mca btl self,tcp --timeout 5 /opt/bin.SSE2/run"
    runs sh -c 'folder() { printf %s "/opt/bin.$(uname -m)"; }; exec "$(folder)/run"'
    assert_verdict runs
    assert_verdict "cannot run: kernels-unsupported kernels-unsupported" --sm 90 --driver 550.54.14
}

@test "a stub of libcuda that a script puts on the library path is named" {
    cuda_file "$ROOTFS/opt/job" sm_86
    image_libraries /usr/local/cuda/lib64/stubs libcuda.so.1
    assert_verdict runs --command /opt/job
    runs sh -c 'export LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs; /opt/job; unset LD_LIBRARY_PATH; /opt/job'
    assert_verdict "cannot run: libcuda-shadowed"
    assert_says "makes job load /usr/local/cuda/lib64/stubs/libcuda.so.1"
}

# The entry script has the shape of the one in NVIDIA's images.
@test "a library path and a venv that are set in NVIDIA's entry hooks are followed" {
    text_file /bin/bash "GNU bash"
    image_script /opt/nvidia/nvidia_entrypoint.sh '#!/bin/bash' 'shopt -s nullglob extglob' \
        'HERE="$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"' 'declare -a HOOKS=( "${HERE}/entrypoint.d"/*@(.txt|.sh) )' \
        'for hook in "${HOOKS[@]}"; do case "${hook}" in *.txt) cat "${hook}";; *.sh) source "${hook}";; esac; done' \
        'if [[ $# -eq 0 ]]; then exec "/bin/bash"; else exec "$@"; fi'
    image_file /opt/nvidia/entrypoint.d/15-licence.txt 'words that are no commands'
    image_file /opt/nvidia/entrypoint.d/50-driver.sh 'FOUND=$(ldconfig -p | grep libcuda.so.1)' \
        'MORE=$( ( IFS=: ; for i in ${LD_LIBRARY_PATH}; do ls $i/libcuda.so.1 2>/dev/null | grep -v compat; done) )' \
        'if [[ -z "${FOUND}${MORE}" ]]; then export NVIDIA_CPU_ONLY=1; fi'
    cuda_file "$ROOTFS/opt/job" sm_86 libown.so
    image_libraries /opt/own libown.so
    runs /opt/nvidia/nvidia_entrypoint.sh /opt/job
    assert_verdict "cannot run: library-not-found"
    image_file /opt/nvidia/entrypoint.d/90-own.sh 'export LD_LIBRARY_PATH=/opt/own' '. /srv/env/bin/activate'
    venv_add /srv/env
    good_torch
    assert_verdict runs --env GPU_HOOK_INSPECT=enforce
    assert_verdict runs --command /opt/nvidia/nvidia_entrypoint.sh
    main_is 'import torch'
    assert_verdict runs --command "/opt/nvidia/nvidia_entrypoint.sh python /app/main.py"
}

@test "a program with no code to read is open, also beside a library that runs" {
    cuda_file "$ROOTFS/usr/local/lib/libcublas.so.12" sm_86
    cuda_file "$ROOTFS/opt/opens-libcuda" ""
    assert_verdict unknown --command /opt/opens-libcuda
}
