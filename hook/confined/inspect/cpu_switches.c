#include "confined/inspect/cpu_switches.h"

#include <ctype.h>
#include <string.h>

#include "confined/inspect/command/scope.h"

#define FALSE_WORDS "0 f false n no off"
#define NO_DEVICE "-1 none nodevfiles"

enum {
    MOST_VALUE = 64
};

/* Lists are in lower case. Of a value with commas, only the first item counts. The comment above a row says where that
 * project reads the setting. */
static const struct cpu_switch {
    const char *title;
    const char *users; /* the modules or kinds of component that obey it; NULL for any */
    const char *variable;
    const char *options; /* they take the same values; with no list of values, they take none */
    const char *off;     /* the values that turn the GPU off */
    const char *on;      /* or the only ones that do not */
    bool selects;        /* a list of GPUs, so an empty one hides all; verdict/visible.c judges the command's own */
    bool binding;        /* with one item in the variable, the framework has no way to a GPU */
    const char *phrases; /* of a source in its compact form, separated by "|" */
    const char *unless;  /* the phrases that show a GPU in use all the same */
} switches[] = {
    /* jax/_src/xla_bridge.py; NumPyro's util.py */
    {"JAX", "jax jaxlib", "JAX_PLATFORMS", "--jax_platforms", .on = "cuda gpu rocm", .binding = true,
     .phrases = "\"jax_platforms\",\"cpu|\"jax_platform_name\",\"cpu|set_platform(\"cpu"},
    {"JAX", "jax jaxlib", "JAX_PLATFORM_NAME", "--jax_platform_name", .on = "cuda gpu rocm"},
    {"JAX", "jax jaxlib", "JAX_CUDA_VISIBLE_DEVICES", .off = NO_DEVICE},
    /* Transformers' training_args.py */
    {"Accelerate", "accelerate transformers", "ACCELERATE_USE_CPU", .on = FALSE_WORDS,
     .phrases = "accelerator(cpu=true|use_cpu=true|no_cuda=true"},
    /* tf.config.set_visible_devices, and ConfigProto */
    {"TensorFlow", "tensorflow", .phrases = "set_visible_devices([]|device_count={\"gpu\":0}"},
    /* numba/core/config.py */
    {"Numba", "numba", "NUMBA_DISABLE_CUDA", .on = "0"},
    {"Numba", "numba", "NUMBA_ENABLE_CUDASIM", .on = "0"},
    /* ContextImpl.cpp */
    {"OpenMM", "openmm simtk", "OPENMM_DEFAULT_PLATFORM", .off = "cpu reference"},
    {"OpenMM", "openmm simtk", .phrases = "getplatformbyname(\"cpu|getplatformbyname(\"reference|getplatform(\"cpu",
     .unless = "\"cuda\"|\"opencl\"|\"hip\""},
    /* InferenceSession's `providers` */
    {"ONNX Runtime", "onnxruntime", .phrases = "cpuexecutionprovider",
     .unless = "cudaexecution|tensorrtexecution|rocmexecution|migraphxexecution"},
    /* common/arg.cpp */
    {"llama.cpp", NULL, "LLAMA_ARG_N_GPU_LAYERS", "-ngl --gpu-layers --n-gpu-layers --n_gpu_layers", .off = "0",
     .phrases = "n_gpu_layers=0|gpulayers:0"},
    {"llama.cpp", NULL, "LLAMA_ARG_DEVICE", "-dev", .off = "none"},
    /* ggml-vulkan.cpp */
    {"ggml", "vulkan", "GGML_VK_VISIBLE_DEVICES", .off = NO_DEVICE, .selects = true},
    /* config.ts, and nodeLlamaCppGpuOffStringOptions */
    {"node-llama-cpp", "node", "NODE_LLAMA_CPP_GPU", .off = "false off none disable disabled",
     .phrases = "getllama({gpu:false"},
    /* The Vulkan loader's filters, whose patterns are not worked out */
    {"Vulkan", "vulkan", "VK_LOADER_DRIVERS_DISABLE", .on = ""},
    {"Vulkan", "vulkan", "VK_LOADER_DRIVERS_SELECT", .on = "* *nvidia* nvidia*"},
    /* ROCclr's utils/flags.hpp */
    {"HIP", NULL, "GPU_DEVICE_ORDINAL", .off = NO_DEVICE},
    {"HIP", NULL, "HIP_VISIBLE_DEVICES", .off = NO_DEVICE, .selects = true},
    {"ROCm", NULL, "ROCR_VISIBLE_DEVICES", .off = NO_DEVICE, .selects = true},
    /* CuPy and PyTorch have no variable of their own. */
    {"CUDA", NULL, "CUDA_VISIBLE_DEVICES", .off = NO_DEVICE, .selects = true},
    /* What many programs have in common */
    {"the program", .options = "--device --accelerator", .off = "cpu none"},
    {"the program", .options = "--cpu --cpu-only --use-cpu --use_cpu --no-cuda --no_cuda --no-gpu"},
    {"the program", .phrases = "device=\"cpu\"|device:\"cpu\"|device(\"cpu\")", .unless = "cuda|gpu"},
};

/* Adds a source in lower case, with no blanks or comment lines, and with only double quotes. */
static void add_compact(struct strings *compact, const char *text)
{
    char *copy = lower_case(text), *end = copy;
    for (const char *at = copy; *at; at++) {
        const bool line_starts = end == copy || end[-1] == '\n';
        if ((line_starts && (*at == '#' || starts_with(at, "//"))) || starts_with(at, " # "))
            at = strchrnul(at, '\n') - 1;
        else if (!strchr(" \t\r", *at))
            *end++ = (char)(*at == '\'' ? '"' : *at);
    }
    *end = '\0';
    PUSH(*compact, copy);
}

static bool turns_off(const struct cpu_switch *row, const char *value)
{
    value += strspn(value, BLANKS);
    const char *first = lower_case(copy_part(value, strcspn(value, "," BLANKS)));
    if (!is_known(first))
        return row->on != NULL;
    if (!*first)
        return row->selects;
    return row->on ? !has_word(row->on, first) : has_word(row->off, first);
}

static const char *by_variable(const struct cpu_switch *row, const struct entry *entry, struct strings judged)
{
    const char *value = row->variable ? env_value(entry->options.env, row->variable) : NULL;
    if (!value || !turns_off(row, value))
        return NULL;
    const bool of_driver = row->selects && !row->users;
    if (of_driver && equal(value, env_value(judged, row->variable)))
        return NULL;
    return is_known(value) ? format("%s=%.*s", row->variable, MOST_VALUE, value)
                           : format("the value that a script gives %s", row->variable);
}

static const char *by_option(const struct cpu_switch *row, struct strings words)
{
    for (size_t i = 1; row->options && i < words.count; i++) {
        const char *word = words.items[i], *option = copy_part(word, strcspn(word, "="));
        if (!has_word(row->options, option))
            continue;
        const char *value = or_else(after(word + strlen(option), "="), i + 1 < words.count ? words.items[i + 1] : "");
        const bool flag = !row->on && !row->off;
        const bool counts_threads = equal(option, "--cpu") && isdigit((unsigned char)*value);
        if (flag && !counts_threads && !after_nocase(value, "false"))
            return format("`%s`", option);
        if (!flag && is_known(value) && turns_off(row, value))
            return format("`%s %.*s`", option, MOST_VALUE, value);
    }
    return NULL;
}

/* As in environ["NAME"]="value", setdefault("NAME","value") and env.NAME="value". */
static const char *by_assignment(const struct cpu_switch *row, struct strings sources)
{
    static const char *const forms[] = {"\"%s\"]=\"", "setdefault(\"%s\",\"", "putenv(\"%s\",\"", "\"%s\":\"",
                                        ".%s=\""};
    if (!row->variable)
        return NULL;
    const char *name = lower_case(row->variable);
    EACH_IN_ARRAY (form, forms) {
        const char *mark = strstr(*form, "%s");
        const char *start = format("%.*s%s%s", (int)(mark - *form), *form, name, mark + strlen("%s"));
        EACH (source, sources) {
            for (const char *at = *source; (at = after(strstr(at, start), start));) {
                const char *value = copy_part(at, strcspn(at, "\"\n"));
                const char *rest = after(at + strlen(value), "\"");
                if (rest && !strspn(rest, "+.%") && turns_off(row, value))
                    return format("the sources' own %s=%.*s", row->variable, MOST_VALUE, value);
            }
        }
    }
    return NULL;
}

static const char *phrase_in(struct strings sources, const char *phrases)
{
    const struct strings wanted = split(phrases, "|");
    EACH (phrase, wanted)
        EACH (source, sources)
            if (strstr(*source, *phrase))
                return *phrase;
    return NULL;
}

static bool is_used(const char *users, const struct inspection *inspection, const struct trail *trail)
{
    const struct strings names = split(users, " ");
    EACH (name, names) {
        EACH (run, trail->environments)
            if (strings_contain((*run)->imports.foreign, *name) || strings_contain((*run)->indirect.packages, *name))
                return true;
        EACH (component, inspection->components)
            if ((component->membership.use != USE_UNSEEN || trail->idle) &&
                (equal(component->kind, *name) || equal(component->membership.package, *name)))
                return true;
    }
    return !users || (equal(users, "node") && trail->applications.count) ||
           (equal(users, "vulkan") && inspection->graphics.count);
}

/* The framework that the variable is sure to keep from the GPU, if the command uses no other GPU code; else NULL. */
static const struct component *sure_to_be_held(const struct cpu_switch *row, const struct inspection *inspection,
                                               const struct command *command, struct strings sources)
{
    const char *value = row->binding ? entry_variable(&command->main, row->variable) : NULL;
    if (!value || !is_known(value) || strchr(value, ',') || !turns_off(row, value) || command->programs.count != 1 ||
        !command->main.sure || inspection->gaps.count ||
        phrase_in(sources, format("%s|dotenv|environ.update|subprocess", lower_case(row->variable))))
        return NULL;
    const struct component *held = NULL;
    EACH (component, inspection->components) {
        const struct membership *membership = &component->membership;
        if (membership->use == USE_UNSEEN || membership->excuse || component->vendor_library ||
            !component_is_for_gpu(component))
            continue;
        if (!has_word(row->users, or_else(membership->package, component->kind)))
            return NULL;
        held = held ? held : component;
    }
    return held;
}

void cpu_switches_inspect(struct inspection *inspection, const struct command *command, const struct trail *trail)
{
    struct strings sources = {0};
    EACH (run, trail->environments)
        EACH (text, (*run)->imports.texts)
            add_compact(&sources, *text);
    EACH (application, trail->applications)
        EACH (text, application->texts)
            add_compact(&sources, *text);
    EACH_IN_ARRAY (row, switches) {
        if (!is_used(row->users, inspection, trail))
            continue;
        const struct component *held = sure_to_be_held(row, inspection, command, sources);
        if (held) {
            const char *key = format("the choice of device for %s", row->title);
            struct component component = {"switch", held->path,
                                          .membership = {key, key, key, .use = USE_SURE, .late = true}};
            component_add_note(&component, NOTE_HELD, row->title);
            component_add_note(&component, NOTE_VARIABLE, row->variable);
            component_add_note(&component, NOTE_CHOICE, entry_variable(&command->main, row->variable));
            PUSH(inspection->components, component);
            continue;
        }
        const char *cause = or_else(by_variable(row, &command->main, inspection->env), by_assignment(row, sources));
        EACH (entry, command->programs)
            cause =
                or_else(cause, or_else(by_variable(row, entry, inspection->env), by_option(row, entry->options.args)));
        if (!cause && phrase_in(sources, row->phrases) && !phrase_in(sources, row->unless))
            cause = "a choice of device in the command's sources";
        if (cause)
            PUSH(inspection->gaps,
                 {format("whether the command uses a GPU, since %s can hold %s to the CPU", cause, row->title)});
    }
}
