# The runtime wrapper, the precreate stage, the name that Docker looks for, and the CDI spec, with no engine.
# shellcheck disable=SC2016  # containers and jq expand the quoted scripts

load ../../support/common
load ../../support/engines

setup() {
    host_begin
    host_standard
    engines_install
    bundle_new
    configure 'del(.hooks)'
}

edited() {
    gpu-hook precreate <"$BUNDLE/config.json" | jq -c "$1"
}

@test "the wrapper serves and refuses over runc and over crun" {
    ask NVIDIA_VISIBLE_DEVICES=0
    for wrapper in gpu-hook-runc gpu-hook-crun; do
        RUNTIME=$wrapper run start "$REPORT"
        assert_gpus 1
    done
    assert_equal "$(jq -c '[.hooks.prestart, .linux.devices | length]' "$BUNDLE/config.json")" "[1,4]"
    ask "$TOO_NEW"
    for wrapper in gpu-hook-runc gpu-hook-crun; do
        RUNTIME=$wrapper run start "$REPORT"
        assert_too_new
    done
}

@test "through the wrapper too, a non-root user can open a node that the host keeps to a group" {
    amd_add
    ask AMD_VISIBLE_DEVICES=0
    configure '.process.user = {uid: 1000, gid: 1000}'
    RUNTIME=gpu-hook-runc run -0 start 'probe open /dev/kfd /dev/dri/renderD168'
}

@test "the CDI spec names no node that the host lacks" {
    rm /dev/nvidia-modeset
    run -0 gpu-hook cdi
    assert_output --partial /dev/nvidia-uvm
    refute_output --partial /dev/nvidia-modeset
}

@test "a refusal is the last error in the runtime's log, however the options are spelt" {
    ask NVIDIA_VISIBLE_DEVICES=0 "$TOO_NEW"
    run gpu-hook runtime --runtime crun --root "$WORK/create" --log="$WORK/crun.json" --log-format json create -b "$BUNDLE" a
    assert_too_new
    cd "$BUNDLE"
    run gpu-hook runtime --debug --log "$WORK/runc.json" --log-format=json create b
    assert_too_new
    for log in "$WORK"/{crun,runc}.json; do
        run jq -rs 'map(select(.level == "error")) | last.msg' "$log"
        assert_line --index 0 --partial 'gpu-hook: refused: the container needs CUDA 12.8'
    done
    assert_equal "$(echo *)" "config.json rootfs"
}

@test "a container that asks for nothing keeps its spec and its exit status, whatever the settings" {
    settings '{broken'
    script 'exit 42'
    before=$(cat "$BUNDLE/config.json")
    RUNTIME=gpu-hook-runc run start
    assert_failure 42
    assert_output ""
    assert_equal "$(cat "$BUNDLE/config.json")" "$before"
    assert_equal "$(gpu-hook precreate <<<"$before")" "$before"

    ask NVIDIA_VISIBLE_DEVICES=all
    RUNTIME=gpu-hook-runc run start
    assert_failure 1
    assert_output --partial /etc/gpu-hook/config.json:1:
}

@test "other commands reach the runtime as they were given" {
    assert_equal "$(gpu-hook runtime --version)" "$(runc --version)"
    assert_equal "$(gpu-hook-crun --version)" "$(crun --version)"
    run gpu-hook runtime --runtime=/bin/echo exec 'two  words' create --bundle "$BUNDLE"
    assert_output "exec two  words create --bundle $BUNDLE"
    run gpu-hook runtime --runtime=youki list
    assert_failure 3
    assert_output 'gpu-hook: error: there is no youki on PATH to wrap'
    ln -s gpu-hook /usr/local/bin/runc
    run gpu-hook-runc list
    assert_failure 3
    assert_output --partial 'is gpu-hook itself'
}

@test "an edit keeps unlimited rlimits, odd numbers and odd text exactly" {
    ask NVIDIA_VISIBLE_DEVICES=all 'NOTE=say "18446744073709551615" \ é'
    kept='"x":[18446744073709551615,9007199254740993,-1,0.1,1E+2,"a\u0000b"]'
    sed -i "1s/{/{${kept//\\/\\\\},/" "$BUNDLE/config.json"
    run gpu-hook precreate <"$BUNDLE/config.json"
    assert_output --partial "$kept"
    assert_equal "$(edited .process)" "$(jq -c .process "$BUNDLE/config.json")"
}

@test "the spec gets the granted nodes only, even when the image has requirements" {
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)" 'GPU_HOOK_REQUIRE=cudnn>=8'
    assert_equal "$(edited '[.linux.devices[].path]')" '["/dev/nvidiactl","/dev/nvidia-uvm","/dev/nvidia-uvm-tools","/dev/nvidia0"]'
    assert_equal "$(edited '.linux.resources.devices | last')" '{"allow":true,"type":"c","major":195,"minor":0,"access":"rw"}'
    settings '{"unprivileged_requests": false}'
    assert_equal "$(edited .linux.devices)" null
}

@test "nodes that a boot has not made yet are made, for the spec and for the CDI spec" {
    gpu-hook setup podman
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)"
    rm /dev/nvidia-uvm
    assert_equal "$(edited '[.linux.devices[].path] | index("/dev/nvidia-uvm") != null')" true
    rm /dev/nvidia-uvm
    gpu-hook cdi --refresh
    assert [ -c /dev/nvidia-uvm ]
    grep -q '"/dev/nvidia-uvm"' /etc/cdi/gpu-hook.json
}

@test "nvcc adds to PATH once, and leaves the image's own CUDA_HOME" {
    toolkit_add /usr/local/cuda-12.2 12.2
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_CAPABILITIES=nvcc PATH=/bin CUDA_HOME=/opt/cuda
    RUNTIME=gpu-hook-runc start true 2>/dev/null
    RUNTIME=gpu-hook-runc run start 'echo $PATH $CUDA_HOME'
    assert_line '/bin:/usr/local/cuda/bin /opt/cuda'
}

@test "an exec gets the variables that the start got, unless it has its own" {
    toolkit_add /usr/local/cuda-12.2 12.2
    script 'exec sleep 1000'
    jq '.process | .env = ["PATH=/bin"] | .args = ["sh", "-c", "echo $PATH $CUDA_HOME"]' "$BUNDLE/config.json" >"$WORK/exec.json"
    jq '.env += ["CUDA_HOME=/opt/own"]' "$WORK/exec.json" >"$WORK/own.json"
    before=$(cat "$WORK/exec.json")
    gpu-hook-runc run --detach --bundle "$BUNDLE" plain </dev/null &>/dev/null 3>&-
    run -0 gpu-hook-runc exec --process "$WORK/exec.json" plain
    assert_output /bin
    runc delete --force plain

    ask NVIDIA_VISIBLE_DEVICES=0
    configure '.annotations["gpu-hook.capabilities"] = "nvcc"'
    for words in gpu-hook-runc gpu-hook-crun "gpu-hook-crun --root $WORK/elsewhere"; do
        read -ra wrapper <<<"$words"
        "${wrapper[@]}" run --detach --bundle "$BUNDLE" job </dev/null &>/dev/null 3>&-
        run -0 "${wrapper[@]}" exec --process "$WORK/exec.json" job
        assert_output "/bin:/usr/local/cuda/bin /usr/local/cuda"
        run -0 "${wrapper[@]}" exec --process="$WORK/own.json" job
        assert_output "/bin:/usr/local/cuda/bin /opt/own"
        "${wrapper[@]}" delete --force job
    done
    assert_equal "$(cat "$WORK/exec.json")" "$before"
}

@test "a spec that is not JSON is reported, and left as it is" {
    echo '{"process": ' >"$BUNDLE/config.json"
    RUNTIME=gpu-hook-runc run start
    assert_failure 3
    assert_output --partial "$BUNDLE/config.json:2:0: not valid"
    assert_equal "$(cat "$BUNDLE/config.json")" '{"process": '
}

@test "under NVIDIA's name the hook takes NVIDIA's arguments" {
    hook=/usr/local/bin/nvidia-container-runtime-hook
    ln -s gpu-hook $hook
    configure --arg hook $hook '.hooks.prestart = [{path: $hook, args: [$hook, "-debug", "-config=/x.toml", "prestart"]}]'
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_served
    run -0 $hook --config /x.toml poststop
    run -0 $hook poststart
    run -0 $hook -version
    assert_output "$(gpu-hook --version)"
    run -2 $hook
    run -2 $hook info
}

@test "no variable or annotation can pass for a CDI device" {
    settings '{"unprivileged_requests": false}'
    ask NVIDIA_VISIBLE_DEVICES=nvidia.com/gpu=all GPU_HOOK_DEVICES=all
    configure '.annotations = {"cdi.k8s.io/gpu": "nvidia.com/gpu=all", "gpu-hook.devices": "all"}'
    RUNTIME=gpu-hook-runc run start "$REPORT"
    assert_no_gpu
    assert_equal "$(last_logged '.findings[0].id')" request-ignored
}

@test "the CDI spec is valid under CDI's schema, and names no library" {
    need_download engines
    gpu-hook cdi >"$WORK/spec.json"
    validate=(/usr/bin/jsonschema --base-uri "file://$FIELD/engines/cdi-schema/" "$FIELD/engines/cdi-schema/schema.json")
    "${validate[@]}" <"$WORK/spec.json"
    run ! "${validate[@]}" < <(jq 'del(.devices[0].containerEdits.hooks[0].hookName)' "$WORK/spec.json")
    assert_equal "$(jq -r '[.devices[].name] | join(" ")' "$WORK/spec.json")" "0 $(gpu_uuid 1) 1 $(gpu_uuid 0) all any"
    run ! grep -F .so "$WORK/spec.json"
}

@test "a CDI device brings every driver capability, whatever the image names" {
    ask NVIDIA_DRIVER_CAPABILITIES=utility
    configure --argjson spec "$(gpu-hook cdi)" '.hooks.createRuntime = $spec.devices[0].containerEdits.hooks'
    run start 'probe load libcuda.so.1 libnvcuvid.so.1'
    assert_success
}

@test "an update changes the device rules of a container with no GPU, and leaves a GPU allowed" {
    use_cgroups v1
    echo '{"devices": [{"allow": false, "access": "rwm"},
        {"allow": true, "type": "c", "major": 195, "minor": 0, "access": "rw"}]}' >"$WORK/resources.json"
    script 'sleep 1000'
    # updated NAME: prints whether that container may open 195:0 and 195:1 after an update that allows only the first.
    updated() {
        local -a wrapper=(gpu-hook-crun --root "$WORK/runtime")
        "${wrapper[@]}" run --detach --bundle "$BUNDLE" "$1" </dev/null &>/dev/null 3>&-
        "${wrapper[@]}" exec "$1" sh -c 'mknod /dev/first c 195 0; mknod /dev/second c 195 1'
        "${wrapper[@]}" update --resources="$WORK/resources.json" "$1"
        "${wrapper[@]}" exec "$1" probe open /dev/first /dev/second | xargs
        "${wrapper[@]}" delete --force "$1"
    }
    assert_equal "$(updated plain)" "/dev/first allowed /dev/second barred"
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_equal "$(updated gpu)" "/dev/first barred /dev/second allowed"
}

# As under Podman: the precreate stage, then the wrapper, then the hook.
through_every_stage() {
    cp "$WORK/unedited.json" "$BUNDLE/config.json"
    (cd "$BUNDLE" && gpu-hook precreate <"$WORK/unedited.json" >config.json)
    RUNTIME=gpu-hook-runc start "$REPORT"
}

# assert_one_timeout COMMAND...: NVML hangs for that start, and has recovered by the next.
assert_one_timeout() {
    nvml_fault hang
    : >"$WORK/nvml/inits"
    run ! "$@"
    assert_output --partial "no answer within 1000 ms"
    assert_equal "$(nvml_inits)" 1
    nvml_fault none
    run -0 "$@"
}

@test "a hung NVML costs a start one timeout however many stages it has, and the next start asks again" {
    settings '{"probe_timeout_ms": 1000}'
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)"
    cp "$BUNDLE/config.json" "$WORK/unedited.json"
    RUNTIME=gpu-hook-runc assert_one_timeout start true
    rm -r /run/gpu-hook
    assert_one_timeout through_every_stage
}

@test "so does an NVML that hangs when it is asked for MIG instances" {
    gpus_remove
    host_mig
    settings '{"probe_timeout_ms": 1000}'
    ask "NVIDIA_VISIBLE_DEVICES=$(mig_uuid 5)"
    cp "$BUNDLE/config.json" "$WORK/unedited.json"
    run -0 through_every_stage
    assert_one_timeout through_every_stage
}
