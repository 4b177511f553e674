# `setup` on k3s, RKE2, k0s and MicroK8s. None of them is at hand, so a stand-in for each start makes containerd's
# settings as that distribution's source does, and a real containerd reads the result.
# shellcheck disable=SC2086  # commands of several words, and the plain paths of setups.bash

load ../../support/common
load ../../support/engines
load ../../support/setups
load ../../support/distributions

setup() {
    host_begin
    host_standard
    engines_install containerd
    rm /usr/bin/containerd
}

# assert_handler NAME PROGRAM CGROUP-DRIVER
assert_handler() {
    assert_equal "$1: $(dumped "runtimes.$1.options" BinaryName SystemdCgroup)" "$1: ${*:2}"
}

@test "k3s and RKE2 get a drop-in, which outlasts their restarts, when asked by the name containerd too" {
    [[ ! $(containerd_2_obstacle) ]] || skip "$(containerd_2_obstacle)"
    for name in k3s rke2; do
        rancher_install $name 3 imports
        rancher_start
        # As RKE2's guide has it.
        [[ $name == k3s ]] || { install /bin/true /var/lib/rancher/rke2/bin/kubelet && PATH+=:/var/lib/rancher/rke2/bin; }
        before=$(snapshot)
        assert_regex "$(gpu-hook doctor)" "$name is installed, but not set up"
        run -0 gpu-hook setup --default containerd
        assert_line "this node's containerd belongs to $name"
        assert_line "created $RANCHER/config-v3.toml.d/zz-gpu-hook.toml"
        assert_line "$name accepts these settings"
        assert [ ! -e $CONFIG_TOML ]
        rancher_start
        assert_handler gpu-hook /usr/local/bin/gpu-hook-runc true
        assert_handler nvidia /usr/local/bin/gpu-hook-runc true
        assert_equal "$(dumped containerd default_runtime_name) $(doctor_ids)" 'gpu-hook plugin-strategy'
        gpu-hook setup --undo containerd
        rancher_start
        assert_equal "$(snapshot)" "$before"
        rm -r /var/lib/rancher /usr/local/bin/$name
    done
}

@test "a k3s with no drop-ins gets the handler through its template, and nvidia through our link" {
    for version in 2 3; do
        ((version == 2)) || [[ ! $(containerd_2_obstacle) ]] || skip "$(containerd_2_obstacle)"
        rancher_install k3s $version
        rancher_start
        before=$(snapshot)
        run -0 gpu-hook setup --default k3s
        assert_line --partial 'k3s has not checked these settings'
        rancher_start
        assert_handler gpu-hook /usr/local/bin/gpu-hook-runc true
        assert_handler nvidia /usr/bin/nvidia-container-runtime true
        assert_equal "$(dumped containerd default_runtime_name) $(doctor_ids)" 'nvidia plugin-strategy'
        run -0 gpu-hook setup --default k3s
        assert_line 'k3s is already set up; nothing to change'
        gpu-hook setup --undo k3s
        rancher_start
        assert_equal "$(snapshot)" "$before"
    done
}

@test "k3s keeps the admin's own template, and an undo does not take the default runtime that they chose" {
    install -D /dev/stdin /etc/rancher/k3s/config.yaml <<<$'data-dir: "/var/lib/big" # the large disk\r'
    DATA=/var/lib/big rancher_install k3s 2
    printf '{{ template "base" . }}\n[debug]\n  level = "warn"' >"$RANCHER/config.toml.tmpl"
    rancher_start
    gpu-hook setup k3s
    echo 'default-runtime: nvidia' >>/etc/rancher/k3s/config.yaml
    rancher_start
    assert_equal "$(grep -c warn "$RANCHER/config.toml") $(dumped runtimes.gpu-hook.options BinaryName)" '1 /usr/local/bin/gpu-hook-runc'
    run -3 gpu-hook setup --undo k3s
    assert_output --partial '/etc/rancher/k3s/config.yaml makes "nvidia" the default runtime'
    sed -i /default-runtime/d /etc/rancher/k3s/config.yaml
    rancher_start
    gpu-hook setup --undo k3s
    assert_equal "$(xargs <"$RANCHER/config.toml.tmpl")" '{{ template base . }} [debug] level = warn'
}

# assert_data_dir FOLDER: a set-up of k3s would look there, where it has never started.
assert_data_dir() {
    run -0 gpu-hook setup --dry-run k3s
    assert_line "  need  $1/agent/etc/containerd/config.toml"
}

@test "k3s's data-dir is read from its variables, config.yaml, drop-ins and flags, each over the last" {
    rancher_install k3s 2
    rancher_service --disable traefik
    mkdir -p /etc/default /etc/rancher/k3s/config.yaml.d /etc/systemd/system/k3s.service.d
    printf '%s\n' "K3S_DATA_DIR='/var/variable'" 'MORE="--debug -d /var/more"' >/etc/default/k3s
    assert_data_dir /var/variable
    printf 'node-label:\n  - "data-dir: /var/no"\n"data-dir":\n  /var/file\n' >/etc/rancher/k3s/config.yaml
    assert_data_dir /var/file
    printf '{\n\t"token": "x","data-dir":"/var/json"\n}' >/etc/rancher/k3s/config.yaml.d/50-rancher.yaml
    assert_data_dir /var/json
    echo 'data-dir+: [/var/appended]' >/etc/rancher/k3s/config.yaml.d/60.YML
    echo 'data-dir: /var/no' >/etc/rancher/k3s/config.yaml.d/70.yaml.old
    assert_data_dir /var/appended
    rancher_service --data-dir '/var/a flag' --kubelet-arg 'eviction-hard=memory.available<5%'
    assert_data_dir '/var/a flag'
    echo 'data-dir: /var/other' >/etc/other.yaml
    rancher_service --config=/etc/other.yaml
    assert_data_dir /var/other
    # shellcheck disable=SC2016  # systemd's variable
    printf '%s\n' '[Service]' 'ExecStart=' 'ExecStart=/usr/local/bin/k3s agent $MORE' >/etc/systemd/system/k3s.service.d/own.conf
    assert_data_dir /var/more
    echo 'data-dir: [' >/etc/rancher/k3s/config.yaml
    run -3 gpu-hook setup k3s
    assert_output --partial /etc/rancher/k3s/config.yaml:2:1
}

@test "no undo takes away the default runtime of k3s or RKE2, wherever that was chosen" {
    for name in k3s rke2; do
        rancher_install $name 2
        rancher_start
        gpu-hook setup $name
        install -D /dev/stdin /etc/rancher/$name/config.yaml.d/50-rancher.yaml <<<'{"default-runtime":"nvidia"}'
        run -3 gpu-hook setup --undo $name
        assert_output --partial '50-rancher.yaml makes "nvidia" the default runtime'
        rm -r /etc/rancher
        rancher_service --default-runtime nvidia
        run -3 gpu-hook setup --undo $name
        assert_output --partial "$name.service makes \"nvidia\" the default runtime"
        rancher_service --default-runtime=crun
        run -1 gpu-hook setup --dry-run --default $name
        assert_output --partial "$name's default runtime stays crun"
        rm /etc/systemd/system/$name.service
        DEFAULT=nvidia rancher_start
        run -3 gpu-hook setup --undo $name
        assert_output --partial "$name last started with \"nvidia\" as its default runtime"
        rancher_start
        gpu-hook setup --undo $name
        rancher_start
    done
}

@test "nor does the undo of another engine, whose link k3s has found" {
    rancher_install k3s 2
    gpu-hook setup docker
    DEFAULT=nvidia rancher_start
    run -3 gpu-hook setup --undo docker
    assert_output --partial 'k3s last started with "nvidia" as its default runtime'
    rancher_start
    gpu-hook setup --undo docker
}

@test "k3s's flags are read under OpenRC too, and a default runtime that it would not find is a problem" {
    rancher_install k3s 2
    # As k3s's install.sh writes it.
    install -D /dev/stdin /etc/init.d/k3s-agent <<'SCRIPT'
#!/sbin/openrc-run
command="/usr/local/bin/k3s"
command_args="agent \
	'--default-runtime' \
	'nvidia' \

    >>/var/log/k3s-agent.log 2>&1"
SCRIPT
    install -D /dev/stdin /etc/rancher/k3s/k3s-agent.env <<<"K3S_DATA_DIR='/var/variable'"
    assert_data_dir /var/variable
    gpu-hook setup --default k3s
    run -3 gpu-hook setup --undo k3s
    assert_output --partial '/etc/init.d/k3s-agent makes "nvidia" the default runtime'
    sed -i "s/'nvidia'/'gpu-hook'/" /etc/init.d/k3s-agent
    run -1 gpu-hook doctor
    assert_output --partial 'k3s will not start with default-runtime: gpu-hook'
}

@test "a k3s that has not started yet is served through our link, and NVIDIA's runtime before it is named" {
    rancher_install k3s 2
    run -0 gpu-hook setup containerd
    assert_line --partial 'k3s had not started'
    rancher_start
    assert_handler nvidia /usr/bin/nvidia-container-runtime true
    run -0 gpu-hook doctor
    install -D /bin/true /usr/local/nvidia/toolkit/nvidia-container-runtime
    run -1 gpu-hook setup --default k3s
    assert_line --partial 'still runs /usr/local/nvidia/toolkit/nvidia-container-runtime'
    assert [ ! -e /etc/rancher/k3s/config.yaml.d/zz-gpu-hook.yaml ]
}

@test "a k3s that finds our link with no strategy is named when the settings let its pods take every GPU" {
    rancher_install k3s 2
    gpu-hook setup names
    rancher_start
    assert_equal "$(doctor_ids)" engine-unwired
    settings '{"unprivileged_requests": true}'
    assert_equal "$(doctor_ids)" 'engine-unwired pods-not-isolated'
    gpu-hook setup --strategy uuid k3s
    run -0 gpu-hook setup --undo k3s
    assert_line --partial 'Until then a new pod may get every GPU.'
}

@test "any other Kubernetes engine that is not set up is named too, by whichever name it may run gpu-hook" {
    k0s_install 2
    k0s_start
    refute_regex "$(doctor_ids)" pods-not-isolated
    settings '{"unprivileged_requests": true}'
    run gpu-hook doctor
    assert_line --partial 'if k0s runs gpu-hook for that pod'
}

@test "a kubelet and a containerd that run from off PATH make a plain node, unless a distribution is installed" {
    settings '{"unprivileged_requests": true}'
    for program in containerd kubelet; do
        run gpu-hook doctor
        refute_output --partial containerd
        install -D /bin/sleep /opt/bin/$program
        daemon_start /opt/bin/$program 1000
        eventually grep -qx $program "/proc/${DAEMONS[-1]}/comm"
    done
    run -1 gpu-hook doctor
    assert_line --partial 'containerd is installed, but not set up'
    assert_line --partial 'if containerd runs gpu-hook for that pod'
    rancher_install k3s 2
    run -1 gpu-hook doctor
    assert_line --partial 'k3s is installed'
    refute_line --partial 'containerd is installed'
}

@test "k0s gets a drop-in of the version that it takes" {
    for version in 2 3; do
        ((version == 2)) || [[ ! $(containerd_2_obstacle) ]] || skip "$(containerd_2_obstacle)"
        k0s_install $version
        k0s_start
        before=$(snapshot)
        run -0 gpu-hook setup --default containerd
        assert_line --partial 'k0s restarts its containerd'
        grep -Fx "version = $version" /etc/k0s/containerd.d/zz-gpu-hook.toml
        k0s_start
        assert_equal "$(dumped runtimes.nvidia.options BinaryName) $(dumped containerd default_runtime_name)" \
            '/usr/local/bin/gpu-hook-runc gpu-hook'
        assert_equal "$(doctor_ids)" plugin-strategy
        gpu-hook setup --undo all
        k0s_start
        assert_equal "$(snapshot)" "$before"
    done
}

@test "a k0s whose file the admin has taken over is wired in that file" {
    k0s_install 2
    echo 'version = 2' >/etc/k0s/containerd.toml
    gpu-hook setup k0s
    k0s_start
    assert_equal "$(dumped runtimes.gpu-hook.options BinaryName)" /usr/local/bin/gpu-hook-runc
}

@test "from k0s 1.36 on, a mark below the first line leaves the file to the admin" {
    [[ ! $(containerd_2_obstacle) ]] || skip "$(containerd_2_obstacle)"
    k0s_install 3
    printf '%s\n' '# ours now' '# k0s_managed=true' 'version = 3' >/etc/k0s/containerd.toml
    gpu-hook setup k0s
    k0s_start
    assert_equal "$(dumped runtimes.gpu-hook.options BinaryName)" /usr/local/bin/gpu-hook-runc
}

@test "MicroK8s is wired in its template, unless it is strictly confined" {
    microk8s_install
    microk8s_start
    before=$(snapshot)
    run -0 gpu-hook setup --default containerd
    assert_line 'microk8s accepts these settings'
    microk8s_start
    assert_equal "$(dumped runtimes.gpu-hook.options BinaryName) $(dumped containerd default_runtime_name)" \
        '/usr/local/bin/gpu-hook-runc gpu-hook'
    assert_equal "$(doctor_ids)" plugin-strategy
    gpu-hook setup --undo microk8s
    microk8s_start
    assert_equal "$(snapshot)" "$before"
    echo 'confinement: strict' >"$SNAP"/meta/snap.yaml
    run -3 gpu-hook setup microk8s
    assert_output --partial 'strictly confined'
}

@test "a distribution that is absent is an error, and two of them must be told apart" {
    for name in k3s rke2 k0s microk8s; do
        run -3 gpu-hook setup $name
        assert_output --partial 'is not installed'
    done
    assert_equal "$(snapshot)" ""
    rancher_install k3s 2
    k0s_install 2
    k0s_start
    run -2 gpu-hook setup containerd
    assert_output --partial 'this node has k3s and k0s'
}

@test "beside a plain containerd with its own kubelet, a distribution is named as not set up" {
    rancher_install k3s 2
    rancher_start
    ln -s /opt/engines/usr/bin/containerd /usr/bin/
    install /bin/true /usr/bin/kubelet
    run -0 gpu-hook setup containerd
    assert_line --partial 'k3s runs a containerd of its own, which is not set up'
    run -1 gpu-hook doctor
    assert_line --regexp '^k3s +problem'
}
