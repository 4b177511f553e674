#include "confined/verdict/situation.h"

#include "model/capability.h"
#include "model/compat.h"

const struct compat *component_package(const struct situation *situation, const struct verdict *verdict,
                                       const struct component *component)
{
    const struct forced_libcuda *own = component->libcuda;
    if (!own || !own->package.cuda_version || !own->package.branches.count || !own->package.driver_version)
        return NULL;
    if (situation->host->platform != PLATFORM_LINUX || !verdict->gpus.count ||
        (verdict->libcuda.replaces_forced && equal(own->path, situation->image->forced.path)))
        return NULL;
    return compat_obstacle(&own->package, &situation->host->driver, verdict->gpus) ? NULL : &own->package;
}

const char *cuda_limit(const struct situation *situation, const struct verdict *verdict, const char *cuda)
{
    const struct driver *driver = &situation->host->driver;
    if (equal(cuda, driver->cuda_version))
        return format("driver %s supports up to %s", driver->version, cuda);
    return format("the %s forward-compatibility package supports up to %s",
                  verdict->libcuda.from_host && equal(cuda, verdict->cuda_version) ? "host's" : "image's", cuda);
}

bool verdict_has_finding(const struct verdict *verdict, const char *id)
{
    EACH (finding, verdict->findings)
        if (equal(finding->id, id))
            return true;
    return false;
}

struct verdict verdict_try(const struct situation *situation, const struct verdict *verdict,
                           const struct toolkit *toolkit, void (*judge)(const struct situation *, struct verdict *))
{
    struct verdict tried = *verdict;
    tried.findings = (struct findings){0};
    tried.toolkit = toolkit;
    judge(situation, &tried);
    return tried;
}

enum severity severity_of(enum policy policy)
{
    return policy == POLICY_REFUSE ? SEVERITY_REFUSAL : SEVERITY_WARNING;
}

enum severity severity_of_unmet(const struct request *request, bool nvidia_grammar)
{
    const char *source;
    bool disabled = false;
    if (!nvidia_grammar && request->settings->allow_disable_require)
        parse_switch(
            container_setting(request->container, "GPU_HOOK_DISABLE_REQUIRE", "gpu-hook.disable-require", &source),
            &disabled);
    return disabled ? SEVERITY_WARNING : severity_of(request->settings->requirements);
}

unsigned expected_capabilities(const struct request *request, unsigned granted)
{
    const struct word_list *const lists[] = {&request->driver_capabilities, &request->extra_capabilities};
    bool all = request->default_to_all_capabilities && !request->driver_capabilities.words.count;
    unsigned named = CAN_DEFAULT;
    EACH_IN_ARRAY (list, lists) {
        all = all || list_has(*list, "all");
        EACH (word, (*list)->words)
            named |= capability_named(*word);
    }
    return all ? granted & (named | (named & CAN_DISPLAY ? CAN_GRAPHICS : 0)) : granted;
}
