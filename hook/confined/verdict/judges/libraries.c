#include "confined/verdict/judges/libraries.h"

#include "base/version.h"
#include "confined/inspect/known_packages.h"
#include "confined/verdict/capability_advice.h"
#include "confined/verdict/judges/advice.h"
#include "model/capability.h"
#include "model/cuda.h"
#include "model/driver_table.h"
#include "model/gpu_libraries.h"

/* From CUDA 13 the toolkit's own wheels have no suffix, and share one folder. */
static bool is_in_shared_folder(const struct gpu_library *library, const char *cuda)
{
    return version_field(cuda, 0) >= 13 && !has_word("libcudnn libnccl libcusparseLt", library->stem);
}

const char *libraries_wheel(const char *soname, const char *cuda)
{
    const struct gpu_library *library = gpu_library_named(soname);
    const unsigned major = version_field(cuda, 0);
    if (!library || !library->wheel || major < 11)
        return NULL;
    return is_in_shared_folder(library, cuda) ? library->wheel : format("%s-cu%u", library->wheel, major);
}

const char *libraries_after_pip(const struct component *component, struct strings sonames)
{
    struct strings folders = {0};
    EACH (soname, sonames) {
        if (!component->wheel_site || !libraries_wheel(*soname, component->cuda))
            continue;
        const struct gpu_library *library = gpu_library_named(*soname);
        const char *name = is_in_shared_folder(library, component->cuda)
                               ? format("cu%u", version_field(component->cuda, 0))
                               : join(split(after(library->wheel, "nvidia-"), "-"), "_");
        strings_add_once(&folders, format("%s/nvidia/%s/lib", component->wheel_site, name));
    }
    return folders.count ? format(", and then add %s to LD_LIBRARY_PATH", join(folders, ":")) : "";
}

/* The host's toolkit, a Jetson's driver and Mesa bring libraries of any name. */
static bool is_given(const struct judge_context *context, const char *soname)
{
    const struct verdict *verdict = context->verdict;
    EACH (file, verdict->grant->driver_files)
        if (equal(path_name(file->name), soname) || equal(file->soname, soname))
            return true;
    return (verdict->toolkit && strings_contain(verdict->toolkit->entries, path_join("lib64", soname))) ||
           strings_contain(verdict->shared_libraries, soname);
}

/* Nothing lists the files of an assumed Jetson, or those that NVIDIA's own CDI spec brings. */
static bool may_be_given(const struct judge_context *context, const char *soname)
{
    const struct situation *situation = context->situation;
    const bool jetson = context->nvidia_gpus.count && cuda_is_jetson(context->nvidia_gpus.items->sm);
    return starts_with(soname, "libnv") && !gpu_library_named(soname) &&
           (situation->request->served_elsewhere || (situation->host->assumed && jetson));
}

static const char *where_else(const char *copy)
{
    return copy ? format("%s, where the loader does not look", copy)
                : "no such file in the folders that the loader and the program search";
}

static const char *advise_cuda(const struct judge_context *context, struct strings missing)
{
    const struct component *base = component_base(context);
    const char *cuda = context->component->cuda;
    if (base && base->cuda && cuda && version_field(base->cuda, 0) != version_field(cuda, 0))
        return advice_replace(context);
    struct strings wheels = {0};
    EACH (soname, missing)
        if (context->component->membership.package && libraries_wheel(*soname, cuda))
            strings_add_once(&wheels, libraries_wheel(*soname, cuda));
    const char *then = libraries_after_pip(context->component, missing);
    return format("install the run-time libraries of CUDA %s in the image%s%s",
                  cuda ? cuda : format("%s or earlier", context->cuda),
                  wheels.count ? format(" (with pip: %s%s)", join(wheels, " "), then) : "",
                  *then ? "" : ", or add their folder to LD_LIBRARY_PATH");
}

static struct ruling judge_missing(struct judge_context *context, bool of_cuda)
{
    struct ruling ruling = proved(STATE_HOLDS);
    const struct component *component = context->component;
    const struct link_fault *first = NULL;
    struct strings names = {0}, folders = {0};
    bool all_elsewhere = true, all_by_name = true;
    EACH (fault, component->faults) {
        if (fault->kind != LINK_MISSING || strings_contain(component->missing, fault->library) != of_cuda ||
            is_given(context, fault->library))
            continue;
        if (component_is_unsettled(context) || may_be_given(context, fault->library)) {
            ruling = left_open(format("%s, which may be there only once the container runs", fault->library));
            continue;
        }
        first = first ? first : fault;
        all_elsewhere = all_elsewhere && fault->copy;
        all_by_name = all_by_name && fault->by_name;
        strings_add_once(&names, fault->library);
        if (fault->copy)
            strings_add_once(&folders, path_parent(fault->copy));
    }
    if (!first)
        return ruling;
    const char *list = join(names, ", ");
    struct finding finding = {.id = "library-not-found",
                              .effect = EFFECT_UNLOADED,
                              .summary = format("%s needs %s, which %s", component_title(context), list,
                                                all_elsewhere ? "the loader will not find" : "the image lacks"),
                              .need = format("%s (%s)", list, first->needer),
                              .have = where_else(first->copy),
                              .fix = component_base(context) && starts_with(first->library, "libtorch")
                                         ? advice_replace(context)
                                         : format("install %s in the image", list)};
    if (all_by_name && component_framework(context) && known_package(component->kind)->falls_back)
        finding.summary = format("%s, so it will fall back to the CPU", finding.summary);
    if (of_cuda) {
        finding.id = "cuda-library-missing";
        finding.fix = or_else(advice_of_other_host(context), advise_cuda(context, names));
    }
    if (all_elsewhere)
        finding.fix = format("add %s to LD_LIBRARY_PATH", join(folders, ":"));
    return report_finding(context, finding);
}

static struct finding explain_symbol(const struct judge_context *context, const struct link_fault *fault)
{
    const struct component *base = component_base(context);
    const char *name = path_name(fault->library), *needer = path_name(fault->needer);
    struct finding finding = {
        .id = "library-too-old",
        .effect = fault->late ? EFFECT_FAILS : EFFECT_UNLOADED,
        .summary = format("%s cannot load, because %s lacks %s, which %s needs", component_title(context),
                          fault->library, fault->symbol, needer),
        .need = format("%s (%s)", fault->symbol, fault->needer),
        .have = fault->library,
        .fix = starts_with(fault->symbol, "GLIBC_2")
                   ? format("use a base image with glibc %s or later", after(fault->symbol, "GLIBC_"))
                   : format("install the %s that %s was built with, or a later one", name, needer)};
    if (fault->lazy)
        finding.effect = EFFECT_PARTIAL;
    if (fault->kind == LINK_TORCH_SYMBOL) {
        finding.id = "extension-abi";
        finding.summary = format("%s was built for another PyTorch than %s, and cannot be imported",
                                 component_title(context), base ? or_else(base->version, "this one") : "this one");
        finding.have = format("a PyTorch without that symbol in %s", fault->library);
        finding.fix = base ? advice_replace(context) : format("rebuild %s for that PyTorch", needer);
    } else if (fault->by_variable && fault->copy) {
        finding.id = "library-shadowed";
        finding.summary =
            format("%s cannot load, because LD_LIBRARY_PATH puts %s, which lacks %s, ahead of the right copy",
                   component_title(context), fault->library, fault->symbol);
        finding.have = format("%s, ahead of %s", fault->library, fault->copy);
        finding.fix = format("take %s out of LD_LIBRARY_PATH, or put %s before it", path_parent(fault->library),
                             path_parent(fault->copy));
    }
    return finding;
}

struct ruling libraries_judge_drivers(struct judge_context *context, const char *soname, const char *user)
{
    const struct host *host = context->situation->host;
    const unsigned needed = library_rule(soname)->capabilities, granted = context->verdict->grant->capabilities;
    const char *capability = capability_names(needed).items[0];
    const bool listed = !host->assumed && host->platform == PLATFORM_LINUX;
    if (!(needed & granted))
        return report_finding(
            context,
            (struct finding){.id = "capability-not-granted",
                             .effect = EFFECT_FATAL,
                             .summary = format("%s cannot load %s, because the container lacks the %s capability", user,
                                               soname, capability),
                             .need = format("the capability %s", capability),
                             .have = capabilities_phrase(granted),
                             .fix = advise_capabilities(context->situation->request, capability_named(capability))});
    if (listed && !driver_library(&host->driver, soname))
        return report_finding(
            context, (struct finding){
                         .id = "library-missing",
                         .effect = EFFECT_UNLOADED,
                         .summary = format("%s needs %s, which the host's driver lacks", user, soname),
                         .need = format("%s (%s)", soname, context->component->path),
                         .have = format("driver %s, installed without that library", host->driver.version),
                         .fix = "install that part of the driver on the host; `gpu-hook doctor` names the package"});
    return proved(STATE_HOLDS);
}

/* One old library makes many files fail. It is reported once, by the fault that needs the latest symbol version. */
static bool is_latest_version_needed(struct link_faults faults, const struct link_fault *fault)
{
    EACH (other, faults)
        if (fault->kind == LINK_VERSION && other->kind == LINK_VERSION && equal(other->library, fault->library) &&
            (other < fault ? !symbol_version_is_later(fault->symbol, other->symbol)
                           : symbol_version_is_later(other->symbol, fault->symbol)))
            return false;
    return true;
}

/* For a component that loads a libcuda of the image's. That file may be an interposer, or a compat package that suits
 * this driver but has no ELF note to say so. Only a stub is sure to fail. */
static struct ruling judge_own_libcuda(struct judge_context *context)
{
    const char *own = component_note(context->component, NOTE_LIBCUDA);
    const struct compat *compat = context->verdict->libcuda.package;
    const char *right = compat ? compat->driver_version : context->situation->host->driver.version;
    if (!own || !context->nvidia_gpus.count || equal(library_driver_version(path_name(own)), right))
        return proved(STATE_HOLDS);
    const struct forced_libcuda *found = context->component->libcuda;
    const bool replaced = found && context->verdict->libcuda.replaces_forced &&
                          equal(found->path, context->situation->image->forced.path);
    if (replaced || component_package(context->situation, context->verdict, context->component))
        return proved(STATE_HOLDS);
    const bool by_variable = context->component->libcuda_by_variable;
    const bool fails = context->component->loads_stub && !component_is_unsettled(context);
    return report_finding(
        context,
        (struct finding){.id = "libcuda-shadowed",
                         .effect = fails ? EFFECT_FATAL : EFFECT_OPEN,
                         .summary = format("%s makes %s load %s in place of the driver's libcuda",
                                           by_variable ? "the LD_LIBRARY_PATH that the command sets" : "an RPATH",
                                           component_title(context), own),
                         .need = "the libcuda of the host's driver",
                         .have = fails ? format("%s, a stub that finds no GPU", own) : own,
                         .fix = by_variable ? format("take the folder of %s out of LD_LIBRARY_PATH", own)
                                            : format("remove %s from the image", own)});
}

static struct ruling judge_symbol(struct judge_context *context, const struct link_fault *fault)
{
    if (component_is_unsettled(context))
        return left_open(format("%s, which may be replaced before the program starts", fault->library));
    if (!is_latest_version_needed(context->component->faults, fault))
        return proved(STATE_HOLDS);
    return report_finding(context, explain_symbol(context, fault));
}

struct ruling libraries_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    struct ruling ruling = judge_own_libcuda(context);
    ruling = worse(ruling, judge_missing(context, true));
    ruling = worse(ruling, judge_missing(context, false));
    EACH (fault, component->faults)
        if (fault->kind != LINK_MISSING)
            ruling = worse(ruling, judge_symbol(context, fault));
    EACH (soname, component->driver_needs)
        if (context->nvidia_gpus.count && !starts_with(*soname, "libcuda.so") && !is_given(context, *soname))
            ruling = worse(ruling, libraries_judge_drivers(context, *soname, component_title(context)));
    return ruling;
}
