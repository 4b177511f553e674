# CPU builds of packages that have GPU builds too, by conda's, pip's and npm's records.
# shellcheck disable=SC2016  # the backquotes are check's

load ../../support/quick
load ../../support/inspect
load ../../support/records

# The host's driver is CUDA 12.2, and the GPU is sm_86.
setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /opt/conda
    runs /opt/conda/bin/python /app/main.py
}

# conda_build PACKAGE BUILD DEPENDENCIES PATH...
conda_build() {
    rm -f "$ROOTFS/opt/conda/conda-meta/$1"-1.0-*
    conda_owns /opt/conda "$1" "${@:3}"
    mv "$ROOTFS/opt/conda/conda-meta/$1"-1.0-{h0_0,"$2"}.json
}

# conda_module MODULE BUILD [DEPENDENCIES]
conda_module() {
    package_add "$1" "$1-1.0"
    package_requires "$1-1.0"
    conda_build "$1" "$2" "${3:-}" "${SITE#/opt/conda/}/$1/__init__.py"
}

@test "conda's CPU build cannot run a command that asks for a GPU" {
    conda_module boost cpu_py311_0
    main_is 'import boost' 'boost.train(device="cuda")'
    assert_verdict "cannot run: no-cuda-build"
    assert_says "\`CONDA_OVERRIDE_CUDA=12.2 conda install 'boost=*=*cuda*'\`"
    conda_module boost py311_0_cpu
    assert_verdict "cannot run: no-cuda-build"
    conda_module boost lts_cpu_h1_0
    assert_verdict unknown
    conda_module boost py311_0 "_mutex libboost"
    conda_build _mutex cpu_0 ""
    assert_says "boost is a CPU-only build"
    conda_build libboost cpu_h1_0 "" lib/libboost.so
    assert_says "libboost is a CPU-only build"
}

@test "a CPU build is only warned of when nothing asks for a GPU" {
    conda_module boost cpu_0
    main_is 'import boost  # no GPU needed' 'boost.train(use_gpu=False)'
    assert_verdict "unknown: no-cuda-build"
    assert_verdict "unknown: no-cuda-build" --command "/opt/conda/bin/python -m boost --no-cuda --n_gpu_layers 0"
    assert_verdict "cannot run: no-cuda-build" --command "/opt/conda/bin/python -m boost --n_gpu_layers -1"
}

@test "a CPU build that can use OpenCL fails only when CUDA is asked for" {
    conda_module boost cpu_0 ocl-icd
    conda_build ocl-icd h1_0 "" lib/libOpenCL.so.1
    main_is 'import boost' 'boost.train(device="gpu")'
    assert_verdict "unknown: no-cuda-build"
    main_is 'import boost' 'boost.train(device="cuda")'
    assert_verdict "cannot run: no-cuda-build"
}

@test "a CPU build is not reported when it is unused, or beside GPU code that counts" {
    conda_module boost cpu_0
    conda_module pyarrow py311_0_cpu
    main_is 'import pyarrow' 'device = "cuda"'
    assert_verdict unknown
    main_is 'import boost' 'device = "cuda"'
    cuda_file "$ROOTFS/app/kernels.so" sm_86
    assert_verdict unknown
    rm "$ROOTFS/app/kernels.so"
    torch_add 12.1 sm_86
    package_requires torch-2.5.1
    assert_verdict "cannot run: no-cuda-build"
    main_is 'import boost, torch' 'device = "cuda"'
    assert_verdict runs
}

@test "a program that is conda's CPU build cannot run, whatever CUDA's libraries could" {
    cuda_file "$ROOTFS/opt/conda/bin/simulate" ""
    cuda_file "$ROOTFS/usr/lib/libcublas.so.12" sm_86
    conda_build simulate cpu_h1_0 "" bin/simulate
    assert_verdict "cannot run: no-cuda-build" --command /opt/conda/bin/simulate
    conda_build simulate h1_0 "" bin/simulate
    assert_verdict unknown --command /opt/conda/bin/simulate
}

@test "pip's local version tells a CPU build, unless another may be installed first" {
    package_add scatter scatter-2.1+pt25cpu
    main_is 'import scatter' 'scatter.run("cuda:0")'
    assert_verdict "cannot run: no-cuda-build"
    assert_says "the local version +pt25cpu"
    main_is 'import os' 'os.system("pip install -U scatter")' 'import scatter' 'scatter.run("cuda:0")'
    assert_verdict "unknown: no-cuda-build"
}

@test "an npm package without its optional dependencies for a GPU is a CPU build" {
    cuda_file "$ROOTFS/usr/local/bin/node" ""
    runs node /app/main.js
    image_file /app/main.js 'require("llm").load({gpu: true})'
    image_file /app/node_modules/llm/package.json '{"optionalDependencies": {"@llm/win-x64-cuda": "", "@llm/linux-x64": ""}}'
    assert_verdict unknown
    image_file /app/node_modules/llm/package.json \
        '{"optionalDependencies": {"@llm/linux-x64-cuda12": "", "@llm/linux-arm64-cuda12": ""}}'
    assert_verdict "cannot run: no-cuda-build"
    assert_says 'run `npm install --include=optional` in /app'
    mkdir -p "$ROOTFS/usr/local/lib/node_modules/@a"
    cp -r "$ROOTFS/app/node_modules/llm" "$ROOTFS/usr/local/lib/node_modules/@a/tool"
    image_file /usr/local/lib/node_modules/@a/tool/cli.js
    assert_says 'npm install --global --include=optional @a/tool`' --command "node /usr/local/lib/node_modules/@a/tool/cli.js"
    image_file /app/node_modules/@llm/linux-x64-cuda12/package.json {}
    image_file /app/node_modules/@llm/linux-arm64-cuda12/package.json {}
    assert_verdict unknown
}

@test "an unmarked build cannot run a sure request for CUDA, if nothing in the image can start the driver" {
    conda_module tomo py311_0
    text_file "$SITE/tomo/core.so" "no kernels"
    main_is 'import tomo' 'def run():' '    tomo.solve("SIRT_CUDA")'
    assert_verdict "cannot run: no-cuda-build"
    text_file /opt/conda/lib/libjit.so cuInit
    assert_verdict unknown
    rm "$ROOTFS/opt/conda/lib/libjit.so"
    main_is 'import tomo' 'if tomo.fast():' '    tomo.solve("SIRT_CUDA")'
    assert_verdict unknown
    main_is 'import tomo' 'tomo.log("built without CUDA")'
    assert_verdict unknown
}
