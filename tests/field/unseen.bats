# Our verdict on images that were made, with their truth, by a model that had not read inspection's code.
# Once the code is changed for them they are no longer unseen: move them to corpus.bats, and make new ones.

load ../support/common
load ../support/inspect
load corpus/images
load corpus/truth
load corpus/score
load corpus/applications
load corpus/unseen

setup() {
    local name
    for name in cuobjdump cuobjdump-12.1 llvm driver-535; do need_download $name; done
    # shellcheck disable=SC2034  # host.bash reads it
    DRIVER_TREE=$FIELD/driver-535
    host_begin
    host_standard
}

@test "the verdict is true of an unseen image: baselines" {
    score baselines healthy
}

@test "the verdict is true of an unseen image: baselines with old gym" {
    score baselines_with_old_gym broken
}

@test "the verdict is true of an unseen image: pyro" {
    score pyro healthy
}

@test "the verdict is true of an unseen image: pyro without kernel" {
    score pyro_without_kernel broken
}

@test "the verdict is true of an unseen image: timm" {
    score timm healthy
}

@test "the verdict is true of an unseen image: timm with unexpanded variable" {
    score timm_with_unexpanded_variable broken
}

@test "the verdict is true of an unseen image: easyocr" {
    score easyocr healthy
}

@test "the verdict is true of an unseen image: easyocr without cudnn" {
    score easyocr_without_cudnn broken
}

@test "the verdict is true of an unseen image: fastai" {
    score fastai healthy
}

@test "the verdict is true of an unseen image: equinox" {
    score equinox healthy
}

@test "the verdict is true of an unseen image: equinox held to cpu" {
    score equinox_held_to_cpu broken
}

@test "the verdict is true of an unseen image: hipblas" {
    score hipblas healthy
}

@test "the verdict is true of an unseen image: dask" {
    score dask healthy
}

@test "the verdict is true of an unseen image: dask without nvrtc" {
    score dask_without_nvrtc broken
}

@test "the verdict is true of an unseen image: pyfai" {
    score pyfai healthy
}

@test "the verdict is true of an unseen image: pyfai without python link" {
    score pyfai_without_python_link broken
}

@test "the verdict is true of an unseen image: qmd" {
    score qmd healthy
}

@test "the verdict is true of an unseen image: qmd without optional" {
    score qmd_without_optional broken
}

@test "no unseen image gets a wrong \"runs\" or a false alarm" {
    print_scores
}
