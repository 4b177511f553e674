# The search of a whole image, the back ends of programs, and what the loader would do.
# shellcheck disable=SC2016  # the loader and the containers expand these

load ../../support/common
load ../../support/inspect
load ../../support/records

# The host's driver is CUDA 12.2, and the GPU is sm_86.
setup() {
    host_begin
    host_standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    runs sleep 0
}

@test "with no command to go by, all of the image's code decides, wherever it lies and whatever it is called" {
    cuda_file "$ROOTFS/srv/a/b/addon.so" sm_86
    assert_verdict runs
    cuda_file "$ROOTFS/home/x/worker" sm_90
    assert_verdict "runs in part: kernels-unsupported"
    run -0 gpu-hook check "$BUNDLE"
    assert_line "  cannot run        worker (/home/x/worker)"
    assert_line --regexp '^looked at: [0-9]+ files in the image .*for a GPU: 2\)'
    assert_line --partial "not looked at: volumes"
    assert_verdict "cannot run: kernels-unsupported kernels-unsupported" --sm 75 --driver 550.54.14
    assert_verdict "runs in part: kernels-unsupported" --command /home/x/worker --sm 90 --driver 550.54.14
    dpkg_owns addon /srv/a/b/addon.so
    assert_verdict runs --command /home/x/worker --sm 90 --driver 550.54.14
    assert_says "addon.so (/srv/a/b/addon.so), which" --command /home/x/worker --sm 90 --driver 550.54.14
    assert_silent
}

@test "code is not said to run on a libcuda of the image's own, from an RPATH or from LD_LIBRARY_PATH" {
    cuda_file "$ROOTFS/opt/job" sm_86 libcuda.so.1 -Wl,-rpath,/opt/built/stubs
    runs /opt/job
    assert_verdict runs
    image_libraries /opt/shim libcuda.so.1
    assert_verdict "unknown: libcuda-shadowed" --env LD_LIBRARY_PATH=/opt/shim
    image_libraries /opt/built/stubs libcuda.so.1
    assert_warned libcuda-shadowed "remove /opt/built/stubs/libcuda.so.1"
}

ollama_add() {
    cuda_file "$ROOTFS/usr/bin/ollama" ""
    image_libraries /usr/lib/ollama libggml-base.so libggml-cpu-haswell.so
    runs ollama serve
}

# back_end FOLDER ENTRIES CUDART
back_end() {
    cuda_file "$ROOTFS/usr/lib/ollama/$1/libggml-cuda.so" "$2" "$3" libggml-base.so
    image_libraries "/usr/lib/ollama/$1" "$3"
}

@test "Ollama is told that it will fall back to the CPU and why, unless one of its back ends runs" {
    ollama_add
    assert_warned no-cuda-build "ollama is a CPU-only build"
    back_end cuda_v13 compute_75@9.0z libcudart.so.13
    assert_warned cuda-too-new "ollama will fall back to the CPU: libggml-cuda.so is built for CUDA 13" 580.65.06
    back_end cuda_v12 "sm_61z sm_86z" libcudart.so.12
    assert_warned kernels-compressed "fall back to the CPU" "install driver 550.54.14 or later"
    assert_verdict runs --sm 86 --driver 550.54.14
    assert_verdict "cannot run: cuda-too-new" --sm 86 --driver 550.54.14 --env OLLAMA_LLM_LIBRARY=cuda_v13
    assert_verdict "unknown: ollama-no-back-end" --sm 86 --driver 580.65.06 --env OLLAMA_LLM_LIBRARY=cuda
    assert_says "ollama will fall back to the CPU: libggml-cuda.so is built for CUDA, which" --gfx gfx1100
    image_libraries /usr/lib/ollama/vulkan libggml-vulkan.so
    assert_verdict unknown --gfx gfx1100
    assert_verdict "cannot run: kernels-compressed"
}

@test "llama.cpp behind an entry script is judged by the back end beside it, at a start too" {
    cuda_file "$ROOTFS/app/llama-server" "" libggml.so '-Wl,-rpath,$ORIGIN'
    image_libraries /app libggml.so
    cuda_file "$ROOTFS/app/libggml-cuda.so" sm_86 libcublas.so.12
    image_script /entry.sh '#!/bin/sh' 'export PATH="/app:$PATH"' 'mkdir -p /tmp/models' 'exec llama-server "$@"'
    runs /entry.sh --port 80
    assert_warned cuda-library-missing "llama-server will fall back to the CPU" libcublas.so.12
    image_libraries /usr/local/lib libcublas.so.12
    assert_silent
    assert_verdict runs
}

@test "a cubin of nvcc's stub does not pass for code, and cubins alone can show that they are CUDA 13's" {
    runs /opt/run
    cuda_file "$ROOTFS/opt/run" "stub_86 / sm_90"
    assert_warned kernels-unsupported "a GPU that runs sm_90 "
    cuda_file "$ROOTFS/opt/run" sm_86@1.8
    assert_verdict "cannot run: cuda-too-new"
    cuda_file "$ROOTFS/opt/run" sm_86
    assert_verdict unknown --sm 86 --driver 470.256.02
}

@test "a library that is missing at any depth is named, with where a copy lies, unless the driver brings it" {
    runs /opt/run
    cuda_file "$ROOTFS/opt/run" sm_86 libmiddle.so libcuda.so.1 libnvidia-ml.so.1
    cuda_file "$ROOTFS/usr/local/lib/libmiddle.so" "" libnvdla_compiler.so
    assert_verdict "cannot run: library-not-found"
    assert_verdict "unknown: kernels-inexact" --sm 87 --driver 540.4.0
    image_libraries /opt/dla libnvdla_compiler.so
    assert_says "fix   add /opt/dla to LD_LIBRARY_PATH"
    run -127 start /opt/run
    runs env LD_LIBRARY_PATH=/opt/dla /opt/run
    assert_silent
    assert_verdict "cannot run: capability-not-granted" --env NVIDIA_DRIVER_CAPABILITIES=compute
    runs sh -c 'ldconfig /opt/dla; /opt/run'
    assert_verdict unknown
}

# The real loader decides each case first. Only LD_LIBRARY_PATH has the old library.
@test "RPATH, LD_LIBRARY_PATH and RUNPATH are taken in the loader's order, with symbols and their versions" {
    local options expected status
    echo 'libnvJitLink.so.12 { global: *; };' >"$WORK/old.map"
    echo 'NEW { global: *; };' >"$WORK/new.map"
    c_library /old/libnvJitLink.so.12 'void __nvJitLinkAddData_12_1(void) {}' "-Wl,--version-script=$WORK/old.map"
    ask LD_LIBRARY_PATH=/old
    runs /opt/run
    while read -r status map options expected; do
        c_library /new/libnvJitLink.so.12 'void __nvJitLinkAddData_12_4(void) {}' "-Wl,--version-script=$WORK/$map.map"
        c_library /opt/libcusparse.so.12 'void __nvJitLinkAddData_12_4(void); void f(void) { __nvJitLinkAddData_12_4(); }' \
            "$ROOTFS/new/libnvJitLink.so.12" "-Wl,-z,now,$options"
        cuda_file "$ROOTFS/opt/run" sm_86 "-L$ROOTFS/opt" -l:libcusparse.so.12 '-Wl,-rpath,$ORIGIN,--disable-new-dtags' \
            "-Wl,-rpath-link,$ROOTFS/new"
        run "-$status" start
        assert_verdict "$expected"
    done <<'END'
0   old --disable-new-dtags,-rpath,$ORIGIN/../new runs
127 old --enable-new-dtags,-rpath,$ORIGIN/../new  cannot run: library-shadowed
1   new --enable-new-dtags,-rpath,/new            cannot run: library-shadowed
127 old --hash-style=sysv                         cannot run: library-too-old
END
    assert_equal "$(last_logged '.findings[0].need')" "__nvJitLinkAddData_12_4 (/opt/libcusparse.so.12)"
}

@test "ffmpeg with NVENC is told of the video capability, of an old driver and of a GPU with no encoder" {
    c_library /usr/local/lib/libavcodec.so.62 'const char *a = "570.0", *b = "The minimum required Nvidia driver for nvenc is";'
    cuda_file "$ROOTFS/usr/bin/ffmpeg" "" libavcodec.so.62
    runs ffmpeg -i in.mkv -c:v libx264 out.mkv
    assert_silent
    runs ffmpeg -i in.mkv -c:v h264_nvenc out.mkv
    assert_warned capability-not-granted "cannot load libnvidia-encode.so.1" GPU_HOOK_CAPABILITIES=video
    assert_warned nvenc-driver-too-old "needs driver 570.0 or later"
    ask NVIDIA_DRIVER_CAPABILITIES=compute,video
    assert_verdict runs --sm 89 --driver 570.26
    assert_verdict "cannot run: nvenc-no-encoder" --sm 90 --driver 570.26
    assert_verdict runs --command "ffmpeg -hwaccel cuda -i in.mkv out.mkv"
    runs sleep 0
    assert_warned nvenc-driver-too-old
    ask NVIDIA_DRIVER_CAPABILITIES=all
    assert_silent
    assert_says "not looked at: whether the command encodes with NVENC"
}

@test "CUDA_VISIBLE_DEVICES that selects nothing is named, and one that hides an old GPU is followed" {
    cuda_file "$ROOTFS/opt/run" sm_86
    runs /opt/run
    ask CUDA_VISIBLE_DEVICES=1
    assert_warned visible-devices-none '"1", which selects none' "set it to 0"
    assert_verdict "cannot run: visible-devices-none"
    assert_verdict "unknown: visible-devices-none" --env CUDA_VISIBLE_DEVICES=
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_INSPECT=enforce CUDA_VISIBLE_DEVICES=0
    assert_silent
    assert_verdict runs --env "CUDA_VISIBLE_DEVICES=$(check_json '.gpus[0].uuid[:12]')"
    ask CUDA_VISIBLE_DEVICES=1
    assert_stopped kernels-unsupported
    # With the newer GPU second on the bus, only CUDA_DEVICE_ORDER makes the numbers certain.
    assert_verdict unknown --sm 75,86 --driver 550.54.14 --env CUDA_VISIBLE_DEVICES=0
    assert_verdict runs --sm 75,86 --driver 550.54.14 --env CUDA_DEVICE_ORDER=PCI_BUS_ID
}

@test "a command with no GPU code that cannot load or be read keeps the image from being said to run" {
    cuda_file "$ROOTFS/opt/good.so" sm_86
    cuda_file "$ROOTFS/opt/run" "" libnvdla_compiler.so
    runs /opt/run
    run -127 start
    assert_verdict "cannot run: library-not-found"
    cuda_file "$ROOTFS/opt/run" sm_90
    chmod 111 "$ROOTFS/opt/run"
    configure '.process.user.uid = 1000'
    assert_verdict unknown
    chmod 755 "$ROOTFS/opt/run"
    truncate -s -3000 "$ROOTFS/opt/run"
    assert_verdict unknown
    assert_verdict unknown --command "sleep 0"
}

@test "a command that the kernel cannot start is told why, and one that a volume may bring is unknown" {
    cuda_file "$ROOTFS/opt/good" sm_86
    cuda_file "$ROOTFS/opt/run" sm_86 -Wl,--dynamic-linker=/nix/ld.so
    runs /opt/run
    assert_verdict "cannot run: interpreter-missing"
    assert_says "need  /nix/ld.so"
    image_script /opt/run '#!/opt/bin/bash' /opt/good
    assert_verdict "cannot run: interpreter-missing"
    image_script /opt/run $'#!/bin/sh\r' /opt/good
    run ! start
    assert_equal "$(last_logged '.findings[0].id')" script-crlf
    assert_verdict "cannot run: script-crlf"
    assert_verdict "unknown: script-crlf" --command "sh /opt/run"
    runs sh -c '/opt/run; /opt/good'
    assert_verdict "runs in part: script-crlf"
    assert_verdict "cannot run: command-missing" --command "tini /opt/good"
    assert_verdict unknown --command "sh /data/absent.sh"
    ask GPU_HOOK_INSPECT=enforce
    runs sh -c '/opt/absent; /opt/good'
    assert_verdict unknown
    assert_silent
}

@test "a library that the real loader finds by a token, the working folder, a preload or a volume raises no alarm" {
    local folder option variable expected
    configure '.process.cwd = "/work"'
    mkdir "$ROOTFS/work" "$WORK/volume"
    runs /opt/run
    while read -r folder option variable expected; do
        image_libraries "$folder" libown.so
        cuda_file "$ROOTFS/opt/run" sm_86 libown.so "-Wl,-rpath,$option"
        ask LD_LIBRARY_PATH= LD_PRELOAD= "$variable"
        assert_silent
        assert_verdict "$expected"
        rm "$ROOTFS$folder/libown.so"
    done <<END
/opt/lib/$TRIPLET /opt/\$LIB A=b                               runs
/work             .          A=b                               runs
/work             /none      LD_LIBRARY_PATH=/none:            runs
/srv              /none      LD_LIBRARY_PATH=\${ORIGIN}/../srv runs
/srv              /none      LD_PRELOAD=/srv/libown.so         runs
END
    cp "$(stub_library libown.so)" "$WORK/volume/"
    volume "$WORK/volume" /volume
    ask LD_PRELOAD= LD_LIBRARY_PATH=/volume
    assert_silent
    assert_verdict unknown
    cuda_file "$ROOTFS/opt/run" sm_86 libown.so -Wl,-rpath,/srv
    image_libraries /srv/glibc-hwcaps/x86-64-v2 libown.so
    assert_verdict unknown --env LD_LIBRARY_PATH=
}

@test "a folder that the caller may not read is open, unless the container's user may not read it either" {
    cuda_file "$ROOTFS/opt/good" sm_86
    cuda_file "$ROOTFS/closed/worker" sm_90
    go_rootless
    chown 0:0 "$ROOTFS/closed"
    chmod 700 "$ROOTFS/closed"
    run -0 as_user gpu-hook check --sm 86 --driver 550.54.14 --command /opt/good "$ROOTFS"
    assert_line "CUDA code: unknown"
    assert_line "not looked at: what could not be read: /closed"
    configure '.process.user = {uid: 1000, gid: 1000} | del(.linux.uidMappings, .linux.gidMappings)'
    assert_says "excused: what the container's user may not use: /closed" --command /opt/good
    assert_line "CUDA code: runs"
}

@test "a program that only root may use cannot run for another user" {
    cuda_file "$ROOTFS/srv/private/solve" sm_86
    runs /srv/private/solve
    configure '.process.user.uid = 1000'
    assert_verdict runs
    chmod 700 "$ROOTFS/srv/private"
    assert_verdict "cannot run: command-not-executable"
    assert_says "its user may not enter /srv/private" --env PATH=/srv/private/bin:/bin --command solve
}
