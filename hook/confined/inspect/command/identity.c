#include "confined/inspect/command/identity.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "confined/inspect/map.h"
#include "confined/inspect/owners.h"
#include "confined/inspect/readable.h"
#include "confined/inspect/symbols.h"

#define APK_RECORD "/lib/apk/db/installed"
#define MOST_PROGRAM_BYTES (256 * MIB)
#define MOST_SUITE_BYTES (16 * MIB)

/* The programs that images often get without a package manager. Any one of the marks will do. */
static const struct signature {
    const char *names;
    const char *marks; /* separated by "|" */
    bool exported;     /* the marks are symbols, which the program defines or takes from its library */
} signatures[] = {
    {"python", "Py_BytesMain|Py_Main", .exported = true},
    {"node nodejs", "_ZN4node5StartEiPPc", .exported = true},
    {"bash sh", "GNU bash"},
    {"dash sh", "Bad substitution"},
    {"tini tini-static docker-init", "TINI_VERBOSITY|TINI_KILL_PROCESS_GROUP"},
    {"dumb-init", "DUMB_INIT_SETSID"},
    {"catatonit podman-init", "catatonit"},
    {"gosu su-exec", "user-spec command"},
    {"mpirun mpiexec", "orterun|prterun|HYDRA_|I_MPI_"},
    {"conda mamba micromamba", "libmamba|from conda.cli|from mamba.mamba"},
    {"uv", "UV_PROJECT_ENVIRONMENT"},
    {"pixi", "PIXI_PROJECT_MANIFEST"},
    {"poetry pipenv pdm hatch", "from poetry.|from pipenv|from pdm.|from hatch."},
    {"npm npx", "../lib/cli.js|../lib/npm.js|corepack"},
    {"yarn pnpm", "yarn.js|/lib/cli|pnpm.cjs|pnpm.mjs|corepack"},
    {"awk grep sed tar find xargs", "GNU Awk|GNU grep|GNU sed|GNU tar|GNU findutils"},
    {"curl", "curl --help"},
    {"ldconfig", "ld.so.conf"},
    {"jq", "jq - commandline JSON processor"},
    {"nvidia-smi", "NVIDIA-SMI"},
    {"rocminfo", "HSA System Attributes"},
};

/* Suites of small tools, each of which does what its name says. */
static const char suite_marks[] = "GNU coreutils|BusyBox v|util-linux|uutils";
/* RPM's database is not read. Instead we look for the name of the debug file that rpmbuild writes into each program. */
static const char rpm_marks[] = ".x86_64.debug|.aarch64.debug";

bool is_in_system_folder(const char *path)
{
    return has_word("/bin /sbin /usr/bin /usr/sbin", path_parent(path));
}

bool is_shell_name(const char *name)
{
    return has_word("sh bash dash ash zsh ksh", name);
}

bool is_python_name(const char *name)
{
    const char *rest = after(name, "python");
    rest = rest ? rest + strspn(rest, DIGITS ".") : NULL;
    return rest && (!*rest || (islower((unsigned char)*rest) && !rest[1])); /* python3.6m, python3.13t */
}

static bool holds_any(const char *path, const char *marks)
{
    const struct strings texts = split(marks, "|");
    EACH (text, texts)
        if (file_text_after(path, *text, 0))
            return true;
    return false;
}

/* Looks the symbols up in the ELF hash table, so that a start need not search an interpreter of 100 MB. */
static bool defines_any(const char *path, const char *marks)
{
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    struct object object;
    if (fd < 0 || !object_read(fd, &object))
        return false;
    const struct symbol_table table = symbols_map(fd, &object);
    const struct strings names = split(marks, "|");
    bool defined = false;
    EACH (name, names)
        defined = defined || symbols_define(&table, fd, &object, *name);
    symbols_unmap(&table);
    return defined;
}

static bool has_signature(const char *name, const char *real)
{
    EACH_IN_ARRAY (signature, signatures) {
        if (!has_word(signature->names, is_python_name(name) ? "python" : name))
            continue;
        if ((signature->exported && defines_any(real, signature->marks)) || holds_any(real, signature->marks))
            return true;
    }
    return false;
}

/* In apk's record, an "F:" line names a folder, and the "R:" lines after it name the files there. */
static bool apk_owns(const char *real)
{
    const struct strings lines = split(file_text(APK_RECORD, READABLE_RECORD_BYTES), "\n");
    const char *folder = "", *name = path_name(real);
    EACH (line, lines) {
        folder = or_else(after(*line, "F:"), folder);
        if (equal(after(*line, "R:"), name) && equal(path_real(format("/%s/%s", folder, name)), real))
            return true;
    }
    return false;
}

/* Within one distribution or conda prefix, a name in the folder of programs means one program. Elsewhere a package may
 * give its files any names. */
static bool is_packaged(const char *real, bool searchable)
{
    struct owner_query query = {0};
    PUSH(query.files, real);
    if (is_in_system_folder(real) && ((searchable && holds_any(real, rpm_marks)) || apk_owns(real)))
        return true;
    if (equal(path_name(path_parent(real)), "bin"))
        PUSH(query.prefixes, path_parent(path_parent(real)));
    void *owners = owners_read(&query);
    const struct owner *owner = map_value(&owners, real);
    return owner && (equal(owner->manager, "conda") || is_in_system_folder(real));
}

/* A link can give any program any name. Distributions themselves link only sh, and their alternatives, such as awk. */
static bool keeps_its_name(const char *name, const char *real)
{
    const char *own = path_name(real);
    return equal(name, own) || (is_shell_name(name) && is_shell_name(own)) ||
           equal(path_real(path_join("/etc/alternatives", name)), real);
}

bool identity_is_confirmed(const char *path)
{
    const char *name = path_name(path), *real = path_real(path);
    struct stat status;
    if (!file_status(real, &status) || (uint64_t)status.st_size > MOST_PROGRAM_BYTES)
        return false;
    const bool small = (uint64_t)status.st_size <= MOST_SUITE_BYTES, named = keeps_its_name(name, real);
    /* busybox and coreutils are multi-call programs: one file that acts by the name it is called by. */
    if (small && equal(path_name(real), "busybox"))
        return holds_any(real, "BusyBox v");
    if (small && equal(path_name(real), "coreutils"))
        return holds_any(real, suite_marks);
    if (has_signature(name, real) || (small && named && holds_any(real, suite_marks)))
        return true;
    return named && is_packaged(real, small);
}
