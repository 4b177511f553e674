# Hosts that `check` assumes, and the table of which CUDA and which driver know which GPU.

load ../../support/quick
load ../../support/inspect

setup() {
    quick_begin
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
    runs /opt/run
    cuda_file "$ROOTFS/opt/run" "sm_61 sm_86 sm_120 compute_61@8.0"
}

@test "a driver that does not drive the GPU is refused, with the drivers that do" {
    run -1 gpu-hook check --sm 120 --driver 535.261.03 "$BUNDLE"
    assert_line --partial "refused: driver 535.261.03 does not support sm_120, which needs driver 570.26 or later"
    run -1 gpu-hook check --sm 61 --driver 590.44.01 --env GPU_HOOK_INSPECT=off "$BUNDLE"
    assert_line --partial "up to branch 580"
    assert_equal "$(check_json .outcome --sm 61 --driver 590.44.01)" unknown
    assert_equal "$(check_json .outcome --sm 61 --driver 580.65.06)" runs
}

@test "a GPU past the end of the tables is unknown, and such a driver is not said to lack a CUDA" {
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=14.0'
    run -0 gpu-hook check --sm 86 --driver 640.10 "$BUNDLE"
    assert_line "CUDA code: unknown"
    refute_output --partial "supports up to"
    refute_line --regexp '^  runs'
    run -1 gpu-hook check --sm 86 --driver 615.10 "$BUNDLE"
    ask NVIDIA_REQUIRE_CUDA=
    assert_equal "$(check_json '"\(.outcome): \(.findings[0].id)"' --sm 130 --driver 615.10)" "unknown: assumed-unknown"
}

@test "a fix names the CUDA that builds for that very GPU" {
    ask GPU_HOOK_SM=sm_35 GPU_HOOK_INSPECT=off CUDA_VERSION=12.0
    for row in "100 12.8 to 12.9" "103 12.9" "107 13.4" "110 13.0 to 13.4" "61 12.0 to 12.9"; do
        driver=615.10
        [[ $row != 61* ]] || driver=580.65.06
        assert_regex "$(check_json '.findings[].fix' --sm "${row%% *}" --driver $driver)" "with CUDA ${row#* }$"
    done
}
