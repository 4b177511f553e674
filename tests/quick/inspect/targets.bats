# `check` and `inspect` on a machine with no GPU. tests/field has them on images in Docker and Podman.
# shellcheck disable=SC2030,SC2031  # each test has its own SITE and ROOTFS

load ../../support/quick
load ../../support/inspect

setup() {
    quick_begin
    bundle_new
    python_add /usr/local
    torch_add 12.4 "sm_70 sm_75 compute_75@8.4" libcudnn.so.9
    wheel_add cudnn nvidia_cudnn_cu12-9.1.0.70 libcudnn.so.9
    cd "$WORK" || return
}

@test "a root file system is judged as if it were given every GPU" {
    echo '{"model_type": "bert"}' >"$ROOTFS/config.json"
    run -0 gpu-hook check --sm 75 --driver 550.54.14 "$ROOTFS"
    assert_line "CUDA code: runs"
    run -1 gpu-hook check --sm 61 --driver 550.54.14 "$ROOTFS/"
    assert_line --partial "warning: PyTorch 2.5.1 has no code"
    run -1 gpu-hook check --sm 61 --driver 550.54.14 --env GPU_HOOK_INSPECT=enforce "$ROOTFS"
    assert_line --partial "refused: PyTorch 2.5.1 has no code"
}

@test "--command and --env say what a root file system runs" {
    cuda_file "$ROOTFS/opt/app/run" sm_90
    run -0 gpu-hook inspect --env PATH=/opt/app --command "run --fast" "$ROOTFS"
    assert_line "program: /opt/app/run"
    refute_output --partial torch
    run -0 gpu-hook inspect "$BUILD/sim/image"
    assert_line --partial "no CUDA code or known framework found"
}

@test "the ENV lines that inspect prints let a good host through and refuse a bad one" {
    cuda_file "$ROOTFS/opt/run" "sm_75 sm_80 sm_90"
    run -0 gpu-hook inspect --command /opt/run "$BUNDLE"
    assert_line "torch 2.5.1: $SITE/torch"
    assert_line "  cuDNN    needs 9, finds 9.1.0"
    assert_line 'ENV GPU_HOOK_SM="sm_75 sm_80 sm_90"'
    while read -r word variable; do
        [[ $word != ENV ]] || ask "$variable"
    done < <(tr -d '"' <<<"$output")
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_INSPECT=off
    assert_equal "$(check_json .verdict --sm 75 --driver 550.54.14)" served
    assert_equal "$(check_json '.findings[].id' --sm 70 --driver 550.54.14)" sm-unsupported
    assert_equal "$(check_json '.findings[].id' --sm 75 --driver 470.256.02)" require-cuda
    rm -r "$ROOTFS$SITE/nvidia"
    assert_equal "$(check_json '.findings[0].id' --sm 75 --driver 550.54.14)" require-cudnn
}

@test "--gfx assumes AMD cards, in any spelling, and names what is no target" {
    run -0 gpu-hook check --gfx 'gfx1100, 90A:xnack-' --env GPU_HOOK_REQUIRE=gpus=2 "$BUILD/sim/image"
    assert_line --partial "a gfx1100 GPU"
    assert_line --partial "a gfx90a GPU"
    run -1 gpu-hook check --gfx gfx1030 --env GPU_HOOK_REQUIRE=gfx=1100 "$BUILD/sim/image"
    run -2 gpu-hook check --gfx 11.0.0 "$BUILD/sim/image"
    assert_output --partial '"11.0.0" is not an AMD target'
}

@test "the search shows its progress on a terminal, and nowhere else" {
    run -0 env script -qec "gpu-hook check --sm 75 --driver 550.54.14 $ROOTFS" /dev/null </dev/null
    assert_output --regexp "searching .*: [0-9]+ files"
    run -0 --separate-stderr gpu-hook inspect "$ROOTFS"
    # shellcheck disable=SC2154  # run sets it
    assert_equal "$stderr" ""
}

@test "--command takes a shell's quotes or a JSON list, and names a quote that is left open" {
    ask NVIDIA_VISIBLE_DEVICES=all
    cuda_file "$ROOTFS/opt/my app" sm_86
    for command in "'/opt/my app' -v" '/opt/my\ app' '["/opt/my app"]' "sh -c \"cd /opt; exec './my app'\""; do
        assert_says "CUDA code: runs" --command "$command" --sm 86 --driver 550.54.14
    done
    run -2 gpu-hook check --command "sh -c 'exit" "$BUNDLE"
    assert_output --partial "--command: a ' is not closed"
}
