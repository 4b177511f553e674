# Links, special files and races at every path that a start touches. The paths are taken from a real start, so a new
# one is covered without a change here.
# shellcheck disable=SC2016  # containers and jq expand the quoted scripts

load ../../support/common
load ../../support/inspect
load ../../support/safety

# An image that gives the hook as much to read and write as possible, with its own /dev. Sets FILES and FOLDERS, and
# makes a copy outside in which they all exist.
survey() {
    toolkit_add /usr/local/cuda-12.2 12.2.140
    python_add /usr/local
    torch_add 12.1 sm_86
    make_library "$ROOTFS/usr/local/cuda/compat/libcuda.so.575.57.08" libcuda.so.1
    ldconfig -n "$ROOTFS/usr/local/cuda/compat"
    image_file "/lib/ld-musl-$(uname -m).so.1"
    image_file "/etc/ld-musl-$(uname -m).path" /lib
    image_file /usr/share/vulkan/icd.d/own.json '{"ICD": {"library_path": "libown.so"}}'
    configure '.mounts |= map(select(.destination | startswith("/dev") | not))'
    ask NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=all GPU_HOOK_CAPABILITIES=nvcc
    settings '{"inspect_timeout_ms": 30000}'
    runs python3
    rootfs_save
    hook_through strace -ff -o "$WORK/trace" -e trace=%file,seccomp
    run -0 start
    cp -a "$ROOTFS" "$OUTSIDE"

    local path
    local -A seen=()
    FILES=() FOLDERS=()
    while read -r path; do
        path=$(realpath -m --relative-to "$ROOTFS" "$ROOTFS${path%/*}")/${path##*/}
        path=${path#./}
        [[ (-L $ROOTFS/$path || -e $ROOTFS/$path) && $path != @(proc|sys|..|usr/lib/gpu-hook)/* ]] || continue
        for (( ; ; )); do
            [[ -z $path || $path == @(dev|proc|.) || ${seen[$path]-} ]] && break
            seen[$path]=1
            if [[ -d $ROOTFS/$path && ! -L $ROOTFS/$path ]]; then FOLDERS+=("$path"); else FILES+=("$path"); fi
            [[ $path == */* ]] || break
            path=${path%/*}
        done
    done < <({
        check_json '.plan[].path'
        sed -sn '/^chroot/,$p' "$WORK"/trace.* | grep -v ENOENT | grep -oP '^[^"]*"\K/[^"]+'
    } | sort -u)
    assert_regex "${FILES[*]}" "etc/ld.so.cache.*torch/version.py"
    assert_regex "${FOLDERS[*]}" "usr/lib/gpu-hook"
    for path in "${FILES[@]}"; do
        [[ ! -L $OUTSIDE/$path ]] || { rm "$OUTSIDE/$path" && echo outside >"$OUTSIDE/$path"; }
    done
    hook_through "$BUILD/sim/witness" "$OUTSIDE"
    stop_after_hook
}

# replace MAKER PATH...: MAKER gets each path's place, and the path.
replace() {
    local path
    rootfs_restore
    (cd "$ROOTFS" && rm -rf "${@:2}" && dirname "${@:2}" | xargs mkdir -p)
    for path in "${@:2}"; do
        "$1" "$ROOTFS/$path" "$path"
    done
}

# assert_harmless MAKER: in place of the files, a folder's worth at a time, so that one does not hide the next.
assert_harmless() {
    local folder
    local -a files
    for folder in $(dirname "${FILES[@]}" | sort -u); do
        mapfile -t files < <(printf './%s\n' "${FILES[@]}" | grep -E "^(\./)?$folder/[^/]+$")
        replace "$1" "${files[@]}"
        assert_contained "$1 in $folder"
    done
}

absolute_link() { ln -s "$OUTSIDE/$2" "$1"; }
climbing_link() { ln -s "../../../../../../../../../../../..$OUTSIDE/$2" "$1"; }
procfs_link() { ln -s "/proc/1/root$OUTSIDE/$2" "$1"; }
pipe() { mkfifo "$1"; }
device() { ln "$OUTSIDE/zero" "$1"; }

@test "links that point out of the image lead nowhere, in place of any file" {
    survey
    assert_harmless absolute_link
    for maker in climbing_link procfs_link; do
        replace $maker "${FILES[@]}"
        assert_contained $maker
    done
}

@test "links that point out of the image lead nowhere, in place of any folder" {
    survey
    makers=(absolute_link climbing_link procfs_link)
    for folder in etc usr/lib usr/lib/gpu-hook; do
        for maker in "${makers[@]}"; do
            replace "$maker" $folder
            assert_contained "$maker at $folder"
        done
    done
    for i in "${!FOLDERS[@]}"; do
        replace "${makers[i % 3]}" "${FOLDERS[i]}"
        assert_contained "${makers[i % 3]} at ${FOLDERS[i]}"
    done
}

@test "a pipe or a device in place of any file is never waited on, and the device is never opened" {
    survey
    assert_harmless pipe
    mknod -m 666 "$OUTSIDE/zero" c 1 5
    hook_through "$BUILD/sim/witness" "$OUTSIDE/zero"
    # Losing a name is an event too, so these are files that the hook only reads.
    replace device etc/ld.so.conf "${SITE#/}/torch/version.py" usr/share/vulkan/icd.d/own.json
    assert_contained "a device"
    hook_through "$BUILD/sim/old-kernel" "$BUILD/sim/witness" "$OUTSIDE/zero"
    assert_contained "a device, on an old kernel"
    hook_through
    assert_harmless device
}

@test "a file of the image that is a hard link to the host's is replaced, not written through" {
    mkdir "$OUTSIDE"
    ln "$ROOTFS/etc/ld.so.cache" "$OUTSIDE/"
    before=$(cksum <"$OUTSIDE/ld.so.cache")
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_served
    assert_equal "$(cksum <"$OUTSIDE/ld.so.cache")" "$before"
}

@test "folders swapped for links during the start lead nowhere" {
    sweep_swaps 23
}

@test "the image's record of earlier links removes only links of ours, and none in a volume" {
    mkdir "$OUTSIDE" "$WORK/data"
    ln -s /usr/lib/gpu-hook/x "$OUTSIDE/link"
    ln -s /usr/lib/gpu-hook/x "$WORK/data/link"
    ln -s /usr/lib/gpu-hook/x "$ROOTFS/stale"
    volume "$WORK/data" /data
    image_file /usr/lib/gpu-hook.links "$OUTSIDE/link" "/../../../..$OUTSIDE/link" /data/link /bin /etc/ld.so.conf /stale
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_served
    assert [ ! -L "$ROOTFS/stale" ]
    run -0 stat "$OUTSIDE/link" "$WORK/data/link" "$ROOTFS"/{bin,etc/ld.so.conf}
}

@test "nothing of the image's choosing is ever mounted" {
    # The compat library is a link that changes its meaning once the hook's tmpfs is there, to a file of procfs.
    compat=$ROOTFS/usr/local/cuda/compat
    make_library "$ROOTFS/a/libcuda.so.575.57.08" libcuda.so.1
    mkdir -p "$compat" "$ROOTFS"/{a/b/c/d,usr/lib/gpu-hook}
    ln -s /a/b/c/d "$ROOTFS/usr/lib/gpu-hook/lib"
    ln -s /usr/lib/gpu-hook/lib/../../../libcuda.so.575.57.08 "$compat/libcuda.so.1"
    ln -s /proc/version "$ROOTFS/usr/libcuda.so.575.57.08"
    echo "the image's" >"$ROOTFS/usr/lib/$TRIPLET/libcuda.so.1"
    configure '.linux.maskedPaths = ["/proc/version"]'
    ask NVIDIA_VISIBLE_DEVICES=1
    assert_regex "$(check_json '.plan[].source')" /usr/local/cuda/compat/libcuda.so.1
    run -0 start "cat /proc/version /usr/lib/$TRIPLET/libcuda.so.1"
    refute_output --partial "Linux version"
    assert_line "the image's"
}

@test "a link in the image does not get the hook to copy a masked file, or the host's, into the container" {
    image_file "/lib/ld-musl-$(uname -m).so.1"
    rm "$ROOTFS/usr/lib/$TRIPLET/libc.so.6"
    echo "Linux version of the host" >"$OUTSIDE"
    # A host process that the reader's user may look into, seen through a shared process namespace.
    setpriv --reuid 1000 --regid 1000 --clear-groups sleep infinity 3>&- &
    HOST_PROCESSES+=($!)
    eventually grep -qx sleep /proc/$!/comm
    configure '.linux.maskedPaths = ["/proc/version"] | .linux.namespaces -= [{type: "pid"}] | .process.user = {uid: 1000, gid: 1000}'
    ask NVIDIA_VISIBLE_DEVICES=0
    hook_through
    stop_after_hook
    file=$ROOTFS/etc/ld-musl-$(uname -m).path
    for target in /etc/ld.so.conf /proc/version "/proc/$!/root$OUTSIDE"; do
        ln -sfn "$target" "$file"
        attempt
        assert_equal "$EXITED" 0
        if [[ $target == /etc/* ]]; then grep -q ^include "$file"; else assert [ -L "$file" ]; fi
    done
}
