#include "confined/inspect/graphics.h"

#include <fnmatch.h>
#include <string.h>

#include "base/platform.h"
#include "confined/image/manifests.h"
#include "confined/inspect/command/scope.h"
#include "model/finding.h"

#define VA_SUFFIX "_drv_video.so"

enum {
    MOST_DRIVERS = 64
};

enum place {
    IN_PROGRAM,  /* its file's name */
    IN_ARGUMENT, /* one word, or an option and its value with "=" between them */
    IN_VARIABLE, /* NAME=value */
    IN_IMPORT,   /* a module that Python is sure to import */
    IN_LIBRARY,  /* a library that the program links; ignored beside CUDA code, since many never call it */
};

/* Patterns match in any letter case. `opens` is the library that such a command loads by name. */
static const struct sign {
    enum place place;
    enum graphics_api api;
    const char *pattern;
    const char *opens;
} signs[] = {
    {IN_PROGRAM, API_VULKAN, "vulkaninfo", "libvulkan.so.1"},
    {IN_PROGRAM, API_VULKAN, "vkcube*"},
    {IN_PROGRAM, API_VULKAN, "vkmark"},
    {IN_PROGRAM, API_VULKAN, "*-ncnn-vulkan"},
    {IN_ARGUMENT, API_VULKAN, "-hwaccel=vulkan"},
    {IN_ARGUMENT, API_VULKAN, "-init_hw_device=vulkan*"},
    {IN_ARGUMENT, API_VULKAN, "-c:v=*_vulkan"},
    {IN_ARGUMENT, API_VULKAN, "--use-angle=vulkan"},
    {IN_ARGUMENT, API_VULKAN, "--rendering-driver=vulkan"},
    {IN_VARIABLE, API_VULKAN, "WGPU_BACKEND=vulkan", "libvulkan.so.1"},
    {IN_IMPORT, API_VULKAN, "sapien"},
    {IN_IMPORT, API_VULKAN, "vulkan", "libvulkan.so.1"},
    {IN_IMPORT, API_VULKAN, "wgpu"},
    {IN_LIBRARY, API_VULKAN, "libvulkan.so.1"},
    {IN_PROGRAM, API_OPENGL, "eglinfo*"},
    {IN_PROGRAM, API_OPENGL, "glxinfo*"},
    {IN_PROGRAM, API_OPENGL, "glxgears*"},
    {IN_PROGRAM, API_OPENGL, "glmark2*"},
    {IN_ARGUMENT, API_OPENGL, "--use-gl=egl"},
    {IN_ARGUMENT, API_OPENGL, "--use-angle=gl-egl"},
    {IN_VARIABLE, API_OPENGL, "MUJOCO_GL=egl", "libEGL.so.1"},
    {IN_VARIABLE, API_OPENGL, "PYOPENGL_PLATFORM=egl", "libEGL.so.1"},
    {IN_VARIABLE, API_OPENGL, "VTK_DEFAULT_OPENGL_WINDOW=vtkEGLRenderWindow", "libEGL.so.1"},
    {IN_VARIABLE, API_OPENGL, "VGL_DISPLAY=egl*"},
    {IN_VARIABLE, API_OPENGL, "__GLX_VENDOR_LIBRARY_NAME=nvidia"},
    {IN_IMPORT, API_OPENGL, "habitat_sim"},
    {IN_LIBRARY, API_OPENGL, "libEGL.so.1"},
    {IN_PROGRAM, API_VAAPI, "vainfo"},
    {IN_ARGUMENT, API_VAAPI, "-hwaccel=vaapi"},
    {IN_ARGUMENT, API_VAAPI, "-init_hw_device=vaapi*"},
    {IN_ARGUMENT, API_VAAPI, "-vaapi_device"},
    {IN_ARGUMENT, API_VAAPI, "-c=*_vaapi"},
    {IN_ARGUMENT, API_VAAPI, "-c:*=*_vaapi"},
    {IN_ARGUMENT, API_VAAPI, "-*codec*=*_vaapi"},
};

/* One program of the command, and what is known of it. */
struct program_context {
    const struct reading *reading;
    const struct entry *entry;
    const struct environment *environment; /* NULL unless it is a Python */
};

static const char *match_argument(const char *pattern, struct strings words)
{
    for (size_t i = 1; i < words.count; i++) {
        char pair[128];
        const char *word = words.items[i], *value = i + 1 < words.count ? words.items[i + 1] : "";
        if (*word != '-' || strlen(word) + strlen(value) + 2 > sizeof pair)
            continue;
        stpcpy(stpcpy(stpcpy(pair, word), "="), value);
        if (fnmatch(pattern, word, FNM_CASEFOLD) == 0)
            return format("%s %s", path_name(words.items[0]), word);
        if (fnmatch(pattern, pair, FNM_CASEFOLD) == 0)
            return format("%s %s %s", path_name(words.items[0]), word, value);
    }
    return NULL;
}

static const char *match_variable(const char *pattern, const struct entry *entry)
{
    const char *name = copy_part(pattern, strcspn(pattern, "="));
    const char *value = value_as_meant(entry_variable(entry, name));
    return value && fnmatch(pattern + strlen(name) + 1, value, FNM_CASEFOLD) == 0 ? format("%s=%s", name, value) : NULL;
}

static bool has_other_gpu_code(const struct inspection *inspection)
{
    EACH (component, inspection->components)
        if (component->build >= BUILD_ROCM && component->membership.use != USE_UNSEEN)
            return true;
    return false;
}

/* ggml's Vulkan back end is a plug-in, which the program does not link. */
static bool may_load_vulkan_plugin(const struct inspection *inspection)
{
    EACH (component, inspection->components)
        if (equal(component->kind, "vulkan") &&
            (component->membership.use != USE_UNSEEN || component->membership.warns))
            return true;
    return false;
}

static const char *match_library(const char *soname, const struct program_context *context)
{
    const struct reading *reading = context->reading;
    const struct entry *entry = context->entry;
    if (!entry->program || entry->python || has_other_gpu_code(reading->inspection))
        return NULL;
    const struct binary *binary = binary_at(reading->process->binaries, entry->program);
    const bool by_plugin = equal(soname, "libvulkan.so.1") && may_load_vulkan_plugin(reading->inspection);
    return by_plugin || (binary && strings_contain(binary->object.needed, soname)) ? path_name(entry->program) : NULL;
}

/* The sign in words, or NULL when the program does not show it. */
static const char *match(const struct sign *sign, const struct program_context *context)
{
    const struct entry *entry = context->entry;
    const char *name = path_name(or_else(entry->program, ""));
    switch (sign->place) {
    case IN_PROGRAM:
        return fnmatch(sign->pattern, name, FNM_CASEFOLD) == 0 ? name : NULL;
    case IN_ARGUMENT:
        return entry->program ? match_argument(sign->pattern, entry->options.args) : NULL;
    case IN_VARIABLE:
        return match_variable(sign->pattern, entry);
    case IN_IMPORT:
        return context->environment && strings_contain(context->environment->imports.sure, sign->pattern) &&
                       !strings_contain(context->environment->imports.own, sign->pattern)
                   ? format("the module %s", sign->pattern)
                   : NULL;
    case IN_LIBRARY:
        break;
    }
    return match_library(sign->pattern, context);
}

static void add_drivers_in(const char *folder, const char *suffix, struct strings *drivers)
{
    const struct strings names = directory_names(folder);
    EACH (name, names)
        if (ends_with(*name, suffix) && drivers->count < MOST_DRIVERS)
            strings_add_once(drivers, copy_part(*name, strlen(*name) - strlen(suffix)));
}

/* libva's own folder is fixed when it is built. Jellyfin's and conda's builds have theirs beside the program. */
static struct strings va_folders(const struct entry *entry)
{
    const char *variable = entry_variable(entry, "LIBVA_DRIVERS_PATH");
    if (variable)
        return split(variable, ":");
    const char *own = path_parent(or_else(path_real(entry->program), "/"));
    struct strings folders = split("/usr/lib/dri /usr/lib64/dri /usr/lib64/dri-nonfree /usr/lib64/dri-freeworld "
                                   "/usr/local/lib/dri /run/opengl-driver/lib/dri",
                                   " ");
    PUSH(folders, format("/usr/lib/%s/dri", image_processor->triplet));
    PUSH(folders, format("/usr/local/lib/%s/dri", image_processor->triplet));
    PUSH(folders, path_join(own, "lib/dri"));
    PUSH(folders, path_join(own, "../lib/dri"));
    return folders;
}

static struct strings own_drivers(enum graphics_api api, const struct program_context *context)
{
    struct image image = *context->reading->process->search->image;
    struct strings drivers = {0};
    if (api == API_VULKAN) {
        image.icds.count = image.nvidia_icds.count = 0;
        image.icds.items = image.nvidia_icds.items = NULL;
        manifests_read_own(&image);
        EACH (icd, image.icds)
            PUSH(drivers, icd->library);
    } else if (api == API_OPENGL) {
        add_drivers_in(path_join(image.library_dir, "dri"), "_dri.so", &drivers);
        add_drivers_in(format("/usr/lib/%s/dri", image_processor->triplet), "_dri.so", &drivers);
    } else {
        const struct strings folders = va_folders(context->entry);
        for (size_t i = 0; i < folders.count && i < MOST_DRIVERS; i++)
            add_drivers_in(folders.items[i], VA_SUFFIX, &drivers);
    }
    return drivers;
}

/* Conda's programs, and many that are unpacked into /opt, have the library beside them. */
static bool lacks_library(const char *soname, const struct program_context *context)
{
    const struct entry *entry = context->entry;
    const struct python *python = context->environment ? &context->environment->python : NULL;
    const struct search search = search_usual(context->reading->process->search->image, entry, python);
    const char *own = path_parent(or_else(path_real(entry->program), "/"));
    return !search.unsettled && !search.image->has_store && !search_find(&search, soname) &&
           !is_regular_file(path_join(own, soname)) && !is_regular_file(format("%s/../lib/%s", own, soname));
}

static bool is_known_use(struct graphics_uses uses, enum graphics_api api)
{
    EACH (use, uses)
        if (use->api == api)
            return true;
    return false;
}

static const char *va_driver_of(const struct entry *entry)
{
    const char *name = entry_variable(entry, "LIBVA_DRIVER_NAME");
    return name && is_known(name) ? name : NULL;
}

/* Whoever sets Mesa's switch for drawing on the CPU does not expect the GPU. */
static bool wants_software(enum graphics_api api, const struct entry *entry)
{
    return api == API_OPENGL &&
           (match_variable("LIBGL_ALWAYS_SOFTWARE=1", entry) || match_variable("LIBGL_ALWAYS_SOFTWARE=true", entry));
}

/* The first sign of each API is enough. */
static void look_at(const struct program_context *context)
{
    struct graphics_uses *uses = &context->reading->inspection->graphics;
    EACH_IN_ARRAY (sign, signs) {
        const char *words = is_known_use(*uses, sign->api) ? NULL : match(sign, context);
        if (!words || wants_software(sign->api, context->entry))
            continue;
        /* A missing library is reported only for the program or the Python that opens it, and not for each tool that
         * inherits the variable. */
        const bool opens = sign->opens && (sign->place == IN_PROGRAM || context->environment);
        PUSH(*uses, {.api = sign->api,
                     .sign = words,
                     .lacks = opens && lacks_library(sign->opens, context) ? sign->opens : NULL,
                     .drivers = own_drivers(sign->api, context),
                     .va_driver = va_driver_of(context->entry)});
    }
}

static const struct environment *environment_of(const struct trail *trail, const struct entry *entry)
{
    EACH (environment, trail->environments)
        if (entry->python && equal((*environment)->python.program, entry->program))
            return *environment;
    return NULL;
}

void graphics_inspect(const struct reading *reading, const struct command *command, const struct trail *trail)
{
    struct graphics_uses *uses = &reading->inspection->graphics;
    for (size_t i = command->programs.count; i-- > 0;) {
        const struct entry *entry = &command->programs.items[i];
        look_at(&(struct program_context){reading, entry, environment_of(trail, entry)});
    }
    /* A shell that waits hands its variables to whatever a person starts. */
    if (!command->programs.count && command->idle)
        look_at(&(struct program_context){reading, &(struct entry){.options = command->main.options}});
    const char *va_driver = va_driver_of(&command->main);
    if (va_driver && !is_known_use(*uses, API_VAAPI))
        PUSH(*uses, {.api = API_VAAPI,
                     .sign = format("LIBVA_DRIVER_NAME=%s", quoted(va_driver)),
                     .va_driver = va_driver,
                     .only_variable = true});
}
