#include "tools/doctor/inside.h"

#include <unistd.h>

#include "base/file.h"
#include "model/places.h"
#include "model/settings.h"
#include "tools/doctor/cuda.h"

json_t *inside_look(void)
{
    static const char *const patterns[] = {"/dev/nvidia[0-9]*", NODE_CONTROL,       NODE_UVM, NODE_DXG, NODE_KFD,
                                           "/dev/nvmap",        "/dev/dri/renderD*"};
    struct strings open_to_us = {0}, barred = {0};
    EACH_IN_ARRAY (pattern, patterns) {
        const struct strings nodes = paths_matching(*pattern);
        EACH (node, nodes)
            strings_add_once(access(*node, R_OK | W_OK) == 0 ? &open_to_us : &barred, *node);
    }
    const struct cuda_answer cuda = cuda_ask("libcuda.so.1", settings_default.probe_timeout_ms);
    return json_pack("{s:b, s:o, s:o, s:{s:o, s:i, s:s*, s:i}}", "served", is_directory(PRIVATE_DIR), "nodes",
                     json_from_strings(open_to_us), "barred", json_from_strings(barred), "cuda", "failure",
                     json_from_text(cuda.failure), "code", cuda.code, "name", cuda.name, "gpus", cuda.gpus);
}

struct finding run_failed(const char *route, const char *cause)
{
    return (struct finding){
        .id = "run-failed",
        .severity = SEVERITY_REFUSAL,
        .summary = format("a test container got no working GPU %s", route),
        .need = "a container that gets its GPU from gpu-hook",
        .have = cause,
        .fix = "correct that cause, and any other problem that `gpu-hook doctor` lists; `gpu-hook log` "
               "has any refusal in full",
    };
}

void inside_judge(const struct host *host, bool with_cuda, const char *printed, const char *route,
                  struct findings *findings)
{
    json_t *seen = json_loads(or_else(last_of(split(printed, "\n")), ""), 0, NULL);
    const struct strings barred = json_to_strings(json_at(seen, "barred"));
    const bool has_nodes = json_array_size(json_at(seen, "nodes"));
    /* On a host with only other vendors' GPUs, nodes may be all that a container gets. */
    const bool nvidia = host->driver.state == DRIVER_READY;
    if (!json_at(seen, "served"))
        findings_add(findings, run_failed(route, format("a container that printed %s", quoted(printed))));
    else if (!has_nodes && !barred.count)
        findings_add(findings, run_failed(route, "a container without a GPU, so the engine did not run gpu-hook"));
    else if (nvidia && !json_is_true(json_at(seen, "served")))
        findings_add(findings, run_failed(route, "a container whose GPU did not come from gpu-hook"));
    else if (barred.count)
        findings_add(findings, run_failed(route, format("a container that may not open %s", join(barred, ", "))));
    else if (with_cuda)
        cuda_explain(host,
                     (struct cuda_answer){.failure = json_string_at(seen, "cuda.failure"),
                                          .code = (unsigned)json_integer_value(json_at(seen, "cuda.code")),
                                          .name = json_string_at(seen, "cuda.name"),
                                          .gpus = (unsigned)json_integer_value(json_at(seen, "cuda.gpus"))},
                     format("in a container started %s", route), findings);
}
