# Our verdict on complete, real environments, against the truth. docs/reference/inspection.md has the method.

load ../support/common
load ../support/inspect
load corpus/images
load corpus/truth
load corpus/score
load corpus/applications

HOSTS=(61/535.261.03 70/580.65.06 75/535.261.03 80/470.256.02 86/550.54.14 89/570.86.15 90/580.65.06 100/570.86.15
    120/580.65.06 gfx90a gfx1031 gfx1100 gfx1201)

setup() {
    local name
    for name in cuobjdump cuobjdump-12.1 llvm driver-535; do need_download $name; done
    # shellcheck disable=SC2034  # host.bash reads it
    DRIVER_TREE=$FIELD/driver-535
    host_begin
    host_standard
}

verdict_on() {
    if [[ $1 == gfx* ]]; then verdict --gfx "$1"; else verdict --sm "${1%/*}" --driver "${1#*/}"; fi
}

# A start sees less than `check`, but must find whatever keeps the command itself from running on the simulated host.
# Only `check` looks for missing imports.
assert_start_agrees() {
    local expected
    ask NVIDIA_VISIBLE_DEVICES=0
    expected=$(check_json '[.findings[].id] - ["import-missing"] | unique | join(" ")')
    configure '.hooks.prestart += [{path: "/bin/false"}]'
    rm -f /var/log/gpu-hook/*
    run start
    assert_equal "start: $(last_logged '[.findings[]?.id] | unique | join(" ")')" "start: $expected"
}

# judge NAME [only-check]
judge() {
    local host truth verdict wrong=
    "image_$1"
    find_truth
    runs "${COMMAND[@]}"
    for host in "${HOSTS[@]}"; do
        truth=$(jq -r --arg host "$host" -f "$TESTS/field/corpus/truth.jq" "$WORK/truth.json")
        verdict=$(verdict_on "$host")
        printf '%s\t%s\t%s\t%s\n' "$1" "$host" "$truth" "${verdict%:*}" >>"$BATS_FILE_TMPDIR/cells"
        case $truth/$verdict in
        */unknown | runs/runs | "runs through PTX/runs through PTX"*) ;;
        "cannot run/cannot run:"* | "runs in part/runs in part:"*) ;;
        *) wrong+=$'\n'"$host: the truth is \"$truth\", and we say $verdict" ;;
        esac
    done
    [[ ! $wrong ]] || fail "$wrong"
    (($# > 1)) || assert_start_agrees
}

@test "the verdict is true of llama cuda12" {
    judge llama_cuda12
}

@test "the verdict is true of llama cuda13" {
    judge llama_cuda13
}

@test "the verdict is true of ollama" {
    judge ollama
}

@test "the verdict is true of torch cuda12" {
    judge torch_cuda12
}

@test "the verdict is true of torch with old nvjitlink" {
    judge torch_with_old_nvjitlink
}

@test "the verdict is true of torch beside flash attn" {
    judge torch_beside_flash_attn
}

@test "the verdict is true of torch using flash attn" {
    judge torch_using_flash_attn
}

@test "the verdict is true of torch using bitsandbytes" {
    judge torch_using_bitsandbytes
}

@test "the verdict is true of vllm on another torch" {
    judge vllm_on_another_torch
}

@test "the verdict is true of torchvision cuda11" {
    judge torchvision_cuda11
}

@test "the verdict is true of torchvision for another torch" {
    judge torchvision_for_another_torch
}

@test "the verdict is true of cupy" {
    judge cupy
}

@test "the verdict is true of onnxruntime" {
    judge onnxruntime
}

@test "the verdict is true of onnxruntime without cudnn" {
    judge onnxruntime_without_cudnn
}

@test "the verdict is true of jax" {
    judge jax
}

@test "the verdict is true of tensorflow" {
    judge tensorflow
}

@test "the verdict is true of faiss with too new mkl" {
    judge faiss_with_too_new_mkl
}

@test "the verdict is true of xgboost" {
    judge xgboost
}

@test "the verdict is true of gromacs" {
    judge gromacs only-check
}

@test "the verdict is true of ffmpeg nvenc" {
    judge ffmpeg_nvenc
}

@test "the verdict is true of rocrand" {
    judge rocrand
}

@test "the verdict is true of rocblas" {
    judge rocblas
}

@test "the verdict is true of rocblas without kernels for gfx1100" {
    judge rocblas_without_kernels_for_gfx1100
}

@test "the verdict is true of ggml rocm with no command" {
    judge ggml_rocm_with_no_command only-check
}

@test "at most one cell in twenty is unknown" {
    [[ -s $BATS_FILE_TMPDIR/cells ]] || skip "no image of the corpus is downloaded"
    awk -F '\t' '
        { mark = $4 == "runs" ? "yes" : $4 ~ /PTX/ ? "PTX" : $4 ~ /part/ ? "part" : $4 ~ /cannot/ ? "no" : "?"
          if (!($1 in row)) order[++images] = $1
          row[$1] = row[$1] " " mark " |"; unknown += mark == "?"; same += $3 == $4 }
        END { for (i = 1; i <= images; i++) print "# | " order[i] " |" row[order[i]]
              printf "# %d images, %d cells: %d as the truth, %d unknown\n", images, NR, same, unknown
              exit unknown * 20 > NR }' "$BATS_FILE_TMPDIR/cells" >&3
}

@test "the verdict is true of an application: own program" {
    score own_program healthy
}

@test "the verdict is true of an application: own program with stub" {
    score own_program_with_stub healthy
}

@test "the verdict is true of an application: own program with stub in hook" {
    score own_program_with_stub_in_hook broken
}

@test "the verdict is true of an application: own program without cublas" {
    score own_program_without_cublas broken
}

@test "the verdict is true of an application: unidock" {
    score unidock healthy
}

@test "the verdict is true of an application: unidock with crlf" {
    score unidock_with_crlf broken
}

@test "the verdict is true of an application: openmm" {
    score openmm healthy
}

@test "the verdict is true of an application: openmm without cufft" {
    score openmm_without_cufft broken
}

@test "the verdict is true of an application: numba" {
    score numba healthy
}

@test "the verdict is true of an application: numba without toolkit" {
    score numba_without_toolkit broken
}

@test "the verdict is true of an application: catboost" {
    score catboost healthy
}

@test "the verdict is true of an application: cufinufft" {
    score cufinufft healthy
}

@test "the verdict is true of an application: lightgbm" {
    score lightgbm healthy
}

@test "the verdict is true of an application: lightgbm for cpu" {
    score lightgbm_for_cpu broken
}

@test "the verdict is true of an application: llama python for cpu" {
    score llama_python_for_cpu broken
}

@test "the verdict is true of an application: transformers" {
    score transformers healthy
}

@test "the verdict is true of an application: transformers without peft" {
    score transformers_without_peft broken
}

@test "the verdict is true of an application: hashcat" {
    score hashcat healthy
}

@test "the verdict is true of an application: hashcat without icd loader" {
    score hashcat_without_icd_loader broken
}

@test "the verdict is true of an application: node llama" {
    score node_llama healthy
}

@test "the verdict is true of an application: node llama without optional" {
    score node_llama_without_optional broken
}

@test "the verdict is true of an application: rocsparse" {
    score rocsparse healthy
}

@test "the verdict is true of an application: pycuda" {
    score pycuda healthy
}

@test "the verdict is true of an application: pycuda without nvcc" {
    score pycuda_without_nvcc broken
}

@test "the verdict is true of an application: pyopencl" {
    score pyopencl healthy
}

@test "the verdict is true of an application: pyopencl without system icds" {
    score pyopencl_without_system_icds broken
}

@test "the verdict is true of an application: astra for cpu" {
    score astra_for_cpu broken
}

@test "the verdict is true of an application: hoomd" {
    score hoomd healthy
}

@test "the verdict is true of an application: hoomd in login shell" {
    score hoomd_in_login_shell broken
}

@test "the verdict is true of an application: lightning for cpu" {
    score lightning_for_cpu broken
}

@test "the verdict is true of an application: sentence transformers" {
    score sentence_transformers healthy
}

@test "the verdict is true of an application: sentence transformers without nccl" {
    score sentence_transformers_without_nccl broken
}

@test "the verdict is true of an application: jupyter" {
    score jupyter healthy
}

@test "the verdict is true of an application: kaldi" {
    score kaldi healthy
}

@test "the verdict is true of an application: kaldi in another folder" {
    score kaldi_in_another_folder broken
}

@test "the verdict is true of an application: colmap" {
    score colmap healthy
}

@test "the verdict is true of an application: leela" {
    score leela healthy
}

@test "the verdict is true of an application: node whisper" {
    score node_whisper healthy
}

@test "the verdict is true of an application: node whisper without library path" {
    score node_whisper_without_library_path broken
}

@test "the verdict is true of an application: rocsolver" {
    score rocsolver healthy
}

@test "the verdict is true of an application: sketchlib" {
    score sketchlib healthy
}

@test "the verdict is true of an application: sketchlib in base" {
    score sketchlib_in_base broken
}

@test "the verdict is true of an application: sketchlib moved" {
    score sketchlib_moved broken
}

@test "the verdict is true of an application: isce3" {
    score isce3 healthy
}

@test "the verdict is true of an application: isce3 for cpu" {
    score isce3_for_cpu broken
}

@test "the verdict is true of an application: diffusers" {
    score diffusers healthy
}

@test "the verdict is true of an application: diffusers without testing" {
    score diffusers_without_testing broken
}

@test "the verdict is true of an application: leap" {
    score leap healthy
}

@test "the verdict is true of an application: leap with source in sh" {
    score leap_with_source_in_sh broken
}

@test "the verdict is true of an application: clesperanto" {
    score clesperanto healthy
}

@test "the verdict is true of an application: clesperanto in system python" {
    score clesperanto_in_system_python broken
}

@test "the verdict is true of an application: clpeak" {
    score clpeak healthy
}

@test "the verdict is true of an application: clpeak not executable" {
    score clpeak_not_executable broken
}

@test "the verdict is true of an application: mumax" {
    score mumax healthy
}

@test "the verdict is true of an application: mumax without links" {
    score mumax_without_links broken
}

@test "the verdict is true of an application: llama node" {
    score llama_node healthy
}

@test "the verdict is true of an application: llama node without ldconfig" {
    score llama_node_without_ldconfig healthy
}

@test "the verdict is true of an application: llama node without openmp" {
    score llama_node_without_openmp broken
}

@test "the verdict is true of an application: hipsparse" {
    score hipsparse healthy
}

@test "the verdict is true of an application: hiprand" {
    score hiprand healthy
}

@test "the verdict is true of an application: hiprand without rocrand" {
    score hiprand_without_rocrand broken
}

@test "the verdict is true of an application: gpytorch" {
    score gpytorch healthy
}

@test "the verdict is true of an application: gpytorch without dependencies" {
    score gpytorch_without_dependencies broken
}

@test "the verdict is true of an application: abacus" {
    score abacus healthy
}

@test "the verdict is true of an application: abacus copied" {
    score abacus_copied broken
}

@test "the verdict is true of an application: clfft" {
    score clfft healthy
}

@test "the verdict is true of an application: clfft with crlf settings" {
    score clfft_with_crlf_settings broken
}

@test "the verdict is true of an application: sigpy" {
    score sigpy healthy
}

@test "the verdict is true of an application: sigpy without nvrtc builtins" {
    score sigpy_without_nvrtc_builtins broken
}

@test "the verdict is true of an application: mandrake" {
    score mandrake healthy
}

@test "the verdict is true of an application: clblast" {
    score clblast healthy
}

@test "the verdict is true of an application: clblast without icd loader" {
    score clblast_without_icd_loader broken
}

@test "the verdict is true of an application: vkfft" {
    score vkfft healthy
}

@test "the verdict is true of an application: vkfft in closed venv" {
    score vkfft_in_closed_venv broken
}

@test "the verdict is true of an application: gpu burn" {
    score gpu_burn healthy
}

@test "the verdict is true of an application: gpu burn on cuda13" {
    score gpu_burn_on_cuda13 broken
}

@test "the verdict is true of an application: onnxruntime node without scripts" {
    score onnxruntime_node_without_scripts broken
}

@test "the verdict is true of an application: geometric" {
    score geometric healthy
}

@test "the verdict is true of an application: geometric as user" {
    score geometric_as_user broken
}

@test "the verdict is true of an application: keras" {
    score keras healthy
}

@test "the verdict is true of an application: keras without backend" {
    score keras_without_backend broken
}

@test "the verdict is true of an application: monai" {
    score monai healthy
}

@test "the verdict is true of an application: monai without own package" {
    score monai_without_own_package broken
}

@test "the verdict is true of an application: whisper" {
    score whisper healthy
}

@test "the verdict is true of an application: ultralytics" {
    score ultralytics healthy
}

@test "the verdict is true of an application: ultralytics without x11" {
    score ultralytics_without_x11 broken
}

@test "the verdict is true of an application: spacy" {
    score spacy healthy
}

@test "the verdict is true of an application: spacy without cupy" {
    score spacy_without_cupy broken
}

@test "the verdict is true of an application: spacy without click" {
    score spacy_without_click broken
}

@test "the verdict is true of an application: numpyro" {
    score numpyro healthy
}

@test "the verdict is true of an application: numpyro for cpu" {
    score numpyro_for_cpu broken
}

@test "the verdict is true of an application: libtorch" {
    score libtorch healthy
}

@test "the verdict is true of an application: libtorch with path in bashrc" {
    score libtorch_with_path_in_bashrc broken
}

@test "the verdict is true of an application: ufo" {
    score ufo healthy
}

@test "the verdict is true of an application: langchain" {
    score langchain healthy
}

@test "the verdict is true of an application: langchain on plain node" {
    score langchain_on_plain_node broken
}

@test "the verdict is true of an application: baselines" {
    score baselines healthy
}

@test "the verdict is true of an application: baselines with old gym" {
    score baselines_with_old_gym broken
}

@test "the verdict is true of an application: pyro" {
    score pyro healthy
}

@test "the verdict is true of an application: pyro without kernel" {
    score pyro_without_kernel broken
}

@test "the verdict is true of an application: timm" {
    score timm healthy
}

@test "the verdict is true of an application: timm with unexpanded variable" {
    score timm_with_unexpanded_variable broken
}

@test "the verdict is true of an application: easyocr" {
    score easyocr healthy
}

@test "the verdict is true of an application: easyocr without cudnn" {
    score easyocr_without_cudnn broken
}

@test "the verdict is true of an application: fastai" {
    score fastai healthy
}

@test "the verdict is true of an application: equinox" {
    score equinox healthy
}

@test "the verdict is true of an application: equinox held to cpu" {
    score equinox_held_to_cpu broken
}

@test "the verdict is true of an application: hipblas" {
    score hipblas healthy
}

@test "the verdict is true of an application: dask" {
    score dask healthy
}

@test "the verdict is true of an application: dask without nvrtc" {
    score dask_without_nvrtc broken
}

@test "the verdict is true of an application: pyfai" {
    score pyfai healthy
}

@test "the verdict is true of an application: pyfai without python link" {
    score pyfai_without_python_link broken
}

@test "the verdict is true of an application: qmd" {
    score qmd healthy
}

@test "the verdict is true of an application: qmd without optional" {
    score qmd_without_optional broken
}

@test "no application gets a wrong \"runs\" or a false alarm" {
    print_scores
}
