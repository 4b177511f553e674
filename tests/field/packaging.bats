# The packages and a clone: built, installed on the simulated host, used outside the checkout and removed.

load ../support/common
load ../support/engines

SOURCE=$(realpath "$TESTS/..")

setup() {
    host_begin
    host_standard
    unset MAKEFLAGS MAKELEVEL
}

remove_test_copy() {
    rm /usr/local/bin/gpu-hook*
    cd /
}

@test "the .deb is clean under lintian, serves Docker, makes a checker's image, and leaves Docker working when removed" {
    need_programs dh lintian
    need_download checker-base
    make -s -C "$SOURCE" BUILD="$WORK/build" deb &>"$WORK/deb.log" || fail "$(tail -n 30 "$WORK/deb.log")"
    run -0 lintian --allow-root --fail-on error,warning "$WORK"/build/gpu-hook_*.deb
    assert_output ""

    cp -a /var/lib/dpkg "$WORK/dpkg"
    docker_install
    ln -s "$WORK/dpkg" /var/lib/dpkg
    remove_test_copy
    install -D /dev/stdin /etc/docker/daemon.json <<<'{"debug": true}'
    dpkg --no-triggers -i "$WORK"/build/gpu-hook_*.deb
    assert_equal "gpu-hook $(dpkg-query -W -f '${Version}' gpu-hook)" "$(gpu-hook --version)"
    "$TESTS/support/broken-links" /usr/share/doc/gpu-hook
    gpu-hook setup --default docker
    gpu-hook setup podman
    dpkg --no-triggers -i "$WORK"/build/gpu-hook_*.deb
    docker_start
    run /usr/share/doc/gpu-hook/examples/docker/run "$IMAGE" sh -c "$REPORT"
    assert_gpus 0 1

    mkdir "$WORK/context"
    cp "$WORK"/build/gpu-hook_*.deb /usr/share/doc/gpu-hook/examples/ci/Containerfile.from-deb "$WORK/context"
    tar -C "$FIELD/checker-base" -c . | docker import - base
    docker build --network none --build-arg BASE=base -f "$WORK/context/Containerfile.from-deb" -t checker "$WORK/context"
    run -0 docker run --rm --network none checker
    assert_output --partial --strict

    daemons_stop
    dpkg --no-triggers --remove gpu-hook
    assert_equal "$(cat /etc/docker/daemon.json)" '{"debug": true}'
    assert_equal "$(find /etc/{cdi,containers,gpu-hook} /usr/local/bin/nvidia-* /usr/bin/gpu-hook* ! -type d 2>/dev/null)" ""
    docker_start
    docker run --rm "$IMAGE" true
    assert [ -d "/var/lib/gpu-hook/$DRIVER_VERSION" ]
    dpkg --no-triggers --purge gpu-hook
    assert [ ! -e /var/lib/gpu-hook ]
}

@test "a clone builds with clang, installs, serves Podman and uninstalls" {
    need_programs git clang
    git -C "$SOURCE" -c safe.directory="$SOURCE" rev-parse HEAD || skip "this copy of the sources is not a git repository"
    podman_install
    remove_test_copy
    git config --global safe.directory '*'
    git clone -q "file://$SOURCE" "$WORK/clone"
    run -0 make -s -j"$(nproc)" -C "$WORK/clone" CC=clang PREFIX='/opt/gpu hook' install
    assert_output ""
    mv "$WORK/clone" "$WORK/moved"
    '/opt/gpu hook/bin/gpu-hook' setup podman
    podman_import
    run podman run --rm --device nvidia.com/gpu=1 "$IMAGE" sh -c "$REPORT"
    assert_gpus 0
    make -s -C "$WORK/moved" PREFIX='/opt/gpu hook' uninstall
    assert_equal "$(find '/opt/gpu hook' /etc/{cdi,gpu-hook} /etc/containers/containers.conf.d ! -type d)" ""
    podman run --rm --env NVIDIA_VISIBLE_DEVICES=all "$IMAGE" true
}

@test "the RPM spec builds a package that undoes the set-ups when it is removed" {
    need_programs rpmbuild
    HOME=$WORK make -s -C "$SOURCE" BUILD="$WORK/build" RPMFLAGS=--nodeps rpm &>"$WORK/rpm.log" || fail "$(tail -n 30 "$WORK/rpm.log")"
    HOME=$WORK run -0 rpm -qp --list --scripts "$WORK"/build/rpm/RPMS/*/gpu-hook-"$(gpu-hook --version | cut -d ' ' -f 2)"-*.rpm
    assert_line /usr/bin/gpu-hook-crun
    assert_line --regexp '/doc/gpu-hook[^/]*/docs/start/docker.md$'
    assert_line --regexp '/doc/gpu-hook[^/]*/examples/ci/Containerfile$'
    assert_line --partial '/usr/bin/gpu-hook setup --undo all'
}

# filters_for AUDIT-ARCH PROGRAM: counts the seccomp filters that begin by loading the architecture and comparing it.
filters_for() {
    od -An -v -tx4 -w4 "$2" | tr -d '\n' | grep -o " 00000020 00000004 ....0015 $1" | wc -l
}

# qemu has no seccomp, without which no image is read.
@test "it builds for arm64 without a warning and with arm64's seccomp filters, and that program edits a spec" {
    need_programs aarch64-linux-gnu-gcc qemu-aarch64
    need_download arm64-libraries
    local tree=$FIELD/arm64-libraries
    local libraries=$tree/usr/lib/aarch64-linux-gnu:$tree/lib/aarch64-linux-gnu
    run -0 make -s -j"$(nproc)" -C "$SOURCE" BUILD="$WORK/build" CC=aarch64-linux-gnu-gcc \
        CPPFLAGS="-I$tree/usr/include -I$tree/usr/include/aarch64-linux-gnu" LDFLAGS="-L${libraries/:/ -L} -Wl,-rpath-link,$libraries"
    assert_output ""
    local arm64=c00000b7 x86_64=c000003e native # AUDIT_ARCH_*
    native=$(filters_for $x86_64 "$BUILD/gpu-hook")
    assert [ "$native" -gt 0 ]
    assert_equal "$(filters_for $arm64 "$WORK/build/gpu-hook") $(filters_for $x86_64 "$WORK/build/gpu-hook")" "$native 0"
    bundle_new
    arm=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$libraries" "$WORK/build/gpu-hook")
    ask NVIDIA_VISIBLE_DEVICES=all
    run -0 "${arm[@]}" precreate <"$BUNDLE/config.json"
    assert_equal "$(jq -c '[.hooks.prestart[].args[:2]]' <<<"$output")" '[["gpu-hook","prestart"]]'
}
