# `check` and `inspect` on archives and layouts, with no engine. stores.bats has what real engines write.
# shellcheck disable=SC2016,SC2034  # jq's variables; images.bash reads PACK and SETTINGS

load ../../support/quick
load ../../support/inspect
load ../../support/images
load ../../support/records

setup() {
    quick_begin
    gate_layers
}

@test "an OCI layout and its archive are read by path or by prefix, with gzip, zstd and plain layers" {
    for PACK in gzip zstd cat; do
        layout_make layout base.tar app.tar
        assert_runs_on_86_alone layout
    done
    tar -C layout -cf layout.tar .
    for name in layout/ oci:layout oci:layout:1 ./layout:1 layout.tar oci-archive:layout.tar oci-archive:layout.tar:1; do
        assert_equal "$name $(outcome_of "$name")" "$name runs"
    done
    run -0 gpu-hook inspect layout.tar
    assert_line -n 0 "command: /opt/app/run"
    assert_line "  cubins   sm_86"
}

@test "an old docker save archive is read, with a repeated layer, compressed layers, or itself compressed" {
    old_archive_make saved.tar app:1 app.tar base.tar app.tar
    assert_runs_on_86_alone saved.tar
    for name in docker-archive:saved.tar{,:app:1,:docker.io/library/app:1,:@0}; do
        assert_equal "$name $(outcome_of "$name")" "$name runs"
    done
    for program in gzip zstd "xz -0"; do
        $program <saved.tar >packed
        assert_equal "$program $(outcome_of packed)" "$program runs"
    done
    PACK=gzip old_archive_make saved.tar app:1 base.tar app.tar
    assert_equal "$(outcome_of saved.tar)" runs
}

@test "an archive can come down a pipe" {
    model_weights 5M >weights
    tar -rf app.tar weights
    layout_make layout base.tar app.tar
    assert_equal "$(tar -C layout -c . | outcome_of -)" runs
    assert_equal "$(outcome_of <(tar -C layout -cz .))" runs
}

@test "what skopeo writes is read" {
    layout_make layout base.tar app.tar
    for name in docker-archive:saved.tar:app:1 oci-archive:layout.tar:1; do
        skopeo --insecure-policy copy -q oci:layout:1 $name
        assert_equal "$(outcome_of $name)" runs
    done
    skopeo --insecure-policy copy -q oci:layout:1 dir:copy
    assert_unreadable "convert it with \`skopeo copy dir:copy oci:FOLDER\`" copy
}

@test "a layer may end with its last file's content, as umoci writes it, but not before" {
    cuda_file files/opt/app/run sm_86
    truncate -s %512 files/opt/app/run
    truncate -s +3 files/opt/app/run
    tar -C files -cf short.tar opt/app/run
    truncate -s $((512 + $(stat -c %s files/opt/app/run))) short.tar
    layout_make layout base.tar short.tar
    assert_equal "$(outcome_of layout)" runs
    truncate -s -1 short.tar
    layout_make layout base.tar short.tar
    assert_unreadable "it is truncated" layout
}

@test "the image's own variables and command count" {
    SETTINGS='{"Env": ["PATH=/opt/app", "NVIDIA_REQUIRE_CUDA=cuda>=12.8"], "Entrypoint": ["./run"], "WorkingDir": "/opt/app"}'
    layout_make layout base.tar app.tar
    run -1 gpu-hook check "${ON_86[@]}" layout
    assert_line --partial "refused: the container needs CUDA 12.8"
    run -0 gpu-hook check --strict --sm 86 --driver 570.26 layout
}

@test "the packages in the home of the image's USER come before the installation's" {
    ROOTFS=$WORK/python
    python_add /usr/local
    torch_add 12.1 sm_86
    image_file /etc/passwd root:x:0:0:root:/root:/bin/sh app:x:1000:1000::/home/app:/bin/sh
    SITE=/home/app/.local/lib/python3.11/site-packages
    torch_add 12.1 sm_90
    tar -C python -cf python.tar .
    for row in "|runs" "root|runs" "4242|runs" "app|cannot run" "app:staff|cannot run" "1000:0|cannot run"; do
        SETTINGS='{"Cmd": ["/usr/local/bin/python"], "User": "'${row%|*}'"}' PACK=cat layout_make layout base.tar python.tar
        assert_equal "${row%|*}|$(outcome_of layout)" "$row"
    done
}

@test "a later layer replaces a file, and a whiteout or an opaque folder removes it" {
    program_layer newer.tar sm_90
    layout_make layout base.tar app.tar newer.tar
    assert_equal "$(outcome_of layout)" "cannot run"
    for whiteout in opt/app/.wh.run opt/.wh.app ./.wh.opt opt/app/.wh..wh..opq opt/.wh..wh..opq; do
        empty_layer removal.tar $whiteout
        layout_make layout base.tar app.tar removal.tar
        assert_equal "$whiteout $(outcome_of layout)" "$whiteout unknown"
    done
}

@test "a whiteout or an opaque mark hides nothing of its own layer, wherever it stands" {
    program_layer newer.tar sm_90
    for whiteout in opt/app/.wh.run opt/app/.wh..wh..opq; do
        empty_layer before.tar $whiteout
        cp app.tar after.tar
        tar -Af after.tar before.tar
        tar -Af before.tar app.tar
        for layer in before.tar after.tar; do
            layout_make layout base.tar newer.tar $layer
            assert_equal "$layer $whiteout $(outcome_of layout)" "$layer $whiteout runs"
        done
    done
}

@test "a hard link keeps its content when the first name goes, and may lead to a lower layer" {
    program_layer first.tar sm_86 /store/first
    mkdir -p program/opt/app
    ln program/store/first program/opt/app/run
    tar -C program -cf linked.tar ./store ./opt
    empty_layer removal.tar .wh.store
    layout_make layout base.tar linked.tar removal.tar
    assert_equal "$(outcome_of layout)" runs
    tar --delete -f linked.tar ./store
    layout_make layout base.tar first.tar linked.tar removal.tar
    assert_equal "$(outcome_of layout)" runs
    layout_make layout base.tar linked.tar
    assert_unreadable '"run" is a hard link to "/store/first", which is no file of the image' layout
}

@test "a hard link may name its file through a link of its own layer" {
    program_layer first.tar sm_86 /usr/store/first
    mkdir -p program/opt/app
    ln program/usr/store/first program/opt/app/run
    ln -s usr/store program/near
    ln -s /opt/../near/. program/opt/far
    for way in near opt/far; do
        tar -C program -cf linked.tar --transform "s|^usr/store/first\$|$way/first|RSh" usr near opt/far opt/app
        tar -tvf linked.tar | grep -q "link to $way/first"
        layout_make layout base.tar linked.tar
        assert_equal "$way $(outcome_of layout)" "$way runs"
        tar --delete -f linked.tar usr
        layout_make layout base.tar first.tar linked.tar
        assert_equal "$way $(outcome_of layout)" "$way runs"
    done
}

@test "a blob that is no layer is passed over, in a manifest, in an index or only in the archive" {
    layout_make layout base.tar app.tar
    extra=$(model_weights 5M | blob_add layout x | jq '.mediaType = "application/vnd.example.weights"')
    assert_equal "$(outcome_of layout) $(outcome_of <(tar -C layout -c .))" "runs runs"
    manifest=$(blob_path layout "$(jq '.manifests[0]' layout/index.json)")
    rm layout/index.json
    layout_name layout 1 "$(jq --argjson extra "$extra" '.layers |= [.[0], $extra, .[1]]' "$manifest" |
        blob_add layout manifest.v1+json)"
    layout_name layout weights "$extra"
    assert_equal "$(outcome_of layout) $(outcome_of <(tar -C layout -c .))" "runs runs"
}

@test "names that are long or not ASCII, and sparse files, are read in each of tar's formats" {
    folder=/opt/$(printf 'long%.0s' {1..40})/$'é\xcc\x81模型'
    cuda_file "files$folder/run" sm_86
    truncate -s +3M "files$folder/run"
    for format in gnu pax; do
        LC_ALL=C.UTF-8 tar -C files --format $format --sparse -cf odd.tar .
        layout_make layout base.tar odd.tar
        assert_equal "$(outcome_of --command "$folder/run" layout)" runs
    done
}

@test "of several images one must be named, and two tags of one image are one" {
    program_layer newer.tar sm_90
    layout_make layout base.tar app.tar
    layout_name layout latest "$(manifest_add layout base.tar app.tar)"
    assert_equal "$(outcome_of layout)" runs
    layout_name layout 2 "$(manifest_add layout base.tar newer.tar)"
    assert_unreadable "it holds several images (1, 2); name one after a colon" layout
    assert_equal "$(outcome_of oci:layout:2)" "cannot run"
    assert_unreadable 'it holds no image named "3", only 1, latest, 2' oci:layout:3
}

@test "--platform chooses from an index, and an image for another processor is judged as such" {
    multi_platform_make layout
    assert_runs_on_86_alone layout
    for platform in "linux/$OTHER_CPU" "${OTHER_CPU^^}" "linux/$OTHER_CPU/v8"; do
        run -0 gpu-hook check --strict --platform "$platform" --sm 90 --driver 550.54.14 layout
    done
    assert_equal "$(outcome_of --platform "linux/$OTHER_CPU" layout)" "cannot run"
    run -2 gpu-hook check --platform windows/amd64 layout
    layout_make layout base.tar app.tar
    assert_unreadable "layout has an image for linux/$CPU, and none for linux/$OTHER_CPU" --platform "$OTHER_CPU" layout
    CPU=s390x layout_make layout base.tar app.tar
    assert_unreadable "layout has an image for linux/s390x" layout
}

@test "a lone program or library is judged" {
    cuda_file ./libkernels.so sm_86 libcudart.so.12
    assert_runs_on_86_alone libkernels.so
    echo text >notes.txt
    assert_unreadable "notes.txt: cannot read the image: it is not an ELF program or library" notes.txt
}

@test "what a failed save, PowerShell's > or a project's folder leaves is named as such" {
    : >empty.tar
    assert_unreadable "empty.tar is empty" empty.tar
    iconv -f LATIN1 -t UTF-16 app.tar >wide.tar
    assert_unreadable "wide.tar is UTF-16 text" wide.tar
    mkdir project
    assert_unreadable "project is no root file system, OCI layout" project
}

@test "many layers are read when few descriptors are allowed" {
    for number in {1..40}; do empty_layer "$number.tar" "file-$number"; done
    PACK='cat' layout_make layout base.tar {1..40}.tar app.tar
    assert_equal "$(ulimit -n 24 && outcome_of layout) $(ulimit -n 40 && outcome_of layout)" "runs runs"
}

@test "a command that the image lacks cannot run, unless it is under a VOLUME" {
    SETTINGS='{"Cmd": ["/opt/app/absent"]}'
    layout_make layout base.tar app.tar
    assert_equal "$(outcome_of layout)" "cannot run"
    SETTINGS='{"Cmd": ["/opt/app/absent"], "Volumes": {"/opt/app/": {}}}'
    layout_make with-volume base.tar app.tar
    assert_equal "$(outcome_of with-volume)" unknown
}

@test "an archive's profile and unmarked CPU build are read, from the cache too" {
    ROOTFS=$WORK/python
    python_add /opt/conda
    package_add tomo tomo-1.0
    package_requires tomo-1.0
    text_file /opt/conda/lib/python3.11/site-packages/tomo/core.so "no kernels"
    image_file /app/main.py 'import tomo' 'tomo.solve("cuda")'
    image_file /etc/profile 'PATH=/opt/conda/bin'
    tar -C "$ROOTFS" -cf python.tar .
    SETTINGS='{"Cmd": ["sh", "-lc", "python /app/main.py"]}'
    layout_make layout base.tar python.tar
    for _ in cold cached; do
        run -1 gpu-hook check "${ON_86[@]}" layout
        assert_output --partial "tomo is a CPU-only build"
    done
}
