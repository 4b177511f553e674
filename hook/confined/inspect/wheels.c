#include "confined/inspect/wheels.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "confined/inspect/modules.h"

enum {
    MOST_SOURCES = 64 /* at the top of one package */
};

enum load {
    NOT_LOADED,
    MAY_BE_LOADED,
    LOADED,
};

/* Texts that suggest that a Python source preloads a library from NVIDIA's wheels. */
static const char *const preload_signs[] = {"\"nvidia\"",    "'nvidia'",    "/nvidia/",   "\"nvidia.",   "'nvidia.",
                                            "import nvidia", "from nvidia", "pathfinder", "preload_dlls"};

static bool may_preload(const char *source)
{
    EACH_IN_ARRAY (sign, preload_signs)
        if (source && strstr(source, *sign))
            return true;
    return false;
}

/* `files` is a pattern within the package's folder. */
static bool package_may_preload(const struct python *python, const char *module, const char *files)
{
    const struct known_package *known = known_package(module);
    const char *folder = known && known->framework ? NULL : python_find(python, module);
    const struct strings sources = folder ? paths_matching(path_join(folder, files)) : (struct strings){0};
    bool found = sources.count > MOST_SOURCES;
    for (size_t i = 0; i < sources.count && !found; i++) {
        char *text = file_text(sources.items[i], MIB);
        found = may_preload(text);
        free(text);
    }
    return found;
}

static const char *top_module(const struct import *import)
{
    return copy_part(import->module, strcspn(import->module, "."));
}

/* The application's first import of that package, or NULL. */
static const struct import *first_import(const struct imports *imports, const char *module)
{
    const struct known_package *known = known_package(module);
    EACH (import, imports->all)
        if (!import->folder && (equal(top_module(import), module) ||
                                (known && known->users && has_word(known->users, top_module(import)))))
            return import;
    return NULL;
}

/* Whether only standard modules are imported before it. */
static bool comes_first(const struct imports *imports, const struct import *import)
{
    for (const struct import *earlier = imports->all.items; earlier < import; earlier++)
        if (earlier->folder || !module_is_standard(top_module(earlier)))
            return false;
    return true;
}

static bool imports_it_itself(const struct python *python, const char *module, const char *framework)
{
    const char *path = python_find(python, path_join(module, "__init__.py"));
    struct imports own = {0};
    if (path)
        imports_parse(or_else(file_text(path, MIB), ""), path, true, &own);
    return strings_contain(own.sure, framework);
}

/* Whether the framework is imported by the time that the component asks for its libraries. */
static enum load imported_before(const struct environment *environment, const struct preloader *framework,
                                 const struct component *component)
{
    const struct imports *imports = &environment->imports;
    const char *module = component->membership.package;
    const struct import *theirs = first_import(imports, framework->module), *own = first_import(imports, module);
    if (imports_it_itself(&environment->python, module, framework->module))
        return LOADED;
    if (framework->membership.use == USE_UNSEEN)
        return framework->membership.unreached ? NOT_LOADED : MAY_BE_LOADED;
    /* The order within other packages is not read. Those that require a framework nearly always import it first. */
    if (!own)
        return LOADED;
    if (!theirs || !theirs->sure)
        return MAY_BE_LOADED;
    /* An extension needs its libraries as it is imported. ONNX Runtime and CuPy open theirs at their first use. */
    if (!equal(component->kind, "extension") && !equal(component->kind, "library"))
        return LOADED;
    if (theirs < own && (theirs->source == own->source || comes_first(imports, theirs)))
        return LOADED;
    return own->sure && comes_first(imports, own) ? NOT_LOADED : MAY_BE_LOADED;
}

static enum load by_framework(const struct environment *environment, const struct preloader *framework,
                              const struct component *component, const char *soname)
{
    const struct loaded *library = process_find(framework->process, soname);
    const enum load imported = imported_before(environment, framework, component);
    if (library && library->binary)
        return imported;
    /* Newer releases load more of their own CUDA's wheels than they link. */
    const bool same_cuda = !component->cuda || version_field(component->cuda, 0) == version_field(framework->cuda, 0);
    /* _load_global_deps, in torch/__init__.py */
    if (same_cuda && starts_with(soname, "libnvrtc.so.") && equal(framework->module, "torch") && framework->version &&
        version_compare(framework->version, "2.6") >= 0)
        return imported;
    return imported != NOT_LOADED && same_cuda ? MAY_BE_LOADED : NOT_LOADED;
}

static enum load by_sources(const struct environment *environment, const struct component *component)
{
    const struct imports *imports = &environment->imports;
    const struct known_package *known = known_package(component->kind);
    if (known && known->preload_call)
        EACH (text, imports->texts)
            if (strstr(*text, known->preload_call))
                return LOADED;
    /* A package that the application does not import itself is imported by code that was not read. */
    if (!first_import(imports, component->membership.package) || imports->cut_short || imports->absent.count ||
        imports_are_dynamic(imports) ||
        package_may_preload(&environment->python, component->membership.package, "*.py"))
        return MAY_BE_LOADED;
    EACH (text, imports->texts)
        if (may_preload(*text))
            return MAY_BE_LOADED;
    EACH (module, imports->foreign)
        if (!module_is_standard(*module) && package_may_preload(&environment->python, *module, "__init__.py"))
            return MAY_BE_LOADED;
    return NOT_LOADED;
}

static void settle(const struct reading *reading, const struct environment *environment, struct component *component)
{
    const enum load by_own = by_sources(environment, component);
    EACH (need, component->in_wheels) {
        enum load load = by_own;
        EACH (framework, environment->preloaders) {
            const enum load other = by_framework(environment, framework, component, need->library);
            load = other > load ? other : load;
        }
        if (load == MAY_BE_LOADED)
            component->unread =
                format("whether anything loads %s, which lies where the loader does not look", need->copy);
        if (load == NOT_LOADED)
            binary_add_missing(reading, *need, component);
    }
}

static bool loads_wheels(const struct environment *environment, const struct component *component)
{
    EACH (framework, environment->preloaders)
        if (equal(framework->module, component->membership.package))
            return true;
    return false;
}

void wheels_settle(const struct reading *reading, const struct environment *environment, size_t first)
{
    const char *site = NULL;
    EACH (folder, environment->python.sites)
        if (!site && ends_with(*folder, "-packages"))
            site = *folder;
    for (size_t i = first; i < reading->inspection->components.count; i++) {
        struct component *component = &reading->inspection->components.items[i];
        if (!loads_wheels(environment, component))
            component->wheel_site = site;
        if (component->in_wheels.count)
            settle(reading, environment, component);
    }
}
