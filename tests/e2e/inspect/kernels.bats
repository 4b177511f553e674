# Whether an image's compiled code runs on the GPU, and what a start does about it.

load ../../support/common
load ../../support/inspect

# The host's driver is CUDA 12.2 (PTX 8.2). GPU 0 is sm_86 and GPU 1 is sm_75.
setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    runs /opt/app/run
}

program() {
    cuda_file "$ROOTFS/opt/app/run" "$@"
}

@test "a program with a cubin for the GPU starts without a word, wherever in the file that cubin is" {
    program "sm_90a / sm_90a / sm_80 compute_90@8.2"
    assert_silent
    assert_outcome runs
}

@test "a program with no code for the GPU starts with a warning that names both" {
    program "sm_70 sm_90 compute_90@8.2"
    assert_warned kernels-unsupported "run has no code that GPU 0, GeForce RTX 3080 (sm_86) can run" \
        "sm_70 sm_90 compute_90" "with CUDA 12.0 to 12.9 and \`-DCMAKE_CUDA_ARCHITECTURES='70-real;86-real;90'"
    run -1 gpu-hook check "$BUNDLE"
    assert_line "CUDA code: cannot run"
}

@test "only the selected GPUs are judged" {
    program sm_80
    assert_findings
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_warned kernels-unsupported "Tesla T4 (sm_75)"
}

@test "PTX alone is slow and never a refusal, unless the driver cannot compile it" {
    ask GPU_HOOK_INSPECT=enforce
    program "sm_70 compute_70@8.2"
    assert_warned kernels-ptx-only "only through PTX"
    assert_outcome "runs through PTX"
    program "sm_70 compute_70@8.4"
    assert_stopped kernels-ptx-too-new
    assert_output --partial "install driver 550.54.14 or later"
}

@test "a newer CUDA minor is no failure, and a newer major is" {
    program "sm_86 compute_90@8.8"
    assert_silent
    program "sm_86 compute_90@9.0"
    assert_warned cuda-too-new "built for CUDA 13.0, but driver $DRIVER_VERSION supports up to 12.2" 580.65.06
}

@test "the driver's switches for PTX are followed" {
    program "sm_70 compute_70@7.0"
    ask CUDA_DISABLE_PTX_JIT=1
    assert_warned kernels-unsupported "while CUDA_DISABLE_PTX_JIT is set"
    program "sm_75 sm_86 / compute_70@7.0"
    ask CUDA_DISABLE_PTX_JIT=0 CUDA_FORCE_PTX_JIT=1
    assert_findings
    assert_outcome "runs through PTX"
}

@test "a Jetson with code for its family only is warned, never refused" {
    only_gpu Orin 8.7
    program sm_86
    ask GPU_HOOK_INSPECT=enforce
    assert_warned kernels-inexact
}

@test "stubs, unknown kinds and damaged files are unknown and silent, even when enforced" {
    ask GPU_HOOK_INSPECT=enforce
    for entries in stub_52 "sm_70 kind_16"; do
        program "$entries"
        assert_silent
        assert_outcome unknown
    done
    program ""
    "$BUILD/sim/fatbin" sm_70 / sm_70 | head -c -8 >"$WORK/cut"
    objcopy --add-section ".nv_fatbin=$WORK/cut" "$ROOTFS/opt/app/run"
    assert_silent
}

@test "a library is found through RUNPATH, LD_LIBRARY_PATH or the cache, and warns without refusing" {
    ask GPU_HOOK_INSPECT=enforce
    # shellcheck disable=SC2016  # the loader expands it
    program "" libmodel.so '-Wl,-rpath,$ORIGIN/lib'
    ask LD_LIBRARY_PATH=/opt/extra
    cuda_file "$ROOTFS/opt/app/lib/libmodel.so" "" libbackend.so
    for folder in /opt/extra /usr/local/lib; do
        cuda_file "$ROOTFS$folder/libbackend.so" sm_90
        assert_warned kernels-unsupported "$folder/libbackend.so"
        rm "$ROOTFS$folder/libbackend.so"
    done
}

@test "a library that the program does not link is not judged" {
    program sm_86
    cuda_file "$ROOTFS/usr/local/lib/libunused.so" sm_35
    assert_silent
}

@test "a CUDA library that the image lacks is named" {
    program sm_86 libcudart.so.12 libcublas.so.12 libcuda.so.1
    image_libraries /usr/local/lib libcudart.so.12
    assert_equal "$(check_json '.findings[].summary')" "run needs libcublas.so.12, which the image lacks"
    image_libraries /usr/local/lib libcublas.so.12
    assert_silent
}

@test "a CUDA program that was not granted compute is told so" {
    program sm_86
    ask NVIDIA_DRIVER_CAPABILITIES=utility
    assert_warned compute-not-granted GPU_HOOK_CAPABILITIES=compute
}

@test "enforce refuses and leaves the image untouched, in any spelling and as an annotation" {
    program sm_90
    before=$(rootfs_listing)
    ask $'GPU_HOOK_INSPECT= Enforce\r'
    assert_stopped kernels-unsupported
    assert_output --partial "GPU_HOOK_INSPECT=warn starts the container"
    ask GPU_HOOK_INSPECT=off
    configure '.annotations["gpu-hook.inspect"] = "enforce"'
    assert_stopped kernels-unsupported
    assert_equal "$(rootfs_listing)" "$before"
}

@test "a container can turn inspection off or on, but cannot escape the admin's enforce" {
    program sm_90
    ask GPU_HOOK_INSPECT=off
    assert_silent
    settings '{"inspect": "enforce"}'
    assert_stopped kernels-unsupported
    refute_output --partial GPU_HOOK_INSPECT=warn
    settings '{"inspect": "off"}'
    ask GPU_HOOK_INSPECT=
    assert_findings
    ask GPU_HOOK_INSPECT=warn
    assert_findings kernels-unsupported
}

@test "an unknown value of GPU_HOOK_INSPECT is named, and the default holds" {
    program sm_90
    ask GPU_HOOK_INSPECT=strict
    assert_findings bad-inspect kernels-unsupported
}

# Only the walk of a fat binary calls fadvise, so a fault there strikes inspection and nothing else.
hook_with_fault() {
    # shellcheck disable=SC2016  # jq's variables
    configure --arg strace "$(command -v strace)" --arg fault "inject=/fadvise:$1" --arg hook "$HOOK" \
        '.hooks.prestart[0] = {path: $strace, args: ["strace", "-fo", "/dev/null", "-e", $fault, $hook, "prestart"]}'
}

@test "an inspection that hangs or crashes is told, logged and counted, and the container gets its GPU" {
    program sm_90
    settings '{"inspect_timeout_ms": 100}'
    hook_with_fault signal=STOP
    assert_warned inspection-unfinished "no answer within 100 ms" inspect_timeout_ms
    settings '{"inspect_timeout_ms": 60000}'
    hook_with_fault signal=SEGV
    assert_warned inspection-unfinished "crashed (Segmentation fault)"
    run -0 gpu-hook metrics
    assert_line 'gpu_hook_starts_total{outcome="served",uid="0"} 0'
    assert_line 'gpu_hook_start_findings_total{finding="inspection-unfinished",severity="warning",uid="0"} 2'
    runs /opt/app/run
    run -0 strace -fo /dev/null -e inject=/fadvise:signal=SEGV gpu-hook check "$BUNDLE"
    assert_line "CUDA code: unknown (crashed (Segmentation fault))"
}

@test "an enforced inspection outwaits a slow disk, and refuses when it does not finish" {
    program sm_90
    ask GPU_HOOK_INSPECT=enforce
    settings '{"inspect_timeout_ms": 20}'
    hook_with_fault delay_enter=200ms:when=1
    assert_stopped kernels-unsupported
    hook_with_fault signal=SEGV
    assert_stopped inspection-unfinished
    runs /opt/app/run
    run -1 strace -fo /dev/null -e inject=/fadvise:signal=SEGV gpu-hook check "$BUNDLE"
    assert_line --partial "refused: the image's GPU code was not checked"
    settings '{"inspect_timeout_ms": 20, "image_timeout_ms": 1000}'
    hook_with_fault signal=STOP
    assert_stopped inspection-unfinished
}

@test "CUDA's device runtime, which is linked in with code for every GPU, does not pass for the program's" {
    cuda_file "$ROOTFS/opt/linked" sm_75
    "$BUILD/sim/fatbin" sm_75 / sm_75 sm_86 compute_80@8.0 >"$WORK/inputs"
    objcopy --add-section "__nv_relfatbin=$WORK/inputs" "$ROOTFS/opt/linked"
    assert_verdict "cannot run: kernels-unsupported" --command /opt/linked --sm 86 --driver 550.54.14
    "$BUILD/sim/fatbin" sm_75 compute_75@8.0 / sm_75 sm_86 >"$WORK/inputs"
    objcopy --update-section "__nv_relfatbin=$WORK/inputs" "$ROOTFS/opt/linked"
    assert_verdict "runs through PTX: kernels-ptx-only" --command /opt/linked --sm 86 --driver 550.54.14
}
