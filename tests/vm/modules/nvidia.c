/* A stand-in for NVIDIA's kernel module: its major number, its files in /proc, and a PCI driver for two GPUs.
 * QEMU has no NVIDIA card, so the devices in slots 6 and 7 are given NVIDIA's ids. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

enum {
    NVIDIA_MAJOR = 195,
    CLASS_3D_CONTROLLER = 0x030200
};

struct gpu {
    unsigned slot, minor;
    const char *model;
    struct proc_dir_entry *folder;
};

/* As in tests/vm/guest/library.bash, which tells the stand-in NVML. */
static struct gpu gpus[] = {{6, 1, "GeForce RTX 3080"}, {7, 0, "Tesla T4"}};
static struct proc_dir_entry *gpus_folder;
static const struct file_operations node_operations = {.owner = THIS_MODULE};

static int show_text(struct seq_file *file, void *unused)
{
    seq_puts(file, file->private);
    return 0;
}

static int show_information(struct seq_file *file, void *unused)
{
    const struct gpu *gpu = file->private;
    seq_printf(file,
               "Model: \t\t %s\nGPU UUID: \t GPU-%08x-1111-2222-3333-444444444444\nBus Location: \t 0000:00:%02x.0\n"
               "Device Minor: \t %u\nGPU Excluded:\t No\n",
               gpu->model, 0xabcdef00 + gpu->minor, gpu->slot, gpu->minor);
    return 0;
}

static int gpu_show(struct pci_dev *device, const struct pci_device_id *unused)
{
    struct gpu *gpu = &gpus[PCI_SLOT(device->devfn) - gpus[0].slot];
    if (gpu->folder)
        return 0;
    gpu->folder = proc_mkdir(pci_name(device), gpus_folder);
    proc_create_single_data("information", 0444, gpu->folder, show_information, gpu);
    return 0;
}

static void gpu_hide(struct pci_dev *device)
{
    struct gpu *gpu = &gpus[PCI_SLOT(device->devfn) - gpus[0].slot];
    proc_remove(gpu->folder);
    gpu->folder = NULL;
}

static const struct pci_device_id ids[] = {{PCI_DEVICE(PCI_VENDOR_ID_NVIDIA, PCI_ANY_ID)}, {}};
static struct pci_driver driver = {.name = "nvidia", .id_table = ids, .probe = gpu_show, .remove = gpu_hide};

static int __init load(void)
{
    struct proc_dir_entry *top = proc_mkdir("driver/nvidia", NULL);
    const int status = register_chrdev(NVIDIA_MAJOR, "nvidia", &node_operations);
    unsigned i;

    if (status < 0)
        return status;
    proc_create_single_data("version", 0444, top, show_text,
                            "NVRM version: NVIDIA UNIX Open Kernel Module for " MACHINE "  " DRIVER_VERSION
                            "  Release Build\nGCC version:  gcc version " __VERSION__ "\n");
    proc_create_single_data("params", 0444, top, show_text,
                            "ResmanDebugLevel: 4294967295\nModifyDeviceFiles: 1\nDeviceFileUID: 0\nDeviceFileGID: 0\n"
                            "DeviceFileMode: 438\n");
    proc_create_single_data("registry", 0444, top, show_text, "Binary: \"\"\n");
    gpus_folder = proc_mkdir("gpus", top);
    for (i = 0; i < ARRAY_SIZE(gpus); i++) {
        struct pci_dev *device = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(gpus[i].slot, 0));
        if (!device)
            continue;
        device->vendor = PCI_VENDOR_ID_NVIDIA;
        device->class = CLASS_3D_CONTROLLER;
        /* A virtio-gpu card stays with its own driver, which gives it DRM nodes. */
        gpu_show(device, NULL);
        pci_dev_put(device);
    }
    return pci_register_driver(&driver);
}

static void __exit unload(void)
{
    pci_unregister_driver(&driver);
    remove_proc_subtree("driver/nvidia", NULL);
    unregister_chrdev(NVIDIA_MAJOR, "nvidia");
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Stand-in for the NVIDIA module, for tests");
MODULE_LICENSE("Proprietary");
