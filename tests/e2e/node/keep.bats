# The kept copy of the loaded driver, and starts from it.
# shellcheck disable=SC2016  # containers expand the quoted scripts

load ../../support/common
load ../../support/node
load ../../support/safety

setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
}

# Every file, with its content, and every manifest that a container with all capabilities gets.
everything_given() {
    ask NVIDIA_DRIVER_CAPABILITIES=all
    start 'cd /usr/lib/gpu-hook; find . -type f | sort | xargs md5sum; nvidia-smi'
}

# store_on SIZE [OPTION]: the store lies on a file system of its own.
store_on() {
    mkdir -p /var/lib/gpu-hook
    mount -t tmpfs -o "mode=755,size=$1,${2:-rw}" store /var/lib/gpu-hook
    HOST_MOUNTS+=(/var/lib/gpu-hook)
}

@test "after an upgrade a container gets exactly what it got before, from every layout" {
    for layout in debian ubuntu rpm runfile; do
        rm -rf /var/lib/gpu-hook /opt/driver /etc/vulkan
        driver_remove
        driver_install "$DRIVER_TREE" "$layout"
        before=$(everything_given)
        [[ $before == *libcuda.so.$DRIVER_VERSION*"nvidia-smi $DRIVER_VERSION" ]]
        gpu-hook keep
        rm -rf /opt/driver /etc/vulkan
        driver_upgrade "$layout"
        assert_equal "$(everything_given)" "$before"
    done
}

@test "X.Org's modules and Wine's DLLs are kept too" {
    folder=/usr/lib/$TRIPLET/nvidia/current
    make_library "$folder/libnvidia-ngx.so.$DRIVER_VERSION" libnvidia-ngx.so.1
    for file in "$folder/nvidia/wine/nvngx.dll" /usr/lib/nvidia/current/{nvidia_drv.so,"libglxserver_nvidia.so.$DRIVER_VERSION"}; do
        echo "$file" | install -D /dev/stdin "$file"
    done
    before=$(everything_given)
    assert_equal "$(grep -c 'nvngx\|nvidia_drv\|glxserver' <<<"$before")" 3
    gpu-hook keep
    driver_upgrade
    assert_equal "$(everything_given)" "$before"
}

@test "the log and doctor say that a reboot is pending, and the container hears nothing" {
    gpu-hook keep
    driver_upgrade
    assert_served
    assert_equal "$(last_logged '.findings[] | .id + ": " + .summary')" "reboot-pending: a reboot is pending: driver \
$NEXT_VERSION is installed, but $DRIVER_VERSION is still loaded, so containers get gpu-hook's copy of the loaded driver"
    run -0 gpu-hook doctor
    assert_output --partial "a reboot is pending"
    assert_equal "$(check_json '.verdict + " " + .findings[0].id')" "served reboot-pending"
}

@test "a driver that is gone, or gone in part, is served whole" {
    before=$(everything_given)
    gpu-hook keep
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-ptxjitcompiler.so.*
    assert_equal "$(everything_given)" "$before"
    assert_equal "$(last_logged '.findings[] | .id + ": " + .have')" "driver-kept: no libnvidia-ptxjitcompiler.so.$DRIVER_VERSION"
    driver_remove
    assert_equal "$(everything_given)" "$before"
}

@test "files without a version in their names are never the next driver's, even when written in place" {
    before=$(everything_given)
    gpu-hook keep
    cat "$NEXT_TREE/usr/lib/nvidia/current/nvidia-smi" >/usr/lib/nvidia/current/nvidia-smi
    assert_equal "$(everything_given)" "$before"
    sed -i s/1.3.242/1.3.277/ /usr/share/vulkan/icd.d/nvidia_icd.json
    assert_equal "$(everything_given)" "$before"
}

@test "a library that is added or patched on the host is given at once" {
    gpu-hook keep
    make_library "/usr/lib/$TRIPLET/libnvidia-ngx.so.$DRIVER_VERSION" libnvidia-ngx.so.1
    patched=/usr/lib/$TRIPLET/nvidia/current/libnvidia-encode.so.$DRIVER_VERSION
    echo patch >>"$patched"
    run -0 everything_given
    assert_line --partial libnvidia-ngx.so
    assert_line "$(md5sum <"$patched" | cut -c-34)./lib/${patched##*/}"
    run -0 gpu-hook keep
    assert_output --partial "Kept driver"
    driver_upgrade
    run -0 everything_given
    assert_line --partial libnvidia-ngx.so
}

@test "other vendors' Vulkan drivers stay the host's" {
    gpu-hook keep
    driver_upgrade
    mesa_install
    assert_equal "$(gpu-hook info --json | jq -r '[.manifests[] | select(.kind == "vulkan-icd").library | sub(".*/"; "")] | sort | join(" ")')" \
        "libGLX_nvidia.so.0 libvulkan_lvp.so libvulkan_radeon.so"
}

@test "a rootless container gets the copy too" {
    (umask 077 && gpu-hook keep)
    driver_upgrade
    go_rootless
    run -0 start_rootless 'probe load libcuda.so.1'
    assert_output "/usr/lib/gpu-hook/lib/libcuda.so.$DRIVER_VERSION"
}

@test "a store that anyone but root can write is not used" {
    gpu-hook keep
    driver_upgrade
    for path in /var/lib /var/lib/gpu-hook "$KEPT" "$KEPT/usr/lib64" "$KEPT/usr/lib64/libcuda.so.$DRIVER_VERSION"; do
        rm -rf /run/gpu-hook
        chmod g+w "$path"
        assert_refused driver-mismatch
        chmod g-w "$path"
    done
    cp -a "$DRIVER_TREE/usr/lib/firmware/nvidia" /usr/lib/firmware/ # so that the answer is cached
    assert_served
    chown 4242 "$KEPT/usr/bin/nvidia-smi"
    assert_refused driver-mismatch
    chmod o+w /var/lib/gpu-hook
    run -3 gpu-hook keep
    assert_output --partial "users other than root can write /var/lib/gpu-hook"
}

@test "a start writes nothing in the store, and a warm one still loads no NVML" {
    gpu-hook keep
    listing=$(find /var/lib/gpu-hook -printf '%p %C@\n')
    assert_served
    assert_served
    assert_equal "$(nvml_inits) $(gpu-hook log --json | jq length)" "1 0"
    assert_equal "$(find /var/lib/gpu-hook -printf '%p %C@\n')" "$listing"
}

@test "keep_driver off ignores the copy, and keep then removes it" {
    gpu-hook keep
    driver_upgrade
    assert_served
    settings '{"keep_driver": false}'
    assert_refused driver-mismatch "gpu-hook ps"
    run -0 gpu-hook keep
    assert_output "No driver is kept, since keep_driver is off. Removed the copy of $DRIVER_VERSION."
    assert_equal "$(ls -A /var/lib/gpu-hook)" ""
}

@test "keep during an upgrade leaves the copy alone, and after the reboot keeps only the new driver" {
    gpu-hook keep
    run -0 gpu-hook keep
    assert_output --partial "is up to date"
    driver_upgrade
    run -0 gpu-hook keep
    assert_output --partial "stays as it is"
    run -3 gpu-hook keep --replace
    assert_served
    module_load "$NEXT_VERSION" 12040
    run -0 start 'probe load libcuda.so.1'
    assert_output "/usr/lib/gpu-hook/lib/libcuda.so.$NEXT_VERSION"
    gpu-hook keep
    assert_equal "$(ls -A /var/lib/gpu-hook)" "$NEXT_VERSION"
    rm -r /proc/driver/nvidia
    gpu-hook keep
    assert_equal "$(ls -A /var/lib/gpu-hook)" ""
}

@test "a package that was removed on purpose leaves the copy at the next boot, or with --replace" {
    gpu-hook keep
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-opencl.so.*
    gpu-hook keep
    assert_equal "$(doctor_findings)" driver-kept
    new_boot
    gpu-hook keep
    assert_equal "$(doctor_findings)" ""
    rm "/usr/lib/$TRIPLET"/nvidia/current/libvdpau_nvidia.so.*
    gpu-hook keep --replace
    assert_equal "$(doctor_findings)" ""
}

@test "keep that comes too late says so, and keeps nothing" {
    driver_upgrade
    run -3 gpu-hook keep
    assert_output --partial "the host's libraries are already those of $NEXT_VERSION"
    assert_equal "$(ls -A /var/lib/gpu-hook)" ""
}

@test "on one file system the libraries are hard links" {
    driver_remove
    driver_install "$DRIVER_TREE" debian /var/lib/driver
    settings '{"driver_root": "/var/lib/driver"}'
    gpu-hook keep
    assert [ "$KEPT/usr/lib64/libcuda.so.$DRIVER_VERSION" -ef "/var/lib/driver/usr/lib/$TRIPLET/nvidia/current/libcuda.so.1" ]
    assert [ ! "$KEPT/usr/bin/nvidia-smi" -ef /var/lib/driver/usr/lib/nvidia/current/nvidia-smi ]
    rm -r /var/lib/driver/usr
    assert_served
}

@test "a full disk leaves no part of a copy, and the earlier copy whole" {
    store_on 128k
    run -3 gpu-hook keep
    assert_output --partial "No space left on device"
    assert_equal "$(ls -A /var/lib/gpu-hook)" ""
    assert_served
    mount -o remount,size=10m /var/lib/gpu-hook
    gpu-hook keep
    mount -o "remount,size=$(($(du -sk /var/lib/gpu-hook | cut -f1) + 64))k" /var/lib/gpu-hook
    make_library "/usr/lib/$TRIPLET/libnvidia-ngx.so.$DRIVER_VERSION" libnvidia-ngx.so.1
    truncate -s 1M "/usr/lib/$TRIPLET/libnvidia-ngx.so.$DRIVER_VERSION"
    run -3 gpu-hook keep
    assert_equal "$(ls -A /var/lib/gpu-hook)" "$DRIVER_VERSION"
    driver_upgrade
    assert_served
}

@test "a keep that is killed leaves the old copy or the new one, and the next one tidies up" {
    gpu-hook keep
    for call in openat:200 fsync:5 renameat2:1 unlink:3; do
        make_library "/usr/lib/$TRIPLET/libnvidia-${call%:*}.so.$DRIVER_VERSION"
        run -137 strace -o /dev/null -e "inject=${call%:*}:signal=KILL:when=${call#*:}" gpu-hook keep
        assert [ -s "$KEPT/usr/lib64/libcuda.so.$DRIVER_VERSION" -a -s "$KEPT/etc/OpenCL/vendors/nvidia.icd" ]
    done
    gpu-hook keep
    assert_equal "$(ls -A /var/lib/gpu-hook)" "$DRIVER_VERSION"
}

@test "a store on a noexec mount is neither made nor used" {
    store_on 10m
    gpu-hook keep
    mount -o remount,noexec /var/lib/gpu-hook
    assert_served
    run -3 gpu-hook keep
    assert_output --partial noexec
}

@test "only root keeps" {
    run -3 as_user gpu-hook keep
    assert_output --partial "only root can write /var/lib/gpu-hook"
}

# Without its firmware the open module fails each open of an idle GPU, and NVML then lists none.
@test "firmware that has left the host is warned of, and named when a GPU then fails to start" {
    module_load "$DRIVER_VERSION" 12020 open
    gpu-hook keep
    driver_upgrade
    assert_warned "reboot-pending firmware-missing" "falls idle without persistence mode"
    touch "$WORK/nvml/persistent-1"
    assert_served
    assert_equal "$(doctor_findings)" "reboot-pending firmware-missing"
    mv "$WORK/nvml/gpus" "$WORK/gpus"
    assert_refused firmware-missing "/lib/firmware/nvidia/$DRIVER_VERSION"
    eval "$(last_logged '.findings[0].fix' | cut -d'`' -f2)"
    assert_equal "$(cat "/lib/firmware/nvidia/$DRIVER_VERSION/gsp_ga10x.bin")" "$DRIVER_VERSION"
    mv "$WORK/gpus" "$WORK/nvml/gpus"
    assert_served
    inits=$(nvml_inits)
    assert_served
    assert_equal "$(nvml_inits) $(doctor_findings)" "$inits reboot-pending"
}

@test "a start mounts the copy's files while the host's are the same, except under SELinux, where nothing is linked" {
    libcuda() { gpu-hook info --json | jq -r '.files[] | select(.soname == "libcuda.so.1").path'; }
    driver_remove
    driver_install "$DRIVER_TREE" debian /var/lib/driver
    settings '{"driver_root": "/var/lib/driver"}'
    own=$(libcuda)
    gpu-hook keep
    assert_equal "$(libcuda)" "$KEPT/usr/lib64/${own##*/}"
    rm -r /var/lib/gpu-hook
    mount -t tmpfs simulated /sys/fs
    HOST_MOUNTS+=(/sys/fs)
    install -D /dev/null /sys/fs/selinux/enforce
    run -0 gpu-hook keep
    assert_output --partial "(0 hard links"
    assert_equal "$(libcuda)" "$own"
}

@test "keep removes only its own copies from a store that is a link to a shared folder" {
    install -D /dev/null /var/data/2024.10/results
    ln -s /var/data /var/lib/gpu-hook
    gpu-hook keep
    assert_equal "$(cd /var/data && echo *)" "2024.10 $DRIVER_VERSION"
}

@test "a file of the copy that was emptied is not given, and doctor's advice mends it" {
    before=$(everything_given)
    gpu-hook keep
    : >"$KEPT/usr/bin/nvidia-smi"
    assert_equal "$(everything_given)" "$before"
    run -0 gpu-hook doctor
    assert_output --partial "files have changed since gpu-hook copied them"
    gpu-hook keep
    run -0 gpu-hook doctor
    refute_output --partial "since gpu-hook copied them"
}

# damage FILE [OFFSET]: other bytes, under the same size and date.
damage() {
    touch -r "$1" "$WORK/date"
    printf XXXX | dd of="$1" bs=1 seek="${2:-1000}" conv=notrunc status=none
    touch -r "$WORK/date" "$1"
}

@test "a damaged file of the copy is given from the host, the host is not blamed, and keep mends the copy" {
    before=$(everything_given)
    gpu-hook keep
    libcuda=$KEPT/usr/lib64/libcuda.so.$DRIVER_VERSION
    soname=$(grep -abo -m1 libcuda.so.1 "$libcuda" | head -1 | cut -d: -f1)
    for place in "$libcuda 1000" "$libcuda $soname" "$libcuda 0" "$KEPT/usr/lib64/libnvidia-ml.so.$DRIVER_VERSION 1000" \
        "$KEPT/usr/bin/nvidia-smi 1000"; do
        read -r file offset <<<"$place"
        cp "$file" "$WORK/sound"
        damage "$file" "$offset"
        assert_equal "$(everything_given)" "$before"
        run -0 gpu-hook keep
        assert_output --partial "Kept driver"
        cmp "$file" "$WORK/sound"
    done
    sed -i s/1.3.242/1.3.000/ "$KEPT/usr/share/vulkan/icd.d/nvidia_icd.json"
    assert_equal "$(everything_given)" "$before"
    assert_equal "$(gpu-hook log --json | jq length)" 0
}

@test "damage that left no trace in the file's times is found by doctor, and mended by keep" {
    gpu-hook keep
    damage "$KEPT/usr/lib64/libcuda.so.$DRIVER_VERSION"
    sleep 0.02
    touch "$KEPT"
    assert_regex "$(doctor_findings)" ^kept-unusable
    gpu-hook keep
    cmp "$KEPT/usr/lib64/libcuda.so.$DRIVER_VERSION" "/usr/lib/$TRIPLET/nvidia/current/libcuda.so.1"
    assert_equal "$(doctor_findings)" ""
}

# keep_during CALL SHELL-COMMAND: the command and `keep --replace` run while a start waits at its first such system call.
keep_during() {
    hook_tampered
    for _ in cold warm; do attempt; done
    tamper_at 1 "$(awk -v call="$1" '$1 == 1 && $3 == call { print $2; exit }' "$WORK/calls")" \
        "$2; $HOOK keep --replace >$WORK/kept"
    attempt
    [[ $STARTED == 0 ]] || fail "$SAID"
    assert_regex "$(<"$WORK/kept")" "Old files stay until the next"
}

@test "a start that is under way outlives the copy's replacement, and the next keep frees the room" {
    gpu-hook keep
    keep_during mount "touch -d 2001-01-01 /usr/lib/nvidia/current/nvidia-smi"
    run -0 gpu-hook keep
    assert_output --regexp "is up to date.$"
    assert_equal "$(ls -A /var/lib/gpu-hook)" "$DRIVER_VERSION"
}

@test "it outlives a smaller copy too, whose dropped files no later start gets" {
    script 'probe load libnvidia-opencl.so.1'
    gpu-hook keep
    rm "/usr/lib/$TRIPLET"/nvidia/current/libnvidia-opencl.so.*
    keep_during setns true
    assert_equal "$SHOWN" "/usr/lib/gpu-hook/lib/libnvidia-opencl.so.$DRIVER_VERSION"
    assert_equal "$(gpu-hook info --json | jq '.kept or any(.files[]; .name | test("opencl"))')" false
    gpu-hook keep
    assert_equal "$(find /var/lib/gpu-hook -name '*opencl*' -o -name dropped -o -name '.new*')" ""
}

@test "it outlives the copy's removal too" {
    gpu-hook keep
    keep_during setns "echo '{\"keep_driver\": false}' | install -D /dev/stdin /etc/gpu-hook/config.json"
    gpu-hook keep
    assert_equal "$(ls -A /var/lib/gpu-hook)" ""
}

@test "--replace drops the copy of a driver that was removed whole" {
    gpu-hook keep
    driver_remove
    assert_equal "$(doctor_findings)" driver-kept
    gpu-hook keep --replace
    assert_equal "$(doctor_findings) $(ls /var/lib/gpu-hook)" "no-libraries "
}

@test "a legacy driver beside the new one is not taken for the installed one" {
    gpu-hook keep
    driver_upgrade
    make_library "/usr/lib/$TRIPLET/nvidia/tesla-470/libcuda.so.470.256.02" libcuda.so.1
    assert_equal "$(gpu-hook info --json | jq -r .installed_version)" "$NEXT_VERSION"
}

@test "keep says when the store's disk is absent, or closed to rootless users" {
    ln -s /var/disk/store /var/lib/gpu-hook
    run -3 gpu-hook keep
    assert_output --partial "a link to /var/disk/store: No such file"
    install -d -m 755 /var/disk/store
    run -0 gpu-hook keep
    refute_output --partial Rootless
    chmod 700 /var/disk
    run -0 gpu-hook keep
    assert_output --partial "Rootless containers cannot use it while other users may not enter /var/disk."
}

@test "a copy that other users cannot read is not up to date, and is made anew" {
    for closed in usr/bin/nvidia-smi usr/lib64 .; do
        gpu-hook keep
        chmod go-rx "$KEPT/$closed"
        assert_equal "$closed: $(doctor_findings)" "$closed: kept-unusable"
        run -0 gpu-hook keep
        assert_output --partial "Kept driver"
        assert_equal "$(find "$KEPT" ! -perm -o+r)" ""
    done
}
