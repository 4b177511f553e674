# With NVIDIA's own hook, which takes only real driver files.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../support/common
load ../support/safety

@test "a committed image runs under NVIDIA's hook" {
    [[ ${PEER-} ]] || skip "PEER does not name a folder with the bin and lib of NVIDIA's container toolkit"
    echo 12 >"$ROOTFS/etc/debian_version"
    commit_image
    cp -a "$PEER"/{bin,lib} /usr/local/
    ldconfig
    mkdir -p /etc/nvidia-container-runtime
    printf '[nvidia-container-cli]\nload-kmods = false\nldconfig = "@/sbin/ldconfig"\n' >/etc/nvidia-container-runtime/config.toml
    configure '.hooks.prestart = [{path: "/usr/local/bin/nvidia-container-runtime-hook",
        args: ["nvidia-container-runtime-hook", "prestart"], env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"]}]'
    show_proc_driver
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=all
    run -0 start 'for name in libcuda.so.1 libcuda.so libnvidia-ml.so.1 libEGL_nvidia.so.0; do md5sum <"$(probe load $name)"; done; md5sum </usr/bin/nvidia-smi'
    assert_output "$(for file in "/usr/lib/$TRIPLET"/lib{cuda,cuda,nvidia-ml}.so.1 "/usr/lib/$TRIPLET/libEGL_nvidia.so.0" /usr/bin/nvidia-smi; do md5sum <"$file"; done)"
}
