/* Says what is wrong with this host and its engines, and how to mend each thing. */
#include "root/cli/command.h"
#include "root/host/probe.h"
#include "root/start/report.h"
#include "tools/doctor/bug_report.h"
#include "tools/doctor/compat.h"
#include "tools/doctor/confinement.h"
#include "tools/doctor/inside.h"
#include "tools/doctor/node_checks.h"
#include "tools/doctor/test_run.h"
#include "tools/engine/diagnosis.h"
#include "tools/engine/engines.h"
#include "tools/engine/rootless_docker.h"

struct check {
    const char *name;
    struct findings findings;
};

struct checks {
    struct check *items;
    size_t count;
    struct strings notes;
};

/* Valid until the next call. */
static struct findings *begin(struct checks *checks, const char *name)
{
    PUSH(*checks, {name});
    return &checks->items[checks->count - 1].findings;
}

static struct checks examine(const struct host *host, const struct settings *settings, bool for_report)
{
    struct checks checks = {0};
    diagnose_settings(begin(&checks, "settings"));
    check_host(host, settings, !for_report, begin(&checks, "host"), &checks.notes);
    if (can_check_cuda(host))
        check_cuda(host, settings, begin(&checks, "cuda"), &checks.notes);
    const bool cuda_starts = can_check_cuda(host) && !checks.items[checks.count - 1].findings.count;
    if (host->driver.compats.count) {
        struct findings found = {0};
        check_compats(host, settings, cuda_starts, &found, &checks.notes);
        if (cuda_starts || found.count) /* a package that could not be tried is not "ok" */
            *begin(&checks, "compat") = found;
    } else {
        note_missing_compat(host, settings, &checks.notes);
    }
    struct findings *access = begin(&checks, "access");
    diagnose_nodes(host, access);
    check_confinement(host, settings, access);
    diagnose_cdi(host, settings, begin(&checks, "cdi"));
    for (const struct engine *const *engine = engines; *engine; engine++)
        if (engine_installed(*engine))
            diagnose_engine(*engine, begin(&checks, (*engine)->name));
    if (engine_installed(&engine_rootless_docker))
        diagnose_engine(&engine_rootless_docker, begin(&checks, engine_rootless_docker.name));
    const char *note = for_report ? NULL : rootless_docker_note();
    if (note)
        PUSH(checks.notes, note);
    return checks;
}

static const char *state(const struct check *check)
{
    return findings_refuse(check->findings) ? "problem" : check->findings.count ? "warning" : "ok";
}

/* The other checks quote settings files and engines, and with them perhaps a proxy's password. */
static json_t *findings_for_report(const struct check *check)
{
    json_t *findings = findings_to_json(check->findings);
    if (equal(check->name, "host") || equal(check->name, "cuda") || equal(check->name, "access"))
        return findings;
    json_t *bare = json_array();
    for (size_t i = 0; i < json_array_size(findings); i++)
        json_array_append_new(bare,
                              json_pack("{s:O, s:O, s:s}", "id", json_at(json_array_get(findings, i), "id"), "severity",
                                        json_at(json_array_get(findings, i), "severity"), "check", check->name));
    return bare;
}

static json_t *summarize(const struct checks *checks, bool for_report)
{
    json_t *states = json_object(), *findings = json_array();
    bool healthy = true;
    EACH (check, *checks) {
        json_object_set_new(states, check->name, json_string(state(check)));
        json_array_extend(findings, for_report ? findings_for_report(check) : findings_to_json(check->findings));
        healthy = healthy && !findings_refuse(check->findings);
    }
    return json_pack("{s:b, s:o, s:o, s:o}", "healthy", healthy, "checks", states, "findings", findings, "notes",
                     json_from_strings(checks->notes));
}

static void print_checks(const struct checks *checks, const json_t *findings)
{
    EACH (check, *checks)
        printf("%-11s %s\n", check->name, state(check));
    EACH (note, checks->notes)
        printf("%s%s\n", note == checks->notes.items ? "\n" : "", *note);
    printf("%s%s", json_array_size(findings) ? "\n" : "", problems_text(findings, stdout));
}

static enum status run(const struct invocation *invocation)
{
    if (option_value(invocation, "inside")) {
        puts(json_format(inside_look(), JSON_COMPACT));
        return STATUS_OK;
    }
    struct error error;
    const char *named = option_value(invocation, "run");
    const struct engine *engine = named ? engine_by_name(trim(named)) : NULL;
    if (named && !engine)
        return command_misused(invocation->command,
                               format("--run takes an engine's name, such as docker or podman, not %s", quoted(named)));
    if (engine && engine->is_launcher)
        return command_misused(invocation->command, format("--run cannot start a container for %s", engine->name));
    if (engine && engine->per_user)
        return command_misused(invocation->command,
                               "use --run docker, which tries the daemon that your docker command uses");
    if (engine && engine != &engine_docker && !(engine = engine_meant(engine, &(const char *){NULL}, false, &error)))
        return command_failed(&error);

    struct settings settings;
    settings_load(NULL, &settings, &(struct error){0});
    const struct host host = host_examine(&settings, needs_everything);
    const bool for_report = option_value(invocation, "report");
    struct checks checks = examine(&host, &settings, for_report);
    if (engine)
        test_run(engine, &host, &settings, begin(&checks, "run"), &checks.notes);
    json_t *summary = summarize(&checks, for_report);
    if (for_report || option_value(invocation, "json"))
        print_json(for_report ? bug_report(&host, &settings, summary) : summary);
    else
        print_checks(&checks, json_at(summary, "findings"));
    return json_is_true(json_at(summary, "healthy")) ? STATUS_OK : STATUS_REFUSED;
}

COMMAND(.name = "doctor", .operands = "",
        .summary = "Says what is wrong with this host and its engines, and how to fix it",
        .options =
            (const struct option_spec[]){
                {"run", "ENGINE", "also start real containers in ENGINE, from a tiny image made for it"},
                {"report", NULL, "print what a bug report needs, as JSON without secrets"},
                {"inside", NULL, "run by --run in its container: print what that was given"},
                {OPTION_JSON},
                {0}},
        .run = run);
