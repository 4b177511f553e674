# What `setup` does to an engine's files, and what `setup --undo` leaves.
# shellcheck disable=SC2086  # commands of several words, and the plain paths of setups.bash

load ../../support/common
load ../../support/engines
load ../../support/setups

setup() {
    host_begin
    host_standard
    engines_install containerd
    mkdir /etc/{docker,containerd,nvidia-container-runtime}
}

# What containerd itself makes of its settings, for one runtime handler.
handler() {
    containerd config dump | sed -n "/runtimes.$1\]/,/runtimes.$1.options\]/p; /runtimes.$1.options\]/,/^\$/p"
}

@test "for each engine a dry run writes nothing, a second run changes nothing, and undo restores every byte" {
    printf '{ "debug":true,\r\n\t"mtu" : 1400 }' >$DAEMON_JSON
    printf '# ours\r\nversion = 2\r\n[plugins."io.containerd.grpc.v1.cri"]\r\nsandbox_image = "pause"' >$CONFIG_TOML
    before=$(snapshot)
    for engine in docker podman containerd CRI-O; do
        run -0 gpu-hook setup --dry-run $engine
        assert_line --regexp '^  \+ .*/usr/local/bin/gpu-hook'
        assert_equal "$(snapshot)" "$before"
        gpu-hook setup $engine
        after=$(snapshot)
        assert_not_equal "$after" "$before"
        run -0 gpu-hook setup $engine
        assert_line --partial 'is already set up; nothing to change'
        gpu-hook setup --undo --dry-run $engine
        assert_equal "$(snapshot)" "$after"
        gpu-hook setup --undo $engine
        assert_equal "$(snapshot)" "$before"
    done
}

@test "Docker's other settings, the file's mode and a link to it are kept" {
    echo '{"runtimes": {"kata": {"path": "/opt/kata"}}, "features": {"cdi": false}, "n": 18446744073709551615}' >/etc/real.json
    chmod 640 /etc/real.json
    chgrp 42 /etc/real.json
    ln -s ../real.json $DAEMON_JSON
    run -0 gpu-hook setup docker
    assert_line 'now restart docker: systemctl restart docker'
    assert_equal "$(jq -c '[(.runtimes | keys), .features]' /etc/real.json)" '[["gpu-hook","kata","nvidia"],{"cdi":false}]'
    grep -q '"n": 18446744073709551615' /etc/real.json
    assert_equal "$(stat -c '%a %g' /etc/real.json) $(readlink $DAEMON_JSON)" '640 42 ../real.json'
}

@test "a second run and an undo keep what the admin has changed since" {
    echo '{"default-runtime": "runc"}' >$DAEMON_JSON
    printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd]\n  default_runtime_name = "runc"\n' >$CONFIG_TOML
    original=$(cat $CONFIG_TOML)
    gpu-hook setup --default docker
    gpu-hook setup --default containerd
    containerd config dump | grep 'default_runtime_name = "gpu-hook"'
    edited=$(jq '.debug = true | .runtimes.kata.path = "/opt/kata"' $DAEMON_JSON)
    echo "$edited" >$DAEMON_JSON
    printf '[debug]\n  level = "info"\n' >>$CONFIG_TOML
    for engine in docker containerd; do
        run -0 gpu-hook setup --default $engine
        assert_line "$engine is already set up; nothing to change"
    done
    gpu-hook setup --undo all
    assert_equal "$(jq -cS . $DAEMON_JSON)" '{"debug":true,"default-runtime":"runc","runtimes":{"kata":{"path":"/opt/kata"}}}'
    assert_equal "$(cat $CONFIG_TOML)" "$original"$'\n[debug]\n  level = "info"'
}

@test "undo leaves no default runtime that the admin has since pointed at ours" {
    gpu-hook setup docker
    gpu-hook setup containerd
    edited=$(jq '."default-runtime" = "nvidia" | .runtimes."gpu-hook".runtimeArgs = ["--debug"]' $DAEMON_JSON)
    echo "$edited" >$DAEMON_JSON
    printf '[plugins."io.containerd.grpc.v1.cri".containerd]\ndefault_runtime_name = "nvidia"\n' >>$CONFIG_TOML
    before=$(snapshot)
    run -3 gpu-hook setup --undo all
    assert_line --partial "$DAEMON_JSON makes \"nvidia\" the default runtime"
    assert_line --partial "$CONFIG_TOML makes \"nvidia\" the default runtime"
    assert_equal "$(snapshot)" "$before"
    sed -i /default.runtime/d $CONFIG_TOML
    jq 'del(."default-runtime")' <<<"$edited" >$DAEMON_JSON
    gpu-hook setup --undo all
    run ! grep /gpu-hook $DAEMON_JSON $CONFIG_TOML
}

@test "the CDI spec stays until the last engine is undone" {
    gpu-hook setup docker
    gpu-hook setup podman
    gpu-hook setup --undo docker
    assert_equal "$(cat /etc/cdi/gpu-hook.json)" "$(gpu-hook cdi)"
    gpu-hook setup --undo podman
    gpu-hook cdi --refresh
    assert [ ! -e /etc/cdi/gpu-hook.json ]
}

@test "a file that cannot be parsed is named with its line, and nothing is written" {
    refuses() {
        local before
        before=$(snapshot)
        run -3 gpu-hook setup "$1"
        assert_output --partial "$2"
        assert_equal "$(snapshot)" "$before"
    }
    printf '{\n"debug": true,\n}\n' >$DAEMON_JSON
    refuses docker "$DAEMON_JSON:3:1: not valid"
    echo '{"runtimes": []}' >$DAEMON_JSON
    refuses docker '"runtimes" is not an object'
    echo '{}' | iconv -t UTF-16 >$DAEMON_JSON
    refuses docker 'is not UTF-8 text'
    printf 'version = 2\n[plugins\n' >$CONFIG_TOML
    refuses containerd "$CONFIG_TOML:2: not valid TOML: expected ]"
    printf 'version = 2\nplugins = {}\n' >$CONFIG_TOML
    refuses containerd 'whose table is written inline'
    echo 'disable-require = yes' >$NVIDIA_TOML
    refuses podman "$NVIDIA_TOML:1: not valid TOML"
}

@test "containerd reads the result, from no file, Debian's, its own default and a version 1 file" {
    containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >"$WORK/default.toml"
    echo 'oom_score = 0' >"$WORK/old.toml"
    for source in /dev/null /opt/engines$CONFIG_TOML "$WORK"/{old,default}.toml; do
        cat "$source" >$CONFIG_TOML
        gpu-hook setup containerd
        for name in gpu-hook nvidia; do
            run handler $name
            assert_line --partial 'BinaryName = "/usr/local/bin/gpu-hook-runc"'
            assert_line --partial 'pod_annotations = ["gpu-hook.*"]'
        done
        handler runc | grep 'runtime_type = "io.containerd.runc.v2"'
    done
    handler gpu-hook | grep 'SystemdCgroup = true'
}

@test "a version 3 file gets containerd 2's table, and the default handler's crun" {
    table="plugins.'io.containerd.cri.v1.runtime'.containerd"
    printf '%s\n' 'version = 3' "[$table]" "default_runtime_name = 'crun'" "[$table.runtimes.crun.options]" \
        "BinaryName = '/opt/crun'" >$CONFIG_TOML
    run -3 gpu-hook setup containerd
    assert_output --partial 'containerd rejects its settings even without this change'
    rm /usr/bin/containerd # which is 1.7
    run -0 gpu-hook setup containerd
    assert_line --partial 'ln -s /opt/crun /usr/local/sbin/'
    run grep -A1 -F "[${table//\'/\"}.runtimes.gpu-hook.options]" /etc/containerd/conf.d/zz-gpu-hook.toml
    assert_line --partial 'BinaryName = "/usr/local/bin/gpu-hook-crun"'
}

@test "containerd's nvidia handler stays NVIDIA's until --replace" {
    table='plugins."io.containerd.grpc.v1.cri".containerd.runtimes'
    printf '%s\n' 'version = 2' "[$table.nvidia]" 'runtime_type = "io.containerd.runc.v2"' "[$table.nvidia.options]" \
        'BinaryName = "/usr/bin/nvidia-container-runtime"' >$CONFIG_TOML
    run -0 gpu-hook setup containerd
    assert_output --partial 'gpu-hook setup --replace containerd'
    handler nvidia | grep /usr/bin/nvidia-container-runtime
    gpu-hook setup --replace containerd
    handler nvidia | grep /usr/local/bin/gpu-hook-runc
}

@test "containerd settings that would hide our handler are named" {
    printf 'version = 2\nimports = ["conf.d/*.toml"]\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >$CONFIG_TOML
    mkdir /etc/containerd/conf.d
    printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "p"\n' >/etc/containerd/conf.d/a.toml
    run -1 gpu-hook setup containerd
    assert_output --partial 'CRI plugin is disabled'
    assert_output --partial 'gpu-hook setup --file /etc/containerd/conf.d/a.toml containerd'
    assert_equal "$(handler gpu-hook)" ""
    sed -i /disabled_plugins/d $CONFIG_TOML
    gpu-hook setup --file /etc/containerd/conf.d/a.toml containerd
    handler gpu-hook | grep gpu-hook-runc
}

@test "each Kubernetes strategy leaves the settings alone, and has its warning" {
    settings '{"Unprivileged-Requests": true, "log_syslog": false}'
    run -0 gpu-hook setup containerd
    assert_line --partial "pods start without GPUs unless the device plugin's strategy is volume-mounts"
    assert_equal "$(jq -c . /etc/gpu-hook/config.json)" '{"Unprivileged-Requests":true,"log_syslog":false}'
    assert_equal "$(preset)" volume-mounts
    echo envvar >/etc/gpu-hook/kubernetes-strategy
    assert_equal "$(doctor_ids)" 'engine-unwired plugin-strategy'
    run -0 gpu-hook setup --strategy CDI_CRI containerd
    assert_line --partial 'strategy is cdi-cri'
    containerd config dump | grep 'enable_cdi = true'
    run -0 gpu-hook setup --strategy envvar containerd
    assert_line --partial 'any pod can take every GPU'
    settings '{"unprivileged_requests": false}'
    run -1 gpu-hook setup --strategy uuid containerd
    assert_line --partial 'the uuid strategy is not in force, because the settings let no variable ask for a GPU'
    run -2 gpu-hook setup --strategy mounts containerd
    run -2 gpu-hook setup --strategy cdi docker
}

@test "NVIDIA's restrictions and driver root are carried over, and outlast its file and an undo" {
    driver_remove
    driver_install "$DRIVER_TREE" ubuntu /run/nvidia/driver
    printf '%s\r\n' '#swarm-resource = "DOCKER_RESOURCE_GPU"' 'supported-driver-capabilities = "compute, utility"' \
        'accept-nvidia-visible-devices-envvar-when-unprivileged = false' 'disable-require = false' \
        '[nvidia-container-cli]' "root = '/run/nvidia/driver'" 'no-cgroups = true' 'environment = []' >$NVIDIA_TOML
    assert_regex "$(doctor_ids)" settings-not-carried
    gpu-hook setup docker
    rm $NVIDIA_TOML
    gpu-hook setup --undo docker
    assert_equal "$(jq -c . /etc/gpu-hook/config.json)" \
        '{"unprivileged_requests":false,"allowed_capabilities":["compute","utility"],"driver_root":"/run/nvidia/driver"}'

    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    run start "$REPORT"
    assert_no_gpu
    # no-cgroups, set for rootless containers, is not carried over: it would bar this one from its GPU.
    configure '.process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
    run start "$REPORT"
    assert_gpus 1
}

@test "a setting of our own outranks NVIDIA's, with a warning" {
    settings '{"load_modules": true}'
    printf '[nvidia-container-cli]\nload-kmods = false\n' >$NVIDIA_TOML
    run -0 gpu-hook setup podman
    assert_output --partial 'nvidia-container-cli.load-kmods is not carried over'
    assert_equal "$(cat /etc/gpu-hook/config.json)" '{"load_modules": true}'
}

@test "CRI-O's hook goes in the folder that its settings name, and its handler is modelled on the default" {
    mkdir -p /etc/crio/crio.conf.d
    printf '[crio.runtime]\nhooks_dir = ["/etc/hooks"]\n' >/etc/crio/crio.conf.d/10-hooks.conf
    printf '%s\n' '[crio.runtime]' 'default_runtime = "crun"' '[crio.runtime.runtimes.crun]' \
        'runtime_path = "/usr/libexec/crio/crun"' 'monitor_path = "/usr/libexec/crio/conmon"' >/etc/crio/crio.conf
    gpu-hook setup crio
    assert_equal "$(grep -A2 -F '[crio.runtime.runtimes.gpu-hook]' /etc/crio/crio.conf.d/99-gpu-hook.conf | xargs)" \
        '[crio.runtime.runtimes.gpu-hook] runtime_path = /usr/local/bin/gpu-hook-crun monitor_path = /usr/libexec/crio/conmon'
    assert_equal "$(jq -c '[.stages, .hook.args]' /etc/hooks/gpu-hook.json)" '[["prestart"],["gpu-hook","prestart"]]'
}

@test "setup needs root and a known engine, but no GPU" {
    run -3 setpriv --reuid 4242 --regid 4242 --clear-groups gpu-hook setup docker
    assert_output --partial 'setup needs root'
    run -2 gpu-hook setup lxd
    assert_output --partial 'name docker, rootless-docker, podman, containerd or crio'
    gpus_remove
    rm -r /proc/driver/nvidia
    (umask 077 && gpu-hook setup podman)
    assert_equal "$(jq -c '[.devices[].name]' /etc/cdi/gpu-hook.json) $(stat -c %a /etc/cdi)" '["all","any"] 755'
}

@test "--nri installs the plugin where the engine looks, edits none of its files, and is told when NRI is off" {
    gpu-hook setup containerd
    gpu-hook setup --undo containerd
    gpu-hook setup containerd
    run -1 gpu-hook setup --nri containerd
    assert_line --partial 'set disable = false in [plugins."io.containerd.nri.v1.nri"]'
    assert [ ! -e $CONFIG_TOML ]
    printf 'version = 2\n[plugins."io.containerd.nri.v1.nri"]\ndisable = false\nplugin_path = "/opt/nri/own"\n' >$CONFIG_TOML
    run -0 gpu-hook setup --nri containerd
    assert_line --partial 'now restart containerd'
    gpu-hook setup --nri crio
    assert_equal "$(readlink /opt/nri/{own,plugins}/90-gpu-hook | uniq)" /usr/local/bin/gpu-hook-nri
    assert [ ! -e /etc/crio ]
    gpu-hook setup --undo containerd
    assert_equal "$(echo /opt/nri/*/*)" /opt/nri/plugins/90-gpu-hook
    run -2 gpu-hook setup --nri docker
    run -2 gpu-hook setup --nri --default crio
}

@test "setup says that an image's variables now ask for GPUs" {
    for engine in '--default podman' '--default docker' '--strategy envvar crio'; do
        run -0 gpu-hook setup $engine
        assert_line --regexp 'whose image sets NVIDIA_VISIBLE_DEVICES.* set NVIDIA_VISIBLE_DEVICES=void'
    done
}
