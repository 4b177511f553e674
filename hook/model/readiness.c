#include "model/readiness.h"

/* From Hopper on, NVML reports a GPU's fabric state. It does not for the V100 and the A100, which also come on NVSwitch
 * boards. */
bool gpu_awaits_fabric(const struct driver *driver, const struct device *gpu)
{
    return gpu->joining_fabric || (driver->unmanaged_switch && (gpu->sm == 70 || gpu->sm == 80));
}

bool driver_lost_firmware(const struct driver *driver)
{
    EACH (file, driver->vanished)
        if (file->kind == FILE_FIRMWARE)
            return true;
    return false;
}
