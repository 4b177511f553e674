# Node: what its command reaches by npm's records, and the GPU code of its add-ons. tests/field/npm.bats has real ones.
# shellcheck disable=SC2016  # the loader and the containers expand these

load ../../support/quick
load ../../support/inspect

# The host's driver is CUDA 12.2, and the GPU is sm_86.
setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    cuda_file "$ROOTFS/usr/local/bin/node" "" -Wl,--defsym=_ZN4node5StartEiPPc=main,-E
    image_libraries /usr/lib libcudart.so.12
    runs node /app/main.js
}

main_js_is() {
    image_file /app/main.js "$@"
}

# npm_add NAME [JSON]
npm_add() {
    image_file "/app/node_modules/$1/package.json" "${2:-{\}}"
}

# addon_add PACKAGE ENTRIES
addon_add() {
    npm_add "$1"
    cuda_file "$WORK/addon.so" "$2"
    mv "$WORK/addon.so" "$ROOTFS/app/node_modules/$1/addon.node"
}

# The layout of node-llama-cpp 3.22: the back end for CUDA 12 has a package of its own, and no libggml-base there.
llama_add() {
    local scope=/app/node_modules/@llama name
    npm_add llama '{"optionalDependencies": {"@llama/x64": "", "@llama/x64-cuda": "", "@llama/x64-cuda-ext": "", "@llama/mac": ""}}'
    for name in x64 x64-cuda; do
        npm_add "@llama/$name"
        image_libraries "$scope/$name/bins" libggml-base.so
        cuda_file "$WORK/addon.so" "" libggml-base.so '-Wl,-rpath,$ORIGIN'
        mv "$WORK/addon.so" "$ROOTFS$scope/$name/bins/addon.node"
    done
    npm_add @llama/x64-cuda-ext
    cuda_file "$ROOTFS$scope/x64-cuda/bins/libggml-cuda.so" sm_86 libggml-base.so libcudart.so.13
    cuda_file "$ROOTFS$scope/x64-cuda-ext/bins/fallback/libggml-cuda.so" sm_86 libggml-base.so libcudart.so.12
    main_js_is 'import { getLlama } from "llama";'
}

@test "a back end finds what its add-on has loaded, and one back end that works is enough" {
    llama_add
    assert_verdict runs
    assert_says "x64-cuda/bins/libggml-cuda.so), which does not count: it is an alternative to /app/node_modules/@llama/x64-cuda-ext/"
    assert_verdict runs --command "sleep infinity"
    rm "$ROOTFS/usr/lib/libcudart.so.12"
    assert_says "llama will fall back to the CPU: libggml-cuda.so needs libcudart.so.12"
    rm -r "$ROOTFS"/app/node_modules/@llama/x64-cuda*
    assert_verdict "cannot run: no-cuda-build"
}

@test "a Vulkan back end asks for the graphics capability only if the sources lead to it" {
    llama_add
    rm -r "$ROOTFS"/app/node_modules/@llama/x64-cuda*
    image_libraries /app/node_modules/@llama/x64/bins libggml-vulkan.so
    assert_says "node uses Vulkan"
    main_js_is 'import http from "node:http"'
    assert_verdict unknown
    assert_says "it belongs to the back ends of llama, which the command does not reach"
}

@test "only the packages that the sources lead to count" {
    addon_add good sm_86
    addon_add bad sm_90
    npm_add wrapper '{"dependencies": {"good": "1"}}'
    main_js_is 'const model = require("./lib/model");' '// require("bad")' 'const text = `require("bad")`, quote = /"/;'
    image_file /app/lib/model.js 'module.exports = require("wrapper/part");'
    assert_verdict runs
    assert_says "it belongs to npm's package bad, which the command does not reach"
    image_file /app/lib/model.js 'require("wrapper"); require(process.env.PLUGIN);'
    assert_verdict "runs in part: kernels-unsupported"
    main_js_is 'import "bad"'
    assert_verdict "cannot run: kernels-unsupported"
    main_js_is 'import http from "node:http"'
    assert_verdict unknown
    main_js_is 'require("wrapper")'
    npm_add wrapper '{"dependencies": {"good": "1", "pruned": "1"}}'
    assert_says "pruned, which wrapper depends on and which is not installed"
}

@test "an import that is sure to run fails when it is not installed, and a guarded one does not" {
    addon_add good sm_86
    main_js_is 'require("good")' 'try { require("a") } catch {}' 'if (x) require("b");' 'const c = () => import("c"), fs = require("fs/promises");'
    assert_verdict runs
    main_js_is 'require("good")' 'const { a } = require("@scope/absent/part")'
    assert_verdict "cannot run: import-missing"
    assert_says 'run `npm install @scope/absent` in /app'
    image_file /usr/lib/node_modules/@scope/absent/package.json {}
    assert_verdict runs --env NODE_PATH=/usr/lib/node_modules
    main_js_is 'require("good")' 'require("./absent")'
    assert_verdict unknown
}

@test "npm's scripts and npx are followed" {
    addon_add good sm_86
    addon_add bad sm_90
    image_script /usr/local/bin/npm '#!/usr/local/bin/node' 'require("../lib/cli.js")'
    ln -s npm "$ROOTFS/usr/local/bin/npx"
    image_file /app/package.json '{"scripts": {"start": "node --max-old-space-size=512 main", "old": "tool"}}'
    image_script /app/node_modules/bad/cli.js '#!/usr/local/bin/node'
    mkdir "$ROOTFS/app/node_modules/.bin"
    ln -s ../bad/cli.js "$ROOTFS/app/node_modules/.bin/tool"
    main_js_is 'require("good")'
    configure '.process.cwd = "/app"'
    assert_verdict runs --command "npm start"
    assert_verdict "cannot run: kernels-unsupported" --command "npm run -s old -- --port 80"
    assert_verdict "cannot run: kernels-unsupported" --command "npx tool"
    rm "$ROOTFS/app/node_modules/bad/addon.node"
    assert_verdict unknown --command "npm start --workspace other"
    assert_verdict unknown --command "npx not-installed"
}

@test "onnxruntime-node without its CUDA provider is not vouched for by the image's cuBLAS" {
    folder=/app/node_modules/onnxruntime-node
    npm_add onnxruntime-node
    image_libraries $folder libonnxruntime.so.1
    cuda_file "$WORK/addon.so" "" libonnxruntime.so.1 '-Wl,-rpath,$ORIGIN'
    mv "$WORK/addon.so" "$ROOTFS$folder/binding.node"
    cuda_file "$ROOTFS/usr/lib/libcublas.so.12" sm_86
    main_js_is 'require("onnxruntime-node")'
    assert_verdict "unknown: no-cuda-build"
    main_js_is 'require("onnxruntime-node").InferenceSession.create("m", {executionProviders: ["cuda"]})'
    assert_verdict "cannot run: no-cuda-build"
    cuda_file "$ROOTFS$folder/libonnxruntime_providers_cuda.so" sm_86 libcublas.so.12
    assert_verdict runs
}

@test "an entry script that puts node before what is no program is followed" {
    addon_add good sm_86
    main_js_is 'require("good")'
    image_script /entry.sh '#!/bin/sh' 'set -e' \
        'if [ "${1#-}" != "${1}" ] || [ -z "$(command -v "${1}")" ] || { [ -f "${1}" ] && ! [ -x "${1}" ]; }; then' \
        '  set -- node "$@"' 'fi' 'exec "$@"'
    assert_verdict runs --command "/entry.sh node /app/main.js"
    assert_verdict runs --command "/entry.sh /app/main.js"
}

@test "a package that has lost its entry point, or is held to the CPU, is not known to run" {
    llama_add
    assert_verdict unknown --env NODE_LLAMA_CPP_GPU=false
    npm_add helper '{"exports": {".": {"import": "./dist/index.js"}}}'
    main_js_is 'import "llama";' 'import "helper";'
    assert_verdict unknown
    image_file /app/node_modules/helper/dist/index.js
    assert_verdict runs
}
