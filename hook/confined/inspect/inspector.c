#include "confined/inspect/inspector.h"

#include <string.h>

#include "base/platform.h"
#include "confined/inspect/command/follow.h"
#include "confined/inspect/command/scope.h"
#include "confined/inspect/cpu_builds.h"
#include "confined/inspect/cpu_switches.h"
#include "confined/inspect/cudnn.h"
#include "confined/inspect/elsewhere.h"
#include "confined/inspect/ffmpeg.h"
#include "confined/inspect/frameworks.h"
#include "confined/inspect/graphics.h"
#include "confined/inspect/intact.h"
#include "confined/inspect/literals.h"
#include "confined/inspect/loaded_code.h"
#include "confined/inspect/loaders.h"
#include "confined/inspect/missing.h"
#include "confined/inspect/node/addons.h"
#include "confined/inspect/programs.h"
#include "confined/inspect/toolkit.h"
#include "model/capability.h"

const char *inspect_cudnn(const struct image *image, const struct image_options *options)
{
    const struct entry entry = command_follow(options).main;
    const struct python python = python_choose(&entry, frameworks_present);
    const struct search search = search_usual(image, &entry, &python);
    struct process process = {&(struct binaries){0}, &search, .has_program = true};
    if (entry.program && !entry.python)
        process_load(&process, entry.program);
    EACH (library, process.loaded)
        if (library->binary && starts_with(library->name, "libcudnn.so."))
            return cudnn_version_at(library->path);
    return cudnn_version_in(&search, process.loaded.count ? process.loaded.items->search_path : (struct strings){0});
}

/* The reading for a program that is no Python. */
static struct reading reading_for(const struct reading *base, const struct entry *entry)
{
    struct search *search = allocate(1, sizeof *search);
    struct reading reading = *base;
    reading.entry = entry;
    reading.process = allocate(1, sizeof *reading.process);
    *search = search_usual(base->process->search->image, entry, NULL);
    if (search->cut_short)
        PUSH(base->inspection->gaps, {"the rest of an LD_LIBRARY_PATH or LD_PRELOAD that is too long"});
    *reading.process = (struct process){base->process->binaries, search, base->process->everywhere};
    return reading;
}

static void add_gap(struct inspection *inspection, const char *what)
{
    PUSH(inspection->gaps, {what});
}

static bool finds_the_same_files(const struct entry *entry, const struct entry *other)
{
    static const char *const paths[] = {"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"};
    EACH_IN_ARRAY (name, paths)
        if (!equal(or_else(entry_variable(entry, *name), ""), or_else(entry_variable(other, *name), "")))
            return false;
    return true;
}

/* Whether a later run of the same program makes it needless to inspect this one. All runs of a Python are inspected
 * together, at the last. Another program is inspected for each run whose arguments or search paths can matter. */
static bool runs_again(const struct command *command, const struct entry *entry)
{
    if (entry_is_node(entry))
        return false;
    for (const struct entry *later = entry + 1; later < command->programs.items + command->programs.count; later++)
        if (equal(later->program, entry->program) &&
            (entry->python || (later->sure >= entry->sure && finds_the_same_files(later, entry) && !ffmpeg_use(entry) &&
                               !toolkit_nvcc_output(entry))))
            return true;
    return false;
}

/* `reading->entry` is the last run of that Python. Gives whether it is known what the runs are for. */
static bool inspect_python(const struct reading *reading, const struct command *command, struct trail *trail)
{
    struct inspection *inspection = reading->inspection;
    struct environment *environment = allocate(1, sizeof *environment);
    struct imports *imports = &environment->imports;
    *environment = (struct environment){python_choose(reading->entry, frameworks_present), ROLE_RUN};
    unsigned runs = 0;
    imports->cut_short = environment->python.cut_short;
    EACH (run, command->programs) {
        if (!equal(run->program, reading->entry->program))
            continue;
        imports_read(run, &environment->python, imports);
        runs++;
        if (imports->foreign.count && !finds_the_same_files(run, reading->entry))
            add_gap(inspection, format("an earlier run of %s, with other search paths", run->program));
    }
    const size_t first = inspection->components.count;
    missing_imports_inspect(reading, environment);
    trail_inspect_environment(reading, environment);
    EACH (what, imports->absent)
        add_gap(inspection, **what == '/' ? format("%s, which is not a file of the image", *what) : *what);
    if (imports->cut_short)
        add_gap(inspection, "Python sources or folders of them that are too many, too large or unreadable");
    if (imports->sources.count)
        PUSH(inspection->looked_at,
             format("the imports of %s%s", imports->sources.items[0],
                    imports->sources.count > 1 ? format(" and %zu more sources", imports->sources.count - 1) : ""));
    PUSH(trail->environments, environment);
    if (environment->torch)
        trail->torch = environment->torch;
    trail->dynamic |= reading->scan && imports_are_dynamic(imports);
    if (imports->absent.count || imports->cut_short)
        return false;
    return !(imports->hosted || imports->interactive) || (runs == 1 && trail_reaches_gpu(inspection, first));
}

/* Gives whether it is known what the run is for. */
static bool inspect_node(const struct reading *reading, struct trail *trail)
{
    const size_t first = reading->inspection->components.count;
    programs_inspect_linked(reading);
    const struct node_application application = node_application_read(reading);
    addons_inspect(reading, &application);
    PUSH(trail->applications, application);
    trail->dynamic |= application.dynamic;
    return application.followed && (!application.hosted || trail_reaches_gpu(reading->inspection, first));
}

/* Returns whether the program has kernels of its own. One that only calls CUDA's or ROCm's libraries may load
 * kernels from anywhere. If those libraries have no kernels either, the program is marked unread. */
static bool inspect_program(const struct reading *reading)
{
    struct components *components = &reading->inspection->components;
    const size_t first = components->count;
    bool own = false, any = false;
    programs_inspect(reading);
    for (size_t i = first; i < components->count; i++) {
        const struct component *component = &components->items[i];
        const bool code = component_has_code(component) || !has_word("program library", component->kind);
        any = any || code;
        own = own || (code && !component->vendor_library && component->membership.use != USE_UNSEEN);
    }
    const bool for_gpu = trail_reaches_gpu(reading->inspection, first);
    if (for_gpu && !any && !components->items[first].unread)
        components->items[first].unread = format("the kernels that %s loads as it runs", reading->entry->program);
    return own && for_gpu;
}

static struct trail inspect_command(const struct reading *base, const struct command *command)
{
    struct trail trail = {.accounted = command->programs.count && !command->lost.count, .idle = command->idle};
    EACH (entry, command->programs) {
        if (runs_again(command, entry))
            continue;
        const struct reading reading = reading_for(base, entry);
        PUSH(trail.programs, entry->program);
        if (entry->python && base->scan)
            programs_inspect_linked(&reading);
        if (entry->python)
            trail.accounted &= inspect_python(&reading, command, &trail);
        else if (base->scan && entry_is_node(entry))
            trail.accounted &= inspect_node(&reading, &trail);
        else
            trail.accounted &= inspect_program(&reading);
    }
    trail.only_pythons =
        !command->lost.count && trail.programs.count && trail.programs.count == trail.environments.count;
    EACH (tool, command->tools) {
        const struct reading reading = reading_for(base, tool);
        programs_inspect_linked(&reading);
    }
    if (!trail.environments.count) {
        /* A container that starts a GPU program of its own may never run the Python beside it. */
        struct environment *beside = allocate(1, sizeof *beside);
        const struct reading reading = reading_for(base, &command->main);
        *beside = (struct environment){python_choose(&command->main, frameworks_present), ROLE_BESIDE};
        if (trail_reaches_gpu(base->inspection, 0))
            beside->python.reach = REACH_POSSIBLE;
        trail_inspect_environment(&reading, beside);
    }
    return trail;
}

static void add_obstacle(struct inspection *inspection, const struct obstacle *obstacle)
{
    const char *key = format("the start of %s", path_name(obstacle->path));
    struct component component = {"command", obstacle->path,
                                  .membership = {key, key, key, .use = obstacle->sure ? USE_SURE : USE_POSSIBLE},
                                  .unsettled = obstacle->unsettled, .searched = obstacle->searched};
    component_add_note(&component, NOTE_COPY, obstacle->copy);
    component_add_note(&component, NOTE_LACKS, or_else(obstacle->construct, obstacle->interpreter));
    component_add_note(&component, NOTE_CLOSED, obstacle->closed);
    component_add_note(&component, NOTE_MODE, obstacle->mode);
    component_add_note(&component, NOTE_VARIABLE, obstacle->variable);
    component_add_note(&component, NOTE_NAME_WITH_CR, obstacle->name_with_cr);
    component_add_note(&component, NOTE_SHELL, obstacle->shell);
    PUSH(inspection->components, component);
}

/* A script that is absent may come with a volume, but not one whose name holds a variable that nothing expanded. */
static void find_unexpanded_script(struct command *command)
{
    const struct entry *main = &command->main;
    if (command->obstacle.path || command->programs.count != 1 || command->lost.count || !main->python || !main->sure)
        return;
    EACH (word, main->options.args) {
        if (word == main->options.args.items || equal(*word, "-u"))
            continue;
        const char *path = entry_path(main, *word);
        if (**word != '-' && strchr(*word, '$') && is_known(path) && !main->opaque && !path_real(path)) {
            command->obstacle = (struct obstacle){path, .sure = true};
            PUSH(command->obstacle.searched, path);
        }
        return;
    }
}

/* A media server starts ffmpeg later. That matters only where nothing else would use the GPU. */
static void inspect_server(const struct reading *base, const struct entry *main)
{
    if (!(base->scan || (main->options.capabilities & CAN_VIDEO)) || inspection_find(base->inspection, "ffmpeg"))
        return;
    EACH (component, base->inspection->components)
        if (component_is_for_gpu(component) && !component->membership.excuse)
            return;
    struct entry entry = *main;
    entry.program = ffmpeg_of_server(main);
    entry.options.args = (struct strings){0};
    struct reading reading = reading_for(base, &entry);
    reading.process->has_program = true;
    if (entry.program && process_load(reading.process, entry.program))
        ffmpeg_inspect(&reading, (struct membership){entry.program, entry.program, "ffmpeg", .use = USE_POSSIBLE});
}

static void describe_coverage(const struct command *command, const struct scan *scan,
                              const struct image_options *options, const struct trail *trail,
                              struct inspection *inspection)
{
    if (trail->programs.count || command->scripts.count)
        PUSH(inspection->looked_at, format("the command, which starts %s%s%s",
                                           trail->programs.count ? join(trail->programs, ", ") : "no program",
                                           command->scripts.count ? " through " : "", join(command->scripts, ", ")));
    PUSH(inspection->looked_at, format("%zu files in %s (ELF files: %zu; for a GPU: %zu)", (size_t)scan->seen,
                                       equal(options->scan.folder, "/") ? "the image" : options->scan.folder,
                                       (size_t)scan->elf_files, scan->files.count));
    if ((!trail->accounted || trail->dynamic) && inspection->components.count)
        PUSH(inspection->looked_at,
             "the GPU code of every package, because the command may start or import any of them");
    EACH (gap, scan->gaps)
        PUSH(inspection->gaps, *gap);
    EACH (what, scan->excused)
        PUSH(inspection->excused, *what);
    inspection->beyond = "volumes, and code that is unpacked or downloaded as the container runs";
}

/* The main program's variables. A variable that selects GPUs becomes unknown if the programs differ on it, since the
 * verdict does not track which program gets which GPU. */
static struct strings shared_environment(const struct command *command)
{
    static const char *const choosers[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                           "HSA_OVERRIDE_GFX_VERSION"};
    struct scope scope = {command->main.options.env};
    EACH_IN_ARRAY (name, choosers) {
        EACH (entry, command->programs) {
            const char *own = env_value(entry->options.env, *name), *main = env_value(scope.inherited, *name);
            if (own != main && !equal(own, main))
                scope_set(&scope, *name, UNKNOWN_TEXT, true);
        }
    }
    return scope_environment(&scope);
}

/* A script that prints nvcc's version on its way to another program does not depend on nvcc. */
static bool lacks_nvcc(const struct command *command)
{
    EACH (word, command->absent_nvcc)
        if (ends_with(*word, ".cu"))
            return true;
    return command->absent_nvcc.count && !command->programs.count && !command->idle && command->lost.count == 1;
}

/* A program that the command's own nvcc builds is not in the image, and is judged by nvcc's options. */
static void forget_built_programs(struct command *command)
{
    EACH (entry, command->programs) {
        const char *output = toolkit_nvcc_output(entry);
        struct strings lost = {0};
        if (!output)
            continue;
        EACH (what, command->lost) {
            const char *name = copy_part(*what, strcspn(*what, ","));
            if (!ends_with(*what, ", which is not in the image") ||
                !equal(path_reached(entry_path(entry, name)), path_reached(entry_path(entry, output))))
                PUSH(lost, *what);
        }
        command->lost = lost;
    }
}

struct inspection inspect_image(const struct image *image, const struct image_options *options,
                                const struct kernel_goal *goal)
{
    struct command command = command_follow(options);
    forget_built_programs(&command);
    const bool whole = options->scan.folder != NULL;
    const struct scan scan = whole ? scan_image(options) : (struct scan){0};
    struct inspection inspection = {whole, .entry = command.main.program, .env = shared_environment(&command),
                                    .arm = image_processor->elf_machine == EM_AARCH64};
    struct process none = {&(struct binaries){0}, &(struct search){image}, whole ? &scan.libraries : NULL};
    const struct reading base = {&inspection, goal, whole ? &scan : NULL, .process = &none,
                                 .read_loaded_code = whole ? loaded_code_read : NULL};
    inspection.lacks_nvcc = lacks_nvcc(&command);
    inspection.names_nvcc = command.names_nvcc;
    inspection.installs = command.installs;
    EACH (what, command.lost)
        add_gap(&inspection, *what);
    const struct trail trail = inspect_command(&base, &command);
    const size_t loaded = none.binaries->reached.count; /* by the command itself */
    if (whole) {
        const struct reading reading = reading_for(&base, &command.main);
        elsewhere_inspect(&reading, &trail);
    }
    trail_settle(&trail, &inspection);
    inspect_server(&base, &command.main);
    graphics_inspect(&base, &command, &trail);
    loaders_inspect(&base, &command);
    if (whole) {
        cpu_builds_inspect(&base, &command, &trail);
        cpu_switches_inspect(&inspection, &command, &trail);
        find_unexpanded_script(&command);
        intact_inspect(&base, &trail, (struct strings){none.binaries->reached.items, loaded}, command.main.options.uid);
    }
    if (command.obstacle.path)
        add_obstacle(&inspection, &command.obstacle);
    inspection_arrange(&inspection);
    if (whole) {
        describe_coverage(&command, &scan, options, &trail, &inspection);
        return inspection;
    }
    PUSH(inspection.gaps, {"the rest of the image, which a start does not search", .hides_code = true});
    if (inspection.shares_memory)
        inspection.shared_memory = file_system_size("/dev/shm");
    return inspection;
}

bool inspect_file(int fd, const char *path, struct inspection *inspection, struct error *error)
{
    struct object object;
    struct literals text = {0};
    const bool binary = object_read(fd, &object) || fatbin_is_bare(fd);
    if (!binary && ends_with(path, ".ptx"))
        literals_read(fd, &object, &text);
    if (!binary && !text.ptx.real)
        return fail(error, "it is not an ELF program or library, nor a fat binary");
    struct component component = {object.soname ? "library" : "program", path,
                                  .membership = {path, path, path_name(path), .use = USE_SURE, .reach = REACH_ENTRY},
                                  .unread = object.damaged ? "the parts of the file that are damaged" : NULL};
    EACH (soname, object.needed)
        binary_note_need(*soname, &component);
    binary_add_kernels(fd, &object, &(struct kernel_goal){0}, &component);
    if (!component_has_code(&component) && binary)
        literals_read(fd, &object, &text);
    if (text.ptx.real) {
        component.kernels = text.ptx;
        component.kernels.partial |= text.cut_short;
        component.build = BUILD_CUDA;
    }
    *inspection = (struct inspection){.whole = true};
    PUSH(inspection->components, component);
    PUSH(inspection->looked_at, "the code in that one file");
    if (object.needed.count)
        inspection->beyond = format("the libraries that it links: %s", join(object.needed, ", "));
    return true;
}
