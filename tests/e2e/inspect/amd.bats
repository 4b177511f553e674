# ROCm code against AMD's cards. tests/field/verdicts.bats has Debian's real libraries and LLVM's own bundles.

load ../../support/common
load ../../support/inspect

# The card is a gfx1031.
setup() {
    host_begin
    amd_add 40 0000:03:00.0 100301
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=all
    runs /opt/run
}

@test "a start names the override that is known to work, and is silent with it" {
    rocm_file "$ROOTFS/opt/run" "3s gfx1030 gfx1100 / gfx1030 gfx1100"
    assert_warned gfx-unsupported "(gfx1031) can run" "gfx1030 gfx1100" "set HSA_OVERRIDE_GFX_VERSION=10.3.0"
    ask GPU_HOOK_INSPECT=enforce
    assert_stopped gfx-unsupported
    ask HSA_OVERRIDE_GFX_VERSION=10.3.0
    assert_silent
    assert_verdict runs
}

@test "an override that is malformed, harmful or not needed is caught" {
    rocm_file "$ROOTFS/opt/run" "plain gfx1030 gfx1100 gfx1151"
    ask HSA_OVERRIDE_GFX_VERSION=gfx1030
    assert_warned gfx-override-malformed "makes ROCm find no GPU" "write it as 10.3.0"
    assert_verdict "cannot run: gfx-override-malformed" --env $'HSA_OVERRIDE_GFX_VERSION=10.3.0\r'
    ask HSA_OVERRIDE_GFX_VERSION=11.0.0
    assert_verdict "cannot run: gfx-override-harmful"
    assert_verdict "unknown: gfx-override-harmful" --gfx gfx1103
    assert_says "fix   unset HSA_OVERRIDE_GFX_VERSION, since the image has code" --gfx gfx1151
    assert_verdict unknown --gfx gfx1100 --env HSA_OVERRIDE_GFX_VERSION_1=11.0.0
}

@test "rocBLAS needs its kernel folder for the card, and inspect prints the line that declares the cards" {
    rocm_file "$ROOTFS/opt/run" "plain gfx1031 gfx1100 gfx1200" librocblas.so.4
    image_libraries /usr/local/lib librocblas.so.4
    assert_warned gfx-unsupported "rocBLAS has no code" ROCBLAS_TENSILE_LIBPATH
    image_file /usr/local/lib/rocblas/library/TensileLibrary_lazy_gfx1100.dat
    image_file /usr/local/lib/rocblas/library/gfx1200/TensileLibrary_lazy_gfx1200.dat
    assert_verdict runs --gfx gfx1100,gfx1200
    assert_verdict "cannot run: gfx-unsupported"
    run -0 gpu-hook inspect "$BUNDLE"
    assert_line 'ENV GPU_HOOK_REQUIRE_GFX="gfx=1100 gfx=1200"'
    ask 'GPU_HOOK_REQUIRE_GFX=gfx=1100 gfx=1200'
    assert_stopped require-gfx
    assert_verdict runs --gfx gfx1200
}

@test "a kpack library is judged by the archives that are installed, and its emptied section is no finding" {
    cuda_file "$ROOTFS/opt/run" ""
    head -c 8192 /dev/zero >"$WORK/zeros"
    printf '\x82\xabkernel_name\xa3run\xb2kpack_search_paths\x91\xbb.kpack/blas_@GFXARCH@.kpack' >"$WORK/marker"
    objcopy --add-section ".hip_fatbin=$WORK/zeros" --add-section ".rocm_kpack_ref=$WORK/marker" "$ROOTFS/opt/run"
    image_file /opt/.kpack/blas_gfx1100.kpack
    assert_warned gfx-unsupported rocm-sdk-device-gfx1031
    assert_verdict runs --gfx gfx1100
    printf 'KPAK\1\0\0\0\x10\0\0\0\0\0\0\0\x81\xaagfx_arches\x91\xa7gfx1031' >"$ROOTFS/all.kpack"
    assert_verdict runs --env ROCM_KPACK_PATH=/all.kpack
}

@test "HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES are followed, as a choice and as a mistake" {
    amd_add 41 0000:04:00.0 110000
    rocm_file "$ROOTFS/opt/run" "plain gfx1100"
    assert_warned gfx-unsupported "only the GPUs that the image has code for, such as 0000:04:00.0"
    assert_verdict runs --env HIP_VISIBLE_DEVICES=1
    assert_verdict runs --env ROCR_VISIBLE_DEVICES=GPU-0000abc000000029
    assert_verdict "cannot run: visible-devices-none" --env ROCR_VISIBLE_DEVICES=1 --env HIP_VISIBLE_DEVICES=1
}

@test "an image for one vendor is told so on the other's card" {
    cuda_file "$ROOTFS/opt/run" sm_86
    assert_warned wrong-vendor "run is built for CUDA" "a ROCm build of run for gfx1031"
    rocm_file "$ROOTFS/opt/run" "2s gfx1031"
    assert_verdict "cannot run: wrong-vendor" --sm 86 --driver 550.54.14
    assert_silent
    host_standard
    assert_warned wrong-vendor "run is built for ROCm"
}
