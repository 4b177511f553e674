#include "root/host/kernel_module.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/version.h"
#include "model/places.h"
#include "root/host/options.h"

#define MOST_PROC_BYTES (64 * KIB)

/* The open module adds words before the version, so it is found by its look and not by its position. */
const char *kernel_module_version(const char *text)
{
    const struct strings words = split(copy_part(text, strcspn(text, "\n")), BLANKS);
    EACH (word, words)
        if (version_valid(*word) && strchr(*word, '.'))
            return *word;
    return NULL;
}

struct device kernel_module_gpu(const char *pci, const char *information)
{
    uint64_t minor = 0;
    const char *uuid = line_value(information, "GPU UUID", ':');
    return (struct device){
        .address = pci,
        .minor = parse_number(line_value(information, "Device Minor", ':'), UINT_MAX, &minor) ? (unsigned)minor : 0,
        .name = or_else(line_value(information, "Model", ':'), "Unknown"),
        .uuid = uuid && !strchr(uuid, '?') ? uuid : NULL,
    };
}

struct devices kernel_module_gpus(void)
{
    struct devices gpus = {0};
    const struct strings addresses = directory_names(PROC_DRIVER_DIR "/gpus");
    EACH (pci, addresses) {
        const char *information = file_text(format(PROC_DRIVER_DIR "/gpus/%s/information", *pci), MOST_PROC_BYTES);
        if (!equal(line_value(information, "GPU Excluded", ':'), "Yes")) {
            PUSH(gpus, kernel_module_gpu(*pci, information));
            gpus.items[gpus.count - 1].index = (unsigned)gpus.count - 1;
        }
    }
    return gpus;
}

const char *nvidia_gpus_on_bus(void)
{
    struct strings gpus = {0};
    const struct strings addresses = directory_names(PCI_DEVICES);
    EACH (pci, addresses) {
        if (!starts_with(file_text(format(PCI_DEVICES "/%s/vendor", *pci), 4 * KIB), "0x10de") ||
            !starts_with(file_text(format(PCI_DEVICES "/%s/class", *pci), 4 * KIB), "0x03"))
            continue;
        const char *driver = path_real(format(PCI_DEVICES "/%s/driver", *pci));
        PUSH(gpus, driver ? format("%s (held by %s)", *pci, path_name(driver)) : *pci);
    }
    return gpus.count ? join(gpus, ", ") : NULL;
}

const char *kernel_module_gpus_in_words(void)
{
    struct strings gpus = {0};
    const struct devices listed = kernel_module_gpus();
    EACH (gpu, listed)
        PUSH(gpus, format("%s at %s", gpu->name, gpu->address));
    return gpus.count ? join(gpus, ", ") : nvidia_gpus_on_bus();
}

/* The result leaves out most of each `information` file, whose IRQ and firmware lines change as an idle GPU wakes and
 * sleeps. It includes which GPUs we may open: NVML lists only those, and they differ between one user's batch jobs. */
const char *kernel_module_read(struct host *host)
{
    host->module.proc_version = file_text(PROC_DRIVER_DIR "/version", MOST_PROC_BYTES);
    host->driver.version = host->module.proc_version ? kernel_module_version(host->module.proc_version) : NULL;
    if (!host->driver.version) {
        host->driver.detail = nvidia_gpus_on_bus();
        host->driver.state = host->driver.detail ? DRIVER_NO_MODULE : DRIVER_NO_GPU;
        return NULL;
    }
    host->module.open = strstr(host->module.proc_version, "Open Kernel Module") != NULL;
    host->module.proc_params = file_text(PROC_DRIVER_DIR "/params", MOST_PROC_BYTES);
    host->module.proc_registry = file_text(PROC_DRIVER_DIR "/registry", MOST_PROC_BYTES);

    const struct devices listed = kernel_module_gpus();
    struct strings identity = {0};
    PUSH(identity, host->module.proc_version);
    EACH (gpu, listed) {
        struct stat mig; /* each MIG instance is a folder in it, and so adds a link */
        const bool partitioned =
            stat(format(PROC_CAPABILITIES "/gpu%u/mig", gpu->minor), &mig) == 0 && mig.st_nlink > 2;
        PUSH(identity, format("%s %u %s %d %d", gpu->address, gpu->minor, or_else(gpu->uuid, ""), partitioned,
                              access(node_of_gpu(gpu), R_OK | W_OK)));
    }
    return join(identity, "\n");
}
