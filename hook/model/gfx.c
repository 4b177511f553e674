#include "model/gfx.h"

#include <stdlib.h>
#include <string.h>

/* From LLVM's AMDGPUUsage, "AMDGPU Generic Processors". */
static const struct {
    const char *name, *members;
} generics[] = {
    {"9-generic", "900 902 904 906 909 90c"},
    {"9-4-generic", "942 950"},
    {"10-1-generic", "1010 1011 1012 1013"},
    {"10-3-generic", "1030 1031 1032 1033 1034 1035 1036"},
    {"11-generic", "1100 1101 1102 1103 1150 1151 1152 1153"},
    {"12-generic", "1200 1201"},
    {"12-5-generic", "1250 1251"},
};

/* GPUs that run another's code unchanged. Debian's rocm-hipamd and rocblas patch the first three rows in (see their
 * changelogs), and Ollama's docs/gpu.mdx gives the third. gfx1101 has gfx1100's registers; gfx1102 and gfx1103 have
 * fewer, and hang on some of its kernels (ROCm/ROCm#4557). */
static const struct substitute {
    const char *as, *gpus;
    bool in_debian;
} substitutes[] = {
    {.as = "900", .gpus = "902 909 90c", .in_debian = true},
    {.as = "1010", .gpus = "1011 1012 1013", .in_debian = true},
    {.as = "1030", .gpus = "1031 1032 1033 1034 1035 1036", .in_debian = true},
    {.as = "1100", .gpus = "1101"},
};

/* The major is decimal. The minor and the stepping take one hexadecimal digit each. */
static bool is_processor(const char *name)
{
    const size_t length = strlen(name);
    const bool shaped = (length == 3 && *name >= '6') || (length == 4 && *name == '1');
    return shaped && strspn(name, DIGITS) >= length - 2 && strspn(name, DIGITS "abcdef") == length;
}

const char *gfx_parse(const char *text)
{
    text = or_else(after_nocase(text, "gfx"), text);
    const char *name = lower_case(copy_part(text, strcspn(text, ":")));
    return is_processor(name) ? name : NULL;
}

static char feature_in(const char *text, const char *feature)
{
    const char *found = strstr(text, feature);
    const char *sign = found ? found + strlen(feature) : "";
    return (char)(*sign == '+' || *sign == '-' ? *sign : 0);
}

bool gfx_target_parse(const char *text, struct gfx_target *target)
{
    text = after(text, "gfx");
    if (!text)
        return false;
    char *name = copy_part(text, strcspn(text, ":"));
    bool known = is_processor(name);
    EACH_IN_ARRAY (generic, generics)
        if (equal(name, generic->name))
            known = true;
    if (known)
        *target = (struct gfx_target){
            .name = name, .xnack = feature_in(text, ":xnack"), .sramecc = feature_in(text, ":sramecc")};
    else
        free(name);
    return known;
}

const char *gfx_target_name(struct gfx_target target)
{
    return format("gfx%s%s%s", target.name, target.sramecc ? format(":sramecc%c", target.sramecc) : "",
                  target.xnack ? format(":xnack%c", target.xnack) : "");
}

bool gfx_covers(const char *target, const char *gpu)
{
    EACH_IN_ARRAY (generic, generics)
        if (equal(target, generic->name))
            return has_word(generic->members, gpu);
    return equal(target, gpu);
}

/* As sscanf("%u.%u.%u%c") does in ROCR-Runtime's libhsakmt/src/topology.c: blanks may lead, and nothing may follow. */
const char *gfx_of_override(const char *value)
{
    unsigned long fields[3];
    for (size_t i = 0; i < COUNT(fields); i++) {
        char *end;
        fields[i] = strtoul(value, &end, 10);
        const char ending = i + 1 < COUNT(fields) ? '.' : '\0';
        const unsigned long most = i == 0 ? 63 : 255;
        if (end == value || *end != ending || fields[i] > most)
            return NULL;
        value = end + 1;
    }
    return format("%lu%lx%lx", fields[0], fields[1], fields[2]);
}

const char *gfx_override_value(const char *gfx)
{
    const size_t length = strlen(gfx);
    const unsigned long rest = strtoul(gfx + length - 2, NULL, 16);
    return format("%.*s.%lu.%lu", (int)length - 2, gfx, rest / 16, rest % 16);
}

static const struct substitute *substitute_for(const char *gpu)
{
    EACH_IN_ARRAY (substitute, substitutes)
        if (has_word(substitute->gpus, gpu))
            return substitute;
    return NULL;
}

const char *gfx_works_as(const char *gpu)
{
    const struct substitute *substitute = substitute_for(gpu);
    return substitute ? substitute->as : NULL;
}

const char *gfx_debian_fallback(const char *gpu)
{
    const struct substitute *substitute = substitute_for(gpu);
    return substitute && substitute->in_debian ? substitute->as : NULL;
}

enum gfx_override gfx_override_standing(const char *gpu, const char *as)
{
    if (equal(gpu, as) || equal(gfx_works_as(gpu), as))
        return OVERRIDE_WORKS;
    EACH_IN_ARRAY (generic, generics)
        if (has_word(generic->members, gpu) && has_word(generic->members, as))
            return OVERRIDE_DOUBTFUL;
    return OVERRIDE_HARMFUL;
}

struct strings gfx_relatives(const char *target)
{
    EACH_IN_ARRAY (generic, generics)
        if (equal(target, generic->name))
            return split(generic->members, " ");
    EACH_IN_ARRAY (substitute, substitutes)
        if (equal(target, substitute->as))
            return split(format("%s %s", target, substitute->gpus), " ");
    return split(target, " ");
}
