# An image's links decide where the runtime puts a volume. Wherever that is, the hook writes nothing in it.
# shellcheck disable=SC2016  # jq expands the quoted scripts

load ../../support/common
load ../../support/safety

# A tmpfs, as a Kubernetes secret is, and so hard to tell from the container's own.
setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    mkdir "$OUTSIDE"
    mount -t tmpfs volume "$OUTSIDE"
    hook_through
}

assert_kept_out() {
    local before
    before=$(find "$OUTSIDE")
    attempt
    assert_equal "$(find "$OUTSIDE")" "$before"
    assert_regex "$SAID" "$1 lies in a volume"
}

@test "a volume that the image steers onto the driver's folder stays read-only and empty" {
    ln -s /usr/lib/gpu-hook/missing/.. "$ROOTFS/data"
    volume "$OUTSIDE" /data ro
    assert_kept_out /usr/lib/gpu-hook
}

@test "a volume that the image steers on top of the container's tmpfs is not taken for it" {
    configure '.mounts += [{destination: "/tmp", type: "tmpfs", source: "tmpfs"}]'
    ln -s /tmp/missing/.. "$ROOTFS/data"
    rm -r "${ROOTFS:?}/etc"
    ln -s /tmp "$ROOTFS/etc"
    volume "$OUTSIDE" /data
    assert_kept_out /etc/ld.so.cache
}

@test "a volume listed at the same place as a tmpfs is not taken for it" {
    configure '.mounts += [{destination: "/etc", type: "tmpfs", source: "tmpfs"}]'
    volume "$OUTSIDE" /etc
    assert_kept_out /etc/ld.so.cache
}

@test "a tmpfs inside a volume is not taken for that of an earlier run" {
    mkdir "$OUTSIDE/gpu-hook"
    mount -t tmpfs inner "$OUTSIDE/gpu-hook"
    volume "$OUTSIDE" /usr/lib ro
    assert_kept_out /usr/lib/gpu-hook
}

@test "folders of the image that are links into a volume get nothing" {
    volume "$OUTSIDE" /data
    mkdir "$OUTSIDE/bin"
    rm -r "${ROOTFS:?}"/{etc,usr/bin}
    ln -s /data/etc "$ROOTFS/etc"
    ln -s /data/bin "$ROOTFS/usr/bin"
    assert_kept_out /etc/ld.so.cache
}

@test "a volume behind an ordinary link, as Kubernetes' token is, costs the container nothing" {
    volume "$OUTSIDE" /var/run/secrets ro
    configure '.hooks.prestart += .hooks.prestart'
    assert_served
}
