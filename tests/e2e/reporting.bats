# Where refusals and warnings go.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common

warn_at_start() {
    ask NVIDIA_VISIBLE_DEVICES=0 GPU_HOOK_SM=compute_70
}

@test "a refusal reaches syslog, unless the settings say no" {
    syslog_listen
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13'
    settings '{"log_syslog": false}'
    CONTAINER_ID=quiet run ! start
    settings '{}'
    CONTAINER_ID=heard run ! start
    eventually grep -q 'daemon.err gpu-hook.*container heard: refused: the image needs CUDA 13.*have: CUDA 12.2' "$WORK/syslog"
    run ! grep quiet "$WORK/syslog"
}

@test "log shows recent entries, or those of one container" {
    run -0 gpu-hook log
    assert_output "No refusals or warnings in /var/log/gpu-hook/log.jsonl"
    warn_at_start
    CONTAINER_ID=abc123 run -0 start
    ask 'GPU_HOOK_REQUIRE=gpus>=2'
    CONTAINER_ID=def456 run ! start
    run -0 gpu-hook log abc
    assert_line --index 0 --regexp '^20[0-9-]+T[0-9:]+Z  container abc123$'
    assert_line --index 1 --partial "gpu-hook: warning:"
    refute_output --partial def456
    assert_equal "$(gpu-hook log --json --last 1 | jq -r '.[].container')" def456
    assert_equal "$(jq -r .outcome /var/log/gpu-hook/log.jsonl | xargs)" "warning refused"
}

@test "the log stays within its size and keeps the newest entries" {
    settings '{"log_file": "/var/log/mine/hook.log", "log_max_kib": 2}'
    warn_at_start
    for number in {1..8}; do CONTAINER_ID=c$number run -0 start; done
    assert [ "$(cat /var/log/mine/* | wc -c)" -le 2048 ]
    assert_equal "$(gpu-hook log --json | jq -r '.[-2:][].container' | xargs)" "c7 c8"
}

@test "a damaged line hides no other" {
    warn_at_start
    CONTAINER_ID=first run -0 start
    printf '{"time\0\xff\n' >>/var/log/gpu-hook/log.jsonl
    CONTAINER_ID=second run -0 start
    run -0 gpu-hook log
    assert_line --partial "container first"
    assert_line --partial "container second"
    assert_line "gpu-hook: passed over 1 damaged lines"
}

@test "an unwritable log stops neither a start nor a refusal" {
    touch /var/log/gpu-hook
    warn_at_start
    run -0 start
    ask 'GPU_HOOK_REQUIRE=gpus>=2'
    run ! start
    assert_output --regexp "refused: the image needs gpus>=2.*not logged"
}

@test "a warning reaches the container's stderr, unless the settings say no" {
    warn_at_start
    run -0 start
    assert_line --index 0 --partial "gpu-hook: warning:"
    settings '{"warn_in_container": false}'
    run -0 start
    assert_output started
}

# Detached, runc hands its own stderr to the container.
start_detached() {
    script true
    runc --root "$WORK/runtime" run --detach --bundle "$BUNDLE" "$1" </dev/null >/dev/null 3>&-
}

@test "a warning reaches a terminal" {
    warn_at_start
    run -0 env script -qec "runc --root $WORK/runtime run --detach --bundle $BUNDLE on-tty" /dev/null </dev/null
    runc --root "$WORK/runtime" delete --force on-tty
    assert_output --partial "gpu-hook: warning:"
}

@test "a full pipe does not hold up the start, and a plain file gets nothing" {
    warn_at_start
    mkfifo "$WORK/full"
    exec {full}<>"$WORK/full"
    dd if=/dev/zero of="$WORK/full" oflag=nonblock bs=4096 2>/dev/null || true
    start_detached piped 2>&"$full"
    start_detached filed 2>"$WORK/file"
    for id in piped filed; do runc --root "$WORK/runtime" delete --force $id; done
    assert_equal "$(gpu-hook log --json | jq length) $(wc -c <"$WORK/file")" "2 0"
}

@test "under crun, which drops a hook's stderr, a refusal still shows" {
    use_cgroups v1
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13'
    RUNTIME=crun assert_refused require-cuda "gpu-hook: refused: the image needs CUDA 13"
}

@test "colour appears only on a terminal without NO_COLOR" {
    ask NVIDIA_VISIBLE_DEVICES=9
    run env -u NO_COLOR script -qec "gpu-hook check $BUNDLE" /dev/null </dev/null
    assert_output --partial $'\033[1;31mrefused'
    run env NO_COLOR=1 script -qec "gpu-hook check $BUNDLE" /dev/null </dev/null
    assert_output --partial "gpu-hook: refused"
}
