# `setup` against the engine's merged settings, and against what the engine itself makes of them.
# shellcheck disable=SC2086  # commands of several words, and the plain paths of setups.bash

load ../../support/common
load ../../support/engines
load ../../support/setups

CRI='plugins."io.containerd.cri.v1.runtime".containerd'
OURS=/etc/containerd/conf.d/zz-gpu-hook.toml

setup() {
    host_begin
    host_standard
    engines_install containerd
    mkdir -p /etc/{docker,containerd/conf.d,crio/crio.conf.d}
}

with_docker() {
    ln -s /opt/engines/usr/*bin/{docker,dockerd,docker-init,docker-proxy} /usr/bin/
}

# As `nvidia-ctk runtime configure --set-as-default` leaves containerd 2.
nvidia_drop_in() {
    install /bin/true /usr/bin/nvidia-container-runtime
    printf 'version = 3\nimports = ["/etc/containerd/conf.d/*.toml"]\n' >$CONFIG_TOML
    printf '%s\n' 'version = 3' "[$CRI]" 'default_runtime_name = "nvidia"' \
        "[$CRI.runtimes."{nvidia,runc}']'$'\nruntime_type = "io.containerd.runc.v2"' \
        "[$CRI.runtimes.runc.options]" 'SystemdCgroup = true' "[$CRI.runtimes.nvidia.options]" 'SystemdCgroup = true' \
        'BinaryName = "/usr/bin/nvidia-container-runtime"' >/etc/containerd/conf.d/99-nvidia.toml
}

@test "on containerd 2 our drop-in outranks NVIDIA's, takes its cgroup driver, and changes no other file" {
    need_containerd_2
    nvidia_drop_in
    before=$(snapshot)
    run -0 gpu-hook setup containerd
    assert_line --partial 'runtime "nvidia" still runs /usr/bin/nvidia-container-runtime'
    run -0 gpu-hook setup --replace --default containerd
    assert_line 'containerd accepts these settings'
    assert_equal "$(grep -E '^(changed|created) /etc/containerd' <<<"$output")" "changed $OURS"
    for name in gpu-hook nvidia; do
        assert_equal "$(dumped "runtimes.$name.options" BinaryName SystemdCgroup)" '/usr/local/bin/gpu-hook-runc true'
    done
    assert_equal "$(dumped containerd default_runtime_name)" gpu-hook
    assert_equal "$(doctor_ids)" plugin-strategy
    gpu-hook setup --undo containerd
    assert_equal "$(snapshot)" "$before"
}

@test "a file that containerd reads after ours is named by setup and by doctor" {
    need_containerd_2
    nvidia_drop_in
    gpu-hook setup --replace --default containerd
    mv /etc/containerd/conf.d/{99-nvidia,zzz}.toml
    for command in doctor 'setup --replace --default containerd' 'setup --dry-run --replace --default containerd'; do
        run -1 gpu-hook $command
        assert_line '  fix   take that key out of /etc/containerd/conf.d/zzz.toml, then run setup again'
        refute_output --partial 'checks every pod'
    done
}

@test "containerd 2 with no imports gets one for our file alone, from no file, its own default and older versions" {
    need_containerd_2
    printf 'version = 2\nroot = "/dormant"\n' >/etc/containerd/conf.d/dormant.toml
    containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/; /^imports/d' >"$WORK/default.toml"
    for source in "" /opt/engines$CONFIG_TOML "$WORK/default.toml"; do
        [[ ! $source ]] || cp "$source" $CONFIG_TOML
        before=$(snapshot)
        gpu-hook setup containerd
        assert [ -f $OURS ]
        assert_equal "$(dumped runtimes.gpu-hook.options BinaryName)" /usr/local/bin/gpu-hook-runc
        assert_equal "$(containerd config dump 2>/dev/null | grep -c /dormant)" 0
        gpu-hook setup --undo containerd
        assert_equal "$(snapshot)" "$before"
    done
}

@test "an import that the admin adds to our line, and a default that they change on ours, outlast the undo" {
    printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd]\ndefault_runtime_name = "runc"\n' >$CONFIG_TOML
    gpu-hook setup --default containerd
    sed -i 's/^ *default_runtime_name = "gpu-hook"/default_runtime_name = "kata"/' $CONFIG_TOML
    gpu-hook setup --undo containerd
    assert_equal "$(tail -n +3 $CONFIG_TOML)" 'default_runtime_name = "kata"'
    need_containerd_2
    echo 'version = 3' >$CONFIG_TOML
    gpu-hook setup containerd
    sed -i 's|\.toml"\]|.toml", "/etc/site/*.toml"]|' $CONFIG_TOML
    gpu-hook setup --undo containerd
    assert_equal "$(xargs <$CONFIG_TOML)" 'version = 3 imports = [/etc/site/*.toml]'
}

@test "a change that the engine rejects is taken back, with the engine's words" {
    with_docker
    echo '{"debug": true}' >$DAEMON_JSON
    gpu-hook setup docker
    before=$(snapshot)
    daemon_start "${DOCKERD[@]}" --default-runtime=runc
    eventually docker version
    run -3 gpu-hook setup --default docker
    assert_output --regexp 'docker rejects the new settings: .*both as a flag and in the configuration file.*; nothing was changed'
    assert_equal "$(snapshot)" "$before"
    assert_regex "$(gpu-hook doctor)" 'docker +ok'
}

@test "settings that the engine rejects already stop a set-up and show in doctor, but do not stop an undo" {
    with_docker
    gpu-hook setup docker
    edited=$(jq '.no_such_key = 1' $DAEMON_JSON)
    echo "$edited" >$DAEMON_JSON
    assert_equal "$(doctor_ids)" engine-rejects
    run -3 gpu-hook setup --default docker
    assert_output --regexp 'rejects its settings even without this change: .*no_such_key'
    assert_equal "$(cat $DAEMON_JSON)" "$edited"
    run -0 gpu-hook setup --undo docker
    assert_equal "$(jq -c . $DAEMON_JSON)" '{"no_such_key":1}'
}

@test "a change that would cost containerd another of its values is taken back" {
    printf 'version = 2\nimports = ["conf.d/*.toml"]\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "mine"\n' >$CONFIG_TOML
    echo 'version = 2' >/etc/containerd/conf.d/a.toml
    before=$(snapshot)
    run -3 gpu-hook setup --file /etc/containerd/conf.d/a.toml containerd
    assert_output --partial 'would also alter plugins."io.containerd.grpc.v1.cri".sandbox_image from "mine"'
    assert_equal "$(snapshot)" "$before"
}

@test "a daemon that runs with other settings than ours is named" {
    echo 'version = 2' >/etc/elsewhere.toml
    daemon_start containerd --config /etc/elsewhere.toml
    eventually test -S /run/containerd/containerd.sock
    run -1 gpu-hook setup containerd
    assert_line "  fix   run \`gpu-hook setup --file /etc/elsewhere.toml containerd\`"
    run -0 gpu-hook setup --file /etc/elsewhere.toml containerd
    assert [ ! -e $CONFIG_TOML ]
}

@test "our handlers are taken out of a file that containerd has rewritten from its merged settings" {
    for version in 1 2; do
        ((version == 1)) || need_containerd_2
        table='plugins."io.containerd.grpc.v1.cri".containerd.runtimes'
        printf '%s\n' 'version = 2' "[$table."{runc,nvidia}']'$'\nruntime_type = "io.containerd.runc.v2"' \
            "[$table.nvidia.options]" 'BinaryName = "/opt/nvidia-container-runtime"' >$CONFIG_TOML
        gpu-hook setup --default --replace containerd
        containerd config dump >"$WORK/dump.toml"
        cp "$WORK/dump.toml" $CONFIG_TOML
        gpu-hook doctor
        gpu-hook setup --undo all
        assert_equal "$(grep gpu-hook $CONFIG_TOML)" ""
        assert_equal "$(dumped containerd default_runtime_name) $(dumped runtimes.nvidia.options BinaryName)" \
            'runc /opt/nvidia-container-runtime'
    done
}

@test "an undo that would leave a handler running gpu-hook says so, and keeps the preset" {
    gpu-hook setup containerd
    gpu-hook setup crio
    printf '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.gpu.options]\nBinaryName = "gpu-hook-runc"\n' >>$CONFIG_TOML
    cp /etc/crio/crio.conf.d/99-gpu-hook.conf /etc/crio/crio.conf
    before=$(snapshot)
    run -3 gpu-hook setup --undo all
    assert_line --partial "$CONFIG_TOML has a handler of its own that runs gpu-hook"
    assert_line --partial "/etc/crio/crio.conf has a handler of its own that runs gpu-hook"
    assert_equal "$(snapshot)" "$before"
}

@test "the default handler's values are copied however they are written, but not those of another kind of shim" {
    table='plugins."io.containerd.grpc.v1.cri".containerd'
    printf '%s\n' 'version = 2' "[$table.runtimes.runc]" 'runtime_type = "io.containerd.runc.v2"' 'cni_conf_dir = """' \
        "/etc/\\" '   cni"""' "container_annotations = [ # some" "'''" "a.*''', \"b\"]" 'options = {SystemdCgroup = true}' \
        "[$table.runtimes.kata]" 'runtime_type = "io.containerd.kata.v2"' 'privileged_without_host_devices = true' \
        "[$table]" 'default_runtime_name = "kata"' >$CONFIG_TOML
    gpu-hook setup containerd
    assert_equal "$(dumped runtimes.gpu-hook cni_conf_dir container_annotations privileged_without_host_devices)" \
        '/etc/cni [a.*, b] false'
    assert_equal "$(dumped runtimes.gpu-hook.options SystemdCgroup)" true
}

@test "a file of a byte order mark and a comment, and a link to a file that is not there yet, come back as they were" {
    printf '\xef\xbb\xbf# nothing yet\n' >$CONFIG_TOML
    ln -s ../managed.json $DAEMON_JSON
    before=$(snapshot)
    gpu-hook setup containerd
    gpu-hook setup docker
    assert_equal "$(dumped runtimes.gpu-hook.options BinaryName)" /usr/local/bin/gpu-hook-runc
    assert_equal "$(readlink $DAEMON_JSON) $(jq -c '.runtimes | keys' /etc/managed.json)" '../managed.json ["gpu-hook","nvidia"]'
    gpu-hook setup --undo all
    assert_equal "$(snapshot)" "$before"
    assert [ ! -e /etc/managed.json ]
    ln -sf /unmounted/daemon.json $DAEMON_JSON
    run -3 gpu-hook setup docker
    assert_output --partial "$DAEMON_JSON is a link to /unmounted/daemon.json, whose folder does not exist; nothing was changed"
    ln -s /unmounted/config.json /etc/gpu-hook/config.json
    run -3 gpu-hook setup podman
    assert [ -L /etc/gpu-hook/config.json ]
}

@test "hooks folders that the admin has switched off stay off, and appended ones stay on" {
    mkdir -p /etc/containers/containers.conf.d
    printf '[crio.runtime]\nhooks_dir = []\n' >/etc/crio/crio.conf
    gpu-hook setup crio
    grep -Fx 'hooks_dir = ["/etc/gpu-hook/crio-hooks.d"]' /etc/crio/crio.conf.d/99-gpu-hook.conf
    assert [ -f /etc/gpu-hook/crio-hooks.d/gpu-hook.json -a ! -e /usr/share/containers ]
    printf '[engine]\nhooks_dir = []\n' >/etc/containers/containers.conf
    gpu-hook setup podman
    grep -Fx 'hooks_dir = ["/etc/gpu-hook/podman-hooks.d"]' /etc/containers/containers.conf.d/zz-gpu-hook.conf
    printf '[engine]\nhooks_dir = ["/a"]\n' >/etc/containers/containers.conf
    printf '[engine]\nhooks_dir = ["/b", {append=true}]\n' >/etc/containers/containers.conf.d/b.conf
    gpu-hook setup podman
    grep -Fx 'hooks_dir = ["/a", "/b", "/etc/gpu-hook/podman-hooks.d"]' /etc/containers/containers.conf.d/zz-gpu-hook.conf
}

@test "on CRI-O, NVIDIA's drop-in is named, and --replace outranks it" {
    [[ ! ${CRIO-} ]] || ln -s "$CRIO/crio" /usr/bin/
    printf '%s\n' '[crio.runtime]' 'default_runtime = "nvidia"' '[crio.runtime.runtimes.nvidia]' \
        'runtime_path = "/usr/bin/nvidia-container-runtime"' >/etc/crio/crio.conf.d/99-nvidia.toml
    install /bin/true /usr/bin/nvidia-container-runtime
    run -0 gpu-hook setup crio
    assert_line --partial 'gpu-hook setup --replace crio'
    run -0 gpu-hook setup --replace --default crio
    assert_equal "$(cd /etc/crio/crio.conf.d && echo *)" '99-nvidia.toml zz-gpu-hook.conf'
    assert_equal "$(grep -c 'runtime_path = "/usr/local/bin/gpu-hook-' /etc/crio/crio.conf.d/zz-gpu-hook.conf)" 2
    assert_equal "$(doctor_ids)" plugin-strategy
    install -D /etc/crio/crio.conf.d/{99-nvidia.toml,zzz/site}
    run -1 gpu-hook doctor
    assert_output --partial 'in /etc/crio/crio.conf.d/zzz/site'
}

@test "an entry that NVIDIA's removed toolkit left is served through our link, or else named as the default that fails" {
    echo '{"default-runtime": "nvidia", "runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}' >$DAEMON_JSON
    run -0 gpu-hook setup docker
    assert_line --partial 'The runtime nvidia now runs gpu-hook'
    assert_equal "$(doctor_ids)" ""
    sed -i 's|"nvidia-container-runtime"|"/usr/local/nvidia/toolkit/nvidia-container-runtime"|' $DAEMON_JSON
    run -1 gpu-hook setup docker
    assert_line --regexp 'default runtime "nvidia" still runs .*, which is not installed'
}

@test "an undo does not take away the link on which the default runtime depends, once NVIDIA's toolkit is gone" {
    echo '{"default-runtime": "nvidia", "runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}' >$DAEMON_JSON
    cri='plugins."io.containerd.grpc.v1.cri".containerd'
    printf '%s\n' 'version = 2' "[$cri]" 'default_runtime_name = "nvidia"' "[$cri.runtimes.nvidia]" \
        'runtime_type = "io.containerd.runc.v2"' "[$cri.runtimes.nvidia.options]" \
        'BinaryName = "/usr/bin/nvidia-container-runtime"' >$CONFIG_TOML
    printf '[crio.runtime]\ndefault_runtime = "nvidia"\n[crio.runtime.runtimes.nvidia]\nruntime_path = "%s"\n' \
        /usr/bin/nvidia-container-runtime | install -D /dev/stdin /etc/crio/crio.conf
    gpu-hook setup podman
    for engine in docker containerd crio; do
        gpu-hook setup --replace $engine
        run -3 gpu-hook setup --undo $engine
        assert_output --partial 'makes "nvidia" the default runtime'
        cp --remove-destination /bin/true /usr/bin/nvidia-container-runtime
        gpu-hook setup --undo $engine
        rm /usr/bin/nvidia-container-runtime
    done
}

@test "the summary is short, and --verbose adds each line" {
    run -0 gpu-hook setup --dry-run docker
    assert [ "${#lines[@]}" -le 20 ]
    assert_line '  + the runtime gpu-hook: /usr/local/bin/gpu-hook-runc'
    assert_line --partial 'stops every running container'
    run -0 gpu-hook setup --dry-run --verbose docker
    assert_line --regexp '^    \+ +"cdiVersion"'
}
