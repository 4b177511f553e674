# The imports that are sure to run, followed into the installed packages.

load ../../support/quick
load ../../support/inspect
load ../../support/records

setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /usr/local
    runs python /app/main.py
    torch_add 12.1 sm_86
    package_requires torch-2.5.1
    image_file /app/main.py 'import torch'
    image_file "$SITE/torch/__init__.py" 'def first(): pass' 'from .autograd import check'
}

check_is() {
    image_file "$SITE/torch/autograd/check.py" "$@"
}

record_lists() {
    image_file "$SITE/torch-2.5.1.dist-info/RECORD" "${@/%/,sha256=x,1}"
}

@test "a module that is sure to be imported fails when its package's record lists a file that is gone" {
    record_lists torch/__init__.py torch/testing/__init__.py torch/tests/test_a.py
    check_is 'import torch._C._nn' 'from torch import Tensor' 'try:' '    import torch.tests.test_a' 'except: pass' \
        'if TYPE_CHECKING:' '    import torch.testing'
    assert_verdict runs
    check_is 'from .. import testing'
    assert_verdict "cannot run: import-missing"
    check_is 'import torch.testing'
    assert_says "check.py imports torch.testing, which was deleted from its package"
    image_file "$SITE/torch/testing.pyc"
    assert_verdict runs
    rm "$ROOTFS$SITE"/{torch/testing.pyc,torch-2.5.1.dist-info/RECORD}
    assert_verdict runs
    conda_owns /usr/local pytorch "" lib/python3.11/site-packages/torch/testing/__init__.py
    assert_verdict "cannot run: import-missing"
}

@test "a package that an installed one imports fails, unless some package may provide it" {
    check_is 'import yaml'
    assert_verdict "cannot run: import-missing"
    check_is 'import tools, yaml'
    image_file "$SITE/tools/__init__.py" 'sys.modules["yaml"] = fake'
    assert_verdict unknown
    image_file "$SITE/tools/__init__.py" 'sys.path.append(vendor)'
    assert_verdict "cannot run: import-missing"
    image_file "$SITE/tools/_vendor/yaml.py"
    assert_verdict unknown
    image_file "$SITE/yaml/__init__.py"
    assert_verdict runs
}

@test "GPU code is reached through a package that has no record" {
    image_file "$SITE/flows/solve.py" 'import torch'
    assert_verdict runs --command "python -m flows.solve"
    image_file "$SITE/flows/solve.py" 'import os'
    assert_verdict unknown --command "python -m flows.solve"
}

# switch_add PACKAGE SUBJECT: it imports one of three back ends.
switch_add() {
    local name
    image_file "$SITE/$1/__init__.py" "if $2 == 'tensorflow':" "    from $1.on_tensorflow import *" \
        "elif $2 == \"torch\":  # a comment" '    from .on_torch import *' "elif $2 == 'math':" '    from . import on_math'
    for name in tensorflow torch math; do image_file "$SITE/$1/on_$name.py" "import $name"; done
    package_requires "$1-3.0.0"
    image_file /app/main.py "import $1"
}

@test "a switch among imports is open when one arm lacks a framework, unless it asks about the machine" {
    switch_add layers 'engine()'
    image_file /app/main.py 'import torch, layers'
    assert_verdict unknown
    assert_says "which needs tensorflow"
    image_file "$SITE/layers/on_tensorflow.py" 'import flint'
    assert_verdict runs
    switch_add layers sys.platform
    image_file /app/main.py 'import torch, layers'
    assert_verdict runs
}

@test "Keras takes its back end from the source, the variable, its settings or its default" {
    switch_add keras 'backend()'
    mkdir "$ROOTFS$SITE/keras/tensorflow"
    assert_verdict "cannot run: import-missing"
    assert_verdict runs --env KERAS_BACKEND=torch
    assert_verdict unknown --env KERAS_BACKEND=pytorch
    assert_verdict unknown --env KERAS_BACKEND=math
    image_file /app/main.py 'os.environ["KERAS_BACKEND"] = "torch"' 'import keras'
    assert_verdict runs --env KERAS_BACKEND=tensorflow
    image_file /app/main.py "os.environ.setdefault('KERAS_BACKEND', 'torch')" 'import keras'
    assert_verdict runs
    assert_verdict "cannot run: import-missing" --env KERAS_BACKEND=tensorflow
    image_file /app/main.py 'os.environ["KERAS_BACKEND"] = sys.argv[1]' 'import keras'
    assert_verdict unknown
    image_file "$SITE/cells/__init__.py" 'os.environ["KERAS_BACKEND"] = "torch"' 'import keras'
    image_file /app/main.py 'import cells'
    assert_verdict unknown
    image_file /app/main.py 'import keras'
    image_file /root/.keras/keras.json '{"backend": "torch"}'
    assert_verdict runs
    assert_verdict "cannot run: import-missing" --env KERAS_HOME=/app
}

@test "a package's module of its own name must load, also from a folder for its Python" {
    image_file /app/main.py 'import torch, cv2'
    image_file "$SITE/cv2/__init__.py"
    text_file /usr/lib/libX11.so.6 none
    text_file "$SITE/cv2/python-3.11/cv2.so" none -- "$ROOTFS/usr/lib/libX11.so.6"
    assert_verdict runs
    rm "$ROOTFS/usr/lib/libX11.so.6"
    assert_verdict "cannot run: library-not-found"
}

@test "spaCy without CuPy cannot run when the command demands a GPU" {
    package_add spacy spacy-3.8.0
    package_add thinc thinc-8.3.0
    assert_verdict "cannot run: thinc-no-cupy" --command "python -m spacy train a.cfg --gpu-id 0"
    assert_verdict "unknown: thinc-no-cupy" --command "python -m spacy train a.cfg --gpu-id=-1"
    image_file /app/main.py 'import spacy, torch' 'spacy.prefer_gpu()'
    assert_verdict "runs: thinc-no-cupy"
    image_file /app/main.py 'import spacy, torch' 'spacy.require_gpu()'
    assert_verdict "cannot run: thinc-no-cupy"
}

@test "LibTorch's other files fare as the library that a program links" {
    cuda_file "$ROOTFS/usr/lib/libtorch_cuda.so" sm_86
    cuda_file "$ROOTFS/usr/lib/libcaffe2_nvrtc.so" sm_90
    text_file /app/score none -- "-L$ROOTFS/usr/lib" -ltorch_cuda
    assert_verdict runs --command /app/score
    install -D -t "$ROOTFS/opt/other/lib" "$ROOTFS/usr/lib/libcaffe2_nvrtc.so"
    assert_says "libcaffe2_nvrtc.so" --command /app/score
}
