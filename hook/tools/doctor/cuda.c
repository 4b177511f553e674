#include "tools/doctor/cuda.h"

#include "base/child.h"
#include "confined/verdict/readiness.h"
#include "confined/verdict/wsl.h"
#include "model/places.h"
#include "root/host/vendor_library.h"

#define MPS_FIX                                                                                                        \
    "read /var/log/nvidia-mps/server.log; once its clients have ended, stop MPS with `echo quit | "                    \
    "nvidia-cuda-mps-control`, and start it again"

enum {
    CUDA_SYSTEM_NOT_READY = 802
};

/* The codes are cuda.h's. */
static const struct {
    unsigned code;
    const char *meaning, *fix;
} errors[] = {
    {2, "it could not get memory or address space",
     "free some memory, and check that `ulimit -v` is unlimited; look for NVRM lines in dmesg"},
    {3, "the driver could not be initialised",
     "look for NVRM and nvidia-uvm lines in dmesg; on a host with an NVSwitch, check the fabric manager"},
    {34, "libcuda.so.1 is a toolkit's stub, and not the driver's", "install the driver's own libcuda"},
    {46, "the GPUs are busy or unavailable",
     "see the compute mode with `nvidia-smi -q -d COMPUTE`, and who holds the GPUs with `gpu-hook ps`"},
    {100, "it finds no GPU",
     "check that this user can open " NODE_CONTROL " and each GPU's node; look for NVRM lines in dmesg"},
    {101, "one of the GPUs is in a bad state", "look for Xid lines in dmesg"},
    {304, "a system call failed", "look for an AppArmor, SELinux or seccomp denial in the kernel's or the audit log"},
    {803, "libcuda and the kernel module are of different versions", "compare them in `gpu-hook info --json`"},
    {804, "libcuda is a forward-compatibility package, which these GPUs do not support",
     "remove that package from the host's library folders"},
    {805, "it cannot connect to the MPS control daemon or its server",
     "a container needs the host's /dev/shm (--ipc=host), and a daemon that root did not start serves only its own "
     "user; read /var/log/nvidia-mps/control.log, or stop MPS with `echo quit | nvidia-cuda-mps-control`"},
    {806, "a call to the MPS server failed", MPS_FIX},
    {807, "the MPS server is not ready, as after a client's fatal fault", MPS_FIX},
    {808, "the MPS server has no room for another client", MPS_FIX},
    {809, "the MPS server has no room for another connection to the GPU", MPS_FIX},
    {999, "the nvidia-uvm module may be in a bad state, as it can be after a suspend",
     "look for nvidia-uvm and Xid lines in dmesg; stop the containers that `gpu-hook ps` lists and whatever else uses "
     "CUDA, then run `modprobe -r nvidia-uvm && modprobe nvidia-uvm` as root"},
};

static const struct field answer_fields[] = {
    {FIELD(cuda_answer, code, NUMBER)}, {FIELD(cuda_answer, name, TEXT)}, {FIELD(cuda_answer, gpus, NUMBER)}, {0}};

static bool initialise(const void *path, struct bytes *packed, struct error *error)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return fail(error, "%s", dlerror());
    unsigned (*init)(unsigned), (*get_count)(unsigned *), (*get_name)(unsigned, const char **);
    BIND_SYMBOL(init, library, "cuInit");
    BIND_SYMBOL(get_count, library, "cuDeviceGetCount");
    BIND_SYMBOL(get_name, library, "cuGetErrorName");
    if (!init || !get_count || !get_name)
        return fail(error, "the library lacks the functions of libcuda");
    struct cuda_answer answer = {.code = init(0)};
    answer.code = answer.code ? answer.code : get_count(&answer.gpus);
    if (answer.code)
        get_name(answer.code, &answer.name);
    record_pack(answer_fields, &answer, packed);
    return true;
}

struct cuda_answer cuda_ask(const char *library, unsigned timeout_ms)
{
    struct cuda_answer answer = {0};
    struct bytes packed;
    struct error error;
    if (!child_run(&(struct child_job){initialise, library, timeout_ms, 8 * KIB}, &packed, &error))
        return (struct cuda_answer){.failure = error.message};
    return record_unpack(answer_fields, &packed, &answer) ? answer
                                                          : (struct cuda_answer){.failure = "its answer is damaged"};
}

static struct finding failed(const char *where, const char *cause, const char *have, const char *fix)
{
    return (struct finding){
        .id = "cuda-failed",
        .severity = SEVERITY_REFUSAL,
        .summary = format("CUDA does not start %s: %s", where, cause),
        .need = "cuInit to succeed",
        .have = have,
        .fix = fix,
    };
}

/* With a GPU in MIG mode, what CUDA counts depends on the driver's version. */
static unsigned gpus_expected(const struct host *host)
{
    unsigned count = 0;
    const struct devices gpus = devices_nvidia_gpus(host->devices);
    EACH (gpu, gpus) {
        if (gpu->mig_mode != MIG_MODE_OFF)
            return 1;
        count += !gpu->fault;
    }
    return count;
}

void cuda_explain(const struct host *host, struct cuda_answer answer, const char *where, struct findings *findings)
{
    const char *have = format("error %u%s", answer.code, answer.name ? format(", %s", answer.name) : "");
    struct finding finding = failed(where, have, have, "look for NVRM and Xid lines in dmesg");
    EACH_IN_ARRAY (known, errors)
        if (known->code == answer.code)
            finding = failed(where, known->meaning, have, known->fix);
    if (answer.code == CUDA_SYSTEM_NOT_READY)
        finding = fabric_not_ready(host, have, SEVERITY_REFUSAL);
    if (answer.failure)
        finding = failed(where, answer.failure, answer.failure,
                         starts_with(answer.failure, "no answer within")
                             ? "look for Xid lines in dmesg; if it is only slow, turn on persistence mode (`nvidia-smi "
                               "-pm 1`) or raise probe_timeout_ms in " SETTINGS_PATH
                             : format("reinstall libcuda in version %s", host->driver.version));
    if (!answer.failure && !answer.code) {
        if (answer.gpus >= gpus_expected(host))
            return;
        finding = (struct finding){
            .id = "cuda-failed",
            .severity = SEVERITY_REFUSAL,
            .summary = format("CUDA finds fewer GPUs %s than NVML does", where),
            .need = format("%u GPUs", gpus_expected(host)),
            .have = format("%u", answer.gpus),
            .fix = "look for NVRM and Xid lines in dmesg",
        };
    }
    /* WSL2 has no NVIDIA kernel module to load or to write in dmesg, and its libcuda comes from Windows. */
    if (host->platform == PLATFORM_WSL &&
        (answer.failure || strstr(finding.fix, "dmesg") || strstr(finding.fix, "modprobe")))
        finding.fix = WSL_DRIVER_FIX;
    findings_add(findings, finding);
}
