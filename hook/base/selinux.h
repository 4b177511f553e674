/* What the kernel says of SELinux, and the labels of files and programs. */
#pragma once

#include <stdbool.h>

#define SELINUX_FS "/sys/fs/selinux"
#define SELINUX_ATTRIBUTE "security.selinux"

/* Whether a policy is loaded, enforcing or not. */
bool selinux_enabled(void);
/* "off", "permissive", "enforcing" or, where the policy does not let us look, "on". */
const char *selinux_mode(void);
/* Whether the policy would stop a process with the label `subject`. False when the kernel does not say. */
bool selinux_denies(const char *subject, const char *object, const char *class, const char *permission);
/* The label of the files that this thread makes from now on. "" leaves it to the policy again. */
bool selinux_label_new_files(const char *label);
/* The label that this thread takes when it runs a program. False if the policy has no such label. */
bool selinux_label_next_program(const char *label);
