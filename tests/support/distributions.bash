# Stand-ins for the step in which a Kubernetes distribution makes containerd's settings. Each follows the source that is
# named, and sets DUMP for `dumped`. Load it after setups.bash.
# shellcheck disable=SC2016,SC2034  # the templates' variables; the tests use ours

# bundle_containerd PATH VERSION: 1.7 for settings of version 2, and 2.x for version 3.
bundle_containerd() {
    local folder=/opt/engines/usr/bin
    (($2 == 2)) || folder=${CONTAINERD_2:-$FIELD/containerd-2/usr/bin}
    mkdir -p "${1%/*}"
    ln -sf "$folder/containerd" "$1"
}

# rancher_install k3s|rke2 VERSION [imports]
rancher_install() {
    local data=${DATA:-/var/lib/rancher/$1} program
    RANCHER_NAME=$1 RANCHER_VERSION=$2 RANCHER_IMPORTS=${3-} RANCHER=$data/agent/etc/containerd
    [[ $1 == k3s ]] && program=$data/data/current/bin/containerd || program=$data/bin/containerd
    bundle_containerd "$program" "$2"
    install /bin/true "/usr/local/bin/$1"
    DUMP="$program --config $RANCHER/config.toml config dump"
    [[ ! ${DATA-} ]] || mkdir -p "$RANCHER"
}

# k3s, pkg/agent/containerd/{config,config_linux,runtimes}.go: the admin's template, if there is one, around the base.
# DEFAULT stands for a default-runtime that is no plain line of a config file.
rancher_start() {
    local cri='plugins."io.containerd.grpc.v1.cri".containerd' file=config.toml base found default template
    ((RANCHER_VERSION == 2)) || cri="plugins.'io.containerd.cri.v1.runtime'.containerd" file=config-v3.toml
    found=$(PATH=/usr/local/nvidia/toolkit:$PATH type -P nvidia-container-runtime) || true
    default=$(cat /etc/rancher/"$RANCHER_NAME"/config.yaml{,.d/*.yaml} 2>/dev/null | sed -n 's/^default-runtime: //p' | tail -n 1)
    default=${DEFAULT:-$default}
    [[ ! $default || ($default == nvidia && $found) ]] || fail "default runtime $default was not found"
    base=$(
        echo "version = $RANCHER_VERSION"
        [[ ! $RANCHER_IMPORTS ]] || echo "imports = [\"$RANCHER/$file.d/*.toml\"]"
        [[ ! $default ]] || printf '[%s]\n  default_runtime_name = "%s"\n' "$cri" "$default"
        for name in runc ${found:+nvidia}; do
            printf '[%s]\n  runtime_type = "io.containerd.runc.v2"\n[%s.options]\n  SystemdCgroup = true\n' "$cri.runtimes.$name"{,}
        done
        [[ ! $found ]] || echo "  BinaryName = \"$found\""
    )
    template=$(cat "$RANCHER/$file.tmpl" 2>/dev/null || echo '{{ template "base" . }}')
    template=${template//'{{ .SystemdCgroup }}'/true}
    install -D -m 600 /dev/stdin "$RANCHER/config.toml" <<<"${template//'{{ template "base" . }}'/"$base"}"
}

# rancher_service ARGUMENT...: the unit as k3s's install.sh writes it.
rancher_service() {
    {
        printf '%s\n' '[Service]' 'EnvironmentFile=-/etc/default/%N' 'ExecStartPre=-/sbin/modprobe overlay' \
            "ExecStart=/usr/local/bin/$RANCHER_NAME \\" "    server \\"
        printf "\t'%s' \\\\\n" "$@"
        printf '\n%s\n' 'Restart=always'
    } | install -D -m 644 /dev/stdin "/etc/systemd/system/$RANCHER_NAME.service"
}

# k0s_install VERSION: 2 up to k0s 1.35, and 3 from 1.36.
k0s_install() {
    K0S_VERSION=$1
    mkdir -p /etc/k0s/containerd.d /run/k0s
    bundle_containerd /var/lib/k0s/bin/containerd "$1"
    DUMP='/var/lib/k0s/bin/containerd --config /etc/k0s/containerd.toml config dump'
}

# k0s, pkg/component/worker/containerd/{component,configurer}.go. Up to 1.35 it merges the drop-ins' CRI tables itself,
# which for one drop-in is a copy.
k0s_start() {
    local imports='/etc/k0s/containerd.d/*.toml'
    [[ ! -e /etc/k0s/containerd.toml ]] ||
        head -n "$((K0S_VERSION == 2 ? 1000 : 1))" /etc/k0s/containerd.toml | grep -qx '# k0s_managed=true' || return 0
    if ((K0S_VERSION == 2)); then
        imports=/run/k0s/containerd-cri.toml
        cat /etc/k0s/containerd.d/*.toml >$imports 2>/dev/null || echo 'version = 2' >$imports
    elif grep -qs -e 'version = 2' -e io.containerd.grpc.v1.cri /etc/k0s/containerd.d/*.toml; then
        fail "unsupported configuration version"
    fi
    printf '# k0s_managed=true\nimports = ["%s"]\nversion = %s\n' "$imports" "$K0S_VERSION" >/etc/k0s/containerd.toml
}

SNAP=/var/lib/snapd/snap/microk8s/current
MICROK8S=/var/snap/microk8s/current/args

# The template has the tables and variables of microk8s-resources/default-args/containerd-template.toml.
microk8s_install() {
    local cri='plugins."io.containerd.grpc.v1.cri"'
    bundle_containerd $SNAP/bin/containerd 2
    install -D /dev/stdin $SNAP/meta/snap.yaml <<<'confinement: classic'
    mkdir -p /var/snap/microk8s/7/args
    ln -s 7 /var/snap/microk8s/current
    printf '%s\n' 'version = 2' "[$cri.containerd]" 'snapshotter = "${SNAPSHOTTER}"' 'default_runtime_name = "${RUNTIME}"' \
        "[$cri.containerd.runtimes."{runc,nvidia-container-runtime}']'$'\nruntime_type = "${RUNTIME_TYPE}"' \
        "[$cri.containerd.runtimes.nvidia-container-runtime.options]" 'BinaryName = "nvidia-container-runtime"' \
        "[$cri.cni]" 'bin_dir = "${SNAP_DATA}/opt/cni/bin"' >$MICROK8S/containerd-template.toml
    DUMP="$SNAP/bin/containerd --config $MICROK8S/containerd.toml config dump"
}

# microk8s-resources/wrappers/run-containerd-with-args
microk8s_start() {
    sed 's|${SNAP_DATA}|/var/snap/microk8s/7|; s/${SNAPSHOTTER}/overlayfs/; s/${RUNTIME}/runc/
        s/${RUNTIME_TYPE}/io.containerd.runc.v2/' $MICROK8S/containerd-template.toml >$MICROK8S/containerd.toml
}
