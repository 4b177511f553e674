#include "base/selinux.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define ENFORCE SELINUX_FS "/enforce"

/* The policy may deny us even this look, as it does in Podman's domain. */
bool selinux_enabled(void)
{
    return access(ENFORCE, F_OK) == 0 || errno != ENOENT;
}

const char *selinux_mode(void)
{
    if (!selinux_enabled())
        return "off";
    const char *enforce = file_text(ENFORCE, KIB);
    if (!enforce)
        return "on";
    return *enforce == '1' ? "enforcing" : "permissive";
}

static bool set_own(const char *attribute, const char *label)
{
    scoped_fd const int fd = open(path_join("/proc/thread-self/attr", attribute), O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, label, strlen(label)) >= 0;
}

bool selinux_label_new_files(const char *label)
{
    return set_own("fscreate", label);
}

bool selinux_label_next_program(const char *label)
{
    return set_own("exec", label);
}
