# Picks under real Docker and Podman, rootful and rootless, and containers in the jobs of Debian's Slurm.
# shellcheck disable=SC2016,SC2030,SC2031  # other shells expand the quoted scripts; teardown runs in the test's own shell

load ../support/common
load ../support/engines
load ../support/rootless-docker
load ../support/pages
load ../support/reader

# Prints the minors of the GPUs that a container can open.
OPENS='probe open /dev/nvidia[0-9] | sed -n "s,/dev/nvidia\(.\) allowed,\1,p" | xargs'

setup() {
    host_begin
    host_standard
    host_gpus 8
    AS=()
}

become_rootless() {
    bundle_new
    go_rootless
    echo alice:300000:65536 | tee /etc/subuid >/etc/subgid
    # The pipe is the user's own, as a terminal would be.
    AS=(as_user bash -o pipefail -c '"$@" 2>&1 | cat' - env HOME="$WORK/alice" PODMAN_IGNORE_CGROUPSV1_WARNING=1 STORAGE_DRIVER=vfs)
}

# crowd ENGINE OPTION...: 20 starts at once, and then one more after a kill.
crowd() {
    local -a starts=() served=() engine=("${AS[@]}" "$1")
    local n
    for n in {1..20}; do
        "${engine[@]}" run --detach --name "c$n" --stop-timeout 0 "${@:2}" "$IMAGE" sleep 1000 &>"$WORK/c$n.said" 3>&- &
        starts+=($!)
    done
    for n in {1..20}; do
        if wait "${starts[n - 1]}"; then served+=("c$n"); fi
    done
    cat "$WORK"/c*.said # shown on failure
    assert_equal "$(grep -l 'refused: the container needs 1 GPU that nobody is using' "$WORK"/c*.said | wc -l)" 12
    for n in "${served[@]}"; do "${engine[@]}" exec "$n" sh -c "$OPENS"; done >"$WORK/got"
    assert_equal "$(sort "$WORK/got" | xargs)" "0 1 2 3 4 5 6 7"

    # Someone else sees them all.
    run -0 setpriv --reuid 4444 --regid 4444 --clear-groups gpu-hook ps --by-gpu --json
    assert_equal "$(jq -r 'map(.held_by | split(":")[0]) | unique[]' <<<"$output")" "$("${AS[@]}" id -un)"
    kill -9 "$("${engine[@]}" inspect --format '{{.State.Pid}}' "${served[0]}")"
    "${engine[@]}" wait "${served[0]}"
    run -0 "${engine[@]}" run --rm "${@:2}" "$IMAGE" sh -c "$OPENS"
    assert_output "$(head -n 1 "$WORK/got")"
    "${engine[@]}" rm --force "${served[@]}"
}

@test "of 20 starts at once under Docker, 8 get one GPU each" {
    docker_install
    gpu-hook setup docker
    docker_start
    crowd docker --gpus all --env GPU_HOOK_PICK=1
}

@test "of 20 starts at once under rootless Docker, 8 get one GPU each" {
    rootless_docker_install
    gpu-hook setup docker
    rootless_docker_start
    crowd docker --network none --gpus all --env GPU_HOOK_PICK=1
}

@test "of 20 starts at once under Podman, 8 get one GPU each" {
    podman_install
    gpu-hook setup podman
    podman_import
    crowd podman --device nvidia.com/gpu=any
}

@test "of 20 starts at once under rootless Podman, 8 get one GPU each" {
    podman_install
    gpu-hook setup podman
    become_rootless
    podman_import "${AS[@]}"
    crowd podman --userns keep-id --gpus all --env GPU_HOOK_PICK=1
}

# slurm_start yes|no: one node with the host's GPUs. The argument is Slurm's ConstrainDevices.
slurm_start() {
    local program
    need_download slurm
    use_cgroups v1 # on v2, this Slurm needs systemd
    cp -an "$FIELD"/slurm/{usr/*,lib} /usr/
    ldconfig
    for program in slurmd slurmctld slurmstepd; do ln -s "$program-wlm" "/usr/sbin/$program"; done
    ip link set lo up
    ip address replace 192.0.2.1/32 dev lo # Slurm resolves no name on a host that has only 127.0.0.1
    mkdir -p /etc/{slurm,munge} /run/munge /var/{lib,log}/munge /var/spool/slurm{d,ctld}
    echo 'Name=gpu File=/dev/nvidia[0-7]' >/etc/slurm/gres.conf
    echo "ConstrainDevices=$1" >/etc/slurm/cgroup.conf
    cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(uname -n | cut -d. -f1)(127.0.0.1)
StateSaveLocation=/var/spool/slurmctld
SlurmdParameters=config_overrides
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
GresTypes=gpu
NodeName=node NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:8
PartitionName=all Nodes=node Default=YES
CONF
    mungekey --create
    daemon_start munged --foreground --force
    eventually munge --no-input
    daemon_start slurmctld -D
    daemon_start slurmd -D -N node
    eventually sh -c 'sinfo --noheader --format %T | grep -qx idle'
    # Another job has GPUs 0 and 1.
    sbatch --gpus 2 --chdir / --output /dev/null --wrap 'sleep 1000'
    eventually sh -c 'squeue --noheader --format %T | grep -qx RUNNING'
}

teardown() {
    if [[ -e /etc/slurm/slurm.conf ]]; then
        scancel --partition all
        eventually sh -c '[ -z "$(squeue --noheader)" ]'
    fi
    daemons_stop
    host_end
}

# job SRUN-OPTION ENGINE OPTION...: `run`s OPENS in a container in a new job.
job() {
    run "${AS[@]}" srun --quiet --immediate=60 --chdir / "$1" "$2" run --rm "${@:3}" "$IMAGE" sh -c "$OPENS"
}

podman_gets_the_jobs_gpus() {
    job --gpus=2 podman --gpus all
    assert_output "2 3"
    job --gpus=2 podman --device nvidia.com/gpu=any
    assert_output 2
    job --gpus=2 podman --device nvidia.com/gpu=3
    assert_output 3
    job --gpus=2 podman --device nvidia.com/gpu=0
    assert_failure
    assert_output --partial "$1"
}

@test "in a Slurm job that no cgroup confines, Podman's containers get the job's GPUs" {
    podman_install
    gpu-hook setup podman
    podman_import
    slurm_start no
    podman_gets_the_jobs_gpus "GPU 0, which does not belong to its Slurm job"
    become_rootless
    podman_import "${AS[@]}"
    podman_gets_the_jobs_gpus "GPU 0, which does not belong to its Slurm job"
    job --cpus-per-task=1 podman --gpus all
    assert_success
    assert_output --partial "a job with no GPU"
    refute_line --regexp '^[0-9]'
    "${AS[@]}" sbatch --wait --gpus 3 --chdir "$WORK/alice" --output batch.txt --wrap "podman run --rm --gpus all $IMAGE sh -c '$OPENS'"
    assert_equal "$(<"$WORK/alice/batch.txt")" "2 3 4"
}

@test "in a confined Slurm job, rootless Podman's containers get the job's GPUs under the host's numbers" {
    podman_install
    gpu-hook setup podman
    slurm_start yes
    become_rootless
    podman_import "${AS[@]}"
    podman_gets_the_jobs_gpus "not among the GPUs that this job or engine may open"
    run -0 "${AS[@]}" srun --quiet --chdir / --gpus 1 sh -c \
        'podman run --detach --name job --stop-timeout 0 --gpus all "$0" sleep 1000 >/dev/null && gpu-hook ps --json && podman rm --force job >/dev/null' "$IMAGE"
    assert_equal "$(jq -r '.[].gpus[].index' <<<"$output")" 2
}

@test "Docker's containers get a Slurm job's GPUs when they are passed its variables" {
    docker_install
    smi_install
    gpu-hook setup docker
    docker_start
    docker tag "$IMAGE" ubuntu:24.04
    slurm_start yes
    job --gpus=2 docker --gpus all --env SLURM_STEP_GPUS --env SLURM_JOB_GPUS
    assert_output "2 3"
    cd /
    page_follow tasks/sharing.md "In a Slurm job"
}
