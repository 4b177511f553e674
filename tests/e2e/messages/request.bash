# Scenes for messages.bats: what a container asks for and declares, and mistakes on the command line.
# The host has a GeForce RTX 3080 as GPU 0, a Tesla T4 as GPU 1, and a driver for CUDA 12.2.

SCENES+=(asking_for_gpus sharing_a_host mistyping_a_command)

asking_for_gpus() {
    host_standard
    checked unknown-device "named a GPU that the host lacks" --env NVIDIA_VISIBLE_DEVICES=7
    ask GPU_HOOK_DEVICES=1
    checked device-not-granted "was given GPU 0, and set GPU_HOOK_DEVICES=1"
    ask GPU_HOOK_DEVICES=void
    checked grant-declined "was given GPU 0, with an image that sets GPU_HOOK_DEVICES=void"
    new_container
    checked unknown-capability "named an API as a capability" --env NVIDIA_DRIVER_CAPABILITIES=vulkan
    checked request-ignored "asked for nvcc and no GPU" --env NVIDIA_VISIBLE_DEVICES= --env GPU_HOOK_CAPABILITIES=nvcc
    checked bad-requirement "mistyped an operator" --env 'NVIDIA_REQUIRE_CUDA=cuda=>12'
    checked bad-sm "named a target that only nvcc knows" --env GPU_HOOK_SM=native
    checked bad-inspect "guessed a value" --env GPU_HOOK_INSPECT=strict
    checked require-cuda "ran an image for a newer CUDA" --env 'NVIDIA_REQUIRE_CUDA=cuda>=12.8'
    checked "require-driver require-arch require-brand require-sm require-gpus require-memory" "required another host" \
        --env 'GPU_HOOK_REQUIRE=driver>=550,arch>=9.0,brand=tesla,sm>=90,gpus>=4,memory>=16G'
    checked "require-nvcc require-vulkan require-cudnn" "required other software" \
        --env 'GPU_HOOK_REQUIRE=nvcc>=12,vulkan>=1.4,cudnn>=8.5'
    checked require-gfx "required another AMD GPU" --gfx gfx1100 --env GPU_HOOK_REQUIRE=gfx=gfx90a
    checked sm-unsupported "ran an image for a newer GPU" --env GPU_HOOK_SM=sm_90
    checked sm-ptx-only "ran an image for an older GPU, with PTX" --env GPU_HOOK_SM=7.0+PTX
    checked sm-inexact "ran an image for other GPUs on an Orin" --env GPU_HOOK_SM=sm_80 --sm 87 --driver 540
    checked driver-gpu-mismatch "assumed a new GPU with an old driver" --gpu rtx5090 --driver 535
    checked assumed-unknown "assumed a GPU of the future" --sm 130 --driver 580
    checked manifest-missing "named NVIDIA's ICD file" --env VK_ICD_FILENAMES=/etc/vulkan/icd.d/nvidia_icd.json
    checked vulkan-unavailable "asked for software rendering, with no Mesa anywhere" --env GPU_HOOK_DEVICES=software
    settings '{"allowed_capabilities": ["compute", "utility"]}'
    checked capability-barred "asked for a capability that the admin has not allowed" --env GPU_HOOK_CAPABILITIES=video
    settings '{"unprivileged_requests": false}'
    checked request-ignored "asked by a variable, with unprivileged_requests off"
    settings '{"driver_rot": "/"}'
    started failed "started a container with a mistake in the settings"
    settings '{}'
    volume /var/empty /usr/lib/gpu-hook
    checked path-blocked "mounted a volume on /usr/lib/gpu-hook"

    new_container
    ask "NVIDIA_VISIBLE_DEVICES=$(printf '0,%.0s' {1..5000})"
    checked list-too-long "named GPU 0 five thousand times"

    new_container
    configure '.process.user = {uid: 1001, gid: 1001}
        | .linux.devices = [{path: "/dev/dri/renderD178", type: "c", major: 226, minor: 178, fileMode: 8624, uid: 0, gid: 44}]'
    checked node-restricted "ran as user 1001 with --device /dev/dri"

    names_link
    bundle_new
    configure 'del(.hooks)'
    nvidia_cdi_edits 1
    cdi_hook some-later-hook
    started cdi-hook-skipped "used a CDI spec from a later release of NVIDIA's toolkit"
    amd_add
    settings '{"unprivileged_features": ["other-vendors"]}'
    ask AMD_VISIBLE_DEVICES=0
    started device-rules-unreachable "asked for an AMD GPU beside one of NVIDIA's CDI spec"
}

sharing_a_host() {
    host_standard
    inspect_patiently
    typed "read an empty log" gpu-hook log
    start_in_background trainer
    ask NVIDIA_VISIBLE_DEVICES=all GPU_HOOK_PICK=2
    script true
    CONTAINER_ID=second started no-free-gpu "asked for two free GPUs while a container holds one"
    typed "read the log" gpu-hook log
    typed "listed the containers" gpu-hook ps
    typed "listed the GPUs" gpu-hook ps --by-gpu
    checked no-free-gpu "asked for more free GPUs than the host has" --env GPU_HOOK_PICK=3
    checked bad-pick "gave GPU_HOOK_PICK a list" --env GPU_HOOK_PICK=0,1
    ask GPU_HOOK_PICK=1
    nvml_fault crash
    started pick-unsure "asked for a free GPU while NVML fails to list the host's programs"
    nvml_fault none
    configure '.linux.devices = [{path: "/dev/nvidia0", type: "c", major: 195, minor: 0}]'
    checked other-gpus-open "asked for a free GPU, and added --device /dev/nvidia0"

    new_container
    RUNTIME=in_slurm_job started gpu-outside-job "named GPU 0 in a Slurm job that has GPU 1"
    new_container
    volume /dev/null /var/run/nvidia-container-devices/0
    annotate io.kubernetes.cri.container-type=container
    checked pick-ignored "asked for a free GPU in a pod" --env GPU_HOOK_PICK=1
}

in_slurm_job() {
    SLURM_JOB_ID=7 SLURM_JOB_GPUS=1 gpu-hook runtime --runtime runc "$@"
}

mistyping_a_command() {
    host_standard
    typed "mistyped a command" gpu-hook chekc
    typed "mistyped an option" gpu-hook info --jsno
    typed "named no image" gpu-hook check
    typed "named a GPU and no driver" gpu-hook check --gpu T4 bundle
    typed "mistyped a GPU" gpu-hook check --gpu H1OO --driver 550 bundle
    typed "named an image with no engine installed" gpu-hook check app:1
    typed "named no engine" gpu-hook setup
    typed "mistyped an engine" gpu-hook setup dokcer
    typed "gave a word for a number" gpu-hook log --last ten
    typed "ran the hook by hand" gpu-hook prestart
}
