# nvidia-ctk runtime configure, with the command lines of NVIDIA's guides and of the distributions'.
# shellcheck disable=SC2086  # the plain paths of setups.bash

load ../../support/common
load ../../support/engines
load ../../support/setups
load ../../support/distributions

setup() {
    host_begin
    host_standard
    engines_install containerd
    gpu-hook setup names
}

configure_containerd() {
    run -0 nvidia-ctk runtime configure --runtime=containerd "$@"
}

@test "it sets the engine up, and a second run keeps what the first chose" {
    run -0 nvidia-ctk runtime configure --runtime=docker --dry-run
    assert [ ! -e $DAEMON_JSON ]
    run -0 nvidia-ctk --quiet runtime configure --set-as-default --cdi.enabled
    assert [ "$(jq -r .runtimes.nvidia.path $DAEMON_JSON)" -ef /usr/local/bin/gpu-hook ]
    run -0 nvidia-ctk runtime configure --runtime=docker --runtime-path /usr/bin/nvidia-container-runtime
    assert_equal "$(jq -r '."default-runtime"' $DAEMON_JSON)" gpu-hook
    run -0 nvidia-ctk runtime configure --runtime=docker --set-as-default=false
    assert_equal "$(jq -r '."default-runtime"' $DAEMON_JSON)" null
    configure_containerd --config "$WORK/config.toml"
    run -0 grep -rl gpu-hook "$WORK/config.toml"
    run -0 nvidia-ctk runtime configure --runtime=crio --set-as-default --config=/etc/crio/crio.conf.d/99-nvidia.conf
    run -0 grep -rl gpu-hook /etc/crio
}

@test "it suits the device plugin's default strategy, and loosens no stricter choice" {
    configure_containerd
    assert_equal "$(preset)" uuid
    gpu-hook setup --strategy volume-mounts containerd
    configure_containerd
    assert_equal "$(preset)" volume-mounts
    gpu-hook setup --strategy cdi containerd
    configure_containerd
    assert_equal "$(preset)" cdi
    gpu-hook setup --undo containerd
    install -D /dev/stdin $NVIDIA_TOML <<<'accept-nvidia-visible-devices-envvar-when-unprivileged = false'
    configure_containerd
    assert_equal "$(preset)" cdi
}

@test "it does not take the NRI plugin away" {
    printf 'version = 2\n[plugins."io.containerd.nri.v1.nri"]\ndisable = false\n' | install -D /dev/stdin $CONFIG_TOML
    gpu-hook setup --nri containerd
    before=$(snapshot)
    run -3 nvidia-ctk runtime configure --runtime=containerd
    assert_output --partial 'gpu-hook setup --replace containerd'
    assert_equal "$(snapshot)" "$before"
}

@test "--cdi.enabled switches containerd 1.7's CDI on, and a drop-in's name is passed over" {
    configure_containerd --config=/etc/containerd/conf.d/99-nvidia.toml --config-source=command
    assert_equal "$(dumped runtimes.nvidia.options BinaryName) $(dumped '"io.containerd.grpc.v1.cri"' enable_cdi)" \
        '/usr/local/bin/gpu-hook-runc false'
    configure_containerd --cdi.enabled --drop-in-config=/etc/containerd/conf.d/99-nvidia.toml
    assert_equal "$(dumped '"io.containerd.grpc.v1.cri"' enable_cdi) $(doctor_ids)" 'true '
}

@test "a distribution's template or drop-in means that distribution" {
    rancher_install rke2 2
    rancher_start
    configure_containerd --config "$RANCHER/config.toml.tmpl"
    rancher_start
    assert_equal "$(dumped runtimes.gpu-hook.options BinaryName SystemdCgroup)" '/usr/local/bin/gpu-hook-runc true'
    run -1 nvidia-ctk runtime configure --runtime=containerd --cdi.enabled --config "$RANCHER/config.toml"
    assert_output --partial 'rke2 has CDI switched off'
    k0s_install 2
    k0s_start
    configure_containerd --config /etc/k0s/containerd.d/nvidia.toml
    k0s_start
    assert_equal "$(dumped runtimes.nvidia.options BinaryName)" /usr/local/bin/gpu-hook-runc
    microk8s_install
    configure_containerd --config "$MICROK8S/containerd.toml"
    microk8s_start
    assert_equal "$(dumped runtimes.nvidia.options BinaryName)" /usr/local/bin/gpu-hook-runc
}

@test "a rootless daemon's file gets the runtime, from its user or from root, and the node's set-up stays" {
    gpu-hook setup docker
    before=$(snapshot)
    bundle_new
    go_rootless
    file=$WORK/alice/.config/docker/daemon.json
    run -0 as_user nvidia-ctk runtime configure --runtime=docker --config="$file"
    assert_equal "$(jq -r .runtimes.nvidia.path "$file")" /usr/bin/nvidia-container-runtime
    run -0 nvidia-ctk runtime configure --runtime=docker --config="$file" --set-as-default --cdi.enabled
    assert_equal "$(jq -c '[."default-runtime", .features.cdi]' "$file") $(stat -c %u "$file")" '["gpu-hook",true] 4242'
    as_user gpu-hook setup --undo docker
    assert [ ! -e "$file" ]
    # Root writes with her rights, wherever her link leads.
    as_user ln -s /etc/docker/other.json "$file"
    run -3 nvidia-ctk runtime configure --runtime=docker --config="$file"
    assert_output --partial "Permission denied"
    assert_equal "$(snapshot)" "$before"
}

@test "another engine, name or program is an error, and changes nothing" {
    before=$(snapshot)
    for option in --runtime=podman --nvidia-runtime-name=other --runtime-path=/usr/bin/other --config-mode=oci-hook; do
        run -2 nvidia-ctk runtime configure $option
    done
    run -2 nvidia-ctk runtime configure -runtime docker
    assert_output --partial 'unknown option -r; a long one starts with --'
    assert_equal "$(snapshot)" "$before"
}
