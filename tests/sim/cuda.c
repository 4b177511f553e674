/* A stand-in for the driver's libcuda, with the three calls that `doctor` makes. Like the real one it needs the UVM
 * node, and counts the GPUs whose nodes it may open. The file below holds an error code for cuInit, "hang" or "crash".
 */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FAULT "/run/sim/cuda-fault"
enum {
    NO_DEVICE = 100,
    SYSTEM_NOT_READY = 802,
    UNKNOWN = 999
};

/* Under WSL2 one node opens every GPU. NVML's stand-in lists them, one a line. */
static int wsl_gpus(void)
{
    FILE *file = fopen("/run/sim/nvml/gpus", "re");
    if (!file)
        return 1;
    int count = 0;
    for (int c; (c = getc(file)) != EOF;)
        count += c == '\n';
    fclose(file);
    return count;
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* callers look these up by name */

int cuDeviceGetCount(int *count)
{
    glob_t nodes = {0};
    *count = access("/dev/dxg", R_OK | W_OK) == 0 ? wsl_gpus() : 0;
    glob("/dev/nvidia[0-9]*", 0, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        *count += access(nodes.gl_pathv[i], R_OK | W_OK) == 0;
    return 0;
}

int cuInit(unsigned flags)
{
    char fault[32] = "";
    FILE *file = fopen(FAULT, "re");
    if (file && fscanf(file, "%31s", fault) == 1 && strcmp(fault, "crash") == 0)
        raise(SIGSEGV);
    if (file)
        fclose(file);
    while (strcmp(fault, "hang") == 0)
        pause();
    int count;
    cuDeviceGetCount(&count);
    if (*fault || flags)
        return (int)strtol(fault, NULL, 10);
    if (access("/dev/nvidia-uvm", R_OK | W_OK) < 0 && access("/dev/dxg", F_OK) < 0)
        return UNKNOWN;
    return count ? 0 : NO_DEVICE;
}

int cuGetErrorName(int code, const char **name)
{
    *name = code == NO_DEVICE          ? "CUDA_ERROR_NO_DEVICE"
            : code == SYSTEM_NOT_READY ? "CUDA_ERROR_SYSTEM_NOT_READY"
            : code == UNKNOWN          ? "CUDA_ERROR_UNKNOWN"
                                       : NULL;
    return !*name;
}
