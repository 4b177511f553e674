# The long forms of the tests in tests/e2e/safety, and a crowd of starts.
# shellcheck disable=SC2016  # containers and jq expand the quoted scripts

load ../support/common
load ../support/safety

setup() {
    # shellcheck disable=SC2034  # for host_standard: real libraries would only make each start longer
    DRIVER_TREE=$BUILD/sim/driver-535.261.03
    host_begin
    host_standard
    bundle_new
}

@test "each system call of a warm start fails in turn" {
    sweep warm 1 fail_call
}

@test "each system call of a cold start fails in turn, and spoils no later start" {
    sweep cold 1 fail_cold_call
}

@test "the hook is killed at each system call in turn" {
    sweep cold 1 kill_hook
}

@test "each child of the hook is killed at each of its system calls in turn" {
    sweep cold 1 kill_caller
}

@test "folders are swapped for links at each system call in turn" {
    sweep_swaps 1
}

@test "in 200 random images every library resolves as it does after ldconfig" {
    assert_like_ldconfig 101 300
}

# start_own NUMBER: on a fresh overlay. Leaves the output, and the state of the driver change before and after.
start_own() {
    local own=$WORK/crowd/$1 before
    mkdir -p "$own"/{rootfs,upper,work}
    cp "$BUNDLE/config.json" "$own/"
    before=$(readlink "$WORK/phase")
    # The mount ends with its namespace.
    unshare --mount sh -c 'mount -t overlay -o "lowerdir=$1,upperdir=$0/upper,workdir=$0/work" image "$0/rootfs" &&
        exec runc --root "$2" run --bundle "$0" "$3"' "$own" "$ROOTFS" "$WORK/runtime" "crowd-$1" </dev/null >"$own/output" 2>&1 ||
        echo failed >>"$own/output"
    echo "$before $(readlink "$WORK/phase")" >"$own/phases"
}

@test "1,000 starts, 100 at a time, from a cold cache and across a driver change" {
    settings '{"warn_in_container": false, "log_syslog": false, "inspect_timeout_ms": 60000}'
    ask NVIDIA_VISIBLE_DEVICES=0 GPU_HOOK_SM=compute_70 # a warning, so that each start writes to the log
    script 'probe load libcuda.so.1 libnvidia-ml.so.1 libnvidia-ptxjitcompiler.so.1; nvidia-smi; probe open /dev/nvidia1'
    ln -s old "$WORK/phase"
    table=$(</proc/self/mountinfo)
    workers=()
    for worker in {0..99}; do
        (for turn in {0..9}; do start_own $((turn * 100 + worker)); done) 3>&- &
        workers+=($!)
    done
    until [[ -d $WORK/crowd/400 ]]; do sleep 0.1; done
    inits=$(nvml_inits)
    ln -sfn changing "$WORK/phase"
    driver_remove
    driver_install "$BUILD/sim/driver-550.54.14" debian
    module_load 550.54.14 12040
    ln -sfn new "$WORK/phase"
    wait "${workers[@]}"

    assert_equal "$inits" 1
    declare -A counts=() versions=(["old old"]=535.261.03 ["new new"]=550.54.14)
    for own in "$WORK"/crowd/*; do
        phases=$(<"$own/phases") shown=$(<"$own/output") wanted=${versions[$phases]-}
        if [[ $wanted ]]; then
            [[ $shown == *cuda.so.$wanted*ml.so.$wanted*compiler.so.$wanted*"smi $wanted"*allowed ]] || fail "$phases: $shown"
        elif [[ $shown == *"error running hook"* ]]; then
            [[ $shown =~ gpu-hook:\ (refused|error):\ .*(driver|module|NVML|No\ such\ file) ]] || fail "unexplained: $shown"
            phases="$phases, refused"
        else
            [[ $shown != *535.261.03* || $shown != *550.54.14* ]] || fail "mixed versions: $shown"
        fi
        counts[$phases]=$((${counts[$phases]-0} + 1))
    done
    for phases in "${!counts[@]}"; do echo "# $phases: ${counts[$phases]}" >&3; done
    assert [ "${counts[old old]}" -ge 100 ]
    assert [ "${counts[new new]}" -ge 100 ]
    assert_equal "$(jq -r .container /var/log/gpu-hook/log.jsonl* | sort -u | wc -l) $(cat /var/log/gpu-hook/* | wc -l)" "1000 1000"
    assert_equal "$(</proc/self/mountinfo)" "$table"
    run -1 grep -sx gpu-hook /proc/[0-9]*/comm
}
