# Views of the cgroup tree, inside the namespaces that `isolate` makes.

has_cgroup_v1() {
    grep -qE '^[0-9]+:([^:]*,)?devices[,:]' /proc/self/cgroup
}

# cgroup_view v1|v2: mounts that kind alone over /sys/fs/cgroup. (crun refuses a hybrid.)
cgroup_view() {
    local controllers
    if [[ $1 == v2 ]]; then
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        return
    fi
    mount -t tmpfs -o mode=755 cgroups /sys/fs/cgroup
    while IFS=: read -r _ controllers _; do
        [[ $controllers ]] || continue
        mkdir "/sys/fs/cgroup/${controllers#name=}"
        mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
    done </proc/self/cgroup
}

# cgroup_switch v1|v2
cgroup_switch() {
    umount -Rl /sys/fs/cgroup
    cgroup_view "$1"
}

# The machine's own kind.
cgroup_default() {
    if has_cgroup_v1; then cgroup_switch v1; else cgroup_switch v2; fi
}

# On v2 a cgroup cannot hold both processes and containers, so the tests move to a leaf.
cgroup_begin() {
    cgroup_switch v2
    mkdir /sys/fs/cgroup/tests
    echo $$ >/sys/fs/cgroup/tests/cgroup.procs
    cgroup_default
}
