#include "confined/verdict/verdict.h"
#include "fuzz.h"
#include "root/grant/grant.h"
#include "root/request/read.h"

/* Each line of the input is a variable, such as CUDA_VISIBLE_DEVICES=1. The host has two GPUs of each vendor. */
void fuzz_visible(struct bytes input)
{
    struct container container = {.id = "fuzz", .env = split("GPU_HOOK_DEVICES=all", " ")};
    const struct request request = request_read(&container, &settings_default);
    struct host host;
    EXPECT(host_assume(split("75 90", " "), "550.54.14", NULL, &host, &(struct error){0}) &&
           host_assume_amd(split("1031 90a", " "), &host, &(struct error){0}));
    host.assumed = input.size % 2;
    EACH (device, host.devices)
        device->uuid = device->gfx ? format("abc%u", device->index) : format("GPU-123%u", device->index);

    struct inspection inspection = {.env = split(input.data, "\n")};
    struct component cuda = {"program", "/a", .membership = {"/a", "/a", "a", .use = USE_SURE}, BUILD_CUDA,
                             .kernels.real = true};
    struct component rocm = {"program", "/b", .membership = {"/b", "/b", "b", .use = USE_SURE}, BUILD_ROCM,
                             .amd.present = true};
    PUSH(cuda.kernels.targets, {90, .real = true});
    offload_add_target("gfx1030", &rocm.amd);
    PUSH(inspection.components, cuda);
    PUSH(inspection.components, rocm);
    const struct grant grant = grant_make(&request, &host);
    EXPECT(grant.devices.count == host.devices.count);
    const struct verdict verdict =
        verdict_reach(&(struct situation){&request, &host, &(struct image){0}, &inspection}, &grant);
    EXPECT(verdict.outcome != OUTCOME_CANNOT_RUN || verdict.findings.count);
    EACH (finding, verdict.findings)
        EXPECT(finding->summary && finding->fix);
}
