#include "confined/inspect/known_packages.h"

#include <string.h>

/* PyTorch comes first, because others are loaded into its process. The comment above an entry names the file of that
 * project which the facts come from. */
static const struct known_package packages[] = {
    {"torch", "PyTorch", .optional_users = "keras", .framework = true, .companions = "functorch torchgen",
     .loads_wheels = true},
    {"tensorflow", "TensorFlow", .optional_users = "keras", .framework = true, .loads_wheels = true,
     .falls_back = true},
    {"jaxlib", "JAX", .users = "jax", .optional_users = "keras", .framework = true,
     .companions = "jax_plugins jax_cuda jax_rocm", .loads_wheels = true, .falls_back = true},
    {"onnxruntime", "ONNX Runtime", .framework = true, .preload_call = "preload_dlls(", .often_for_cpu = true},
    {"cupy", "CuPy", .users = "cupyx", .optional_users = "spacy thinc", .framework = true,
     .companions = "cupyx cupy_backends"},
    {"ctranslate2", "CTranslate2", .users = "faster_whisper whisperx", .framework = true,
     .companions = "ctranslate2.libs"},
    {"spacy", "spaCy", .framework = true},
    /* util.py, require_gpu; spaCy's cli/_util.py, setup_gpu */
    {"thinc", "thinc", .users = "spacy", .framework = true, .gpu_options = "--gpu-id -g",
     .gpu_calls = "\nspacy.require_gpu(|\nrequire_gpu("},
    {"theano", "Theano", .framework = true},
    {"pygpu", "pygpu", .optional_users = "theano", .framework = true},

    /* README.md, "NVIDIA CUDA Support" */
    {"flash_attn", "FlashAttention", .lowest_sm = 80},
    /* extension.py, _check_cuda_version */
    {"torchvision", "torchvision", .same_cuda = 1},
    /* _extension/utils.py, _check_cuda_version */
    {"torchaudio", "torchaudio", .same_cuda = 2, .main = "lib/libtorchaudio."},
    /* CMakeLists.txt, CUDA_SUPPORTED_ARCHS; triton_utils/ */
    {"vllm", "vLLM", .main = "_C", .lowest_sm = 70, .needs_triton = true},
    /* srt/layers/attention/triton_backend.py */
    {"sglang", "SGLang", .needs_triton = true},
    /* kernels/ */
    {"unsloth", "Unsloth", .needs_triton = true},
    /* setup.py, SUPPORTED_ARCHS; triton/ */
    {"sageattention", "SageAttention", .lowest_sm = 80, .needs_triton = true},
    /* _cpp_lib.py, _register_extensions */
    {"xformers", "xFormers"},
    /* load_utils.py, _load_architecture_specific_ops */
    {"sgl_kernel", "sgl-kernel"},
    /* cextension.py */
    {"bitsandbytes", "bitsandbytes"},
    /* jit/env.py, _get_aot_dir */
    {"flashinfer", "FlashInfer"},
    /* dali/python/setup.py.in */
    {"nvidia/dali", "DALI", .without_torch = true},
    /* llama_cpp.py, which loads lib/libllama.so */
    {"llama_cpp", "llama-cpp-python", .without_torch = true},
};

const struct known_packages known_packages = {packages, COUNT(packages)};

const struct known_package *known_package(const char *module)
{
    EACH_IN_ARRAY (package, packages)
        if (equal(package->module, module))
            return package;
    return NULL;
}

bool known_framework_is_imported_as(const char *module)
{
    EACH_IN_ARRAY (package, packages)
        if (package->framework &&
            (equal(package->module, module) || (package->users && has_word(package->users, module))))
            return true;
    return false;
}

bool known_framework_has(const char *name)
{
    EACH_IN_ARRAY (package, packages) {
        if (package->framework && equal(package->module, name))
            return true;
        for (const char *word = package->companions; word; word = after(strchr(word, ' '), " "))
            if (strncmp(name, word, strcspn(word, " ")) == 0)
                return true;
    }
    return false;
}
