/* The settings and needs that probe.c passes to each source of facts about the host. */
#pragma once

#include "model/host.h"
#include "root/host/cache.h"

#define PCI_DEVICES "/sys/bus/pci/devices"

struct host_options {
    const char *driver_root;
    struct strings toolkit_paths;
    unsigned timeout_ms;
    bool load_modules;
    struct host_needs needs;
    bool keep_driver;
    bool forward_compat;
    struct strings compat_paths;
    cache_getter *get;
};
