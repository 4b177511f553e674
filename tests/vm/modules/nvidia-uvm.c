/* A stand-in for NVIDIA's UVM module, which takes whatever major number is free. */
#include <linux/fs.h>
#include <linux/module.h>

static const struct file_operations node_operations = {.owner = THIS_MODULE};
static int major;

static int __init load(void)
{
    major = register_chrdev(0, "nvidia-uvm", &node_operations);
    return min(major, 0);
}

static void __exit unload(void)
{
    unregister_chrdev(major, "nvidia-uvm");
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Stand-in for the NVIDIA UVM module, for tests");
MODULE_LICENSE("Proprietary");
