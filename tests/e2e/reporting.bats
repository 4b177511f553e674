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
    eventually grep -q 'daemon.err gpu-hook.*container heard: refused: the container needs CUDA 13.*have: CUDA 12.2' "$WORK/syslog"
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
    assert_output --regexp "refused: the container needs gpus>=2.*not logged"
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

# The hook takes the container for Podman's, and so leaves the warning to a messenger. Sets CONTAINER and MESSENGER.
create_with_messenger() {
    warn_at_start
    configure '.annotations["io.container.manager"] = "libpod"'
    mkfifo "$WORK/stderr"
    cat "$WORK/stderr" >"$WORK/shown" 3>&- &
    READER=$!
    runc --root "$WORK/runtime" create --bundle "$BUNDLE" --pid-file "$WORK/pid" held </dev/null &>"$WORK/stderr" 3>&-
    CONTAINER=$(<"$WORK/pid")
    MESSENGER=$(awk '/^TracerPid/ {print $2}' "/proc/$CONTAINER/status")
    assert [ "$MESSENGER" -gt 0 ]
}

# run_created: starts that container, and sets `output` to all that it showed.
run_created() {
    runc --root "$WORK/runtime" start held
    wait "$READER"
    runc --root "$WORK/runtime" delete --force held
    run -0 cat "$WORK/shown"
}

@test "a messenger writes ahead of the command, holds nothing of the runtime's, and has let go before the image runs" {
    script 'echo first >&2; grep TracerPid /proc/1/status'
    create_with_messenger
    assert_equal "$(<"$WORK/shown")" ""
    assert_equal "$(readlink "/proc/$MESSENGER"/{cwd,fd/*} | grep -v '^/proc/' | sed 's/^pipe:.*/its own pipe/' | uniq | xargs)" \
        "/ its own pipe"
    assert_equal "$(readlink "/proc/$MESSENGER"/fd/* | grep ^pipe: | sort -u | wc -l)" 1
    run_created
    assert_line --index 0 --partial "gpu-hook: warning:"
    assert_line --index 4 first
    assert_line --index 5 $'TracerPid:\t0'
    eventually test ! -d "/proc/$MESSENGER"
}

@test "a container runs although its messenger is killed, and a messenger ends with its container" {
    create_with_messenger
    kill -KILL "$MESSENGER"
    run_created
    assert_output started
    rm "$WORK/stderr"
    create_with_messenger
    runc --root "$WORK/runtime" delete --force held
    eventually test ! -d "/proc/$MESSENGER"
}

@test "a messenger whose time is up writes at once, and leaves" {
    create_with_messenger
    kill -ALRM "$MESSENGER"
    eventually test ! -d "/proc/$MESSENGER"
    eventually grep -q "gpu-hook: warning:" "$WORK/shown"
    run_created
    assert_equal "$(grep -c warning: <<<"$output") ${lines[-1]}" "1 started"
}

@test "a refusal leaves the lines of a runtime's shared log in place" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13'
    echo '{"msg": "of another container"}' >"$WORK/log.json"
    run ! runc --root "$WORK/runtime" --log "$WORK/log.json" --log-format json run --bundle "$BUNDLE" refused </dev/null
    assert_equal "$(head -n 1 "$WORK/log.json" | jq -r .msg)" "of another container"
    grep -q "gpu-hook: refused" "$WORK/log.json"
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
    RUNTIME=crun assert_refused require-cuda "gpu-hook: refused: the container needs CUDA 13"
}

@test "colour appears only on a terminal without NO_COLOR" {
    ask NVIDIA_VISIBLE_DEVICES=9
    run env -u NO_COLOR script -qec "gpu-hook check $BUNDLE" /dev/null </dev/null
    assert_output --partial $'\033[1;31mrefused'
    run env NO_COLOR=1 script -qec "gpu-hook check $BUNDLE" /dev/null </dev/null
    assert_output --partial "gpu-hook: refused"
}
