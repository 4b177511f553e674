#include "fuzz.h"

#include <string.h>

#include "confined/verdict/verdict.h"
#include "root/grant/grant.h"
#include "root/request/read.h"

fuzz_target *fuzz_target_named(const char *name)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {{"answer", fuzz_answer},
                   {"devices", fuzz_devices},
                   {"toml", fuzz_toml},
                   {"fatbin", fuzz_fatbin},
                   {"ldcache", fuzz_ldcache},
                   {"metadata", fuzz_metadata},
                   {"proc", fuzz_proc},
                   {"requirements", fuzz_requirements},
                   {"sm", fuzz_sm},
                   {"offload", fuzz_offload},
                   {"kpack", fuzz_kpack},
                   {"script", fuzz_script},
                   {"imports", fuzz_imports},
                   {"visible", fuzz_visible},
                   {"literals", fuzz_literals},
                   {"records", fuzz_records},
                   {"sources", fuzz_sources},
                   {"javascript", fuzz_javascript}};
    EACH_IN_ARRAY (target, targets)
        if (equal(target->name, name))
            return target->run;
    return NULL;
}

static bool has_control_character(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            return true;
    return false;
}

void fuzz_judge(const char *variable, const char *value)
{
    struct container container = {.id = "fuzz"};
    PUSH(container.env, "NVIDIA_VISIBLE_DEVICES=all");
    PUSH(container.env, format("%s=%s", variable, value));
    const struct settings settings = settings_default;
    const struct request request = request_read(&container, &settings);
    struct host host;
    EXPECT(host_assume(split("75 90", " "), "550.54.14", "tesla", &host, &(struct error){0}));

    const struct grant grant = grant_make(&request, &host);
    const struct verdict verdict = verdict_reach(&(struct situation){&request, &host, &(struct image){0}}, &grant);
    EXPECT(!grant.refused || findings_refuse(verdict.findings));
    const json_t *shown = findings_to_json(verdict.findings);
    EXPECT(json_array_size(shown) == verdict.findings.count);
    for (size_t i = 0; i < verdict.findings.count; i++) {
        const struct strings keys = split("summary need have fix", " ");
        EACH (key, keys) {
            const char *text = json_string_value(json_object_get(json_array_get(shown, i), *key));
            EXPECT(text && *text && !has_control_character(text));
        }
    }
}
