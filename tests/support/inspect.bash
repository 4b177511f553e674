# Images for inspection: small made-up packages in the real layouts, and real ones from the downloads.
# Load it after common.bash or quick.bash. Paths are the container's unless they say otherwise.

# Prints the path of an empty library with that SONAME.
stub_library() {
    [[ -e $BATS_RUN_TMPDIR/stubs/$1 ]] || make_library "$BATS_RUN_TMPDIR/stubs/$1" "$1"
    echo "$BATS_RUN_TMPDIR/stubs/$1"
}

# image_libraries FOLDER SONAME...
image_libraries() {
    local soname
    mkdir -p "$ROOTFS$1"
    for soname in "${@:2}"; do
        cp "$(stub_library "$soname")" "$ROOTFS$1/"
    done
}

# cuda_file HOST-PATH ENTRIES [SONAME-IT-NEEDS | LINKER-OPTION]...: a library if its name says so, else a program.
# tests/sim/fatbin.c describes the entries.
cuda_file() {
    local word
    local -a options=("-Wl,--no-as-needed") entries
    read -ra entries <<<"$2"
    for word in "${@:3}"; do
        if [[ $word == -* ]]; then options+=("$word"); else options+=("$(stub_library "$word")"); fi
    done
    [[ $1 != *.so* ]] || options+=(-shared -fPIC "-Wl,-soname,${1##*/}")
    mkdir -p "${1%/*}"
    cc -o "$1" "$BUILD/sim/program.o" "${options[@]}"
    ((${#entries[@]})) || return 0
    "$BUILD/sim/fatbin" "${entries[@]}" >"$WORK/section"
    objcopy --add-section ".nv_fatbin=$WORK/section" "$1"
}

# image_file PATH LINE...
image_file() {
    mkdir -p "$ROOTFS${1%/*}"
    printf '%s\n' "${@:2}" >"$ROOTFS$1"
}

# main_is LINE...: the Python program that most tests run.
main_is() {
    image_file /app/main.py "$@"
}

# python_add PREFIX [VERSION]: an interpreter that does nothing. Packages then go into its SITE.
python_add() {
    local name=python${2:-3.11}
    [[ -e $BATS_RUN_TMPDIR/python ]] || cuda_file "$BATS_RUN_TMPDIR/python" "" -Wl,--defsym=Py_BytesMain=main,-E
    install -D "$BATS_RUN_TMPDIR/python" "$ROOTFS$1/bin/$name"
    ln -s "$name" "$ROOTFS$1/bin/python3"
    ln -s python3 "$ROOTFS$1/bin/python"
    SITE=$1/lib/$name/site-packages
    mkdir -p "$ROOTFS$SITE"
}

# venv_add PREFIX [INCLUDE-SYSTEM]: on top of the Python in /usr/local.
venv_add() {
    image_file "$1/pyvenv.cfg" "home = /usr/local/bin" "include-system-site-packages = ${2:-false}"
    SITE=$1/lib/python3.11/site-packages
    mkdir -p "$ROOTFS$1/bin" "$ROOTFS$SITE"
    ln -s lib "$ROOTFS$1/lib64"
    ln -s /usr/local/bin/python3.11 "$ROOTFS$1/bin/python"
    ln -s python "$ROOTFS$1/bin/python3"
}

# package_add MODULE DISTRIBUTION-VERSION
package_add() {
    image_file "$SITE/$1/__init__.py"
    mkdir -p "$ROOTFS$SITE/$2.dist-info"
}

# wheel_add FOLDER DISTRIBUTION-VERSION SONAME...: one of NVIDIA's.
wheel_add() {
    mkdir -p "$ROOTFS$SITE/$2.dist-info"
    image_libraries "$SITE/nvidia/$1/lib" "${@:3}"
}

# torch_add CUDA|None [ENTRIES [SONAME...]]
torch_add() {
    local cuda="'$1'"
    [[ $1 != None ]] || cuda=None
    package_add torch torch-2.5.1
    image_file "$SITE/torch/version.py" "__version__ = '2.5.1+local'" "cuda: Optional[str] = $cuda" "hip = None"
    [[ $1 == None ]] || cuda_file "$ROOTFS$SITE/torch/lib/libtorch_cuda.so" "${@:2}"
}

# cupy_add MAJOR: CuPy 13's wheel for that CUDA.
cupy_add() {
    package_add cupy "cupy_cuda$1x-13.6.0"
    image_file "$SITE/cupy/_version.py" "__version__ = '13.6.0'"
    image_file "$SITE/cupy/.data/_wheel.json" "{\"cuda\": \"$1.x\", \"packaging\": \"pip\"}"
}

# conda_image DOWNLOAD...: those environments merged at /opt/conda, and first on PATH. A second call replaces it.
# These downloads leave out all that has nothing to do with a GPU, such as MKL. So the packages' records here require
# only what is present, in any version, and empty libraries stand in for those that are linked.
conda_image() {
    local name top present layers=
    local -a records=()
    for name; do
        need_download "$name"
        layers+=:$FIELD/$name
        records+=("$FIELD/$name"/conda-meta/*.json)
    done
    top=$(mktemp -dp "$WORK")
    mkdir -p "$ROOTFS/opt/conda" "$top/conda-meta"
    chmod 755 "$top"
    present=$(jq -n '[inputs.name]' "${records[@]}")
    for name in "${records[@]}"; do
        jq --argjson present "$present" '.depends |= map(split(" ")[0] | select(IN($present[])))' "$name" \
            >"$top/conda-meta/${name##*/}"
    done
    ! mountpoint -q "$ROOTFS/opt/conda" || umount "$ROOTFS/opt/conda"
    mount -t overlay -o "lowerdir=$top$layers" conda "$ROOTFS/opt/conda"
    ask PATH=/opt/conda/bin:/usr/local/bin:/usr/bin:/bin
    for name in $(find "$ROOTFS/opt/conda" -name '*.so*' -type f -exec readelf -d {} + 2>/dev/null |
        sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u | grep -vE '^(ld-|lib(cu[^r]|curand|nv|nccl|torch|c10))'); do
        [[ $(find "$ROOTFS"/{opt/conda,usr/lib} -name "$name" -print -quit) ]] || image_libraries "/usr/lib/$TRIPLET" "$name"
    done
}

# assert_findings [ID...]: the dry run has exactly these, in this order.
assert_findings() {
    assert_equal "$(check_json '[.findings[].id] | join(" ")')" "$*"
}

assert_outcome() {
    [[ $(check_json .outcome) == "$1" ]] || fail "the outcome is not \"$1\":"$'\n'"$(gpu-hook check "$BUNDLE" 2>&1)"
}

# image_script PATH LINE...
image_script() {
    image_file "$@"
    chmod +x "$ROOTFS$1"
}

# rocm_file HOST-PATH BUNDLES [SONAME-IT-NEEDS | LINKER-OPTION]...: tests/sim/bundle.c describes the bundles.
rocm_file() {
    local -a words
    read -ra words <<<"$2"
    cuda_file "$1" "" "${@:3}"
    "$BUILD/sim/bundle" "${words[@]}" >"$WORK/section"
    objcopy --add-section ".hip_fatbin=$WORK/section" "$1"
}

# c_library PATH SOURCE [ARGUMENT...]: a library in the image, from a line of C.
c_library() {
    mkdir -p "$ROOTFS${1%/*}"
    cc -shared -fPIC -o "$ROOTFS$1" "-Wl,-soname,${1##*/},--no-as-needed" -x c - -x none "${@:3}" <<<"$2"
}

# kernels_add PATH ENTRY...
kernels_add() {
    "$BUILD/sim/fatbin" "${@:2}" >"$WORK/section"
    objcopy --add-section ".nv_fatbin=$WORK/section" "$ROOTFS$1"
}

# assert_verdict EXPECTED [OPTION...]: the outcome as the text has it, and after a colon the ids of any findings.
assert_verdict() {
    assert_equal "$(verdict "${@:2}")" "$1"
}

verdict() {
    { gpu-hook check --json "$@" "$BUNDLE" || true; } | jq -r '
        if .outcome == "unknown" and any(.coverage.parts[]?; .counts and (.outcome | test("cannot|part")))
        then "runs in part" else .outcome end + ([.findings[].id] | if length > 0 then ": " + join(" ") else "" end)'
}

# assert_says TEXT [OPTION...]: `check` prints that, wherever it breaks its lines.
assert_says() {
    run gpu-hook check "${@:2}" "$BUNDLE"
    output=$(sed -zE 's/\n {6,}/ /g' <<<"$output")
    assert_output --partial "$1"
}

# assert_found SEVERITY [FOLDER]
assert_found() {
    assert_equal "$(check_json '.findings[] | "\(.severity): \(.have)"')" "$1: a build without CUDA in ${2:-$SITE}/torch"
}

# extension PATH SYMBOL CUDART ENTRY...: it calls that function of PyTorch's.
extension() {
    c_library "$SITE/$1" "void $2(void); void f(void) { $2(); }" "$ROOTFS$SITE/torch/lib/libc10.so" "$(stub_library "$3")"
    kernels_add "$SITE/$1" "${@:4}"
}

# text_file PATH TEXT... [-- LINKER-ARGUMENT...]: a program, or a library if its name says so, with those strings.
text_file() {
    local path=$1 source='const char *texts[] = {'
    local -a kind=()
    while (($# > 1)); do
        shift
        [[ $1 != -- ]] || break
        source+="\"$1\","
    done
    [[ $path != *.so* ]] || kind=(-shared -fPIC "-Wl,-soname,${path##*/}")
    mkdir -p "$ROOTFS${path%/*}"
    cc -o "$ROOTFS$path" "${kind[@]}" -Wl,--no-as-needed -x c - -x none "${@:2}" <<<"$source}; int main(void) {}"
}

# compiler_file PATH RELEASE: ptxas, nvcc or libnvvm, with the banner that NVIDIA's have.
compiler_file() {
    text_file "$1" "Cuda compilation tools, release $2, V$2.86"
}

# triton_add VERSION PTXAS-RELEASE: as its wheel is laid out.
triton_add() {
    package_add triton "triton-$1"
    image_file "$SITE/triton/__init__.py" "__version__ = '$1'"
    compiler_file "$SITE/triton/backends/nvidia/bin/ptxas" "$2"
}
