#include "tools/engine/rancher_options.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "tools/yaml_text.h"

/* In the order in which systemd searches them. */
#define UNIT_FOLDERS                                                                                                   \
    "/etc/systemd/system /run/systemd/system /usr/local/lib/systemd/system /usr/lib/systemd/system "                   \
    "/lib/systemd/system"

struct service {
    const char *origin;     /* the file with the ExecStart in force */
    struct strings command; /* its words */
    struct strings env;
};

/* The words of a line in a unit or in a file of variables, without their quotes. */
static struct strings quoted_words(const char *line)
{
    struct strings words = {0};
    while (*(line += strspn(line, BLANKS))) {
        char *word = allocate(strlen(line) + 1, 1), *end = word, quote = '\0';
        for (; *line && (quote || !strchr(BLANKS, *line)); line++) {
            if (*line == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *line))
                quote = *line;
            else
                *end++ = *line;
        }
        PUSH(words, word);
    }
    return words;
}

/* Without comments, and with continued lines joined. A blank line ends a continued one. */
static struct strings logical_lines(const char *path)
{
    struct strings lines = {0};
    const char *begun = "";
    for (char *rest = file_text(path, MIB); rest;) {
        const char *line = trim(strsep(&rest, "\n"));
        if (*line == '#' || *line == ';')
            continue;
        const bool continues = ends_with(line, "\\");
        begun = format("%s %.*s", begun, (int)strlen(line) - continues, line);
        if (!continues || !rest) {
            PUSH(lines, trim(begun));
            begun = "";
        }
    }
    return lines;
}

static void add_words(struct strings *list, const char *line)
{
    const struct strings words = quoted_words(line);
    EACH (word, words)
        PUSH(*list, *word);
}

/* `stem` is the unit's name without its suffix, for which %N stands. */
static void add_variables_file(struct service *service, const char *path, const char *stem)
{
    const char *specifier = strstr(path, "%N");
    if (specifier)
        path = format("%.*s%s%s", (int)(specifier - path), path, stem, specifier + strlen("%N"));
    const struct strings lines = logical_lines(or_else(after(path, "-"), path));
    EACH (line, lines)
        PUSH(service->env, join(quoted_words(*line), " "));
}

static void add_unit_file(struct service *service, const char *path, const char *stem)
{
    const struct strings lines = logical_lines(path);
    EACH (line, lines) {
        const char *command = line_value(*line, "ExecStart", '='), *variables = line_value(*line, "Environment", '='),
                   *file = line_value(*line, "EnvironmentFile", '=');
        if (command) {
            service->command = quoted_words(command);
            service->origin = path;
        }
        if (variables)
            add_words(&service->env, variables);
        if (file)
            add_variables_file(service, file, stem);
    }
}

/* The files that match in systemd's folders, in the order of their names. Of two with one name, the first counts. */
static struct strings unit_files(const char *pattern)
{
    const struct strings folders = split(UNIT_FOLDERS, " ");
    struct strings found = {0}, names = {0}, files = {0};
    EACH (folder, folders) {
        const struct strings paths = paths_matching(path_join(*folder, pattern));
        EACH (path, paths) {
            PUSH(found, *path);
            strings_add_once(&names, path_name(*path));
        }
    }
    strings_sort(names);
    EACH (name, names) {
        const char **path = found.items;
        while (!equal(path_name(*path), *name))
            path++;
        PUSH(files, *path);
    }
    return files;
}

/* k3s's installer writes its arguments as one quoted string, which OpenRC then splits. */
static struct service openrc_service(const char *name)
{
    struct service service = {0};
    const struct strings scripts = paths_matching(format("/etc/init.d/%s*", name));
    EACH (script, scripts) {
        const struct strings lines = logical_lines(*script);
        EACH (line, lines) {
            const char *arguments = after(*line, "command_args=");
            if (arguments)
                service =
                    (struct service){.origin = *script, .command = quoted_words(join(quoted_words(arguments), " "))};
        }
    }
    if (service.origin)
        add_variables_file(&service, format("/etc/rancher/%s/%s.env", name, path_name(service.origin)), name);
    return service;
}

/* RKE2 installs both a server's unit and an agent's, so one that is enabled is preferred. */
static struct service find_service(const char *name)
{
    struct service chosen = {0};
    const struct strings units = unit_files(format("%s*.service", name));
    EACH (unit, units) {
        struct service service = {0};
        const char *unit_name = path_name(*unit), *stem = copy_part(unit_name, strlen(unit_name) - strlen(".service"));
        add_unit_file(&service, *unit, stem);
        const struct strings drop_ins = unit_files(format("%s.d/*.conf", unit_name));
        EACH (drop_in, drop_ins)
            add_unit_file(&service, *drop_in, stem);
        const bool runs_node = strings_contain(service.command, "server") || strings_contain(service.command, "agent");
        if (runs_node && (!chosen.origin || unit_files(format("*.wants/%s", unit_name)).count))
            chosen = service;
    }
    return chosen.origin ? chosen : openrc_service(name);
}

static const char *variable(const struct service *service, const char *name)
{
    return last_of(values_after(service->env, format("%s=", name)));
}

/* systemd splits $NAME into words, and makes one word of ${NAME}. */
static struct strings expanded_command(const struct service *service)
{
    struct strings words = {0};
    EACH (word, service->command) {
        const char *braces = strstr(*word, "${"), *end = braces ? strchr(braces, '}') : NULL;
        if (end)
            PUSH(words,
                 format("%.*s%s%s", (int)(braces - *word), *word,
                        or_else(variable(service, copy_part(braces + 2, (size_t)(end - braces - 2))), ""), end + 1));
        else if (**word == '$')
            add_words(&words, or_else(variable(service, *word + 1), ""));
        else
            PUSH(words, *word);
    }
    return words;
}

/* --name=VALUE, --name VALUE, or a switch. */
static void add_flags(struct rancher_options *options, const struct service *service)
{
    const struct strings words = expanded_command(service);
    for (size_t i = 0; i < words.count; i++) {
        if (*words.items[i] != '-')
            continue;
        const char *name = words.items[i] + strspn(words.items[i], "-"), *value = after(strchr(name, '='), "=");
        if (!value)
            value = i + 1 < words.count && *words.items[i + 1] != '-' ? words.items[i + 1] : "true";
        PUSH(options->list, {copy_part(name, strcspn(name, "=")), value, service->origin, .is_flag = true});
    }
}

/* A list, or a key that ends in +, repeats the flag, and the last value of a flag counts. */
static bool add_file(struct rancher_options *options, const char *path, struct error *error)
{
    json_t *document = yaml_read(path, error), *value;
    const char *key;
    json_object_foreach (document, key, value) {
        const char *word = or_else(json_string_value(value), or_else(last_of(json_to_strings(value)), ""));
        PUSH(options->list, {copy_part(key, strcspn(key, "+")), has_word("~ null", word) ? "" : word, path});
    }
    return document || error->code == ENOENT;
}

bool rancher_options_read(const char *name, struct rancher_options *options, struct error *error)
{
    const struct service service = find_service(name);
    const char *prefix = equal(name, "k3s") ? "K3S" : "RKE2";
    struct rancher_options flags = {0};
    add_flags(&flags, &service);
    const char *config =
        or_else(variable(&service, format("%s_CONFIG_FILE", prefix)),
                or_else(rancher_option(&flags, "config c", NULL).value, format("/etc/rancher/%s/config.yaml", name)));
    *options = (struct rancher_options){format("%s.d", config), service.origin != NULL};
    const char *data = variable(&service, format("%s_DATA_DIR", prefix));
    if (data)
        PUSH(options->list, {"data-dir", data, service.origin});

    struct strings files = {0};
    PUSH(files, config);
    const struct strings drop_ins = directory_names(options->drop_ins);
    EACH (drop_in, drop_ins)
        if (fnmatch("*.yaml", *drop_in, FNM_CASEFOLD) == 0 || fnmatch("*.yml", *drop_in, FNM_CASEFOLD) == 0)
            PUSH(files, path_join(options->drop_ins, *drop_in));
    bool sound = true;
    EACH (file, files)
        if (!is_directory(*file) && !add_file(options, *file, sound ? error : &(struct error){0}))
            sound = false;
    EACH (flag, flags.list)
        PUSH(options->list, *flag);
    return sound;
}

struct rancher_option rancher_option(const struct rancher_options *options, const char *spellings, const char *except)
{
    struct rancher_option found = {0};
    EACH (option, options->list)
        if (has_word(spellings, option->name) && !equal(option->origin, except))
            found = *option->value ? *option : (struct rancher_option){0};
    return found;
}
