# `setup` and its SELinux module, with a stand-in for semodule. tests/vm has what takes a kernel that enforces.

load ../../support/common
load ../../support/engines
load ../../support/setups

CONTEXTS=/etc/selinux/targeted/contexts/files/file_contexts
COPY=/etc/gpu-hook/gpu-hook.cil
SHIPPED=/usr/local/share/gpu-hook/gpu-hook.cil
DROP_IN=/etc/containers/containers.conf.d/zz-gpu-hook.conf

# semodule adds a module's file contexts to the policy's, and takes them out. It runs /run/before and /run/after.
setup() {
    host_begin
    host_standard
    engines_install
    mount -t tmpfs simulated /sys/fs
    HOST_MOUNTS+=(/sys/fs)
    install -D /dev/null /sys/fs/selinux/enforce
    install -D /dev/stdin $CONTEXTS <<<'/srv/containers(/.*)?	system_u:object_r:container_file_t:s0'
    printf '%s\n' '# SELINUXTYPE= can take these values' SELINUX=enforcing SELINUXTYPE=targeted >/etc/selinux/config
    touch /run/{before,after,calls}
    install /dev/stdin /usr/sbin/semodule <<SCRIPT
#!/bin/sh
. /run/before
echo "\$2" >>/run/calls
sed -i '/# module/d' $CONTEXTS
[ "\$2" = --remove ] || sed -n 's/.*(filecon "\\([^"]*\\)".*/\\1 # module/p' "\$3" >>$CONTEXTS
. /run/after
SCRIPT
}

# assert_module yes|no CALLS: whether it is installed, and what semodule was asked since the last time.
assert_module() {
    assert_equal "$(grep -q '# module' $CONTEXTS && echo yes || echo no) $(xargs -a /run/calls)" "$1 ${*:2}"
    : >/run/calls
}

@test "the SELinux module comes with the first engine, follows an upgrade, and goes with the last engine" {
    before=$(snapshot)
    run -0 gpu-hook setup --dry-run podman
    assert_output --partial "+ the SELinux module gpu-hook"
    assert_module no
    gpu-hook setup podman
    gpu-hook setup docker
    assert_module yes --install

    echo '; a newer release' >>$SHIPPED
    run gpu-hook doctor
    assert_output --partial "or no file, at $COPY"
    gpu-hook setup podman
    assert_module yes --install

    semodule - --remove
    run -0 gpu-hook setup podman
    assert_output --partial "installed the SELinux module gpu-hook again"
    refute_output --partial "nothing to change"
    gpu-hook setup --undo podman
    assert_module yes --remove --install
    gpu-hook setup --undo docker
    assert_module no --remove
    assert_equal "$(snapshot)" "$before"
}

@test "when semodule fails, the engine is wired all the same and setup says so; an undo is not held up" {
    echo 'echo "Failed to resolve AST" >&2; exit 1' >/run/before
    run -1 gpu-hook setup podman
    assert_output --partial "SELinux module cannot be installed"
    assert_output --partial "Failed to resolve AST"
    assert [ -e $DROP_IN -a ! -e $COPY ]
    : >/run/before
    gpu-hook setup podman
    assert_module yes --install

    rm /usr/sbin/semodule
    run -0 gpu-hook setup --undo all
    assert_output --partial 'semodule --priority=200 --remove gpu-hook'
    assert [ ! -e $DROP_IN ]
    run -1 gpu-hook setup podman
    assert_output --partial "install the package policycoreutils"
}

@test "a set-up that fails or is killed after semodule leaves no module behind" {
    before=$(snapshot)
    echo "[ \$2 = --remove ] || echo theirs >$COPY" >/run/after
    run -3 gpu-hook setup podman
    assert_output --partial "nothing was changed"
    assert_module no --install --remove
    rm $COPY
    assert_equal "$(snapshot)" "$before"

    # shellcheck disable=SC2016  # the parent of the shell that runs the stand-in
    echo 'kill -KILL "$(cut -d " " -f 4 /proc/$PPID/stat)"' >/run/after
    run -137 gpu-hook setup podman
    : >/run/after
    gpu-hook setup --undo all
    assert_module no --install --remove
    assert_equal "$(snapshot)" "$before"
}

@test "where the policy confines conmon, no wrapper is put behind it, even while SELinux is off" {
    gpu-hook setup podman
    assert grep -q gpu-hook-runc $DROP_IN
    echo '/usr/bin/podman	--	system_u:object_r:podman_exec_t:s0' >>$CONTEXTS
    run -3 gpu-hook setup crio
    assert_output --partial "gpu-hook setup --nri crio"

    rm /sys/fs/selinux/enforce
    run -1 gpu-hook doctor
    assert_output --partial "podman's set-up for gpu-hook is incomplete"
    gpu-hook setup podman
    refute grep -q gpu-hook-runc $DROP_IN
    install /bin/true /usr/local/bin/crun
    assert_regex "$(doctor_ids)" update-loses-gpus
    printf '[engine]\nruntime = "runc"\n' >/etc/containers/containers.conf.d/runc.conf
    refute_regex "$(doctor_ids)" update-loses-gpus
    assert_module yes --install
}

@test "a test container whose output the policy swallows is not said to lack its GPU" {
    gpu-hook setup podman
    install /bin/true /usr/local/bin/podman
    echo 0 >/sys/fs/selinux/enforce
    run -1 gpu-hook doctor --run podman
    assert_output --partial 'a container that printed ""'
    echo 1 >/sys/fs/selinux/enforce
    run gpu-hook doctor --run podman
    assert_output --partial 'its GPU was not checked'
    refute_output --partial 'no working GPU'
}

@test "SELinux is off only when its file is absent, and not when the policy denies a look at it" {
    rm /sys/fs/selinux/enforce
    gpu-hook setup podman
    assert_module no
    strace -o /dev/null -P /sys/fs/selinux/enforce -e 'inject=?access,faccessat:error=EACCES' gpu-hook setup podman
    assert_module yes --install
}
