/* What NVIDIA's kernel module and the PCI bus show, with no library loaded. */
#pragma once

#include "model/host.h"

/* Fills the driver's version, the state so far and the /proc copies. Returns a text that changes whenever the module
 * or its GPUs do, or NULL when no module is loaded. */
const char *kernel_module_read(struct host *host);
/* The GPUs that the module lists, in NVML's order, with the index, PCI address, minor, name and UUID alone. */
struct devices kernel_module_gpus(void);
/* NVIDIA's GPUs on the PCI bus, as "ADDRESS, ADDRESS (held by DRIVER)". NULL when there is none. */
const char *nvidia_gpus_on_bus(void);
/* In words, the GPUs that the module lists or else NVIDIA's on the PCI bus. NULL when there is none. */
const char *kernel_module_gpus_in_words(void);
/* The version in the text of /proc/driver/nvidia/version, or NULL. */
const char *kernel_module_version(const char *text);
/* From the text of a GPU's `information` file. */
struct device kernel_module_gpu(const char *pci, const char *information);
