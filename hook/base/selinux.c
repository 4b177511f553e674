#include "base/selinux.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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

static unsigned long number_at(const char *class, const char *name)
{
    return strtoul(or_else(file_text(format(SELINUX_FS "/class/%s/%s", class, name), KIB), "0"), NULL, 10);
}

bool selinux_denies(const char *subject, const char *object, const char *class, const char *permission)
{
    enum {
        FIELD_ALLOWED = 0,
        FIELD_FLAGS = 5,
        FLAG_PERMISSIVE = 1
    };
    const unsigned long place = number_at(class, path_join("perms", permission));
    if (!place)
        return false;
    const unsigned long bit = 1UL << (place - 1);
    const char *question = format("%s %s %lu %lx", subject, object, number_at(class, "index"), bit);
    char answer[128] = "";
    scoped_fd const int fd = open(SELINUX_FS "/access", O_RDWR | O_CLOEXEC);
    if (fd < 0 || write(fd, question, strlen(question)) < 0 || read(fd, answer, sizeof answer - 1) < 0)
        return false;
    const struct strings fields = split(answer, BLANKS);
    return fields.count > FIELD_FLAGS && !(strtoul(fields.items[FIELD_ALLOWED], NULL, 16) & bit) &&
           !(strtoul(fields.items[FIELD_FLAGS], NULL, 16) & FLAG_PERMISSIVE);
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
