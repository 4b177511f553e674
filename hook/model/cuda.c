#include "model/cuda.h"

#include <string.h>

#include "base/text.h"
#include "base/version.h"

/* Each row has the CUDA version, its first driver, its PTX ISA and its newest gcc. From the CUDA Toolkit and PTX ISA
 * release notes. 12.7 exists only as a driver. */
static const struct cuda_release releases[] = {
    {"9.0", "384.81", "6.0", 6},      {"9.1", "390.46", "6.1", 6},      {"9.2", "396.26", "6.2", 7},
    {"10.0", "410.48", "6.3", 7},     {"10.1", "418.39", "6.4", 8},     {"10.2", "440.33", "6.5", 8},
    {"11.0", "450.36.06", "7.0", 9},  {"11.1", "455.23", "7.1", 10},    {"11.2", "460.27.03", "7.2", 10},
    {"11.3", "465.19.01", "7.3", 10}, {"11.4", "470.42.01", "7.4", 11}, {"11.5", "495.29.05", "7.5", 11},
    {"11.6", "510.39.01", "7.6", 11}, {"11.7", "515.43.04", "7.7", 11}, {"11.8", "520.61.05", "7.8", 11},
    {"12.0", "525.60.13", "8.0", 12}, {"12.1", "530.30.02", "8.1", 12}, {"12.2", "535.54.03", "8.2", 12},
    {"12.3", "545.23.06", "8.3", 12}, {"12.4", "550.54.14", "8.4", 13}, {"12.5", "555.42.02", "8.5", 13},
    {"12.6", "560.28.03", "8.5", 13}, {"12.7", "565", "8.6", 13},       {"12.8", "570.26", "8.7", 14},
    {"12.9", "575.51.03", "8.8", 14}, {"13.0", "580.65.06", "9.0", 15}, {"13.1", "590.44.01", "9.1", 15},
    {"13.2", "595.45.04", "9.2", 15}, {"13.3", "610", "9.3", 0},        {"13.4", "615", "9.4", 0},
};

/* From the PTX ISA release notes, and NVIDIA's "CUDA Toolkit, Driver, and Architecture Matrix". The oldest GPUs came
 * before the first release above. */
static const struct cuda_gpu gpus[] = {
    {.sm = 30, .first_cuda = "9.0", .last_cuda = "10.2", .last_branch = 470},
    {.sm = 35, .first_cuda = "9.0", .last_cuda = "11.8", .last_branch = 470},
    {.sm = 37, .first_cuda = "9.0", .last_cuda = "11.8", .last_branch = 470},
    {.sm = 50, .first_cuda = "9.0", .last_cuda = "12.9", .last_branch = 580},
    {.sm = 52, .first_cuda = "9.0", .last_cuda = "12.9", .last_branch = 580},
    {.sm = 53, .first_cuda = "9.0", .last_cuda = "12.9", .jetson = true},
    {.sm = 60, .first_cuda = "9.0", .last_cuda = "12.9", .last_branch = 580},
    {.sm = 61, .first_cuda = "9.0", .last_cuda = "12.9", .last_branch = 580},
    {.sm = 62, .first_cuda = "9.0", .last_cuda = "12.9", .jetson = true},
    {.sm = 70, .first_cuda = "9.0", .last_cuda = "12.9", .last_branch = 580},
    {.sm = 72, .first_cuda = "9.1", .last_cuda = "12.9", .jetson = true},
    {.sm = 75, .first_cuda = "10.0"},
    {.sm = 80, .first_cuda = "11.0"},
    {.sm = 86, .first_cuda = "11.1"},
    {.sm = 87, .first_cuda = "11.4", .jetson = true},
    {.sm = 89, .first_cuda = "11.8"},
    {.sm = 90, .first_cuda = "11.8"},
    {.sm = 100, .first_cuda = "12.8"},
    {.sm = 101, .first_cuda = "12.8", .last_cuda = "12.9", .jetson = true}, /* CUDA 13 calls it sm_110 */
    {.sm = 103, .first_cuda = "12.9"},
    {.sm = 107, .first_cuda = "13.4"},
    {.sm = 110, .first_cuda = "13.0", .jetson = true},
    {.sm = 120, .first_cuda = "12.8"},
    {.sm = 121, .first_cuda = "12.9"},
};

/* From cuDNN's support matrix and PyTorch's own check. cuDNN's files do not show this: 9.19 still carries leftover code
 * for sm_70. */
static const struct cudnn_floor cudnn_floors[] = {{.from = "8.9", .lowest_sm = 50, .last_before = "8.2"},
                                                  {.from = "9.11", .lowest_sm = 75, .last_before = "9.10"}};

const struct cuda_releases cuda_releases = {.items = releases, .count = COUNT(releases)};
const struct cuda_gpus cuda_gpus = {.items = gpus, .count = COUNT(gpus)};

const struct cuda_release *cuda_release_at_least(const char *version)
{
    EACH_IN_ARRAY (release, releases)
        if (version_compare(release->version, version) >= 0)
            return release;
    return NULL;
}

const struct cuda_release *cuda_release_named(const char *version)
{
    const char *wanted = version_major_minor(version);
    const struct cuda_release *release = cuda_release_at_least(wanted);
    return release && equal(release->version, wanted) ? release : NULL;
}

const struct cuda_release *cuda_release_of_driver(const char *driver)
{
    const struct cuda_release *found = NULL;
    EACH_IN_ARRAY (release, releases)
        if (version_field(release->driver, 0) <= version_field(driver, 0))
            found = release;
    return found;
}

const struct cuda_release *cuda_release_of_ptx(const char *isa)
{
    EACH_IN_ARRAY (release, releases)
        if (equal(release->ptx_isa, isa))
            return release;
    return NULL;
}

const char *cuda_driver_floor(const char *version)
{
    const unsigned major = version_field(version, 0);
    return major >= 11 ? format("%u.0", major) : version_major_minor(version);
}

const struct cuda_gpu *cuda_gpu_of(unsigned sm)
{
    EACH_IN_ARRAY (gpu, gpus)
        if (gpu->sm == sm)
            return gpu;
    return NULL;
}

bool cuda_is_jetson(unsigned sm)
{
    const struct cuda_gpu *gpu = cuda_gpu_of(sm);
    return gpu && gpu->jetson;
}

bool cuda_has_dropped(const char *version, unsigned sm)
{
    const struct cuda_gpu *gpu = cuda_gpu_of(sm);
    if (!gpu || !gpu->last_cuda)
        return sm < gpus[0].sm;
    return version_field(version, 0) > version_field(gpu->last_cuda, 0);
}

bool cuda_predates(const char *version, unsigned sm)
{
    const struct cuda_gpu *gpu = cuda_gpu_of(sm);
    return gpu ? version_compare(version, gpu->first_cuda) < 0 : sm > gpus[COUNT(gpus) - 1].sm;
}

const struct cudnn_floor *cudnn_floor_above(const char *version, unsigned sm)
{
    EACH_IN_ARRAY (floor, cudnn_floors)
        if (version && version_compare(version, floor->from) >= 0 && sm < floor->lowest_sm)
            return floor;
    return NULL;
}

bool cuda_driver_is_known(const char *driver)
{
    return version_field(driver, 0) <= version_field(releases[COUNT(releases) - 1].driver, 0);
}

bool cuda_driver_drives(const char *driver, unsigned sm)
{
    const struct cuda_gpu *gpu = cuda_gpu_of(sm);
    if (!gpu || gpu->jetson)
        return true;
    const unsigned branch = version_field(driver, 0);
    return branch >= version_field(cuda_release_named(gpu->first_cuda)->driver, 0) &&
           (!gpu->last_branch || branch <= gpu->last_branch);
}

bool cuda_parse_sm(const char *text, unsigned *sm)
{
    text = or_else(after_nocase(text, "sm_"), or_else(after_nocase(text, "sm"), text));
    const size_t digits = strspn(text, DIGITS);
    if (digits && text[digits] == '.' && strlen(text) == digits + 2)
        text = format("%.*s%s", (int)digits, text, text + digits + 1);
    uint64_t number;
    if (!parse_number(text, 999, &number) || number < 20)
        return false;
    *sm = (unsigned)number;
    return true;
}
