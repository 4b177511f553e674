# The host's forward-compatibility packages. GPU 0 is a GeForce and GPU 1 a T4. tests/quick/inspect/compat.bats has the
# rules of the choice, and tests/field/compat.bats real packages.

load ../support/common
load ../support/inspect
load ../support/names
load ../support/node

PACKAGE=/usr/local/cuda-13.1/compat
GIVEN=/usr/lib/gpu-hook/compat-13.1

setup() {
    host_begin
    host_standard
    bundle_new
    compat_package $PACKAGE 590.48.01 13.1 535,550
    ask NVIDIA_VISIBLE_DEVICES=1
}

assert_package() {
    run -0 start 'probe load libcuda.so.1 libnvidia-ptxjitcompiler.so.1'
    assert_output "$GIVEN/libcuda.so.590.48.01"$'\n'"$GIVEN/libnvidia-ptxjitcompiler.so.590.48.01"
}

@test "only a container that needs the package gets it, on a GPU that it supports, while the settings allow" {
    assert_served
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    assert_package
    run -0 start "ldconfig 2>/dev/null; probe load libcuda.so.1 libnvidia-ml.so.1; ! touch $GIVEN/libcuda.so.590.48.01 2>/dev/null"
    assert_output "$GIVEN/libcuda.so.590.48.01"$'\n'"/usr/lib/gpu-hook/lib/libnvidia-ml.so.$DRIVER_VERSION"
    ask NVIDIA_VISIBLE_DEVICES=all 'NVIDIA_REQUIRE_CUDA=cuda>=13.2'
    assert_refused require-cuda "ask only for GPU 1 and install NVIDIA's package cuda-compat-13-2 on the host; or "
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    assert_refused require-cuda "ask only for GPU 1, which the host's cuda-compat-13-1 supports; or "
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_refused require-cuda
    refute_output --partial cuda-compat
    ask NVIDIA_VISIBLE_DEVICES=1
    settings '{"forward_compat": false}'
    assert_refused require-cuda
    refute_output --partial cuda-compat
}

@test "a start notices a package that comes or goes, and compat_paths says where to look" {
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=13.1'
    mv $PACKAGE /opt/package
    assert_refused require-cuda "install NVIDIA's package cuda-compat-13-1 on the host; or install driver"
    cp -a /opt/package $PACKAGE
    assert_package
    rm -r /usr/local/cuda-13.1
    assert_refused require-cuda
    settings '{"compat_paths": ["/opt/p*"]}'
    assert_package
}

@test "a package that others can write, or that is not whole, is never given, and doctor says why" {
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    chown 4242 /usr/local/cuda-13.1
    assert_refused require-cuda "repair the host's cuda-compat-13-1, which is not trusted, since users other than root can write /usr/local/cuda-13.1;"
    assert_regex "$(doctor_findings)" compat-unusable
    chown 0 /usr/local/cuda-13.1
    assert_package
    mv $PACKAGE/libnvidia-ptxjitcompiler.so.590.48.01 "$WORK/compiler"
    assert_refused require-cuda "which lacks libnvidia-ptxjitcompiler"
    head -c 999 "$WORK/compiler" >$PACKAGE/libnvidia-ptxjitcompiler.so.590.48.01
    assert_refused require-cuda "which has a damaged"
    cat "$WORK/compiler" >$PACKAGE/libnvidia-ptxjitcompiler.so.590.48.01
    assert_package
    chmod 666 $PACKAGE/libcuda.so.590.48.01
    assert_refused require-cuda "which is not trusted"
    chmod 600 $PACKAGE/libcuda.so.590.48.01
    assert_refused require-cuda "that not every user can read"
}

@test "what inspection proves gets it whatever the short deadline, and a start that cannot tell is refused" {
    cuda_file "$ROOTFS/opt/job" "sm_75@1.8" libcudart.so.13
    image_libraries "/usr/lib/$TRIPLET" libcudart.so.13
    settings '{"inspect_timeout_ms": 1}'
    # shellcheck disable=SC2016  # jq's variables
    slowly() { configure --arg strace "$(command -v strace)" --arg fault "inject=/fadvise:delay_enter=$1" --arg hook "$HOOK" \
        '.hooks.prestart[0] = {path: $strace, args: ["strace", "-fo", "/dev/null", "-e", $fault, $hook, "prestart"]}'; }
    slowly 100000
    run -0 start '/opt/job; probe load libcuda.so.1'
    assert_output "$GIVEN/libcuda.so.590.48.01"
    slowly 3000000
    settings '{"inspect_timeout_ms": 1, "image_timeout_ms": 2000}'
    run start
    assert_failure
    assert_equal "$(last_logged '.outcome + " " + .findings[0].id')" "refused inspection-unfinished"
}

@test "it replaces an older package that LD_LIBRARY_PATH puts first, also when the hook runs twice" {
    compat_package "$ROOTFS/usr/local/cuda/compat" 575.57.08 12.9 535
    ask LD_LIBRARY_PATH=/usr/local/cuda/compat 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    configure '.hooks.prestart += .hooks.prestart'
    run -0 start 'cd /usr/local/cuda/compat; cat libcuda.so.1 libnvidia-ptxjitcompiler.so.1 | md5sum'
    assert_output "$(cat $PACKAGE/{libcuda,libnvidia-ptxjitcompiler}.so.1 | md5sum)"
}

@test "it is given under NVIDIA's CDI spec, from the kept driver, and to a rootless container" {
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    cp "$BUNDLE/config.json" "$WORK/plain.json"
    names_link
    configure 'del(.hooks) | del(.process.env[] | select(startswith("NVIDIA_VISIBLE")))'
    nvidia_cdi_edits 0
    assert_package
    cp "$WORK/plain.json" "$BUNDLE/config.json"
    gpu-hook keep
    driver_upgrade debian
    run -0 start 'probe load libcuda.so.1'
    assert_line "$GIVEN/libcuda.so.590.48.01"
    go_rootless
    run -0 start_rootless 'probe load libcuda.so.1'
    assert_line "$GIVEN/libcuda.so.590.48.01"
}

@test "ps shows which containers have it" {
    start_in_background plain
    ask 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    start_in_background newer
    run -0 gpu-hook ps
    assert_line --regexp "^plain .* $DRIVER_VERSION\$"
    assert_line --regexp "^newer .* $DRIVER_VERSION \+ compat 13.1\$"
    assert_equal "$(gpu-hook ps --json | jq -c 'map(.compat)')" '[null,"13.1"]'
}

@test "a pick passes over the GPU that the package does not support" {
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    run -0 start 'probe load libcuda.so.1; ls /dev/nvidia[0-9]'
    assert_line "$GIVEN/libcuda.so.590.48.01"
    assert_line /dev/nvidia0
}

@test "info, a saved host, the node's labels and doctor know of it" {
    compat_package /usr/local/cuda-13.2/compat 595.45.04 13.2 570
    run -0 gpu-hook info
    assert_line "Compat    CUDA 13.1 ($PACKAGE), for containers that need it, on GPU 1 only"
    assert_line "Compat    CUDA 13.2 (/usr/local/cuda-13.2/compat), never used, since it does not support driver $DRIVER_VERSION"
    run -0 gpu-hook info --labels -
    refute_output --partial compat

    only_gpu "Tesla T4" 7.5
    run -0 gpu-hook info --labels -
    assert_equal "$(grep compat <<<"$output")" feature.node.kubernetes.io/gpu-hook.compat.13.1=true
    gpu-hook info --json >"$WORK/saved.json"
    # A package is tried only when the host's own CUDA starts, which the real libcuda does not without a GPU.
    local -r host_cuda=$(realpath "/usr/lib/$TRIPLET/libcuda.so.1")
    cc -shared -Wl,-soname,libcuda.so.1 -o "$host_cuda" "$BUILD/sim/library.o"
    run gpu-hook doctor
    refute_line --regexp '^compat +ok'
    cp "$BUILD/sim/driver-535.261.03/usr/lib/$TRIPLET/nvidia/current/libcuda.so.1" "$host_cuda"
    run gpu-hook doctor
    assert_output --partial "the forward-compatibility package in $PACKAGE does not start CUDA"
    objcopy --dump-section ".note.cuda.fwd_compatibility=$WORK/note" $PACKAGE/libcuda.so.590.48.01
    objcopy --add-section ".note.cuda.fwd_compatibility=$WORK/note" "/usr/lib/$TRIPLET/libcuda.so.1" $PACKAGE/libcuda.so.590.48.01
    run gpu-hook doctor
    assert_line "CUDA 13.1 starts with the package in $PACKAGE. Containers that need it get it."

    rm -r /usr/local/cuda-13.?
    run gpu-hook doctor
    assert_line --partial "With NVIDIA's package cuda-compat-13-2, images for CUDA 13.2 would run too."
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_REQUIRE=cuda>=13.0'
    assert_equal "$(check_json '.verdict + " " + (.plan[] | select(.path | endswith("libcuda.so.590.48.01")).source)' \
        --host "$WORK/saved.json")" "served $PACKAGE/libcuda.so.590.48.01"
}
