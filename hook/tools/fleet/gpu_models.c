#include "tools/fleet/gpu_models.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "model/finding.h"

enum {
    MOST_KEY = 40,
    MOST_SUGGESTIONS = 6
};

#define DATA_CENTRE "nvidia"
#define WORKSTATION "nvidiartx"

/* The sm is from NVIDIA's "CUDA GPU Compute Capability", and the gfx target from ROCm's "GPU hardware specifications".
 * The brand is NVML's under driver 470 and later. The memory is what nvidia-smi shows with the default ECC setting.
 * A product that is sold with several sizes of memory has a row for each. */
static const struct gpu_model models[] = {
    {"K80", 37, "tesla"},
    {"M40", 52, "tesla"},
    {"M60", 52, "tesla"},
    {"P4", 61, "tesla", 8, 7680},
    {"P40", 61, "tesla", 24, 23040},
    {"P100", 60, "tesla", 12, 12288},
    {"P100", 60, "tesla", 16, 16384},
    {"V100", 70, "tesla", 16, 16384},
    {"V100", 70, "tesla", 32, 32768},
    {"V100S", 70, "tesla", 32, 32768},
    {"T4", 75, DATA_CENTRE, 16, 15360},
    {"T4G", 75, DATA_CENTRE, 16, 15360},
    {"A2", 86, DATA_CENTRE, 16, 15356},
    {"A10", 86, DATA_CENTRE, 24, 23028},
    {"A10G", 86, DATA_CENTRE, 24, 23028},
    {"A10M", 86, DATA_CENTRE},
    {"A16", 86, DATA_CENTRE, 16, 15356},
    {"A30", 80, DATA_CENTRE, 24, 24576},
    {"A40", 86, DATA_CENTRE, 48, 46068},
    {"A100", 80, DATA_CENTRE, 40, 40960},
    {"A100", 80, DATA_CENTRE, 80, 81920},
    {"A800", 80, DATA_CENTRE, 40, 40960},
    {"A800", 80, DATA_CENTRE, 80, 81920},
    {"L2", 89, DATA_CENTRE},
    {"L4", 89, DATA_CENTRE, 24, 23034},
    {"L20", 89, DATA_CENTRE, 48, 46068},
    {"L40", 89, DATA_CENTRE, 48, 46068},
    {"L40S", 89, DATA_CENTRE, 48, 46068},
    {"H20", 90, DATA_CENTRE},
    {"H20-3e", 90, DATA_CENTRE},
    {"H100", 90, DATA_CENTRE, 80, 81559},
    {"H100", 90, DATA_CENTRE, 94, 95830},
    {"H100 NVL", 90, DATA_CENTRE, 94, 95830},
    {"H200", 90, DATA_CENTRE, 141, 143771},
    {"H200 NVL", 90, DATA_CENTRE, 141, 143771},
    {"H800", 90, DATA_CENTRE, 80, 81559},
    {"H800 NVL", 90, DATA_CENTRE},
    {"GH200", 90, DATA_CENTRE},
    {"B200", 100, DATA_CENTRE, 180, 183359},
    {"GB200", 100, DATA_CENTRE},
    {"B300", 103, DATA_CENTRE},
    {"GB300", 103, DATA_CENTRE},
    {"GB10", 121, NULL},
    {"T400", 75, NULL},
    {"T500", 75, NULL},
    {"T550", 75, NULL},
    {"T600", 75, NULL},
    {"T1000", 75, NULL},
    {"T1200", 75, NULL},
    {"Quadro T1000", 75, NULL},
    {"Quadro T2000", 75, NULL},
    {"Quadro RTX 3000", 75, NULL},
    {"Quadro RTX 4000", 75, "quadrortx", 8, 8192},
    {"Quadro RTX 5000", 75, "quadrortx", 16, 16384},
    {"Quadro RTX 6000", 75, "quadrortx"},
    {"Quadro RTX 8000", 75, "quadrortx"},
    {"RTX A400", 86, WORKSTATION},
    {"RTX A500", 86, WORKSTATION},
    {"RTX A1000", 86, WORKSTATION},
    {"RTX A2000", 86, WORKSTATION},
    {"RTX A3000", 86, WORKSTATION},
    {"RTX A4000", 86, WORKSTATION, 16, 16376},
    {"RTX A4500", 86, WORKSTATION, 20, 20470},
    {"RTX A5000", 86, WORKSTATION, 24, 24564},
    {"RTX A5500", 86, WORKSTATION},
    {"RTX A6000", 86, WORKSTATION, 48, 49140},
    {"RTX 500 Ada", 89, WORKSTATION},
    {"RTX 1000 Ada", 89, WORKSTATION},
    {"RTX 2000 Ada", 89, WORKSTATION, 16, 16380},
    {"RTX 3000 Ada", 89, WORKSTATION},
    {"RTX 3500 Ada", 89, WORKSTATION},
    {"RTX 4000 Ada", 89, WORKSTATION, 20, 20475},
    {"RTX 4000 SFF Ada", 89, WORKSTATION},
    {"RTX 4500 Ada", 89, WORKSTATION},
    {"RTX 5000 Ada", 89, WORKSTATION, 32, 32760},
    {"RTX 5880 Ada", 89, WORKSTATION},
    {"RTX 6000 Ada", 89, WORKSTATION, 48, 49140},
    {"RTX PRO 500", 120, WORKSTATION},
    {"RTX PRO 1000", 120, WORKSTATION},
    {"RTX PRO 2000", 120, WORKSTATION},
    {"RTX PRO 3000", 120, WORKSTATION},
    {"RTX PRO 4000", 120, WORKSTATION},
    {"RTX PRO 4500", 120, NULL},
    {"RTX PRO 5000", 120, WORKSTATION},
    {"RTX PRO 6000", 120, NULL, 96, 97887}, /* its server and workstation editions differ in brand */
    {"TITAN V", 70, "titan", 12, 12288},
    {"TITAN RTX", 75, "titan", 24, 24576},
    {"GTX 1050", 61, "geforce"},
    {"GTX 1060", 61, "geforce"},
    {"GTX 1070", 61, "geforce", 8, 8192},
    {"GTX 1080", 61, "geforce", 8, 8192},
    {"GTX 1080 Ti", 61, "geforce", 11, 11264},
    {"GTX 1650", 75, "geforce", 4, 4096},
    {"GTX 1660", 75, "geforce", 6, 6144},
    {"RTX 2050", 86, "geforce"},
    {"RTX 2060", 75, "geforce"},
    {"RTX 2070", 75, "geforce", 8, 8192},
    {"RTX 2080", 75, "geforce", 8, 8192},
    {"RTX 2080 Ti", 75, "geforce", 11, 11264},
    {"RTX 3050", 86, "geforce"},
    {"RTX 3060", 86, "geforce", 8, 8192},
    {"RTX 3060", 86, "geforce", 12, 12288},
    {"RTX 3070", 86, "geforce", 8, 8192},
    {"RTX 3080", 86, "geforce", 10, 10240},
    {"RTX 3080", 86, "geforce", 12, 12288},
    {"RTX 3090", 86, "geforce", 24, 24576},
    {"RTX 4050", 89, "geforce"},
    {"RTX 4060", 89, "geforce", 8, 8188},
    {"RTX 4070", 89, "geforce", 12, 12282},
    {"RTX 4080", 89, "geforce", 16, 16376},
    {"RTX 4090", 89, "geforce", 24, 24564},
    {"RTX 4090 D", 89, "geforce"},
    {"RTX 5050", 120, "geforce"},
    {"RTX 5060", 120, "geforce"},
    {"RTX 5070", 120, "geforce", 12, 12227},
    {"RTX 5080", 120, "geforce", 16, 16303},
    {"RTX 5090", 120, "geforce", 32, 32607},
    {"RTX 5090 D", 120, "geforce"},
    {"MI100", .gfx = "908"},
    {"MI210", .gfx = "90a"},
    {"MI250", .gfx = "90a"},
    {"MI250X", .gfx = "90a"},
    {"MI300A", .gfx = "942"},
    {"MI300X", .gfx = "942"},
    {"MI325X", .gfx = "942"},
    {"MI350X", .gfx = "950"},
    {"MI355X", .gfx = "950"},
    {"RX 6600", .gfx = "1032"},
    {"RX 6700", .gfx = "1031"},
    {"RX 6800", .gfx = "1030"},
    {"RX 6900", .gfx = "1030"},
    {"RX 7600", .gfx = "1102"},
    {"RX 7700", .gfx = "1101"},
    {"RX 7800", .gfx = "1101"},
    {"RX 7900", .gfx = "1100"},
    {"RX 9060", .gfx = "1200"},
    {"RX 9070", .gfx = "1201"},
};

/* Words for the maker, the socket or the way that a GPU is shared. They change nothing that is judged. */
static const char *const ignored_words[] = {
    "nvidia",  "tesla",       "geforce", "amd",  "radeon", "instinct", "gpu",    "sxm*",       "pcie",
    "hbm*",    "oam",         "mega",    "vws",  "shared", "vf",       "server", "generation", "blackwell",
    "edition", "workstation", "nvlink",  "with", "design", "ac",       "lc",     "active",     "oem"};
/* Endings that name another GPU of the same architecture, whose memory may differ. */
static const char *const variant_endings[] = {"super", "ti", "xtx", "xt", "gre", "sff", "v2"};
/* The same, but only for NVIDIA's: AMD gives a laptop GPU the number of a desktop GPU with another chip. */
static const char *const mobile_endings[] = {"laptop", "maxq", "embedded"};

struct wanted {
    const char *key; /* lower-case letters and digits */
    unsigned gigabytes;
    bool sliced; /* a MIG instance of it */
};

static bool is_ignored(const char *word)
{
    EACH_IN_ARRAY (pattern, ignored_words)
        if (fnmatch(*pattern, word, 0) == 0)
            return true;
    return false;
}

static struct wanted parse_name(const char *name)
{
    char *plain = format("%s", name);
    for (char *at = plain; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : ' ';
    const struct strings words = split(plain, " ");
    struct strings kept = {0};
    struct wanted wanted = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const size_t digits = strspn(word, DIGITS);
        const bool unit_follows = !word[digits] && i + 1 < words.count && equal(words.items[i + 1], "gb");
        uint64_t size;
        if (equal(word, "mig")) {
            wanted.sliced = true;
            break;
        }
        if ((unit_follows || has_word("g gb", word + digits)) && parse_number(copy_part(word, digits), 999, &size)) {
            wanted.gigabytes = (unsigned)size;
            i += unit_follows;
        } else if (!is_ignored(word)) {
            PUSH(kept, word);
        }
    }
    wanted.key = join(kept, "");
    return wanted;
}

/* A fleet asks about many devices, so each row's name is parsed only once. */
static const char *key_of(const struct gpu_model *model)
{
    static const char *keys[COUNT(models)];
    const char **key = &keys[model - models];
    if (!*key)
        *key = parse_name(model->name).key;
    return *key;
}

/* People leave out the "RTX" of "RTX 4090". */
static bool is_named(const struct gpu_model *model, const char *key)
{
    const char *full = key_of(model);
    return equal(full, key) || equal(after(full, "rtx"), key) || equal(after(full, "gtx"), key) ||
           equal(after(full, "rx"), key);
}

static const char *without_variant(const char *key, bool *mobile)
{
    EACH_IN_ARRAY (ending, variant_endings)
        if (ends_with(key, *ending))
            return copy_part(key, strlen(key) - strlen(*ending));
    EACH_IN_ARRAY (ending, mobile_endings)
        if (ends_with(key, *ending)) {
            *mobile = true;
            return copy_part(key, strlen(key) - strlen(*ending));
        }
    return NULL;
}

static bool find_exactly(struct wanted wanted, struct gpu_model *found)
{
    size_t sizes = 0;
    EACH_IN_ARRAY (model, models) {
        if (!is_named(model, wanted.key))
            continue;
        *found = *model;
        if (wanted.gigabytes && wanted.gigabytes == model->gigabytes && !wanted.sliced)
            return true;
        sizes++;
    }
    if (sizes > 1 || (sizes && (wanted.gigabytes || wanted.sliced)))
        found->gigabytes = found->memory_mib = 0;
    return sizes > 0;
}

/* Levenshtein's distance. */
static size_t distance(const char *one, const char *other)
{
    size_t row[MOST_KEY + 1];
    const size_t length = strnlen(other, MOST_KEY);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replace = diagonal + (*one != other[j - 1]);
            const size_t skip = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    return row[length];
}

/* The names that have the same model number, as "RTX 6000" does four; or else those that are spelt most alike. */
static struct strings nearest_names(const char *key)
{
    const char *number = key + strcspn(key, DIGITS);
    struct strings names = {0};
    EACH_IN_ARRAY (model, models)
        if (strlen(number) >= 4 && strstr(key_of(model), number))
            strings_add_once(&names, model->name);
    for (size_t most = 1; !names.count && most <= MOST_KEY; most++)
        EACH_IN_ARRAY (model, models)
            if (distance(key_of(model), key) <= most && names.count < MOST_SUGGESTIONS)
                strings_add_once(&names, model->name);
    return names;
}

bool gpu_model_find(const char *name, struct gpu_model *model, struct error *error)
{
    const struct wanted wanted = parse_name(name);
    if (find_exactly(wanted, model))
        return true;
    bool mobile = false;
    for (const char *key = without_variant(wanted.key, &mobile); key; key = without_variant(key, &mobile)) {
        if (find_exactly((struct wanted){key}, model) && !(mobile && model->gfx)) {
            *model = (struct gpu_model){trim(name), model->sm, model->brand, .gfx = model->gfx};
            return true;
        }
    }
    if (!error)
        return false;
    return fail(error, "%s does not name one GPU that gpu-hook knows; similar names: %s", quoted(name),
                join(nearest_names(wanted.key), ", "));
}
