#include "confined/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/capability.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "confined/seccomp.h"
#include "confined/tree/client.h"

/* Linux 5.12's mount interface, spelt out because older C libraries lack it. The numbers hold on every processor. */
enum {
    CALL_OPEN_TREE = 428,
    CALL_MOUNT_SETATTR = 442,
    TREE_CLONE = 1,
    TREE_RECURSIVE = 0x8000
};
struct mount_attributes {
    uint64_t set, clear, propagation, user_namespace;
};
#define INERT (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC)

static size_t most_heap_bytes = 512 * MIB;

void sandbox_allow_heap(size_t more_bytes)
{
    most_heap_bytes += more_bytes;
}

/* Both namespaces are opened before either is joined, because the container's process may be out of reach from inside
 * its user namespace. */
static bool join_namespaces(int process_fd, struct error *error)
{
    scoped_fd const int users = openat(process_fd, "ns/user", O_RDONLY | O_CLOEXEC);
    scoped_fd const int mounts = openat(process_fd, "ns/mnt", O_RDONLY | O_CLOEXEC);
    struct stat theirs, ours;
    if (users < 0 || mounts < 0 || fstat(users, &theirs) < 0 || stat("/proc/self/ns/user", &ours) < 0)
        return fail_errno(error, "cannot open the container's namespaces");
    if (theirs.st_ino != ours.st_ino && setns(users, CLONE_NEWUSER) < 0)
        return fail_errno(error, "cannot join the container's user namespace");
    if (setns(mounts, CLONE_NEWNS) < 0)
        return fail_errno(error, "cannot join the container's mount namespace");
    return true;
}

/* Ends with the root as the working directory, in namespaces where this process may mount and chroot. */
static bool reach_root(const struct sandbox *sandbox, struct error *error)
{
    if (sandbox->process_fd >= 0 && !join_namespaces(sandbox->process_fd, error))
        return false;
    if (fchdir(sandbox->root_fd) < 0)
        return fail_errno(error, "cannot enter the root file system");
    if (sandbox->process_fd < 0 && geteuid() != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
        return fail_errno(error, "cannot create a user namespace");
    return true;
}

static bool remount_inert(const char *mount_point, struct error *error)
{
    if (mount(NULL, mount_point, NULL, MS_REMOUNT | MS_BIND | INERT, NULL) == 0)
        return true;
    /* A mount that a later one hides cannot be named, nor reached. */
    if (errno == ENOENT || errno == EINVAL || errno == EACCES)
        return true;
    return fail_errno(error, "cannot make %s read-only", mount_point);
}

static bool remount_each_inert(struct error *error)
{
    char root[PATH_MAX];
    if (unshare(CLONE_NEWNS) < 0)
        return fail_errno(error, "cannot make a private copy of the root file system's mounts");
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return fail_errno(error, "cannot stop the copied mounts from propagating");
    /* The root must be a mount of its own to get flags of its own. */
    if (!getcwd(root, sizeof root) || mount(".", ".", NULL, MS_BIND | MS_REC, NULL) < 0)
        return fail_errno(error, "cannot bind the root file system onto itself");
    if (chdir(root) < 0)
        return fail_errno(error, "cannot enter the root file system");
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return fail_errno(error, "cannot read the mount table");
    bool done = true;
    for (const struct mntent *entry; done && (entry = getmntent(table));)
        if (path_within(entry->mnt_dir, root))
            done = remount_inert(entry->mnt_dir, error);
    endmntent(table);
    return done;
}

/* This process is outside the container's device cgroup, and opening a device can be enough to arm a watchdog. So it
 * works in a copy of the mounts where no node opens. The copy's descriptor stays open, because closing it would detach
 * its submounts. */
static bool make_root_inert(struct error *error)
{
    const int tree = (int)syscall(CALL_OPEN_TREE, AT_FDCWD, ".", TREE_CLONE | TREE_RECURSIVE | O_CLOEXEC);
    const struct mount_attributes attributes = {.set = INERT, .propagation = MS_PRIVATE};
    if (tree < 0 ||
        syscall(CALL_MOUNT_SETATTR, tree, "", AT_EMPTY_PATH | TREE_RECURSIVE, &attributes, sizeof attributes) < 0) {
        close_fd(&tree);
        return remount_each_inert(error);
    }
    if (fchdir(tree) < 0)
        return fail_errno(error, "cannot enter the root file system");
    return true;
}

static bool become_user(const struct credentials *user, struct error *error)
{
    /* A rootless container's namespace may forbid setgroups; the groups are then the caller's, as the container's are.
     */
    if (setgroups(user->groups.count, user->groups.items) < 0 && errno != EPERM)
        return fail_errno(error, "cannot take the container's groups");
    if (setresgid(user->gid, user->gid, user->gid) < 0)
        return fail_errno(error, "cannot act as group %u", user->gid);
    if (setresuid(user->uid, user->uid, user->uid) < 0)
        return fail_errno(error, "cannot act as user %u", user->uid);
    return true;
}

static void free_capabilities(const cap_t *capabilities)
{
    cap_free(*capabilities);
}
#define scoped_capabilities __attribute__((cleanup(free_capabilities)))

static bool die_with_parent(struct error *error)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return fail_errno(error, "cannot arrange to die with the hook");
    return true;
}

/* Capabilities are a thread's own, and this drops only the calling thread's. */
static bool drop_capabilities(struct error *error)
{
    scoped_capabilities cap_t none = cap_init();
    if (!none || cap_set_proc(none) < 0)
        return fail_errno(error, "cannot drop capabilities");
    /* We now have the container's user, whose other processes must not be able to trace us. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_errno(error, "cannot forbid tracing");
    /* A change of user clears the death signal. */
    return die_with_parent(error);
}

static bool limit_memory(struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) < 0)
        return fail_errno(error, "cannot read the memory limit");
    if (limit.rlim_cur > most_heap_bytes)
        limit.rlim_cur = most_heap_bytes;
    limit.rlim_max = limit.rlim_cur;
    if (setrlimit(RLIMIT_DATA, &limit) < 0)
        return fail_errno(error, "cannot limit memory");
    return true;
}

static bool confine(enum seccomp_filter filter, struct error *error)
{
    return limit_memory(error) && drop_capabilities(error) && seccomp_confine(filter, error);
}

bool sandbox_enter(const struct sandbox *sandbox, struct error *error)
{
    struct stat root;
    if (sandbox->process_fd < 0 && fstat(sandbox->root_fd, &root) == 0 && S_ISSOCK(root.st_mode))
        return seccomp_confine(FILTER_HANDLE_GUARD, error) && confine(FILTER_TREE_READER, error) &&
               tree_attach(sandbox->root_fd, error);
    /* With no container to join, an ordinary user has no other identity to take. */
    const bool change_user = sandbox->process_fd >= 0 || geteuid() == 0;
    if (!reach_root(sandbox, error))
        return false;
    close_fd(&sandbox->root_fd);
    close_fd(&sandbox->process_fd);
    file_keep_to_image();
    if (!make_root_inert(error))
        return false;
    if (chroot(".") < 0)
        return fail_errno(error, "cannot change root");
    if (change_user && !become_user(&sandbox->user, error))
        return false;
    return confine(FILTER_IMAGE_READER, error);
}

bool sandbox_enter_bare(struct error *error)
{
    return confine(FILTER_BARE, error);
}

bool sandbox_enter_file_reader(struct error *error)
{
    return confine(FILTER_FILE_READER, error);
}

bool sandbox_enter_unpacker(struct error *error)
{
    return confine(FILTER_UNPACKER, error);
}

bool sandbox_enter_folder_server(const struct credentials *user, struct error *error)
{
    if (geteuid() == 0 && !become_user(user, error))
        return false;
    return confine(FILTER_FOLDER_SERVER, error);
}

bool sandbox_enter_store_server(struct error *error)
{
    scoped_capabilities cap_t held = cap_get_proc();
    cap_flag_value_t admin;
    if (!held || cap_get_flag(held, CAP_SYS_ADMIN, CAP_EFFECTIVE, &admin) < 0)
        return fail_errno(error, "cannot read our capabilities");
    /* Without CAP_SYS_ADMIN the kernel hides overlayfs's "opaque" attribute, so files that a layer has removed would
     * reappear. */
    if (admin != CAP_SET)
        return fail(error, "reading an overlay store takes CAP_SYS_ADMIN");
    return die_with_parent(error) && limit_memory(error) && seccomp_confine(FILTER_STORE_SERVER, error);
}
