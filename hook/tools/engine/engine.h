/* The engines that gpu-hook can be wired into. Each has a file that says what its wiring is. `setup` writes that;
 * `doctor` compares it with what is there. */
#pragma once

#include "model/finding.h"
#include "model/places.h"
#include "model/settings.h"
#include "root/route/programs.h"
#include "tools/engine/changes.h"
#include "tools/engine/daemon.h"

/* Our name among an engine's runtimes, and NVIDIA's, which existing commands and pod specs use. */
#define RUNTIME_NAME "gpu-hook"
#define NVIDIA_RUNTIME_NAME "nvidia"
/* What Docker's --gpus runs. It is ahead of /usr/bin on the daemon's PATH, and in no package's way. */
#define DOCKER_HOOK_LINK "/usr/local/bin/" NVIDIA_HOOK
#define ROOTLESS_DOCKER_RESTART "systemctl --user restart docker"

struct wiring_options {
    bool make_default;    /* of the engine's runtimes */
    bool replace;         /* take over the names that NVIDIA's toolkit holds */
    bool nri;             /* the NRI plugin in place of handlers */
    const char *strategy; /* of the Kubernetes device plugin */
    const char *file;     /* the engine's settings, if not at the usual place */
    bool cdi;             /* switch containerd's CDI on, whatever the strategy */
};

/* An engine that is set up. All but `engine` is kept in its record. */
struct engine_use {
    const struct engine *engine;
    struct wiring_options options;
    const char *nri_folder; /* where it looks for NRI plugins, if it uses ours */
};

enum wiring_purpose {
    WIRING_SET_UP,
    WIRING_DRY_RUN,
    WIRING_CHECK, /* by `doctor` */
    WIRING_UNDO,
};

struct wiring {
    const struct engine *engine;
    enum wiring_purpose purpose;
    struct wiring_options options;
    const char *nri_folder;
    bool recorded;                  /* the engine was set up before this run */
    json_t *originals;              /* for the engine to keep what its settings had before us; in the record */
    struct changes changes;         /* the engine's own files */
    struct changes shared;          /* those that stay until the last engine is undone */
    LIST(struct engine_use) others; /* the other engines that are set up */
    struct settings settings;       /* ours, with what is carried over from NVIDIA's; only in a set-up */
    struct findings findings;       /* conflicts, which leave part of the wiring out */
    struct strings effects;         /* what follows from the change, a sentence each */
    const char *mended;             /* what the run put right without changing a file; may be NULL */
    const char *promise;            /* which pods are then served, unless a conflict stands in the way; may be NULL */
};

/* What an engine says of the settings that are on disk. */
struct engine_opinion {
    enum {
        ENGINE_NOT_ASKED,
        ENGINE_ACCEPTS,
        ENGINE_REJECTS
    } verdict;
    const char *text; /* why it was not asked; its dump of the settings; its complaint */
};

struct containerd_place;

struct engine {
    const char *name;
    const char *program;       /* NULL when there is none to look for */
    const char *settings_path; /* NULL when --file does not apply */
    const char *restart;       /* the command; NULL when the engine has no daemon */
    const char *restart_cost;  /* may be NULL */
    bool has_runtimes;         /* --default and --replace apply */
    bool is_launcher;          /* it has no OCI runtime, and calls NVIDIA's programs by name; --replace applies */
    bool kubernetes;
    bool per_user;       /* its user sets it up, and it has no part in what root's engines share */
    bool dump_shows_all; /* `judge` can tell from its dump alone whether it is served */
    /* It makes the handler "nvidia" itself, when it finds our link of NVIDIA's runtime's name. */
    bool makes_nvidia_handler;
    /* Says what the files should be, and writes nothing. */
    bool (*wire)(struct wiring *wiring, struct error *error);

    /* The rest may be NULL. */
    bool (*installed)(void); /* otherwise, whether its program is on PATH */
    /* Completes the plan of an undo. Fails if the engine could not start afterwards, or would still run us. */
    bool (*unwire)(struct wiring *wiring, struct error *error);
    struct engine_opinion (*ask)(const struct wiring *wiring);
    /* Adds a finding for each part of the wiring that the merged settings lack. It believes the engine's dump, and for
     * NULL merges the wanted files itself. */
    void (*judge)(struct wiring *wiring, const char *dump);
    /* Of two dumps, a value that differs although we did not set it, as "KEY from A to B"; or NULL. */
    const char *(*side_effect)(const char *before, const char *after);
    /* The containers that cannot be entered or started without the wrapper. */
    struct strings (*dependents)(const struct wiring *wiring);
    bool (*is_its_daemon)(const struct wiring *wiring, const struct daemon *daemon);
    /* What else can be wrong with the running daemon. */
    void (*examine)(const struct daemon *daemon, struct findings *findings);
    /* For those that bring a containerd of their own. */
    void (*locate)(const struct wiring *wiring, struct containerd_place *place);
};

extern const struct engine engine_docker, engine_podman, engine_containerd, engine_crio;
extern const struct engine engine_k3s, engine_rke2, engine_k0s, engine_microk8s, engine_lxc, engine_names;
/* Not among `engines`, which are root's. */
extern const struct engine engine_rootless_docker;

bool engine_installed(const struct engine *engine);
/* The engines that are set up once this run is over. */
typedef LIST(struct engine_use) engine_uses;
engine_uses wiring_uses(const struct wiring *wiring);
bool wiring_daemon(const struct wiring *wiring, struct daemon *daemon);
/* "setup" and its arguments. */
struct strings wiring_arguments(const struct engine *engine, struct wiring_options options);
/* `gpu-hook setup ...` in backquotes, for the wiring's engine with these options. */
const char *wiring_command(const struct wiring *wiring, struct wiring_options options);

/* For the engines' files. */
bool is_our_runtime_name(const char *name);
bool is_our_wrapper(const char *program);
/* Whether a runtime's program, a path or a name on PATH, is this one under any of its names. */
bool is_our_program(const char *program);
/* The link that wraps the same runtime as the program `in_use`, which may be NULL for the engine's default. */
const char *wiring_wrapper(struct wiring *wiring, const char *in_use, struct error *error);
/* Says that containers now get GPUs, or are refused, because of their image's variables alone. */
void wiring_tell_of_variables(struct wiring *wiring, const char *containers);
/* Reports a running daemon that was started with settings other than those that we change. */
void wiring_reads_elsewhere(struct wiring *wiring, const char *theirs, const char *ours);
/* Sets the error for a change that would remove the engine's default runtime, and returns false. */
bool fail_lost_default(const char *path, const char *name, struct error *error);

/* Runs a program of the engine's that checks its settings. `arguments` begins with the program, which may be NULL. */
struct engine_opinion engine_consult(struct strings arguments, const char *input);
/* The first dotted number that the program prints for that argument; NULL when there is none. */
const char *engine_version(const char *program, const char *argument);
/* A list of `program`, which may be NULL, and the arguments up to the next NULL. */
struct strings arguments_of(const char *program, ...) __attribute__((sentinel));
