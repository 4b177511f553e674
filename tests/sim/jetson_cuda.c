/* A stand-in for a Jetson Orin's libcuda, which is what the hook asks on a system that may have no NVML. */
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* callers look these up by name */

int cuInit(unsigned flags)
{
    return flags != 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 11040;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75 ? 8 : 7;
    return device != 0 || (attribute != 75 && attribute != 76);
}

int cuDeviceGetName(char *name, int size, int device)
{
    return device != 0 || snprintf(name, (size_t)size, "Orin") < 0;
}
