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

@test "the verdict is true of an unseen image: geometric" {
    score geometric healthy
}

@test "the verdict is true of an unseen image: geometric as user" {
    score geometric_as_user broken
}

@test "the verdict is true of an unseen image: keras" {
    score keras healthy
}

@test "the verdict is true of an unseen image: keras without backend" {
    score keras_without_backend broken
}

@test "the verdict is true of an unseen image: monai" {
    score monai healthy
}

@test "the verdict is true of an unseen image: monai without own package" {
    score monai_without_own_package broken
}

@test "the verdict is true of an unseen image: whisper" {
    score whisper healthy
}

@test "the verdict is true of an unseen image: ultralytics" {
    score ultralytics healthy
}

@test "the verdict is true of an unseen image: ultralytics without x11" {
    score ultralytics_without_x11 broken
}

@test "the verdict is true of an unseen image: spacy" {
    score spacy healthy
}

@test "the verdict is true of an unseen image: spacy without cupy" {
    score spacy_without_cupy broken
}

@test "the verdict is true of an unseen image: spacy without click" {
    score spacy_without_click broken
}

@test "the verdict is true of an unseen image: numpyro" {
    score numpyro healthy
}

@test "the verdict is true of an unseen image: numpyro for cpu" {
    score numpyro_for_cpu broken
}

@test "the verdict is true of an unseen image: libtorch" {
    score libtorch healthy
}

@test "the verdict is true of an unseen image: libtorch with path in bashrc" {
    score libtorch_with_path_in_bashrc broken
}

@test "the verdict is true of an unseen image: ufo" {
    score ufo healthy
}

@test "the verdict is true of an unseen image: langchain" {
    score langchain healthy
}

@test "the verdict is true of an unseen image: langchain on plain node" {
    score langchain_on_plain_node broken
}

@test "no unseen image gets a wrong \"runs\" or a false alarm" {
    print_scores
}
