/* The judges of whatever keeps the command itself from starting, or from reaching its GPU code. */
#include <string.h>

#include "confined/verdict/judges/kinds.h"

static struct ruling judge_absent(struct judge_context *context)
{
    const struct component *component = context->component;
    const char *name = component->path, *copy = component_note(component, NOTE_COPY);
    struct strings folders = {0};
    EACH (path, component->searched) {
        if (container_has_in_volume(context->situation->request->container, *path))
            return left_open(format("%s, which may be there only once the container runs", name));
        strings_add_once(&folders, path_parent(*path));
    }
    const char *mode = component_note(component, NOTE_MODE);
    if (mode)
        return report_finding(
            context, (struct finding){.id = "command-not-executable",
                                      .effect = EFFECT_FAILS,
                                      .summary = format("the command starts %s, which is not executable", name),
                                      .need = "permission to execute the file",
                                      .have = format("mode %s", mode),
                                      .fix = format("run `chmod +x %s` in the image", name)});
    const char *closed = component_note(component, NOTE_CLOSED);
    if (closed && !copy)
        return report_finding(
            context,
            (struct finding){
                .id = "command-not-executable",
                .effect = EFFECT_FAILS,
                .summary = format("the command needs %s, and its user may not enter %s to find it", name, closed),
                .need = format("%s in a folder that the container's user may enter", path_name(name)),
                .have = format("%s, which only root may enter", closed),
                .fix = format("install it outside %s, or run `chmod a+x %s` in the image", closed, closed)});
    struct finding finding = {
        .id = "command-missing",
        .effect = EFFECT_FAILS,
        .summary = format("the command needs %s, which is not %s", name, *name == '/' ? "in the image" : "on its PATH"),
        .need = format("%s in %s", path_name(name), join(folders, ", ")),
        .have = or_else(copy, "no such file"),
        .fix = format("add %s to the image; if a volume brings it, declare that folder with VOLUME", name)};
    if (strchr(name, '$'))
        finding.fix = "write the name out, or run the command with `sh -c`, since only a shell expands variables";
    else if (copy && *name == '/')
        finding.fix = format("use the full path %s, or start the command in the folder of its script", copy);
    else if (copy)
        finding.fix =
            format("use the full path %s, or add %s to PATH after any profile has set PATH", copy, path_parent(copy));
    return report_finding(context, finding);
}

static struct ruling judge_construct(struct judge_context *context, const char *shell)
{
    const char *script = context->component->path, *construct = component_note(context->component, NOTE_LACKS);
    return report_finding(
        context, (struct finding){
                     .id = "script-needs-bash",
                     .effect = EFFECT_FAILS,
                     .summary = format("%s stops at `%s`, which works in bash but not in %s", script, construct, shell),
                     .need = "bash",
                     .have = shell,
                     .fix = "name bash in place of sh, in the command or on the script's #! line, "
                            "and install bash if the image lacks it"});
}

static struct ruling judge_variable(struct judge_context *context, const char *name)
{
    return report_finding(
        context,
        (struct finding){
            .id = "command-missing",
            .effect = EFFECT_FAILS,
            .summary = format("%s stops at $%s, which is not set", context->component->path, name),
            .need = format("a value for %s", name),
            .have = "no value from the image or the command",
            .fix = format("set it with ENV or `--env %s=...`, or write ${%s:-} if it may be empty", name, name)});
}

static struct ruling judge_settings(struct judge_context *context, const char *name_with_cr)
{
    return report_finding(
        context, (struct finding){.id = "script-crlf",
                                  .effect = EFFECT_FAILS,
                                  .summary = format("%s has Windows line endings, so the command does not find %s",
                                                    context->component->path, path_name(name_with_cr)),
                                  .need = "lines that end in LF",
                                  .have = "values that end in CR",
                                  .fix = "convert the file with dos2unix, and set eol=lf for it in .gitattributes"});
}

/* The container fails by itself, so nothing is gained by refusing it. */
struct ruling command_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const char *path = component->path, *interpreter = component_note(component, NOTE_LACKS);
    if (component->searched.count)
        return judge_absent(context);
    if (component_note(component, NOTE_VARIABLE))
        return judge_variable(context, component_note(component, NOTE_VARIABLE));
    if (component_note(component, NOTE_NAME_WITH_CR))
        return judge_settings(context, component_note(component, NOTE_NAME_WITH_CR));
    if (component_note(component, NOTE_SHELL))
        return judge_construct(context, component_note(component, NOTE_SHELL));
    if (!interpreter)
        return report_finding(
            context,
            (struct finding){.id = "script-crlf",
                             .effect = component->unsettled ? EFFECT_OPEN : EFFECT_FAILS,
                             .summary = format("%s has Windows line endings, so it %s", path,
                                               component->unsettled ? "may fail" : "cannot start"),
                             .need = "lines that end in LF",
                             .have = "a #! line that ends in CR LF",
                             .fix = "convert the file with dos2unix, and set eol=lf for it in .gitattributes"});
    if (component->unsettled || container_has_in_volume(context->situation->request->container, interpreter))
        return left_open(format("%s, which may be there only once the container runs", interpreter));
    return report_finding(
        context,
        (struct finding){.id = "interpreter-missing",
                         .effect = EFFECT_FAILS,
                         .summary = format("%s cannot start, because the image lacks its interpreter", path),
                         .need = interpreter,
                         .have = "no such file",
                         .fix = format("install %s in the image, or use a base image that has it", interpreter)});
}

/* Ollama passes over every back end whose folder has another name (its discover/runner.go). Some older releases ignore
 * a name that they do not know. */
struct ruling ollama_judge(struct judge_context *context)
{
    const char *choice = quoted(component_note(context->component, NOTE_CHOICE));
    return report_finding(
        context,
        (struct finding){
            .id = "ollama-no-back-end",
            .effect = EFFECT_OPEN,
            .summary = format(
                "OLLAMA_LLM_LIBRARY is %s, which names no GPU back end of the image, so Ollama may use only the CPU",
                choice),
            .need = "the name of a folder in lib/ollama, such as cuda_v12",
            .have = choice,
            .fix = "unset OLLAMA_LLM_LIBRARY"});
}

struct ruling switch_judge(struct judge_context *context)
{
    const char *name = component_note(context->component, NOTE_VARIABLE),
               *framework = component_note(context->component, NOTE_HELD);
    const char *choice = quoted(component_note(context->component, NOTE_CHOICE));
    return report_finding(
        context, (struct finding){.id = "held-to-cpu",
                                  .effect = EFFECT_FAILS,
                                  .summary = format("%s is %s, so %s will not use the GPU", name, choice, framework),
                                  .need = format("%s to be unset or empty", name),
                                  .have = format("%s=%s", name, choice),
                                  .fix = format("remove it from the image or the command, or add `--env %s=`", name)});
}

/* Nothing is mounted when `check` reads a bundle, so a volume may bring the module. */
struct ruling import_judge(struct judge_context *context)
{
    const struct component *component = context->component;
    const char *module = component_note(component, NOTE_LACKS), *copy = component_note(component, NOTE_COPY);
    const char *python = component_note(component, NOTE_PYTHON), *project = component_note(component, NOTE_NPM_PROJECT);
    bool may_come = component->unsettled;
    EACH (folder, component->searched)
        may_come =
            may_come || (context->situation->inspection->whole &&
                         container_has_in_volume(context->situation->request->container, path_join(*folder, module)));
    if (may_come)
        return left_open(format("the module %s, which may be there only once the container runs", module));
    struct finding finding = {.id = "import-missing",
                              .effect = EFFECT_FAILS,
                              .summary = format("%s imports %s, which is not installed", component->path, module),
                              .need = format("%s among the packages of %s", module, or_else(python, "Node")),
                              .have = "no such module",
                              .fix = format("install the package that has %s, with that Python's pip", module)};
    const char *gone = component_note(component, NOTE_GONE);
    if (gone) {
        finding.summary = format("%s imports %s, which was deleted from its package", component->path, module);
        finding.need = format("%s, which the package's record lists", gone);
        finding.have = "no such file";
        finding.fix = "keep that module when the image is slimmed, or reinstall the package";
    }
    if (project) {
        finding.need = format("%s in a node_modules of %s or a folder above it", module, project);
        finding.fix = format("run `npm install %s` in %s", module, project);
    }
    if (copy) {
        finding.id = "package-elsewhere";
        finding.summary = format("the command imports %s, which is installed only for another Python", module);
        finding.have = copy;
        finding.fix = "start the command with the Python of that environment";
    }
    return report_finding(context, finding);
}
