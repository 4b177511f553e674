#include "root/host/dxcore.h"

#include <limits.h>
#include <stdlib.h>
#include <wchar.h>

#include "model/places.h"

/* The part of the D3DKMT interface that is used here. Every call returns 0 for success. */
enum {
    INCLUDE_COMPUTE_ONLY = 1,
    QUERY_WDDM_VERSION = 13,
    QUERY_DEVICE_IDS = 31,
    QUERY_REGISTRY = 48,
    DRIVER_STORE_PATH = 2
};
enum {
    PCI_NVIDIA = 0x10de,
    PCI_AMD = 0x1002,
    LOWEST_WDDM = 2700,
    MOST_ADAPTERS = 64
};

struct adapter {
    uint32_t handle, luid[2], sources, flag;
};

struct enumeration2 {
    uint32_t count;
    struct adapter *adapters;
};

struct enumeration3 {
    uint64_t filter;
    struct enumeration2 list;
};

struct query {
    uint32_t handle, type;
    void *data;
    uint32_t size;
};

struct device_ids {
    uint32_t adapter_index, vendor, device, subsystem_vendor, subsystem, revision, bus_type;
};

struct registry_query {
    uint32_t type, flags;
    wchar_t name[260];
    uint32_t value_type, adapter_index, output_size, status;
    wchar_t output[2]; /* the start of a buffer that goes on past the structure */
};

_Static_assert(sizeof(struct adapter) == 20 && sizeof(struct query) == 24 && sizeof(struct registry_query) == 1072,
               "the layout is Windows's");

struct dxcore {
    int (*enumerate2)(struct enumeration2 *);
    int (*enumerate3)(struct enumeration3 *);
    int (*query)(struct query *);
};

/* An older Windows fails D3DKMTEnumAdapters3, although its libdxcore has the symbol. */
static int enumerate(const struct dxcore *dxcore, struct enumeration3 *all)
{
    int status = -1;
    if (dxcore->enumerate3)
        status = dxcore->enumerate3(all);
    if (status && dxcore->enumerate2)
        status = dxcore->enumerate2(&all->list);
    return status;
}

static int query(const struct dxcore *dxcore, uint32_t handle, uint32_t type, void *data, uint32_t size)
{
    return dxcore->query(&(struct query){.handle = handle, .type = type, .data = data, .size = size});
}

static const char *driver_store(const struct dxcore *dxcore, uint32_t handle)
{
    struct registry_query first = {.type = DRIVER_STORE_PATH};
    if (query(dxcore, handle, QUERY_REGISTRY, &first, sizeof first) || first.output_size > PATH_MAX * sizeof(wchar_t))
        return NULL;
    const uint32_t size = (uint32_t)sizeof first + first.output_size;
    struct registry_query *second = allocate(size + sizeof(wchar_t), 1);
    second->type = DRIVER_STORE_PATH;
    if (query(dxcore, handle, QUERY_REGISTRY, second, size) || second->status)
        return NULL;
    const wchar_t *output = (wchar_t *)((char *)second + offsetof(struct registry_query, output));
    char path[PATH_MAX];
    if (wcstombs(path, output, sizeof path) >= sizeof path)
        return NULL;
    return copy_part(path, sizeof path);
}

static void note_adapter(const struct dxcore *dxcore, uint32_t handle, struct devices *devices)
{
    struct device_ids ids = {0};
    query(dxcore, handle, QUERY_DEVICE_IDS, &ids, sizeof ids);
    const unsigned index = (unsigned)devices_other_gpus(*devices).count;
    if (ids.vendor == PCI_AMD || ids.vendor == PCI_NVIDIA)
        PUSH(*devices, {.vendor = ids.vendor == PCI_AMD ? VENDOR_AMD : VENDOR_NVIDIA,
                        .index = index,
                        .name = format("AMD GPU %#06x", ids.device),
                        .address = format("dxg%u", index)});
}

static bool ask(const void *input, struct vendor_reply *found, struct error *error)
{
    void *library = dlopen(input, RTLD_NOW);
    if (!library)
        return fail(error, "libdxcore does not load: %s", dlerror());
    struct dxcore dxcore;
    BIND_SYMBOL(dxcore.enumerate2, library, "D3DKMTEnumAdapters2");
    BIND_SYMBOL(dxcore.enumerate3, library, "D3DKMTEnumAdapters3");
    BIND_SYMBOL(dxcore.query, library, "D3DKMTQueryAdapterInfo");
    if (!dxcore.query || (!dxcore.enumerate2 && !dxcore.enumerate3))
        return fail(error, "libdxcore lacks the calls that list adapters");

    struct enumeration3 all = {.filter = INCLUDE_COMPUTE_ONLY};
    struct adapter adapters[MOST_ADAPTERS] = {0};
    int status = enumerate(&dxcore, &all);
    if (!status && all.list.count) { /* the first call only counts */
        if (all.list.count > MOST_ADAPTERS)
            all.list.count = MOST_ADAPTERS;
        all.list.adapters = adapters;
        status = enumerate(&dxcore, &all);
    }
    if (status)
        return fail(error, "listing the adapters failed with status %#x", (unsigned)status);
    if (!all.list.count)
        return fail(error, "Windows lists no adapter");

    uint32_t newest = 0;
    for (uint32_t i = 0; i < all.list.count && i < MOST_ADAPTERS; i++) {
        uint32_t wddm = 0;
        query(&dxcore, adapters[i].handle, QUERY_WDDM_VERSION, &wddm, sizeof wddm);
        note_adapter(&dxcore, adapters[i].handle, &found->devices);
        if (wddm > newest)
            newest = wddm;
        const char *store = wddm >= LOWEST_WDDM ? driver_store(&dxcore, adapters[i].handle) : NULL;
        if (store)
            strings_add_once(&found->driver_stores, store);
    }
    if (newest < LOWEST_WDDM)
        return fail(error, "the Windows driver is WDDM %u.%u, and WSL2 needs 2.7", newest / 1000, newest % 1000 / 100);
    return true;
}

bool dxcore_ask(unsigned timeout_ms, struct vendor_reply *found, struct error *error)
{
    return vendor_library_ask(ask, WSL_LIB "/libdxcore.so", timeout_ms, found, error);
}
