# Declared needs. GPU 0 is a GeForce with sm_86, GPU 1 a T4 with sm_75; the driver is 535, with CUDA 12.2.

load ../support/common

# image_requirement CUDA "BRANCHES" "BRANDS": in the shape that nvidia/cuda images carry.
image_requirement() {
    local text="cuda>=$1" branch brand
    for branch in $2; do
        for brand in $3; do
            text+=" brand=$brand,driver>=$branch,driver<$((branch + 1))"
        done
    done
    echo "NVIDIA_REQUIRE_CUDA=$text"
}

@test "a refusal gives need, have and fix, and names the GPU" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
    assert_refused require-cuda "gpu-hook: refused: the container needs CUDA 13.0, but driver $DRIVER_VERSION supports up to 12.2"
    run -1 gpu-hook check "$BUNDLE"
    assert_output "$BUNDLE is refused on this host
gpu-hook: refused: the container needs CUDA 13.0, but driver $DRIVER_VERSION supports up to 12.2
  need  cuda>=13.0 (NVIDIA_REQUIRE_CUDA)
  have  CUDA 12.2 on GPU 0, GeForce RTX 3080 (sm_86)
  fix   install driver 580.65.06 or later, or use an image built for CUDA 12.2 or earlier"
}

@test "the 9.0, 10.0 and 12.1.1 images start" {
    ask NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
    for requirement in 'NVIDIA_REQUIRE_CUDA=cuda>=9.0' "$(image_requirement 10.0 384 tesla)" \
        "$(image_requirement 12.1 '470 525' 'tesla unknown nvidia nvidiartx geforce geforcertx quadro quadrortx titan titanrtx')"; do
        ask "$requirement"
        assert_served
    done
}

@test "the 13.0.2 image starts on the T4 by its brand, and not beside the GeForce" {
    ask NVIDIA_VISIBLE_DEVICES=1 "NVIDIA_REQUIRE_CUDA=$(<"$TESTS/fixtures/require-cuda-13.0.2.txt")"
    assert_served
    ask NVIDIA_VISIBLE_DEVICES=all
    assert_refused require-cuda "GeForce RTX 3080"
}

@test "the 12.8.1 image is refused on a GeForce over the driver, not the brand" {
    ask NVIDIA_VISIBLE_DEVICES=0 "$(image_requirement 12.8 '470 535 550 560 565' \
        'unknown grid tesla nvidia quadro quadrortx nvidiartx vapps vpc vcs vws cloudgaming')"
    assert_refused require-cuda "install driver 570.26 or later"
    refute_output --partial DISABLE_REQUIRE
    assert_equal "$(last_logged '.findings | length')" 1
}

@test "the easiest alternative is reported wherever it stands, with the driver branches that would do" {
    ask NVIDIA_VISIBLE_DEVICES=1 'NVIDIA_REQUIRE_CUDA=brand=tesla,driver>=384 cuda>=12.4 brand=nvidia,driver>=470,driver<471'
    assert_refused require-cuda "needs CUDA 12.4" "also accepts driver branches 470"
}

@test "every unmet requirement is reported" {
    ask NVIDIA_VISIBLE_DEVICES=all 'NVIDIA_REQUIRE_ARCH=arch>=8.0' 'NVIDIA_REQUIRE_DRIVER=driver>=550' \
        'GPU_HOOK_REQUIRE=gpus>=4,memory>=12GiB'
    assert_refused require-arch "GPU 1, Tesla T4 (sm_75), whose arch is 7.5" "10240 MiB of memory on GPU 0"
    assert_equal "$(last_logged '[.findings[].id] | join(" ")')" "require-arch require-driver require-gpus require-memory"
    assert_equal "$(last_logged 'all(.findings[]; .need and .have and .fix)')" true
}

@test "with no GPU selected the driver is still judged, and terms about a GPU are true" {
    ask NVIDIA_VISIBLE_DEVICES=none 'NVIDIA_REQUIRE_X=arch>=9.0,brand=titan'
    assert_served
    ask 'NVIDIA_REQUIRE_X=cuda>=13'
    assert_refused require-cuda
}

@test "a legacy image gets every GPU and capability, and its CUDA_VERSION is a requirement" {
    ask CUDA_VERSION=9.2.148
    run start 'echo /dev/nvidia[0-9]; probe load libnvcuvid.so.1 libEGL_nvidia.so.0 >/dev/null'
    assert_success
    assert_output "/dev/nvidia0 /dev/nvidia1"
    ask CUDA_VERSION=12.4.1
    assert_refused require-cuda "cuda>=12.4 (CUDA_VERSION)"
    ask CUDA_VERSION=latest
    assert_refused bad-requirement CUDA_VERSION
}

@test "NVIDIA_DISABLE_REQUIRE switches off NVIDIA's requirements and not ours" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13' NVIDIA_DISABLE_REQUIRE=true
    assert_served
    ask 'GPU_HOOK_REQUIRE=cuda>=13'
    assert_refused require-cuda GPU_HOOK_REQUIRE
}

@test "an override that NVIDIA's hook would not see is pointed out" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13' NVIDIA_DISABLE_REQUIRES=1
    assert_refused require-cuda "the override is spelt NVIDIA_DISABLE_REQUIRE"
    ask NVIDIA_DISABLE_REQUIRE=yes
    assert_refused require-cuda "counts only as 1 or true"
}

@test "GPU_HOOK_DISABLE_REQUIRE turns our requirements into warnings, unless the admin forbids it" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_REQUIRE=sm>=90' GPU_HOOK_SM=sm_70 GPU_HOOK_DISABLE_REQUIRE=yes
    run -0 start
    assert_line --partial "gpu-hook: warning: the container needs sm>=90"
    assert_line started
    settings '{"allow_disable_require": false}'
    assert_refused require-sm "this host ignores GPU_HOOK_DISABLE_REQUIRE"
}

@test "an admin can turn refusals into warnings" {
    settings '{"requirements": "warn"}'
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=13'
    run -0 start 'probe load libcuda.so.1'
    assert_line --partial "gpu-hook: warning: the container needs CUDA 13"
}

@test "NVIDIA_REQUIRE_JETPACK is not a requirement" {
    ask NVIDIA_VISIBLE_DEVICES=0 NVIDIA_REQUIRE_JETPACK=csv-mounts=all NVIDIA_REQUIRE_EMPTY=
    assert_served
}

@test "a malformed requirement is refused with its cause" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda==12'
    assert_refused bad-requirement 'malformed term "cuda==12"' "the operators are"
    ask 'NVIDIA_REQUIRE_CUDA=sm>=80'
    assert_refused bad-requirement "GPU_HOOK_REQUIRE does"
    ask 'NVIDIA_REQUIRE_CUDA=' 'GPU_HOOK_REQUIRE=cuda>=1 memory>=16'
    assert_refused bad-requirement "memory is a number and a unit"
    ask GPU_HOOK_REQUIRE=cuda
    assert_refused bad-requirement 'malformed term "cuda"' "in a shell, quote it"
}

@test "as upstream, a malformed term of NVIDIA's counts only if evaluation reaches it" {
    ask NVIDIA_VISIBLE_DEVICES=0 'NVIDIA_REQUIRE_CUDA=cuda>=9.0 nonsense'
    assert_served
}

@test "annotations declare what variables do" {
    configure '.annotations = {"gpu-hook.devices": "0", "gpu-hook.require": "cuda>=11", "gpu-hook.require.size": "memory>=24GB"}'
    assert_refused require-memory gpu-hook.require.size
    configure '.annotations += {"gpu-hook.require.size": "", "gpu-hook.sm": "9.0"}'
    assert_refused sm-unsupported "is too old for that code"
    configure '.annotations += {"gpu-hook.sm": "8.6", "gpu-hook.capabilities": "video"}'
    run -0 start 'probe load libnvcuvid.so.1'
}

@test "GPU_HOOK_SM refuses a GPU that is too new as well as one that is too old" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_SM=sm_60 sm_70 sm_75'
    assert_refused sm-unsupported "GeForce RTX 3080 (sm_86) is too new for that code"
    ask NVIDIA_VISIBLE_DEVICES=all 'GPU_HOOK_SM=8.0;9.0+PTX'
    assert_refused sm-unsupported "Tesla T4 (sm_75) is too old for that code"
    ask NVIDIA_VISIBLE_DEVICES=0
    assert_served
}

@test "a match only through PTX warns, and is no match when PTX is switched off" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_SM=70'
    run -0 start
    assert_line --partial "warning: GPU 0, GeForce RTX 3080 (sm_86) runs this image only through PTX"
    ask CUDA_DISABLE_PTX_JIT=1
    assert_refused sm-unsupported CUDA_DISABLE_PTX_JIT
}

@test "a malformed GPU_HOOK_SM is refused" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_SM=sm_80 native'
    assert_refused bad-sm '"native" is not a target'
}

@test "a need that cannot be verified refuses" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_REQUIRE=cudnn>=8.5'
    assert_refused require-cudnn "no cuDNN"
    make_library "$ROOTFS/usr/local/lib/libcudnn.so.8.5.0" libcudnn.so.8
    assert_served
}

@test "a cuDNN known only by its major cannot meet a range within it, and a missing one is reported once" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_REQUIRE=cudnn>=8.5,cudnn<8.6'
    assert_equal "$(check_json '.findings | length')" 1
    make_library "$ROOTFS/usr/local/lib/libcudnn.so.8" libcudnn.so.8
    ask 'GPU_HOOK_REQUIRE=cudnn<8.6'
    assert_refused require-cudnn "have  cuDNN 8"
    ask 'GPU_HOOK_REQUIRE=cudnn>=8.0,cudnn<9'
    assert_served
}

@test "naming vulkan asks for graphics and checks the driver's version of it" {
    ask NVIDIA_VISIBLE_DEVICES=0 'GPU_HOOK_REQUIRE=vulkan>=1.4'
    assert_refused require-vulkan "Vulkan 1.3"
    ask 'GPU_HOOK_REQUIRE=vulkan=1.3'
    run -0 start 'cat /etc/vulkan/icd.d/nvidia_icd.json'
}
