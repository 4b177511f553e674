# Input far beyond real use. The hook gets 256 MiB of memory and five seconds of processor time, and must not need them.
# shellcheck disable=SC2016  # jq expands the quoted scripts

load ../../support/common
load ../../support/inspect
load ../../support/safety

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    hook_through prlimit --as=$((256 << 20)) --cpu=5
}

# assert_turned_away TEXT
assert_turned_away() {
    attempt
    [[ $EXITED == [13] && $SAID == *"$1"* ]] || fail "status $EXITED: ${SAID:0:500}"
    assert [ ${#SAID} -lt 50000 ]
}

assert_given_driver() {
    script 'probe load libcuda.so.1'
    attempt
    assert_equal "$EXITED $STARTED" "0 0"
}

@test "a requirement or a list of targets that is too long is refused" {
    configure '.process.env += ["NVIDIA_REQUIRE_CUDA=" + "cuda>=1 " * 100000]'
    assert_turned_away "longer than the limit of 32 KiB"
    configure '.process.env += ["NVIDIA_REQUIRE_CUDA=", "GPU_HOOK_SM=" + "80 " * 100000]'
    assert_turned_away "from 1 to 256 targets"
}

@test "too many requirements are refused" {
    configure '.process.env += [range(6000) | "NVIDIA_REQUIRE_\(.)=cuda>=1"]'
    assert_turned_away "at most 128 requirements"
}

@test "the most requirements of the greatest length are judged" {
    configure '([range(2400) | "driver>=\(. + 1000)"] | join(" ")) as $any | ("cuda>=99," * 3500) as $all
        | .process.env += [range(64) | "NVIDIA_REQUIRE_A\(.)=\($any)", "GPU_HOOK_REQUIRE_\(.)=\($all)"]'
    assert_turned_away "refused: the container needs"
}

@test "a flood of devices or capabilities gets a short refusal" {
    configure '.process.env += ["NVIDIA_DRIVER_CAPABILITIES=" + ([range(4096) | "c\(.)"] | join(","))]'
    assert_turned_away '"c0" is not a capability'
    configure '.process.env += ["NVIDIA_DRIVER_CAPABILITIES=", "NVIDIA_VISIBLE_DEVICES=" + "0," * 4095 + "9"]'
    assert_turned_away '"9", which is not a GPU'
    for name in NVIDIA_{VISIBLE_DEVICES,DRIVER_CAPABILITIES} GPU_HOOK_{DEVICES,CAPABILITIES} AMD_VISIBLE_DEVICES; do
        for words in 4097 600000; do
            configure ".process.env = [\"NVIDIA_VISIBLE_DEVICES=all\", \"$name=\" + \"0,\" * $words]"
            assert_turned_away "$name is longer than the limit of 4096 words"
        done
    done
}

@test "root stays under 32 MiB, whatever the container and its image hold" {
    for minor in {2..7}; do gpu_add "$minor" "0001:0$minor:00.0" "Tesla T4" nvidia 7.5 15360; done
    settings '{"swarm_resources": "DOCKER_RESOURCE_GPU"}'
    # runc takes quadratic time over so many variables, so they reach the bundle only after it has read it.
    hook_through sh -c "'cp $WORK/large.json $BUNDLE/config.json && exec \"\$@\"'" sh prlimit --cpu=5 "$BUILD/sim/peak" "$WORK/peaks"
    stop_after_hook
    cp "$BUNDLE/config.json" "$WORK/plain.json"
    # assert_small STATUS JQ-LIST-OF-VARIABLES
    assert_small() {
        jq -c ".process.env += [\"NVIDIA_VISIBLE_DEVICES=all\"] + $2" "$WORK/plain.json" >"$WORK/large.json"
        cp "$WORK/plain.json" "$BUNDLE/config.json"
        attempt
        assert_equal "$EXITED ${2:0:60}" "$1 ${2:0:60}"
        "$BUILD/sim/peak" "$WORK/peaks" "$HOOK" precreate <"$BUNDLE/config.json" &>/dev/null || true
        assert_equal "$(awk '$1 >= 32 * 1024' "$WORK/peaks") ${2:0:60}" " ${2:0:60}"
    }
    assert_small 1 '["NVIDIA_VISIBLE_DEVICES=" + "0," * 600000]'
    assert_small 1 '[range(128) | "GPU_HOOK_REQUIRE_\(.)= \"" + "sm>=99 " * 4400 + "\""]'
    assert_small 0 '[range(40000) | "DOCKER_RESOURCE_GPU\(.)=0"]'
    assert_small 1 '[range(40000) | "DOCKER_RESOURCE_GPU\(.)=GPU-0"]'
    assert_small 1 '["GPU_HOOK_DEVICES= \"" + "x" * 6000000 + "\""]'
    assert_small 1 '[range(46) | "DOCKER_RESOURCE_GPU\(.)= \"GPU-" + "x" * 131000 + "\""]'
    assert_small 0 '[range(99000) | "A\(.)=" + "x" * 50]'
    assert_small 3 '[range(2000000) | "A="]'
    python3 -c 'import struct, sys; count = 1150000; name = 48 + 24 * count
sys.stdout.buffer.write(b"glibc-ld.so.cache1.1" + struct.pack("<7I", count, 4, 2, 0, 0, 0, 0) +
                        struct.pack("<4IQ", 0x303, name, name, 0, 0) * count + b"a\0\0\0")' >"$ROOTFS/etc/ld.so.cache"
    assert_small 0 '[]'
    assert_equal "$(wc -l <"$WORK/peaks")" 18
}

@test "a config.json too large to parse does not stop a container that asks for nothing" {
    hook_through "$BUILD/sim/peak" "$WORK/peaks"
    stop_after_hook
    configure -c '.process.env = ["USE_GPU=0"] | .annotations = ([range(320000) | {key: "\(.)", value: ""}] | from_entries)
        | .annotations.odd = "}\\\"]\\"'
    attempt
    assert_equal "$EXITED" 0
    assert [ "$(<"$WORK/peaks")" -lt $((32 * 1024)) ]
}

@test "a config.json past the limit is refused unread" {
    configure '.annotations.large = "x" * (17 * 1024 * 1024)'
    assert_turned_away "larger than the limit"
}

@test "huge files in the image are not read" {
    truncate -s 100G "$ROOTFS"/{etc/ld.so.{cache,conf},usr/lib/gpu-hook.links}
    assert_given_driver
}

@test "an ld.so.conf that includes itself comes to an end" {
    for name in a b c; do image_file /etc/ld.so.conf.d/$name.conf 'include *.conf *.conf /etc/ld.so.conf'; done
    assert_given_driver
}

@test "a link that loops, or a path too deep, is named as in the way" {
    deep=$(printf '/d%.0s' {1..200})
    mkdir -p "$ROOTFS$deep"
    rm -r "${ROOTFS:?}/etc"
    for target in /etc "$deep"; do
        ln -sfn "$target" "$ROOTFS/etc"
        attempt
        assert_regex "$EXITED $SAID" "^0 .*/etc/ld.so.cache is blocked by a file, directory or link"
    done
}

@test "a maze of links behind every recorded path is refused, not walked" {
    for i in {1..38}; do ln -s "$(printf 'etc/../%.0s' {1..500})m$((i + 1))" "$ROOTFS/m$i"; done
    seq -f /m1/%g/x 50000 >"$ROOTFS/usr/lib/gpu-hook.links"
    assert_turned_away "more parts than the limit of 500000"
}

@test "an image that takes too long to read is refused" {
    settings '{"image_timeout_ms": 1000}'
    mkdir "$ROOTFS/maze"
    for name in {a..z}; do ln -s . "$ROOTFS/maze/$name"; done
    image_file /etc/ld.so.conf "include /maze$(printf '/*%.0s' {1..12})/none"
    assert_turned_away "cannot read the image"
}

@test "settings and variables give the same plan however they are typed" {
    settings '{"allowed_capabilities": ["compute", "video"], "load_modules": false}'
    ask NVIDIA_VISIBLE_DEVICES=0,1 NVIDIA_DRIVER_CAPABILITIES=compute,video 'GPU_HOOK_REQUIRE=cuda>=12.2,sm>=75' 'GPU_HOOK_SM=7.5;8.6'
    plain=$(check_json '[.outcome, .findings, .plan]')
    assert_regex "$plain" libnvcuvid
    settings $'\xef\xbb\xbf{\r\n "Allowed-Capabilities" : "Compute, video",\r\n\t"load_modules": "no"\r\n}\r\n'
    ask $'NVIDIA_VISIBLE_DEVICES="0, 1,"\r' "NVIDIA_DRIVER_CAPABILITIES=' Video compute '" \
        $'GPU_HOOK_REQUIRE= CUDA >= 12.2, sm >= 7.5\r' 'GPU_HOOK_SM="SM_75, sm_86"'
    assert_equal "$(check_json '[.outcome, .findings, .plan]')" "$plain"
}

@test "settings that cannot be understood are named, with their place" {
    for typed in '{"inspect": "warn",}' "{'inspect': 'warn'}" $'# a comment\n{}' 'inspect = "warn"' '{“inspect”: “warn”}' \
        '{"inspcet": "warn"}' '{"probe_timeout_ms": "5s"}'; do
        settings "$typed"
        assert_turned_away /etc/gpu-hook/config.json:1:
    done
}
