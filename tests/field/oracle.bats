# `gpu-hook inspect FILE` against what cuobjdump says of real libraries, and on what a real nvcc makes.

load ../support/common

setup() {
    host_begin
}

listing() {
    gpu-hook inspect --json "$1" | jq -r '
        def list: if length == 0 then "-" else join(",") end;
        .components[0].kernels | [
            ([.targets[] | select(.ptx | not) | "sm_\(.sm)\(.suffix)"] | list),
            ([.targets[] | select(.ptx) | "compute_\(.sm)\(.suffix)"] | list),
            .cubin_entries, .ptx_entries, ([.targets[].ptx // empty] | unique | list), .fatbins
        ] + if .partial then ["partial"] else [] end | @tsv'
}

# agrees DOWNLOAD...
agrees() {
    local name download path expected
    local -i rows
    for name; do
        need_download "$name"
        rows=0
        while IFS=$'\t' read -r download path expected; do
            [[ $download == "$name" ]] || continue
            assert_equal "$path $(listing "$FIELD/$name/$path")" "$path $expected"
            rows+=1
        done <"$TESTS/fixtures/cuobjdump.tsv"
        ((rows > 0))
    done
}

@test "inspect agrees with cuobjdump on CUDA 10.2 and its PyTorch" {
    agrees pytorch-1.10
}

@test "inspect agrees with cuobjdump on the 1.7 GB libtorch of CUDA 12.9" {
    agrees pytorch-2.10
}

@test "inspect agrees with cuobjdump on cuDNN, whose front library has no code" {
    agrees cudnn-8.9
}

@test "inspect agrees with cuobjdump on CuPy for CUDA 11 and 13, family targets included" {
    agrees cupy-11 cupy-13
}

@test "inspect agrees with cuobjdump on ONNX Runtime, JAX and libgpuarray" {
    agrees onnxruntime-1.30 jax pygpu
}

@test "the real cuFFT, and a library with only nvcc's stub, are unknown" {
    need_download cuda-12.9
    need_download pytorch-1.10
    for library in cuda-12.9/lib/libcufft.so.11 pytorch-1.10/lib/libnvblas.so.10; do
        run -0 gpu-hook inspect "$FIELD/$library"
        assert_line --partial "kernels  unknown"
    done
}

@test "a program from a real nvcc shows its targets and its CUDA, and one with no kernel is unknown" {
    need_download toolkit-12.2
    cd "$WORK"
    nvcc=("$FIELD/toolkit-12.2/bin/nvcc" -allow-unsupported-compiler -arch=sm_86)
    "${nvcc[@]}" -o square "$TESTS/gpu/square.cu"
    run -0 gpu-hook inspect square
    assert_line "  CUDA     12.2, going by its PTX"
    assert_line 'ENV GPU_HOOK_SM="sm_86 compute_86"'
    echo 'int main() { int count; return cudaGetDeviceCount(&count); }' >count.cu
    "${nvcc[@]}" -o count count.cu
    run -0 gpu-hook inspect count
    assert_line --partial "kernels  unknown"
}
