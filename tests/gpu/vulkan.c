/* Lists the devices that the Vulkan loader finds. It declares the little that it uses, and so needs no header. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    INSTANCE_CREATE_INFO = 1,
    MOST_DEVICES = 64
};

struct instance_info {
    uint32_t type;
    const void *unset[7];
};

struct properties {
    uint32_t versions_and_ids[5];
    char name[256];
    uint64_t rest[512];
};

#define BIND(function, library, name) memcpy(&(function), &(void *){dlsym(library, name)}, sizeof(function))

int main(void)
{
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!loader) {
        puts(dlerror());
        return 1;
    }
    int (*create)(const struct instance_info *, const void *, void **);
    int (*enumerate)(void *, uint32_t *, void **);
    void (*describe)(void *, struct properties *);
    BIND(create, loader, "vkCreateInstance");
    BIND(enumerate, loader, "vkEnumeratePhysicalDevices");
    BIND(describe, loader, "vkGetPhysicalDeviceProperties");

    void *instance, *devices[MOST_DEVICES];
    uint32_t count = MOST_DEVICES;
    if (create(&(struct instance_info){.type = INSTANCE_CREATE_INFO}, NULL, &instance) ||
        enumerate(instance, &count, devices)) {
        puts("no Vulkan device");
        return 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct properties properties;
        describe(devices[i], &properties);
        printf("Vulkan device: %s\n", properties.name);
    }
    return 0;
}
