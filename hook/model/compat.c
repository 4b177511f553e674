#include "model/compat.h"

#include <elf.h>
#include <string.h>

#include "base/json.h"
#include "base/version.h"
#include "model/cuda.h"

/* NVML's numbers: all but NVS, GRID, GeForce and Titan. Every note that we have read lists these. */
#define USUAL_BRANDS "1 2 7 8 9 10 11 12 13 14"

enum {
    MOST_NUMBERS = 64
};

/* From the packages' notes, which tests/field/compat.bats compares with this table. A newer package does not always
 * support more drivers: 13.2 drops 550 and 575. 13.0's branches are those that NVIDIA's CUDA 13.0.2 image, which
 * carries it, accepts. */
static const struct {
    const char *cuda_version, *driver_version, *branches;
} published[] = {
    {.cuda_version = "12.9", .driver_version = "575.57.08", .branches = "535 550 560 565 570 575"},
    {.cuda_version = "13.0", .driver_version = "580.65.06", .branches = "535 550 565 570 575"},
    {.cuda_version = "13.1", .driver_version = "590.48.01", .branches = "535 550 570 575 580 590"},
    {.cuda_version = "13.2", .driver_version = "595.45.04", .branches = "535 570 580 590 595"},
};

static struct strings numbers(const json_t *array)
{
    struct strings list = {0};
    for (size_t i = 0; i < json_array_size(array) && i < MOST_NUMBERS; i++)
        PUSH(list, format("%lld", json_integer_value(json_array_get(array, i))));
    return list;
}

/* The note's description is JSON. Its owner's name and its sizes, which come first, hold no brace. */
void compat_parse_note(struct bytes note, struct compat *compat)
{
    const size_t header = sizeof(Elf64_Nhdr);
    const char *text = note.size > header ? memchr(note.data + header, '{', note.size - header) : NULL;
    json_t *object = text ? json_loads(text, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const char *key;
    const json_t *value;
    json_object_foreach (object, key, value) {
        if (equal_nocase(key, "CUDA version"))
            compat->cuda_version = version_at(json_string_value(value));
        else if (equal_nocase(key, "driver"))
            compat->branches = numbers(value);
        else if (equal_nocase(key, "device"))
            compat->brands = numbers(value);
    }
}

const struct driver_file *compat_library(const struct compat *compat, const char *soname)
{
    EACH (file, compat->files)
        if (equal(file->soname, soname))
            return file;
    return NULL;
}

/* The P100, A100, H100, B200 and B300. No GeForce or Titan shares their sm. */
bool compat_suits_any_brand(unsigned sm)
{
    return has_word("60 80 90 100 103", format("%u", sm));
}

/* On a GPU of a brand that the package does not list, CUDA fails with error 804. */
static bool supports_brand(const struct compat *compat, const struct device *gpu)
{
    if (!gpu->brand && compat_suits_any_brand(gpu->sm))
        return true;
    const struct strings brands = compat->brands.count ? compat->brands : split(USUAL_BRANDS, " ");
    return strings_contain(brands, format("%u", brand_number(gpu->brand)));
}

/* On a driver branch that the package does not list, CUDA fails with error 803. Without the note, only the image's own
 * requirement can tell. */
static bool supports_branch(const struct compat *compat, unsigned branch)
{
    if (!compat->branches.count)
        return version_field(compat->driver_version, 0) > branch;
    return strings_contain(compat->branches, format("%u", branch));
}

const char *compat_obstacle(const struct compat *compat, const struct driver *driver, struct devices gpus)
{
    if (version_compare(compat->driver_version, driver->version) <= 0)
        return format("is no newer than driver %s", driver->version);
    if (!supports_branch(compat, version_field(driver->version, 0)))
        return format("does not support driver %s", driver->version);
    EACH (gpu, gpus) {
        if (!supports_brand(compat, gpu))
            return format("does not support %s, whose brand is %s", device_label(gpu), or_else(gpu->brand, "unknown"));
        if (compat->cuda_version && cuda_has_dropped(compat->cuda_version, gpu->sm))
            return format("is for CUDA %s, which has dropped %s", compat->cuda_version, device_label(gpu));
    }
    return NULL;
}

const char *compat_host_obstacle(const struct compat *compat, const struct driver *driver, struct devices gpus)
{
    if (compat->fault)
        return compat->fault;
    if (!driver->version || !driver->cuda_version || !compat->cuda_version)
        return "needs a driver that works";
    if (version_compare(compat->cuda_version, driver->cuda_version) <= 0)
        return format("has no newer CUDA than driver %s", driver->version);
    EACH (gpu, gpus)
        if (cuda_is_jetson(gpu->sm))
            return "is not for a Jetson";
    return compat_obstacle(compat, driver, gpus);
}

static const char *usual_folder(const char *cuda_version)
{
    return format("/usr/local/cuda-%s/compat", cuda_version);
}

struct compats compats_published(void)
{
    struct compats compats = {0};
    EACH_IN_ARRAY (one, published)
        PUSH(compats, {.folder = usual_folder(one->cuda_version),
                       .driver_version = one->driver_version,
                       .cuda_version = one->cuda_version,
                       .branches = split(one->branches, " ")});
    return compats;
}

void compats_add(struct compats *compats, struct compat compat)
{
    struct compats sorted = {0};
    size_t place = 0;
    while (place < compats->count &&
           version_compare(or_else(compats->items[place].cuda_version, "0"), or_else(compat.cuda_version, "0")) <= 0)
        PUSH(sorted, compats->items[place++]);
    PUSH(sorted, compat);
    while (place < compats->count)
        PUSH(sorted, compats->items[place++]);
    *compats = sorted;
}

bool compat_assume(const char *version, struct driver *driver, struct error *error)
{
    const char *dotted = join(split(or_else(after_nocase(version, "cuda-compat-"), version), "-."), ".");
    const struct compats compats = compats_published();
    struct strings known = {0};
    EACH (compat, compats) {
        PUSH(known, compat->cuda_version);
        if (!version_valid(dotted) || !equal(version_major_minor(dotted), compat->cuda_version))
            continue;
        compats_add(&driver->compats, *compat);
        return true;
    }
    return fail(error,
                "\"%s\" is not the CUDA version of a known forward-compatibility package (%s); for another, save a "
                "host that has it with `gpu-hook info --json`",
                version, join(known, ", "));
}

void compat_assume_suitable(const char *cuda_version, struct driver *driver)
{
    const unsigned branch = version_field(driver->version, 0);
    const struct cuda_release *release = cuda_release_named(cuda_version);
    compats_add(&driver->compats,
                (struct compat){.folder = usual_folder(cuda_version),
                                .driver_version = release ? release->driver : format("%u", branch + 1),
                                .cuda_version = cuda_version,
                                .branches = split(format("%u", branch), " "),
                                .brands = split("0 " USUAL_BRANDS, " ")});
}

const char *compat_name(const struct compat *compat)
{
    return format("cuda-compat-%u-%u", version_field(compat->cuda_version, 0), version_field(compat->cuda_version, 1));
}
