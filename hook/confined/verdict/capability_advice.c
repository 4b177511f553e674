#include "confined/verdict/capability_advice.h"

#include "model/capability.h"
#include "model/places.h"

const char *capabilities_phrase(unsigned capabilities)
{
    const struct strings names = capability_names(capabilities);
    if (!names.count)
        return "no capability";
    return format("only the %s %s", names.count == 1 ? "capability" : "capabilities", join(names, ", "));
}

const char *advise_capabilities(const struct request *request, unsigned lacking)
{
    struct strings kept = {0}; /* a misspelt name would get the container refused again */
    EACH (word, request->extra_capabilities.words)
        if (capability_named(*word) || equal_nocase(*word, "all"))
            PUSH(kept, *word);
    const char *names = join(capability_names(lacking), ","), *more = join(kept, ",");
    const char *fix = format("add `--env " OWN_CAPABILITIES "=%s%s%s`", more, *more ? "," : "", names);
    if (lacking & ~request->settings->allowed_capabilities)
        return format("add %s to allowed_capabilities in " SETTINGS_PATH ", and then %s", names, fix);
    return fix;
}
