/* A stand-in for NVIDIA's UVM module, which takes whatever major number is free. */
#include <linux/fs.h>
#include <linux/module.h>

static const struct file_operations node_operations = {.owner = THIS_MODULE};

static int __init load(void)
{
    return min(register_chrdev(0, "nvidia-uvm", &node_operations), 0);
}

module_init(load);
MODULE_DESCRIPTION("Stand-in for the NVIDIA UVM module, for tests");
MODULE_LICENSE("Proprietary");
