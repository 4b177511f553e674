# Which of the Python packages beside a framework count. tests/e2e/inspect has what a start says of them.
# shellcheck disable=SC2016  # the loader and the containers expand these

load ../../support/quick
load ../../support/inspect

# The host's driver is CUDA 12.2. GPU 0 is sm_86 and GPU 1 is sm_75.
setup() {
    quick_begin
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /usr/local
    torch_add 12.4 "sm_75 sm_86" libcudart.so.12
    wheel_add cuda_runtime nvidia_cuda_runtime_cu12-12.4.127 libcudart.so.12
    c_library "$SITE/torch/lib/libc10.so" 'void _ZN3c103newEv(void) {}'
    image_file /train.py 'import torch'
    runs python /train.py
}

@test "a command is not said to run on the strength of a package that only another Python has" {
    image_file /train.py 'import os, torch'
    venv_add /srv/env
    assert_verdict "cannot run: package-elsewhere" --command "/srv/env/bin/python /train.py"
    assert_verdict runs
}

@test "another Python's working PyTorch does not make up for the command's own, when its script is not in the image" {
    venv_add /srv/env
    assert_verdict unknown --command "/srv/env/bin/python /code/train.py"
    torch_add 12.4 sm_90
    assert_verdict "cannot run: kernels-unsupported" --command "/srv/env/bin/python /code/train.py"
    assert_verdict "cannot run: kernels-unsupported" --command "/srv/env/bin/python -m server"
    assert_verdict "runs in part: kernels-unsupported" --command "sh -c '/srv/env/bin/python /code/train.py; /code/serve'"
    assert_verdict "unknown" --command "python /code/train.py" --ignore /srv/env
}

@test "an editable install and a plug-in below the script count" {
    image_file /app/main.py 'import torch, mylib'
    runs python /app/main.py
    assert_verdict "cannot run: import-missing"
    image_file "$SITE/__editable___mylib_finder.py" "MAPPING: dict[str, str] = {'mylib': '/src/project/mylib'}"
    mkdir -p "$ROOTFS/src/project/mylib"
    extension _C.so _ZN3c103newEv libcudart.so.12 sm_86
    mv "$ROOTFS$SITE/_C.so" "$ROOTFS/src/project/mylib/"
    assert_verdict runs
    extension _C.so _ZN3c103oldEv libcudart.so.12 sm_86
    mv "$ROOTFS$SITE/_C.so" "$ROOTFS/src/project/mylib/"
    assert_verdict "cannot run: extension-abi"
    rm "$ROOTFS/src/project/mylib/_C.so" "$ROOTFS$SITE/__editable___mylib_finder.py"
    image_file "$SITE/mylib.pth" /src/project
    assert_verdict runs
    cuda_file "$ROOTFS/app/custom_nodes/x/kernels.so" sm_90
    assert_verdict "runs in part: kernels-unsupported"
}

@test "a framework whose build cannot be told is not vouched for by another" {
    package_add tensorflow tensorflow-1.15.0
    image_file /train.py 'import tensorflow'
    assert_verdict unknown
}

@test "PyTorch's own libraries in a conda prefix are not told of a second time" {
    mkdir "$ROOTFS/usr/local/conda-meta"
    cuda_file "$ROOTFS/usr/local/lib/libtorch_cuda_linalg.so" "sm_75 sm_86"
    assert_verdict "cannot run: kernels-unsupported" --sm 90 --driver 550.54.14
}
