#include "confined/inspect/command/activate.h"

#include <string.h>

#include "base/json.h"
#include "confined/inspect/command/builtins.h"
#include "confined/inspect/command/follower.h"

#define MOST_SCRIPT_BYTES (256 * KIB)

enum {
    MOST_LEVELS = 8
};

static bool is_conda_prefix(const char *prefix)
{
    return is_directory(path_join(prefix, "conda-meta"));
}

static const char *in_home(const struct scope *scope, const char *name)
{
    return path_join(or_else(scope_get(scope, "HOME"), "/root"), name);
}

static struct strings conda_roots(const struct scope *scope, const char *tool)
{
    static const char *const usual[] = {"conda",      "miniconda3", "miniforge3", "mambaforge",        "anaconda3",
                                        "micromamba", "miniconda",  ".conda",     ".local/share/mamba"};
    const struct entry entry = scope_entry(scope);
    const char *program = tool && !strchr(tool, '/') ? path_real(entry_search(&entry, tool)) : tool;
    const char *const given[] = {scope_get(scope, "MAMBA_ROOT_PREFIX"),
                                 program ? path_parent(path_parent(program)) : NULL, scope_get(scope, "CONDA_ROOT"),
                                 scope_get(scope, "CONDA_DIR")};
    struct strings roots = {0};
    EACH_IN_ARRAY (root, given)
        if (*root && **root == '/')
            PUSH(roots, *root);
    EACH_IN_ARRAY (name, usual) {
        PUSH(roots, path_join("/opt", *name));
        PUSH(roots, in_home(scope, *name));
    }
    return roots;
}

const char *conda_environment(const struct scope *scope, const char *tool, const char *name)
{
    if (strchr(name, '/'))
        return is_directory(scope_path(scope, name)) ? scope_path(scope, name) : NULL;
    struct strings folders =
        split(or_else(scope_get(scope, "CONDA_ENVS_PATH"), scope_get(scope, "CONDA_ENVS_DIRS")), ":");
    const struct strings roots = conda_roots(scope, tool);
    EACH (root, roots) {
        if (equal(name, "base") && is_conda_prefix(*root))
            return *root;
        PUSH(folders, path_join(*root, "envs"));
    }
    EACH (folder, folders)
        if (is_directory(format("%s/%s/bin", *folder, name)))
            return path_join(*folder, name);
    return NULL;
}

/* These tools look for their project in the working folder, and then upwards. */
static const char *nearest(const struct scope *scope, const char *project, const char *relative)
{
    const char *folder = project ? scope_path(scope, project) : scope->cwd;
    for (unsigned level = 0; level < MOST_LEVELS; level++, folder = path_parent(folder))
        if (is_directory(path_join(folder, relative)))
            return path_join(folder, relative);
    return NULL;
}

const char *pixi_environment(const struct scope *scope, const char *project, const char *name)
{
    return nearest(scope, or_else(project, scope_get(scope, "PIXI_PROJECT_MANIFEST")),
                   path_join(".pixi/envs", or_else(name, "default")));
}

/* Poetry and Pipenv put a hash in an environment's name. We do not compute it, so an environment is used only when
 * the folder has no other. */
static const char *only_one_in(const char *folder)
{
    const struct strings configs = paths_matching(path_join(folder, "*/pyvenv.cfg"));
    return configs.count == 1 ? path_parent(configs.items[0]) : NULL;
}

const char *project_environment(const struct scope *scope, const char *tool, const char *project)
{
    const bool uv = equal(tool, "uv");
    const char *named = scope_get(scope, uv ? "UV_PROJECT_ENVIRONMENT" : "VIRTUAL_ENV");
    const char *found = named && *named == '/' ? named : nearest(scope, project, named && *named ? named : ".venv");
    if (!found && uv)
        found = scope_get(scope, "VIRTUAL_ENV");
    if (!found && !uv)
        found = only_one_in(
            in_home(scope, equal(tool, "poetry") ? ".cache/pypoetry/virtualenvs" : ".local/share/virtualenvs"));
    return found && is_directory(path_join(found, "bin")) ? found : NULL;
}

const char *launcher_variables(const struct scope *scope, const char *tool)
{
    if (equal(tool, "uv"))
        return scope_get(scope, "UV_ENV_FILE");
    if (!equal(tool, "pipenv"))
        return NULL;
    const char *named = scope_get(scope, "PIPENV_DOTENV_LOCATION"), *manifest = scope_get(scope, "PIPENV_PIPFILE");
    if (named)
        return named;
    const char *folder = manifest ? path_parent(scope_path(scope, manifest)) : scope->cwd;
    for (unsigned level = 0; level < MOST_LEVELS; level++, folder = path_parent(folder)) {
        if (is_regular_file(path_join(folder, ".env")))
            return path_join(folder, ".env");
        if (is_regular_file(path_join(folder, "Pipfile")))
            break;
    }
    return NULL;
}

const char *pixi_activation(const char *prefix)
{
    static const char *const manifests[] = {"pixi.toml", "pyproject.toml"};
    if (!ends_with(path_parent(prefix), "/.pixi/envs"))
        return NULL;
    EACH_IN_ARRAY (name, manifests) {
        const char *path = path_join(path_parent(path_parent(path_parent(prefix))), *name);
        if (file_text_after(path, "activation", 0))
            return path;
    }
    return NULL;
}

bool source_file(struct shell *shell, const char *path, enum truth reached)
{
    const char *text = *shell->budget ? file_text(path, MOST_SCRIPT_BYTES) : NULL;
    const char *outer = scope_get(&shell->scope, "BASH_SOURCE");
    if (!text)
        return false;
    budget_spend(shell->budget, KIB + strlen(text));
    scope_set(&shell->scope, "BASH_SOURCE", path, false);
    shell_follow(shell, text, reached);
    scope_set(&shell->scope, "BASH_SOURCE", outer, false);
    return true;
}

void conda_set_up(struct shell *shell, const char *root, enum truth reached)
{
    const char *folder = path_join(root, "condabin"), *path = or_else(scope_get(&shell->scope, "PATH"), USUAL_PATH);
    scope_set(&shell->scope, "CONDA_ROOT", root, false);
    if (is_directory(folder))
        shell_set(shell, "PATH", format("%.8192s:%s", path, folder), true, reached);
}

const char *conda_activated_by_hook(const struct scope *scope, const char *tool)
{
    const char *base = conda_environment(scope, tool, "base");
    if (!base || scope_get(scope, "CONDA_PREFIX") || scope_get(scope, "CONDA_AUTO_ACTIVATE_BASE"))
        return NULL;
    const char *const settings[] = {path_join(base, ".condarc"), in_home(scope, ".condarc")};
    EACH_IN_ARRAY (path, settings) {
        const char *rest = file_text_after(*path, "auto_activate", sizeof "_base: false");
        if (rest && !strcasestr(rest, "true"))
            return NULL;
    }
    return base;
}

/* Sets the variables that `conda env config vars set` has stored in conda-meta/state. */
static void set_configured_variables(struct shell *shell, const char *prefix, enum truth reached)
{
    const char *text = file_text(path_join(prefix, "conda-meta/state"), MOST_SCRIPT_BYTES), *name;
    json_t *state = text && budget_spend(shell->budget, strlen(text)) ? json_loads(text, 0, NULL) : NULL, *value;
    json_object_foreach (json_object_get(state, "env_vars"), name, value)
        if (json_is_string(value) && !equal(json_string_value(value), "***unset***"))
            shell_set(shell, format("%s", name), format("%s", json_string_value(value)), true, reached);
    json_decref(state);
}

void activate(struct shell *shell, const char *prefix, enum truth reached)
{
    const bool conda = is_conda_prefix(prefix);
    const char *path = or_else(scope_get(&shell->scope, "PATH"), USUAL_PATH);
    shell_set(shell, "PATH", format("%s/bin:%.8192s", prefix, path), true, reached);
    shell_set(shell, conda ? "CONDA_PREFIX" : "VIRTUAL_ENV", prefix, true, reached);
    if (conda)
        set_configured_variables(shell, prefix, reached);
    const char *folder = path_join(prefix, "etc/conda/activate.d");
    const struct strings hooks = conda ? directory_names(folder) : (struct strings){0};
    struct follower *follower = shell->context;
    EACH (hook, hooks) {
        follower->hook = path_join(folder, *hook);
        if (ends_with(*hook, ".sh"))
            source_file(shell, follower->hook, reached);
    }
    follower->hook = NULL;
}
