# CDI devices for AMD's cards, in real engines.

load ../../support/common
load ../../support/engines

setup() {
    host_begin
    amd_add
    amd_add 41 0000:04:00.0
}

# assert_opens 'NODE...' ENGINE-RUN...: a user who is not root can open just these, and the hook says nothing.
assert_opens() {
    run "${@:2}" --rm --user 1000:1000 "$IMAGE" sh -c \
        'probe open /dev/kfd /dev/dri/renderD* /dev/nvidia[0-9] | sed -n "s|.*/\(.*\) allowed|\1|p" | xargs'
    assert_output "$1"
}

@test "Podman's amd.com/gpu devices add up, outrank the image's variable, and are judged" {
    podman_install
    podman_import
    settings '{"unprivileged_requests": false}'
    gpu-hook setup podman
    assert_opens "kfd renderD169" podman run --device amd.com/gpu=1 --env AMD_VISIBLE_DEVICES=all
    assert_opens "kfd renderD168 renderD169" podman run --device amd.com/gpu=0 --device amd.com/gpu=1
    assert_opens "kfd renderD168 renderD169" podman --runtime runc run --device amd.com/gpu=all
    assert_opens "kfd renderD169" podman run --device amd.com/gpu=all --env GPU_HOOK_DEVICES=0000:04:00.0
    run ! podman run --rm --device amd.com/gpu=0 --env GPU_HOOK_REQUIRE=gfx=90a "$IMAGE" true
    assert_output --partial "(gfx1101)"
    run ! podman run --rm --device amd.com/gpu=0 --env GPU_HOOK_DEVICES=0000:04:00.0 "$IMAGE" true
    assert_output --partial "which the engine did not give the container"
    assert_output --partial "ask the engine for that GPU"
    refute_output --partial void
}

@test "under Docker an AMD device brings none of NVIDIA's GPUs, unless they are asked of the engine too" {
    host_standard
    docker_install
    gpu-hook setup docker
    docker_start
    image_archive | docker import --change "ENV PATH=/usr/bin NVIDIA_VISIBLE_DEVICES=all $TOO_NEW" - cuda
    IMAGE=cuda assert_opens "kfd renderD168" docker run --device amd.com/gpu=0
    IMAGE=cuda assert_opens "kfd renderD168" docker run --runtime nvidia --device amd.com/gpu=0
    assert_opens "kfd renderD168 nvidia1" docker run --device amd.com/gpu=0 --gpus device=0
    assert_opens "kfd renderD168" docker run --device amd.com/gpu=0 --env GPU_HOOK_DEVICES=all
    # NVIDIA's CDI devices bring every capability, and so a warning that nothing has a Vulkan driver for the Radeon.
    settings '{"warn_in_container": false}'
    assert_opens "kfd renderD169 nvidia0" docker run --device amd.com/gpu=1 --device nvidia.com/gpu=1
}

@test "the spec is valid, is refreshed, goes with the undo, and yields to AMD's own" {
    podman_install
    spec=/etc/cdi/gpu-hook-amd.json
    gpu-hook setup podman
    /usr/bin/jsonschema --base-uri "file://$FIELD/engines/cdi-schema/" "$FIELD/engines/cdi-schema/schema.json" <$spec
    amd_add 42 0000:05:00.0
    assert_equal "$(doctor_ids)" cdi-stale
    gpu-hook cdi --refresh
    assert_equal "$(jq -r '[.devices[].name] | join(" ")' $spec) $(doctor_ids)" "0 1 2 all "
    assert_equal "$(gpu-hook cdi --amd)" "$(cat $spec)"
    gpu-hook setup --undo podman
    assert [ ! -e $spec ]

    gpu-hook setup podman
    echo '{"cdiVersion": "0.6.0", "kind": "amd.com/gpu", "devices": []}' >/etc/cdi/amd.json
    assert_equal "$(doctor_ids)" cdi-conflict
    gpu-hook setup podman
    assert [ ! -e $spec ]
    rm -r /sys/bus/pci/devices/*
    run -3 gpu-hook cdi --amd
    assert_output "gpu-hook: error: this host has no AMD GPU"
}
