#include "root/sharing/usage.h"

#include <pwd.h>
#include <string.h>

#include "base/child.h"
#include "base/process.h"
#include "root/host/nvml.h"
#include "root/sharing/mounted.h"
#include "root/start/register.h"
#include "root/user.h"

enum {
    MOUNTS_WAIT_MS = 5000,
    MOST_NAME = 40,
    SHORT_ID = 12,
    FULL_ID = 64
};

bool holder_has_device(json_t *holder, const struct device *device)
{
    size_t i;
    json_t *gpu;
    json_array_foreach (json_at(holder, "gpus"), i, gpu)
        if (equal(json_string_at(gpu, "id"), device_id(device)))
            return true;
    return false;
}

const char *user_label(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);
    return account ? printable(account->pw_name, MOST_NAME) : format("user %u", uid);
}

static pid_t pid_of(json_t *holder)
{
    return (pid_t)json_integer_value(json_at(holder, "pid"));
}

struct mounts_question {
    const struct host *host;
    struct candidates candidates;
    pid_t own;
};

/* Answers with an object that has the holder of each device in use, by the device's id. */
static bool read_mounts(const void *input, struct bytes *answer, struct error *error)
{
    (void)error;
    const struct mounts_question *question = input;
    json_t *holders = json_pack("[{s:i}]", "pid", question->own), *found = json_object();
    const struct uids left_out = mounted_add(holders, question->host);
    EACH (candidate, question->candidates) {
        size_t i;
        json_t *holder;
        json_array_foreach (holders, i, holder) {
            if (!holder_has_device(holder, &candidate->device))
                continue;
            const char *user = user_label((uid_t)json_integer_value(json_at(holder, "uid")));
            json_object_set_new(found, device_id(&candidate->device),
                                json_from_text(format("a container of %s (process %d)", user, pid_of(holder))));
            break;
        }
    }
    char *text = json_format(json_pack("{s:o, s:b}", "held", found, "partial", left_out.count > 0), JSON_COMPACT);
    *answer = (struct bytes){.data = text, .size = strlen(text)};
    return true;
}

static const char *note_mounts(const struct host *host, pid_t own, struct candidates candidates)
{
    const struct mounts_question question = {.host = host, .candidates = candidates, .own = own};
    const struct child_job job = {
        .work = read_mounts, .input = &question, .timeout_ms = MOUNTS_WAIT_MS, .most_bytes = MIB};
    struct bytes text;
    struct error error;
    json_t *answer = child_run(&job, &text, &error) ? json_parse_object(text, "its answer", 0, &error) : NULL;
    if (!answer)
        return format("other users' containers were not read: %s", error.message);
    EACH (candidate, candidates)
        candidate->holder = json_string_value(json_object_get(json_at(answer, "held"), device_id(&candidate->device)));
    return json_is_true(json_at(answer, "partial")) ? "a user has more mounts than there was time to read" : NULL;
}

const char *usage_note_programs(const struct host *host, unsigned timeout_ms, struct candidates candidates)
{
    struct strings uuids = {0}, pids;
    LIST(struct candidate *) asked = {0};
    EACH (candidate, candidates) {
        if (candidate->holder || candidate->device.vendor != VENDOR_NVIDIA || !candidate->device.uuid ||
            candidate->device.fault)
            continue;
        PUSH(uuids, candidate->device.uuid);
        PUSH(asked, candidate);
    }
    /* WSL2's and Jetson's NVML list no programs. */
    if (!uuids.count || host->platform != PLATFORM_LINUX)
        return NULL;
    struct error error;
    if (!nvml_programs(&host->driver, uuids, timeout_ms, &pids, &error))
        return format("NVML did not list the host's programs: %s", error.message);
    for (size_t i = 0; i < asked.count && i < pids.count; i++) {
        uint64_t pid;
        char name[MOST_NAME];
        if (!parse_number(pids.items[i], INT32_MAX, &pid))
            continue;
        const bool named = process_file((pid_t)pid, "comm", name, sizeof name);
        asked.items[i]->holder =
            format("%s (process %d)", named ? printable(trim(name), MOST_NAME) : "a program", (pid_t)pid);
    }
    return NULL;
}

const char *usage_survey(const struct host *host, unsigned nvml_timeout_ms, pid_t own, struct candidates candidates)
{
    const char *doubt = note_mounts(host, own, candidates);
    return or_else(usage_note_programs(host, nvml_timeout_ms, candidates), doubt);
}

static void note_folder(const char *folder, const char *whose, pid_t own, struct candidates candidates)
{
    const json_t *records = register_read(folder);
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        const char *id = or_else(json_string_at(record, "container"), "");
        const char *name =
            or_else(json_string_at(record, "name"), strlen(id) == FULL_ID ? copy_part(id, SHORT_ID) : id);
        EACH (candidate, candidates) {
            if (!holder_has_device(record, &candidate->device))
                continue;
            if (pid_of(record) == own)
                candidate->ours = true;
            else
                candidate->holder = format("%s container %s", whose, printable(name, MOST_NAME));
        }
    }
}

void usage_note_records(pid_t own, struct candidates candidates)
{
    const char *folder = register_folder();
    note_folder(ROOT_REGISTER, "root's", own, candidates);
    if (!equal(folder, ROOT_REGISTER))
        note_folder(folder, "your", own, candidates);
}
