#include "tools/cli/check_hosts.h"

#include "base/version.h"
#include "model/compat.h"
#include "tools/fleet/fleet.h"

#define LIST_SEPARATORS ",;" BLANKS

struct host_options {
    struct strings saved, models, compats;
    const char *sms, *gfx;
    struct assumptions given;
};

static const char *trimmed_option(const struct invocation *invocation, const char *name)
{
    const char *value = option_value(invocation, name);
    return value ? trim(value) : NULL;
}

static const char *conflict_in(const struct invocation *invocation, const struct host_options *options)
{
    const bool by_name = option_value(invocation, "gpu"), by_number = options->sms || options->gfx;
    if ((options->saved.count > 0) + by_name + by_number > 1)
        return "give only one of --host, --gpu, and --sm or --gfx";
    if (by_name && !options->models.count)
        return "--gpu needs a name, such as A100 or rtx4090";
    if (options->sms && !options->given.driver)
        return "give both --sm and --driver";
    if ((options->given.driver || options->given.brand) && !options->saved.count && !by_name && !options->sms)
        return "--driver and --brand go with --gpu, --sm or the nodes of --host";
    if (option_value(invocation, "compat") && (options->saved.count || !options->given.driver))
        return "--compat goes with --driver, and --gpu or --sm; a saved host or a node lists its own packages";
    if (option_value(invocation, "compat") && !options->compats.count)
        return "--compat needs a CUDA version, such as 13.1";
    if (options->given.driver && !version_valid(options->given.driver))
        return format("\"%s\" is not a driver version such as 550.54.14", options->given.driver);
    return NULL;
}

/* A package works only on some brands, and a GPU's sm seldom tells its brand. */
static bool assume_compats(struct strings versions, struct host *host, struct error *error)
{
    EACH (gpu, host->devices)
        if (versions.count && gpu->vendor == VENDOR_NVIDIA && !gpu->brand && !compat_suits_any_brand(gpu->sm))
            return fail(error,
                        "--compat needs --brand or --gpu, since not every sm_%u GPU supports the package: the brand "
                        "is nvidia or tesla for a data-centre GPU",
                        gpu->sm);
    EACH (version, versions)
        if (!compat_assume(*version, &host->driver, error))
            return false;
    return true;
}

/* Each name is a host of its own, since a fleet's machines seldom mix them. */
static bool add_named(const struct host_options *options, struct fleet *fleet, struct error *error)
{
    EACH (name, options->models) {
        struct gpu_model model;
        struct host *host = allocate(1, sizeof *host);
        if (!gpu_model_find(*name, &model, error))
            return fail(error, "%s; for any other, give --sm or --gfx", error->message);
        if (!model.gfx && !options->given.driver)
            return fail(error, "--gpu %s needs --driver too, such as --driver 550; nvidia-smi shows it", *name);
        if (!host_assume_model(&model, 1, options->given, host, error) ||
            !assume_compats(options->compats, host, error))
            return false;
        PUSH(fleet->hosts, {*name, host});
    }
    return true;
}

/* These GPUs are all in one host. */
static bool add_numbered(const struct host_options *options, struct fleet *fleet, struct error *error)
{
    struct host *host = allocate(1, sizeof *host);
    if (options->sms &&
        !host_assume(split(options->sms, LIST_SEPARATORS), options->given.driver, options->given.brand, host, error))
        return false;
    if (options->gfx && !host_assume_amd(split(options->gfx, LIST_SEPARATORS), host, error))
        return false;
    if (!assume_compats(options->compats, host, error))
        return false;
    if (host->assumed)
        PUSH(fleet->hosts, {"assumed host", host});
    return true;
}

enum status check_choose_hosts(const struct invocation *invocation, struct fleet *fleet)
{
    const struct host_options options = {
        .saved = option_values(invocation, "host"),
        .models = split(join(option_values(invocation, "gpu"), ","), ",;\n"),
        .compats = split(join(option_values(invocation, "compat"), ","), LIST_SEPARATORS),
        .sms = option_value(invocation, "sm"),
        .gfx = option_value(invocation, "gfx"),
        .given = {.driver = trimmed_option(invocation, "driver"), .brand = trimmed_option(invocation, "brand")}};
    const char *conflict = conflict_in(invocation, &options);
    struct error error;
    if (conflict)
        return command_misused(invocation->command, conflict);
    if (!add_named(&options, fleet, &error) || !add_numbered(&options, fleet, &error))
        return command_misused(invocation->command, error.message);
    if (!fleet_load(options.saved, options.given, fleet, &error))
        return error.code == FLEET_MISUSED ? command_misused(invocation->command, error.message)
                                           : command_failed(&error);
    if (!fleet->hosts.count)
        PUSH(fleet->hosts, {"this host", .processor = image_processor});
    return STATUS_OK;
}
