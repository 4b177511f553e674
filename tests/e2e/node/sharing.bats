# Several people on one host: picking free GPUs, seeing who holds each, and a job's GPUs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034  # other shells expand the quoted scripts; the helpers read RUNTIME; teardown runs in the test's own shell

load ../../support/common
load ../../support/inspect
load ../../support/node

# Prints the minors of the GPUs that the container can open, through nodes of its own making.
OPENS='for n in 0 1 2 3; do mknod /dev/try$n c 195 $n; done; probe open /dev/try? | sed -n "s,/dev/try\(.\) allowed,\1,p" | xargs'

held() {
    gpu-hook ps --json | jq -r '[.[] | "\(.container)=\([.gpus[].index] | join(","))"] | join(" ")'
}

pid_of() {
    runc --root "$WORK/runtime" state "$1" | jq .pid
}

# as_other UID COMMAND...
as_other() {
    setpriv --reuid "$1" --regid "$1" --clear-groups env -i PATH="$PATH" "${@:2}"
}

# rootless_as UID NAME: a copy of the bundle runs in the background, as a new user of that name.
rootless_as() {
    grep -q "^$2:" /etc/passwd || echo "$2:x:$1:$1::$WORK/$2:/bin/sh" >>/etc/passwd
    install -d -o "$1" -m 700 "$WORK/$2"
    local copy=$WORK/$2/bundle-$SRANDOM
    script 'exec sleep 1000'
    cp -a "$BUNDLE" "$copy"
    BUNDLE=$copy user_namespace "$1" 1
    BUNDLE=$copy configure 'del(.linux.resources)'
    chown -hR "$1:$1" "$copy"
    as_other "$1" runc --root "$WORK/$2/runtime" run --detach --pid-file "$copy/pid" --bundle "$copy" "${copy##*/}" \
        </dev/null &>"$WORK/said" 3>&- || return
    HOST_PROCESSES+=("$(<"$copy/pid")")
}

teardown() {
    ((${#HOST_PROCESSES[@]} == 0)) || kill -9 "${HOST_PROCESSES[@]}"
    HOST_PROCESSES=()
    stop_background
    host_end
}

@test "of 20 starts at once on 8 GPUs, 8 get one each and 12 are told who holds them" {
    host_gpus 8
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1
    script 'exec sleep 1000'
    for id in c{1..20}; do cp -a "$BUNDLE" "$WORK/bundle-$id"; done
    for id in c{1..20}; do
        runc --root "$WORK/runtime" run --detach --bundle "$WORK/bundle-$id" "$id" </dev/null &>/dev/null 3>&- &
        starts+=($!)
    done
    for pid in "${starts[@]}"; do wait "$pid" || true; done
    for id in $(runc --root "$WORK/runtime" list -q); do
        nodes+=("$(cd "/proc/$(pid_of "$id")/root/dev" && echo nvidia[0-9]*)")
    done
    assert_equal "$(printf '%s\n' "${nodes[@]}" | sort | xargs)" "$(echo nvidia{0..7})"
    run -0 jq -r 'select(.outcome == "refused").findings[] | "\(.id) \([.have | scan("held by root.s container c")] | length)"' \
        /var/log/gpu-hook/log.jsonl
    assert_equal "$(uniq -c <<<"$output" | xargs)" "12 no-free-gpu 8"
}

@test "a pick passes over containers that name their GPU and the host's programs, and a kill frees a GPU" {
    host_gpus 4
    ask NVIDIA_VISIBLE_DEVICES=0
    start_in_background named
    sleep 1000 3>&- &
    HOST_PROCESSES+=($!)
    echo $! >"$WORK/nvml/program-$(gpu_uuid 2)"
    ask NVIDIA_VISIBLE_DEVICES=all 'GPU_HOOK_PICK= "2" ' 'GPU_HOOK_REQUIRE=gpus>=2'
    assert_equal "$(start "$OPENS")" "1 3"
    start_in_background pair
    assert_refused no-free-gpu "needs 2 GPUs that nobody is using, and 0 of the 4 suitable GPUs are free" \
        "GPU 0 is held by root's container named; GPU 1 is held by root's container pair; GPU 2 is held by sleep (process ${HOST_PROCESSES[0]})"
    pid=$(pid_of pair)
    kill -9 "$pid"
    eventually test ! -e "/proc/$pid"
    run -0 gpu-hook ps --by-gpu
    assert_equal "$(tr -s ' ' <<<"$output")" "GPU MODEL HELD BY
0 NVIDIA A100 root: named
1 NVIDIA A100 free
2 NVIDIA A100 sleep (process ${HOST_PROCESSES[0]})
3 NVIDIA A100 free"
    assert_equal "$(start "$OPENS")" "1 3"
    ask GPU_HOOK_PICK=5
    assert_refused no-free-gpu "has only 4 to pick from"
    ask GPU_HOOK_PICK=0,1
    assert_refused bad-pick
}

@test "a pick takes a GPU that meets what is declared and what inspection proves, and check agrees" {
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1 'GPU_HOOK_REQUIRE=memory>=12G'
    assert_equal "$(start "$OPENS") $(check_json .verdict)" "0 served" # the T4, which is GPU 1
    start_in_background large
    assert_refused no-free-gpu "GPU 0 is not suitable (the container needs" "GPU 1 is held by root's container large"
    stop_background
    ask 'GPU_HOOK_REQUIRE=memory>=99G'
    assert_refused require-memory

    ask GPU_HOOK_REQUIRE= GPU_HOOK_INSPECT=enforce
    runs /opt/app/run
    for code in sm_75 'sm_75 compute_75@8.2'; do # GPU 0 cannot run the first, and must compile the second
        cuda_file "$ROOTFS/opt/app/run" "$code"
        assert_silent
        assert_equal "$(check_json '"\(.verdict) \(.outcome) \(.findings)"')" "served runs []"
    done
    ask GPU_HOOK_INSPECT=warn
    cuda_file "$ROOTFS/opt/app/run" sm_90 # no choice would help, and inferred needs only warn
    inspect_patiently
    run -0 start
    assert_equal "$(last_logged '.outcome + " " + .findings[0].id')" "warning kernels-unsupported"
}

@test "a hook that runs twice picks once, and the wrapper's spec opens no other GPU" {
    host_gpus 3
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1
    configure '.hooks.prestart += .hooks.prestart'
    start_in_background twice
    assert_equal "$(held) $(cd "/proc/$(pid_of twice)/root/dev" && echo nvidia[0-9]*)" "twice=0 nvidia0"
    wrapped() { gpu-hook runtime --runtime runc "$@"; }
    assert_equal "$(RUNTIME=wrapped start "$OPENS")" 1
    # With its record gone and its node made by the runtime, a container still shows in its mounts of /proc.
    ask NVIDIA_VISIBLE_DEVICES=1 GPU_HOOK_PICK=0
    show_proc_driver
    script 'exec sleep 1000'
    cp -a "$BUNDLE" "$WORK/bundle-lost"
    sed -i "s|$ROOTFS|$WORK/bundle-lost/rootfs|" "$WORK/bundle-lost/config.json"
    wrapped --root "$WORK/runtime" run --detach --bundle "$WORK/bundle-lost" lost </dev/null &>/dev/null 3>&-
    rm /run/gpu-hook-containers/*
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1
    assert_equal "$(start "$OPENS")" 2
    configure '.linux.devices += [{path: "/dev/nvidia2", type: "c", major: 195, minor: 2}]'
    assert_refused other-gpus-open "adds GPU 2 to the container"
}

@test "a pick is among MIG instances and whole GPUs, passes over a lost GPU, and says when it could not see everything" {
    nvml_fault lose-0
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1
    assert_equal "$(start "$OPENS")" 0
    nvml_fault none
    start true
    nvml_fault crash # the host is in the cache by now, so only the list of programs fails
    assert_warned pick-unsure "NVML did not list the host's programs"
    nvml_fault none
    gpus_remove
    host_mig
    for id in a b c; do start_in_background $id; done
    assert_equal "$(held)" "a=1 b=0:0 c=0:1"
    assert_refused no-free-gpu "GPU 0:1 is held by root's container c"
}

@test "rootless users and root pass over each other's GPUs, and each sees who holds which" {
    host_gpus 5
    as_other 4242 unshare --user --map-root-user true || skip "this machine does not let ordinary users make user namespaces"
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=1
    start_in_background roots
    install -d -o 4242 -m 700 /run/user/4242
    chmod 755 /run/user
    rootless_as 4242 alice
    rootless_as 4343 bob # who has no session, and so no records
    rootless_as 4343 bob
    run -0 as_other 4444 gpu-hook ps --by-gpu
    assert_equal "$(tr -s ' ' <<<"$output" | cut -d' ' -f1,4 | tail -n +2 | xargs)" "0 root: 1 alice: 2 bob: 3 bob: 4 free"
    assert_equal "$(as_other 4242 gpu-hook ps --json | jq -r 'map("\(.uid):\(.gpus[].index)") | join(" ")')" "0:0 4242:1 4343:2 4343:3"
    assert_equal "$(start 'ls /dev/nvidia[0-9]*')" /dev/nvidia4
    start_in_background last
    run ! rootless_as 4242 alice
    run -0 cat "$WORK/said"
    assert_output --regexp "GPU 0 is held by root's container roots; GPU 1 is held by your container bundle-[0-9]+; GPU 2 is held by a container of bob"
}

@test "where a cgroup hides some GPUs, the others keep the host's numbers" {
    use_cgroups v1
    host_gpus 4
    mkdir /sys/fs/cgroup/devices/confined
    for minor in 0 1 3; do echo "c 195:$minor rw" >/sys/fs/cgroup/devices/confined/devices.deny; done
    in_job() { sh -c 'echo $$ >/sys/fs/cgroup/devices/confined/cgroup.procs; exec "$@"' - "$@"; }
    for name in all 2 0; do # NVML and CUDA_VISIBLE_DEVICES call it 0 there
        ask NVIDIA_VISIBLE_DEVICES=$name
        assert_equal "$(in_job gpu-hook check --json "$BUNDLE" | jq -c '[.gpus[].index]')" "[2]"
    done
    assert_equal "$(in_job gpu-hook ps --by-gpu --json | jq -r 'map(select(.free).index) | join(" ")')" 2
    ask "NVIDIA_VISIBLE_DEVICES=$(gpu_uuid 0)"
    run -1 in_job gpu-hook check --json "$BUNDLE"
    assert_output --partial "not among the GPUs that this job or engine may open"
}

@test "under Slurm's variables all means the job's GPUs, and another is refused" {
    host_gpus 4
    in_job() { env SLURM_JOB_ID=7 "${JOB[@]}" gpu-hook runtime --runtime runc "$@"; }
    RUNTIME=in_job JOB=('SLURM_JOB_GPUS=1,2,3' 'SLURM_STEP_GPUS=2,3')
    ask NVIDIA_VISIBLE_DEVICES=all SLURM_STEP_GPUS=0 # the container's own copy cannot outrank the job's
    assert_equal "$(start "$OPENS")" "2 3"
    ask GPU_HOOK_PICK=1
    assert_equal "$(start "$OPENS")" 2
    ask NVIDIA_VISIBLE_DEVICES=1 GPU_HOOK_PICK=
    assert_refused gpu-outside-job "GPU 1, which does not belong to its Slurm job"
    refute_output --partial "ask Slurm"
    ask NVIDIA_VISIBLE_DEVICES=all SLURM_STEP_GPUS=
    JOB=()
    assert_equal "$(start "$OPENS")" "0 1 2 3" # this Slurm hands out no GPUs
    install -D /dev/null /etc/slurm/gres.conf
    assert_warned gpu-outside-job "a job with no GPU"
    assert_equal "$(start "$OPENS" 2>/dev/null)" ""
}

@test "outside the job, as under Docker, SLURM_JOB_GPUS=none gives no GPU unless the step has some" {
    host_gpus 4
    ask NVIDIA_VISIBLE_DEVICES=all SLURM_JOB_GPUS=none
    assert_warned gpu-outside-job "a job with no GPU"
    assert_equal "$(start "$OPENS" 2>/dev/null)" ""
    ask SLURM_STEP_GPUS=2,3
    assert_equal "$(start "$OPENS")" "2 3"
}
