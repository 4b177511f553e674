# Rootless Docker for the user alice, started as Docker's manual does it. Load it after engines.bash.
# "${AS[@]}" runs a command as she would from her shell.

ALICE=/var/lib/alice

# A user with Docker's client pointed at her own daemon, which need not run.
rootless_docker_user() {
    bundle_new
    go_rootless
    sed -i "s,$WORK/alice,$ALICE," /etc/passwd # a home is not in /run, which RootlessKit fills with links
    install -d -o 4242 -g 4242 -m 700 $ALICE
    echo alice:300000:65536 | tee /etc/subuid >/etc/subgid
    # The pipe is her own, as a terminal would be.
    AS=(setpriv --reuid 4242 --regid 4242 --clear-groups env -i -C / PATH="$PATH" HOME="$ALICE" XDG_RUNTIME_DIR=/run/user/4242
        bash -o pipefail -c '"$@" 2>&1 | cat' -)
    "${AS[@]}" docker context create rootless --docker host=unix:///run/user/4242/docker.sock >/dev/null
    "${AS[@]}" docker context use rootless >/dev/null
}

rootless_docker_install() {
    need_download rootlesskit
    docker_install
    cp -an "$FIELD"/rootlesskit/usr/* /usr/
    ldconfig
    install -d /dev/net
    mknod -m 666 /dev/net/tun c 10 200 # for slirp4netns, whose network ends in the test's own namespace
    rootless_docker_user
}

# dockerd can outlive RootlessKit, and `setup` would then read the old daemon's variables. Only the suite's own
# processes are visible here.
rootless_docker_stop() {
    daemons_stop
    pkill -KILL --uid 4242 --exact 'dockerd|containerd' || true
    eventually bash -c '! pgrep --uid 4242 --runstates D,R,S --exact dockerd'
}

# rootless_docker_start [VARIABLE=VALUE...]: starts or restarts the daemon, with those variables.
rootless_docker_start() {
    rootless_docker_stop
    daemon_start setpriv --reuid 4242 --regid 4242 --clear-groups env -i -C / PATH="$PATH" HOME=$ALICE \
        XDG_RUNTIME_DIR=/run/user/4242 "$@" dockerd-rootless.sh "${DOCKERD[@]:1}" --ip-forward
    eventually "${AS[@]}" docker version
    "${AS[@]}" docker image inspect "$IMAGE" >/dev/null || image_archive | "${AS[@]}" docker import - "$IMAGE" >/dev/null
}
