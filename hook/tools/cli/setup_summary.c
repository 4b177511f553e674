#include "tools/cli/setup_summary.h"

#include <stdio.h>
#include <string.h>

#include "root/start/report.h"
#include "tools/engine/engines.h"
#include "tools/engine/toml_edit.h"

enum {
    MOST_LINE = 400
};

static void print_lines(char sign, const char *const *from, const char *const *to)
{
    for (; from < to; from++)
        printf("    %c %s\n", sign, printable(copy_part(*from, strcspn(*from, "\r\n")), MOST_LINE));
}

static void print_difference(const struct change *change)
{
    const struct strings old = lines_of(change->current), new = lines_of(change->wanted);
    size_t done = 0;
    EACH (line, old) {
        size_t match = done;
        while (match < new.count && !equal(new.items[match], *line))
            match++;
        if (match == new.count) {
            print_lines('-', line, line + 1);
            continue;
        }
        print_lines('+', new.items + done, new.items + match);
        done = match + 1;
    }
    if (new.count)
        print_lines('+', new.items + done, new.items + new.count);
}

static size_t print_changes(const struct changes *changes, bool dry_run, bool verbose)
{
    size_t count = 0;
    EACH (item, changes->files) {
        const struct change *change = *item;
        if (!change_pending(change))
            continue;
        count++;
        const char *verb = !change->wanted ? "remove" : change->current ? "change" : "create";
        const bool link = change->kind == CHANGE_LINK && change->wanted;
        printf(dry_run ? "would %s %s%s\n" : "%sd %s%s\n", verb, printable(change->path, MOST_LINE),
               link ? format(" -> %s", printable(change->wanted, MOST_LINE)) : "");
        for (size_t i = 0; change->wanted && i < change->purpose.count; i++)
            printf("  + %s\n", printable(change->purpose.items[i], MOST_LINE));
        if (verbose && change->wanted && !link)
            print_difference(change);
    }
    return count;
}

void setup_print_findings(struct findings findings)
{
    fflush(stdout);
    fputs(problems_text(findings_to_json(findings), stderr), stderr);
}

void setup_summarize(const struct wiring *wiring, struct engine_opinion opinion, bool dry_run, bool verbose)
{
    const struct engine *engine = wiring->engine;
    const bool undo = wiring->purpose == WIRING_UNDO;
    const size_t own = print_changes(&wiring->changes, dry_run, verbose);
    const size_t count = own + print_changes(&wiring->shared, dry_run, verbose);
    if (wiring->mended)
        puts(wiring->mended);
    else if (!count && undo && wiring->recorded)
        printf("%s is undone; its files were already restored, or another engine still needs them\n", engine->name);
    else if (!count)
        printf("%s is %s; nothing to change\n", engine->name, undo ? "not set up" : "already set up");
    if (own && opinion.verdict == ENGINE_ACCEPTS)
        printf("%s accepts these settings\n", engine->name);
    else if (own && !undo && opinion.verdict == ENGINE_NOT_ASKED && opinion.text)
        printf("%s has not checked these settings: %s\n", engine->name, printable(opinion.text, MOST_LINE));
    if (count && wiring->promise && !findings_refuse(wiring->findings))
        puts(wiring->promise);
    for (size_t i = 0; count && i < wiring->effects.count; i++)
        printf("%s\n", wiring->effects.items[i]);
}

void setup_conclude(const struct wiring *wiring, bool dry_run)
{
    const struct engine *engine = wiring->engine;
    setup_print_findings(wiring->findings);
    if (engine->restart && wiring_needs_restart(wiring)) {
        if (engine->restart_cost)
            printf("Restarting %s %s.\n", engine->name, engine->restart_cost);
        printf("%s restart %s: %s\n", dry_run ? "then" : "now", engine->name, engine->restart);
    } else if (wiring->purpose == WIRING_SET_UP && !findings_refuse(wiring->findings)) {
        puts("now check the host: gpu-hook doctor");
    }
}
