# Debian 13's Docker, Compose, containerd, Podman and crun, and CDI's JSON schema. They are unpacked, so that no daemon
# is installed or enabled. The programs that need Debian 13's C library find it where the tests mount this folder.
download() {
    local program libraries
    debian_unpack "$1" trixie docker.io docker-cli docker-compose containerd podman conmon crun \
        golang-tags.cncf-container-device-interface-dev \
        lib{c6,assuan9,cap2,glib2.0-0t64,gpg-error0,gpgme11t64,pcre2-8-0,seccomp2,sqlite3-0,subid5,systemd0,yajl2,bsd0}
    libraries=/opt/engines/usr/lib/$(uname -m)-linux-gnu
    for program in "$1"/usr/bin/{podman,conmon,crun}; do
        patchelf --set-interpreter "$libraries/$(basename "$(patchelf --print-interpreter "$program")")" "$program"
        patchelf --force-rpath --set-rpath "$libraries" "$program"
    done
    mkdir "$1/cdi-schema"
    find "$1/usr/share/gocode" \( -name schema.json -o -name defs.json \) -exec cp -t "$1/cdi-schema" {} +
    rm -rf "${1:?}"/{var,usr/share/{doc,man,gocode}}
}
