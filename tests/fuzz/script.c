#include <string.h>

#include "confined/inspect/command/follow.h"
#include "confined/inspect/imports.h"
#include "confined/inspect/libraries.h"
#include "confined/inspect/node/javascript.h"
#include "confined/inspect/node/npm.h"
#include "confined/inspect/variants.h"
#include "fuzz.h"

/* Nothing is executed. A path that the input names is at most read. */
void fuzz_script(struct bytes input)
{
    struct image_options options = {.cwd = "/absent", .args = split("bash -c", " ")};
    PUSH(options.args, input.data);
    PUSH(options.args, "name");
    PUSH(options.args, "one");
    PUSH(options.env, "PATH=/absent");
    PUSH(options.env, "HOME=/absent");
    const struct command command = command_follow(&options);
    EACH (entry, command.programs)
        EXPECT(entry->program && entry->options.args.count);
    const struct strings folders = search_expand(input.data, ":;", "/origin", "/absent");
    EACH (folder, folders)
        EXPECT(**folder == '/');
}

void fuzz_imports(struct bytes input)
{
    struct imports imports = {0};
    imports_parse(input.data, "/app/main.py", true, &imports);
    EACH (name, imports.sure)
        EXPECT(**name && !strpbrk(*name, "/. ") && strings_contain(imports.possible, *name));
    EACH (import, imports.all)
        EXPECT(!(import->sure && import->guarded));
    struct imports installed = {.only_sure = true}, required = {0};
    imports_parse(input.data, "/site/package/__init__.py", true, &installed);
    imports_parse_required(input.data, &required);
    EACH (name, required.possible)
        EXPECT(strstr(input.data, *name));
    source_changes_path(input.data, false);
    EXPECT(strlen(variant_key(input.data)) <= input.size + 1);
}

void fuzz_javascript(struct bytes input)
{
    const struct js_imports imports = javascript_imports(input.data);
    EACH (import, imports.all) {
        EXPECT(*import->specifier && strstr(input.data, import->specifier));
        EXPECT(starts_with(import->specifier, npm_package_name(import->specifier)));
    }
    const char *owner = npm_owner(input.data);
    EXPECT(!owner || (starts_with(input.data, owner) && ends_with(owner, npm_name_at(owner))));
}
