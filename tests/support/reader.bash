# What a reader of the manual has, on the simulated host: sudo, systemctl, nvidia-smi and the images that the pages name.
# Load it after engines.bash and pages.bash.

# Call it once the host has its GPUs and driver, and the engine is installed.
reader_begin() {
    mkdir "$WORK/reader"
    cd "$WORK/reader" || return
    printf '#!/bin/sh\nexec "$@"\n' | install /dev/stdin /usr/local/sbin/sudo
    install /dev/stdin /usr/local/sbin/systemctl <<SCRIPT
#!/bin/sh
[ "\$2" = docker ] || exit 1
old=\$(cat /run/docker.pid 2>/dev/null) && kill "\$old"
while [ -e /run/docker.pid ]; do sleep 0.1; done
[ "\$1" != stop ] || exit 0
${DOCKERD[*]} </dev/null >>$WORK/dockerd.log 2>&1 3>&- &
until docker version >/dev/null 2>&1; do kill -0 \$! || exit; sleep 0.1; done
SCRIPT
    smi_install
    inspect_patiently
}

teardown() {
    if [[ -e /run/docker.pid ]]; then
        docker ps --quiet | xargs -r docker rm --force
        systemctl stop docker
    fi
    daemons_stop
    host_end
}

# As `nvidia-smi -L` does, this one needs NVML, lists the GPUs whose nodes it can open, and numbers them from 0.
smi_install() {
    # shellcheck disable=SC2016  # the script expands it
    local program=/usr/bin/nvidia-smi node='/dev/nvidia$minor'
    [[ ! -e /dev/dxg ]] || program=/usr/lib/wsl/lib/nvidia-smi node=/dev/dxg
    install /dev/stdin "$(realpath $program)" <<SCRIPT
#!/bin/sh
probe load libnvidia-ml.so.1 >/dev/null || exit
index=0
echo '$(<"$WORK/nvml/gpus")' | while read -r minor _ uuid _ _ _ name; do
    probe open $node >/dev/null || continue
    echo "GPU \$index: \$name (UUID: \$uuid)"
    index=\$((index + 1))
done
SCRIPT
}

# reader_docker_start [IMAGE...]: a running Docker, with a small image under each of those names.
reader_docker_start() {
    local name
    systemctl start docker
    for name; do
        image_archive | docker import - "$name" >/dev/null
    done
}

# image_import NAME FOLDER [OPTION...]
image_import() {
    tar -C "$2" -c . | docker import "${@:3}" - "$1" >/dev/null
}
