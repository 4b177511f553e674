# check, the settings file, usage and bad input.

load ../support/common

hook() {
    gpu-hook prestart <<<"$1"
}

assert_one_error() {
    assert_equal "$status ${#lines[@]}" "3 1"
    assert_output --partial "$1"
}

@test "check shows the plan that a start carries out, and changes nothing" {
    ask NVIDIA_VISIBLE_DEVICES=0
    before=$(rootfs_listing)
    run -0 gpu-hook check --plan "$BUNDLE"
    assert_line "would start with the capabilities: compute, utility"
    assert_line --regexp "^left out, without video: .*libnvcuvid"
    assert_line "  node   /dev/nvidia1 <- /dev/nvidia1"
    assert_equal "$(rootfs_listing)" "$before"
    assert [ ! -e /var/log/gpu-hook ]
    assert_equal "$(start "cut -d ' ' -f 2 /proc/mounts | grep -e nvidia -e gpu-hook")" \
        "$(check_json '.plan[] | select(.action | IN("tmpfs", "bind", "node")) | .path | sub("^/lib"; "/usr/lib")')"
}

@test "check says when a container asks for nothing" {
    run -0 gpu-hook check "$BUNDLE"
    assert_output --partial "untouched: the container asks for no GPU"
}

@test "check works for an ordinary user" {
    ask NVIDIA_VISIBLE_DEVICES=0
    go_rootless
    run -0 as_user gpu-hook check "$BUNDLE"
    assert_line "would start with the capabilities: compute, utility"
}

@test "a saved host gives the live one's verdict and plan, on a machine with no GPU" {
    toolkit_add /usr/local/cuda 12.2
    ask NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=all GPU_HOOK_CAPABILITIES=nvcc
    live=$(check_json .)
    { printf '\xef\xbb\xbf' && gpu-hook info --json | sed 's/$/\r/'; } >"$WORK/saved.json"
    rm -r /proc/driver/nvidia /usr/local/cuda
    driver_remove
    assert_equal "$(check_json . --host "$WORK/saved.json")" "$live"
    assert_equal "$(jq -r .verdict <<<"$live")" served
}

@test "a file that is no saved host is rejected with the cause" {
    ask NVIDIA_VISIBLE_DEVICES=all
    gpu-hook info --json | jq '.gpus[1].sm = "new"' >"$WORK/saved.json"
    run gpu-hook check --host "$WORK/saved.json" "$BUNDLE"
    assert_one_error "saved.json: gpus: item 1: sm: expected a whole number"
    run gpu-hook check --host "$BUNDLE/config.json" "$BUNDLE"
    assert_one_error "not a saved host"
}

@test "check judges against an assumed GPU and driver" {
    ask NVIDIA_VISIBLE_DEVICES=all 'NVIDIA_REQUIRE_CUDA=cuda>=12.4 brand=tesla,driver>=535' GPU_HOOK_SM=sm_80
    assert_equal "$(check_json .verdict --sm 86 --driver 550.54.14)" served
    assert_equal "$(check_json '.findings[].id' --sm 8.6 --driver 535.54.03)" require-cuda
    assert_equal "$(check_json .verdict --sm sm_86 --driver 535 --brand Tesla)" served
    assert_equal "$(check_json '.findings[].id' --sm 86,120 --driver 570.26)" sm-unsupported
    assert_equal "$(nvml_inits)" 0
}

@test "wrong usage exits with 2 and one line" {
    for arguments in '' frobnicate check 'info --frob' 'log --last' 'log a b' "check --sm 86 $BUNDLE" \
        "check --sm big --driver 550 $BUNDLE" "check --sm 86 --driver new $BUNDLE"; do
        # shellcheck disable=SC2086  # split on purpose
        run -2 gpu-hook $arguments
        assert_equal "${#lines[@]}" 1
    done
}

@test "help lists the commands and their options, and --version the version" {
    run -0 gpu-hook --help
    for command in prestart info check log; do assert_line --regexp "^  $command "; done
    assert_output --regexp "  check .*engines run these.*  prestart "
    run -0 gpu-hook check --help
    assert_line --partial "--driver VERSION"
    assert_equal "$(gpu-hook help check)" "$output"
    run -0 gpu-hook --version
    assert_output --regexp '^gpu-hook [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "a start needs neither the second program nor its libraries, and a tool that lacks it says so" {
    run -0 ldd "$HOOK"
    refute_output --regexp 'libarchive|libcrypto|libyaml'
    rm "$HOOK-tools"
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_served
    run gpu-hook info
    assert_one_error "this command is in $HOOK-tools"
}

@test "without /proc the second program is still the one beside gpu-hook, and not one in the working directory" {
    cd "$WORK"
    printf '#!/bin/sh\necho another\n' | install /dev/stdin gpu-hook-tools
    run -0 unshare -m sh -c 'mount -t tmpfs none /proc && gpu-hook check --help'
    assert_line -n 0 --partial "usage: gpu-hook check"
}

@test "output that cannot be written is an error" {
    run -3 sh -c 'gpu-hook info --json >/dev/full'
}

@test "a broken, oversized or incomplete state gets one message" {
    run hook '{"pid": 1, '
    assert_one_error "not valid JSON"
    run hook '[]'
    assert_one_error "expected a JSON object"
    run hook "{\"bundle\": \"$BUNDLE\", \"pid\": -4}"
    assert_one_error 'no valid "pid"'
    run sh -c 'yes | gpu-hook prestart'
    assert_one_error "larger than the limit"
}

@test "a missing, broken or oversized config.json gets one message" {
    state="{\"bundle\": \"$BUNDLE\", \"pid\": 1}"
    configure '.process.env = "A=b"'
    run hook "$state"
    assert_one_error "process.env is not a list of strings"
    printf '{\n"process": nope' >"$BUNDLE/config.json"
    run hook "$state"
    assert_one_error "$BUNDLE/config.json:2:"
    truncate -s 1G "$BUNDLE/config.json"
    run hook "$state"
    assert_one_error "larger than the limit"
    rm "$BUNDLE/config.json"
    run hook "$state"
    assert_one_error "No such file"
}

@test "a vanished process gets one message and an untouched container" {
    ask NVIDIA_VISIBLE_DEVICES=0
    before=$(rootfs_listing)
    run hook "{\"bundle\": \"$BUNDLE\", \"pid\": $(sh -c 'echo $$')}"
    assert_one_error "has gone"
    assert_equal "$(rootfs_listing)" "$before"
}

@test "a process that shares the host's mounts is not changed" {
    ask NVIDIA_VISIBLE_DEVICES=0
    before=$(cat /proc/self/mountinfo)
    run hook "{\"bundle\": \"$BUNDLE\", \"pid\": $$}"
    assert_one_error "no mount namespace of its own"
    assert_equal "$(cat /proc/self/mountinfo)" "$before"
}

@test "a state that names a hypervisor, as Kata's does, is refused by name" {
    ask NVIDIA_VISIBLE_DEVICES=0
    cp "$(command -v tail)" "$WORK/qemu-system-x86_64"
    "$WORK/qemu-system-x86_64" -f /dev/null 3>&- &
    HOST_PROCESSES+=($!)
    eventually grep -q qemu /proc/$!/comm
    run -1 hook "{\"bundle\": \"$BUNDLE\", \"pid\": $!}"
    assert_line --index 0 --partial "refused: a hook cannot give a GPU to a container under Kata Containers"
}

@test "an unknown key or a bad value is reported with file and position, and fails a GPU start" {
    settings $'{\n  "log_syslog": false,\n    "driver_rot": "/"\n}'
    run gpu-hook info
    assert_one_error '/etc/gpu-hook/config.json:3:5: unknown key "driver_rot"; did you mean driver_root?'
    settings $'{"driver_root": "/",\n "requirements": "maybe"}'
    ask NVIDIA_VISIBLE_DEVICES=0
    run ! start
    assert_output --partial "config.json:2:2: bad value"
    assert_equal "$(last_logged .outcome)" error
}
