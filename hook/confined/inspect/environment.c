#include "confined/inspect/environment.h"

#include <string.h>

const struct installation *environment_records(struct environment *environment, bool whole)
{
    if (!environment->has_records)
        environment->records = installation_read(&environment->python, &environment->imports, whole);
    environment->has_records = true;
    return &environment->records;
}

/* "nvidia/dali" is imported as nvidia.dali. */
static bool is_among(struct strings names, const char *module)
{
    const struct known_package *known = known_package(module);
    EACH (name, names) {
        const char *rest = after(module, *name);
        if ((rest && (!*rest || *rest == '/')) || (known && known->users && has_word(known->users, *name)))
            return true;
    }
    return false;
}

/* Whether the command is sure to import some framework, or may do so in sources that were not read. No other
 * framework is then assumed to be used. */
static bool has_chosen_framework(const struct imports *imports)
{
    EACH (known, known_packages)
        if (known->framework && is_among(imports->sure, known->module))
            return true;
    return imports->cut_short;
}

static bool is_reached(const struct environment *environment, const char *module)
{
    const struct installed *owner = installation_owner(&environment->records, module);
    return strings_contain(environment->imports.possible, module) ||
           strings_contain(environment->indirect.packages, module) || (owner && owner->reached);
}

/* Whether the command is sure to import another module of that distribution itself. */
static bool is_imported_directly(const struct environment *environment, const struct installed *owner)
{
    EACH (module, environment->imports.sure)
        if (owner && strings_contain(owner->modules, *module))
            return true;
    return false;
}

/* Sets `use` if pip's records lead from the command's imports to the module. If they show that nothing does, sets
 * `unreached`. */
static void set_use_from_records(struct environment *environment, const char *module, bool whole,
                                 struct membership *membership)
{
    const struct installation *records = environment_records(environment, whole);
    const struct known_package *known = known_package(module);
    const char *top = copy_part(module, strcspn(module, "/"));
    const struct installed *owner = installation_owner(records, top);
    const struct strings users = split(known ? known->optional_users : NULL, " ");
    bool reached = is_reached(environment, top);
    EACH (user, users)
        reached = reached || (is_reached(environment, *user) && !strings_contain(environment->indirect.decided, *user));
    if (reached) {
        const bool own = is_imported_directly(environment, owner);
        const bool sure = own && strings_contain(environment->indirect.packages, top);
        membership->use = sure ? USE_SURE : USE_POSSIBLE;
        membership->dependency = !own && !known;
    } else if (owner && records->complete) {
        membership->unreached = format("the Python package %s", owner->id.name);
    }
}

struct membership environment_membership(struct environment *environment, const char *module, bool whole)
{
    const struct imports *imports = &environment->imports;
    const struct known_package *known = known_package(module);
    const bool framework = known && known->framework, sure = is_among(imports->sure, module);
    struct membership membership = {.package = module,
                                    .other_python = environment->role == ROLE_OTHER,
                                    .warns = environment->role != ROLE_OTHER,
                                    .imported = framework && is_among(imports->possible, module)};
    if (sure)
        membership.use = USE_SURE;
    else if (is_among(imports->possible, module) || imports->interactive)
        membership.use = USE_POSSIBLE;
    else if (whole || (framework && environment->role == ROLE_RUN && !has_chosen_framework(imports)))
        set_use_from_records(environment, module, whole, &membership);

    /* With no script to read, we assume that the Python is there to run its frameworks. */
    const bool presumed = membership.use == USE_POSSIBLE || environment->role == ROLE_BESIDE || imports->absent.count;
    if (sure || (framework && presumed && !has_chosen_framework(imports)))
        membership.reach = environment->python.reach;
    return membership;
}
