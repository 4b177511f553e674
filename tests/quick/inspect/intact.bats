# What a Python or a program needs beside its GPU code: its packages' files and requirements, and their compiled modules.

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
}

@test "a package that has lost a library, a module or a kernel is not known to run" {
    local file packages=${SITE#/usr/local/}
    conda_owns /usr/local pytorch mkl "$packages"/torch/{__init__.py,tests/a.py,include/a.h,a.pyc} lib/libtorch.a
    conda_owns /usr/local mkl "" share/doc/mkl.txt
    conda_owns /usr/local unused "" lib/libunused.so
    assert_verdict runs
    for file in lib/libmkl_def.so.2 "$packages/mkl/lazy.py" share/mkl/add.cubin; do
        conda_owns /usr/local mkl "" "$file"
        assert_verdict unknown
        assert_verdict runs --ignore "/usr/local/$file"
    done
    assert_says "whether mkl can do without /usr/local/share/mkl/add.cubin"
    rm "$ROOTFS"/usr/local/conda-meta/mkl-*
    assert_says "whether pytorch can do without mkl, which it requires"
}

@test "lost files can be waived however many packages have lost them, and a waiver covers only its own" {
    local number
    conda_owns /usr/local pytorch "$(echo part{10..29})" "${SITE#/usr/local/}/torch/__init__.py"
    for number in {10..29}; do conda_owns /usr/local "part$number" "" "lib/lib$number.so"; done
    assert_says "more packages that lack files or requirements"
    assert_verdict unknown --ignore '/usr/local/lib/lib1?.so' --ignore '/usr/local/lib/lib2[0-8].so'
    assert_verdict runs --ignore '/usr/local/lib/lib??.so'
    conda_owns /usr/local part10 "" lib/lib10.so lib/libother.so
    assert_verdict unknown --ignore '/usr/local/lib/lib??.so'
    conda_owns /usr/local part10 "" lib/plugins/{a,b}/lib{1..40}.so
    assert_verdict unknown --ignore '/usr/local/lib/lib??.so' --ignore /usr/local/lib/plugins/a
    assert_verdict runs --ignore '/usr/local/lib/lib??.so' --ignore /usr/local/lib/plugins
}

@test "pip's and dpkg's records tell of lost files too" {
    image_file "$SITE/torch-2.5.1.dist-info/INSTALLER" pip
    image_file "$SITE/torch-2.5.1.dist-info/RECORD" torch/{__init__,lazy}.py,sha256=x,1
    assert_verdict unknown
    image_file "$SITE/torch/lazy.pyc"
    assert_verdict runs
    cuda_file "$ROOTFS/usr/bin/solve" sm_86
    dpkg_owns solve /usr/bin/solve /usr/share/doc/solve/add.cl
    assert_verdict runs --command solve
    dpkg_owns solve-data /usr/share/solve/add.cl
    assert_verdict unknown --command solve
}

@test "a requirement that is absent, or at a version that is excluded, stays open" {
    image_file "$SITE/torch-2.5.1.dist-info/INSTALLER" pip
    package_add sympy sympy-1.13.1
    package_requires torch-2.5.1 'SymPy (>=1.13,<2)' 'colorama; os_name == "nt"' 'sympy[all]==1.13.*'
    assert_verdict runs
    for requirement in 'sympy<1.13.1' 'sympy>=1.14' 'sympy==1.12' networkx; do
        package_requires torch-2.5.1 "$requirement"
        assert_verdict unknown
    done
}

@test "a compiled module with no GPU code must load too" {
    local module=$SITE/cv2/cv2.abi3.so
    package_add cv2 opencv_python-4.6.0
    image_file /app/main.py 'import torch, cv2'
    cuda_file "$ROOTFS$module" "" libglib-2.0.so.0
    assert_verdict "cannot run: library-not-found"
    image_libraries /usr/lib libglib-2.0.so.0
    assert_verdict runs

    text_file "$module" "module compiled against ABI version"
    package_add numpy numpy-2.1.0
    assert_verdict "cannot run: extension-abi"
    text_file "$module" "module compiled against ABI version" numpy._core._multiarray_umath
    assert_verdict runs

    mv "$ROOTFS$module" "$ROOTFS$SITE/cv2/cv2.cpython-310-x86_64-linux-gnu.so"
    assert_verdict "cannot run: extension-python"
    : >"$ROOTFS$module"
    assert_verdict unknown
}

@test "a standard module's compiled part must load" {
    cuda_file "$ROOTFS${SITE%/*}/lib-dynload/_ctypes.cpython-311-x86_64-linux-gnu.so" "" libffi.so.77
    assert_verdict runs
    image_file "$SITE/torch/__init__.py" 'import ctypes'
    assert_verdict "cannot run: library-not-found"
}

@test "an import within the script's functions counts" {
    image_file /app/main.py 'import torch' 'def main():' '    import yaml'
    assert_verdict "cannot run: import-missing"
    image_file /app/main.py 'import torch' 'def load():' '    import yaml'
    assert_verdict unknown
    image_file /app/main.py 'import torch' 'def main():' '    if wanted:' '        import yaml'
    assert_verdict runs
}

@test "a tool's argument that names a module of the application is followed" {
    package_add worker worker-1.0
    image_script /usr/local/bin/queue '#!/usr/local/bin/python' 'import worker'
    image_file /srv/tasks.py 'import torch'
    image_file /srv/start.py 'import absent'
    assert_verdict unknown --command "queue -A tasks"
    assert_verdict runs --command "queue --app-dir /srv tasks:app"
    configure '.process.cwd = "/srv"'
    assert_verdict runs --command "queue start -A tasks"
    assert_verdict runs --command "queue --app=tasks.app"
    assert_verdict "cannot run: import-missing" --command "queue start"
}

@test "a dependency with no kernels for the GPU is open, and does not hide that the command's own code fails" {
    package_add embed embed-1.0
    package_add sketch sketch-1.0
    image_file "$SITE/embed-1.0.dist-info/top_level.txt" embed kernels
    image_file "$SITE/embed/__init__.py" 'import kernels, sketch'
    image_file /app/main.py 'import embed'
    cuda_file "$ROOTFS$SITE/kernels.so" sm_86
    cuda_file "$ROOTFS$SITE/sketch/ops.so" sm_75
    assert_verdict "unknown: kernels-unsupported" --sm 86 --driver 550.54.14
    assert_verdict "cannot run: kernels-unsupported kernels-unsupported" --sm 75 --driver 550.54.14
}
