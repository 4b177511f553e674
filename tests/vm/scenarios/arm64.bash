# The cross-compiled programs on an arm64 kernel, where the sandbox's arm64 seccomp filters are loaded.
# kernel: arm64
# shellcheck disable=SC2154  # `run` sets output and status

# shellcheck source=tests/vm/guest/starts.bash
source /vm/guest/starts.bash

# The image arrives with only `probe`.
image=/vm/build/sim/image
mkdir -p $image/{etc,usr/sbin,usr/lib/aarch64-linux-gnu}
cp -t $image/usr/lib/aarch64-linux-gnu /usr/lib/aarch64-linux-gnu/lib{c.so.6,m.so.6,dl.so.2,pthread.so.0,rt.so.1,resolv.so.2}
cp -t $image/usr/lib /usr/lib/ld-linux-aarch64.so.1
cp -t $image/usr/bin /usr/bin/busybox
ln -st $image usr/{bin,lib}
chroot $image /usr/bin/busybox --install -s /usr/bin
ldconfig -r $image

# A call that a filter denies fails with EPERM, which a reader might take for an unreadable file.
filters_deny_nothing() {
    run strace -f -qq -o /tmp/trace gpu-hook check --env NVIDIA_VISIBLE_DEVICES=all --json "$1"
    assert_equal "$status" 0
    grep -E '(seccomp\(|PR_SET_SECCOMP).* = 0$' /tmp/trace
    assert_equal "$(grep -e EPERM -e SIGSYS /tmp/trace)" ""
}

check_refuses() {
    run gpu-hook check --env NVIDIA_VISIBLE_DEVICES=all --env "$TOO_NEW" /tmp/image.tar.gz
    assert_says "the container needs CUDA 12.8"
    assert_equal "$status" 1
}

test_starts arm64
gpu-hook setup podman
it "Podman gives a container its GPU" podman_serves
podman save -q -o /tmp/image.tar "$IMAGE"
gzip /tmp/image.tar
it "check reads a folder under the filters, which deny no call" filters_deny_nothing $image
it "check unpacks an archive under them" filters_deny_nothing /tmp/image.tar.gz
it "check refuses an image that needs a newer driver" check_refuses
