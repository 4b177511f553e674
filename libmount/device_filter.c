/* On cgroup v2 every attached program must allow an access, so adding a program can grant nothing. Each one is read
 * back, loaded again behind a prologue that allows our devices, and swapped for the original. */
#include "device_filter.h"

#include <errno.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "session.h"

enum {
    MOST_PROGRAMS = 64,
    RULE_LENGTH = 9
};

static int bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
    return (int)syscall(SYS_bpf, command, attributes, sizeof *attributes);
}

/* The kernel rejects unexpected non-zero bytes anywhere in the union, which an initialiser would not clear. */
#define BLANK_ATTRIBUTES(name)                                                                                         \
    union bpf_attr name;                                                                                               \
    memset(&name, 0, sizeof name)

static void free_instructions(struct bpf_insn *const *instructions)
{
    free(*instructions);
}

static struct bpf_insn load_field(size_t offset)
{
    return (struct bpf_insn){
        .code = BPF_LDX | BPF_MEM | BPF_W, .dst_reg = BPF_REG_2, .src_reg = BPF_REG_1, .off = (int16_t)offset};
}

static struct bpf_insn skip_unless(unsigned value, int16_t count)
{
    return (struct bpf_insn){.code = BPF_JMP | BPF_JNE | BPF_K, .dst_reg = BPF_REG_2, .off = count, .imm = (int)value};
}

/* Returns 1 for a read or write of this character device, and otherwise falls through with the context untouched. */
static void write_rule(struct bpf_insn *at, dev_t device)
{
    const struct bpf_insn rule[RULE_LENGTH] = {
        load_field(offsetof(struct bpf_cgroup_dev_ctx, access_type)),
        {.code = BPF_ALU | BPF_AND | BPF_K, .dst_reg = BPF_REG_2, .imm = 0xffff | BPF_DEVCG_ACC_MKNOD << 16},
        skip_unless(BPF_DEVCG_DEV_CHAR, 6),
        load_field(offsetof(struct bpf_cgroup_dev_ctx, major)),
        skip_unless(major(device), 4),
        load_field(offsetof(struct bpf_cgroup_dev_ctx, minor)),
        skip_unless(minor(device), 2),
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1},
        {.code = BPF_JMP | BPF_EXIT},
    };
    memcpy(at, rule, sizeof rule);
}

/* Returns the program's size in bytes, or 0. A kernel that blinds constants may withhold the instructions. */
static size_t read_program(int fd, struct bpf_insn *instructions, size_t size)
{
    struct bpf_prog_info info;
    memset(&info, 0, sizeof info);
    info.xlated_prog_len = (uint32_t)size;
    info.xlated_prog_insns = (uintptr_t)instructions;
    BLANK_ATTRIBUTES(query);
    query.info.bpf_fd = (uint32_t)fd;
    query.info.info_len = sizeof info;
    query.info.info = (uintptr_t)&info;
    if (bpf(BPF_OBJ_GET_INFO_BY_FD, &query) < 0)
        return 0;
    errno = EPERM;
    if (size && !info.xlated_prog_insns)
        return 0;
    return info.xlated_prog_len;
}

static bool attach(enum bpf_cmd command, int cgroup_fd, int program_fd, uint32_t flags)
{
    BLANK_ATTRIBUTES(change);
    change.target_fd = (uint32_t)cgroup_fd;
    change.attach_bpf_fd = (uint32_t)program_fd;
    change.attach_type = BPF_CGROUP_DEVICE;
    change.attach_flags = flags;
    return bpf(command, &change) == 0;
}

/* Before Linux 5.11 a program counts against the locked memory of all root's processes, which a busy host has used up.
 * The kernel then answers EPERM. */
static int load_program(const struct bpf_insn *program, size_t length)
{
    BLANK_ATTRIBUTES(load);
    load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    load.insns = (uintptr_t)program;
    load.insn_cnt = (uint32_t)length;
    load.license = (uintptr_t) "";
    int fd = bpf(BPF_PROG_LOAD, &load);
    if (fd >= 0 || errno != EPERM)
        return fd;
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
        return -1;
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY}) < 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max});
    fd = bpf(BPF_PROG_LOAD, &load);
    setrlimit(RLIMIT_MEMLOCK, &limit);
    return fd;
}

static bool extend_program(int cgroup_fd, uint32_t id, uint32_t flags, const struct graft_step *steps, size_t count,
                           struct graft_error *error)
{
    BLANK_ATTRIBUTES(lookup);
    lookup.prog_id = id;
    graft_scoped_fd const int old = bpf(BPF_PROG_GET_FD_BY_ID, &lookup);
    const size_t old_size = old < 0 ? 0 : read_program(old, NULL, 0);
    if (!old_size)
        return graft_fail(error, "cannot open the container's device filter");
    __attribute__((cleanup(free_instructions))) struct bpf_insn *program =
        malloc(count * RULE_LENGTH * sizeof *program + old_size);
    if (!program)
        return graft_fail(error, "cannot copy the container's device filter");
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].kind == GRAFT_NODE) {
            write_rule(program + length, steps[i].device);
            length += RULE_LENGTH;
        }
    }
    if (read_program(old, program + length, old_size) != old_size)
        return graft_fail(error, "cannot read the container's device filter");
    if (old_size > length * sizeof *program && memcmp(program, program + length, length * sizeof *program) == 0)
        return true; /* an earlier run's prologue */
    graft_scoped_fd const int new = load_program(program, length + old_size / sizeof *program);
    if (new < 0)
        return graft_fail(error, "cannot load the extended device filter");
    /* Attaching first leaves no moment without a filter, and unlike BPF_F_REPLACE it works before Linux 5.6. */
    if (!attach(BPF_PROG_ATTACH, cgroup_fd, new, flags))
        return graft_fail(error, "cannot attach the extended device filter");
    if ((flags & BPF_F_ALLOW_MULTI) && !attach(BPF_PROG_DETACH, cgroup_fd, old, 0))
        return graft_fail(error, "cannot detach the container's first device filter");
    return true;
}

bool graft_extend_filters(int cgroup_fd, const struct graft_step *steps, size_t count, struct graft_error *error)
{
    uint32_t ids[MOST_PROGRAMS] = {0};
    BLANK_ATTRIBUTES(list);
    list.query.target_fd = (uint32_t)cgroup_fd;
    list.query.attach_type = BPF_CGROUP_DEVICE;
    list.query.prog_ids = (uintptr_t)ids;
    list.query.prog_cnt = MOST_PROGRAMS;
    if (bpf(BPF_PROG_QUERY, &list) < 0)
        return graft_fail(error, "cannot list the container's device filters");
    for (uint32_t i = 0; i < list.query.prog_cnt; i++)
        if (!extend_program(cgroup_fd, ids[i], list.query.attach_flags, steps, count, error))
            return false;
    return true;
}
