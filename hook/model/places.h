/* The paths that several stages must agree on. */
#pragma once

#include "base/platform.h"
#include "model/device.h"

#define SETTINGS_PATH "/etc/gpu-hook/config.json"
/* What `gpu-hook setup` chose lies beside the settings, so that it outlasts a mistake in them: the name of a strategy
 * for pods, and a file whose presence means `setup --default podman`. */
#define POD_STRATEGY_PATH "/etc/gpu-hook/kubernetes-strategy"
#define PODMAN_DEFAULT_PATH "/etc/gpu-hook/podman-default"
/* Docker's --gpus runs whatever has this name on the daemon's PATH. */
#define NVIDIA_HOOK "nvidia-container-runtime-hook"
/* `gpu-hook keep` puts the loaded driver's files in a folder here that is named by its version. */
#define KEPT_DIR "/var/lib/gpu-hook"
#define LOG_DIR "/var/log/gpu-hook"
/* The SELinux type of /dev/nvidia*, in Fedora's policy and in the reference policy. */
#define NVIDIA_NODE_TYPE "xserver_misc_device_t"

/* In a container: the tmpfs that holds everything from the host, and the list of links that point into it. */
#define PRIVATE_DIR "/usr/lib/gpu-hook"
#define LINK_RECORD PRIVATE_DIR ".links"
/* With a CUDA version after it, the folder of the host's forward-compatibility package. */
#define PRIVATE_COMPAT_PREFIX PRIVATE_DIR "/compat-"
/* How a script that stands for one of the host's programs begins, and where it lies. */
#define LAUNCHER_START "#!/bin/sh\nexec " PRIVATE_DIR "/"
#define PROGRAM_DIR "/usr/bin"
#define FIRMWARE_DIR "/lib/firmware/nvidia"
/* ldconfig reads these in order. The first name sorts before the 00-compat files that NVIDIA's toolkit leaves.
 * A later ldconfig in the container thus keeps the driver first, and Mesa's and the toolkit's libraries last. */
#define FIRST_LOADER_CONF "/etc/ld.so.conf.d/00-0-gpu-hook.conf"
#define LAST_LOADER_CONF "/etc/ld.so.conf.d/zz-gpu-hook.conf"
#define MUSL_PATH_FILE "/etc/ld-musl-" PLATFORM_CPU ".path"
#define CUDA_HOME_DIR "/usr/local/cuda"
#define COMPAT_DIR CUDA_HOME_DIR "/compat"

/* On the host, and at the same path in a container. */
#define PROC_DRIVER_DIR "/proc/driver/nvidia"
#define PROC_CAPABILITIES PROC_DRIVER_DIR "/capabilities"
#define WSL_LIB "/usr/lib/wsl/lib"
#define NODE_CONTROL "/dev/nvidiactl"
#define NODE_MODESET "/dev/nvidia-modeset"
#define NODE_UVM "/dev/nvidia-uvm"
#define NODE_UVM_TOOLS "/dev/nvidia-uvm-tools"
#define NODE_CAPABILITY_PREFIX "/dev/nvidia-caps/nvidia-cap"
#define NODE_DXG "/dev/dxg"
#define NODE_KFD "/dev/kfd"

/* Whether the path is /dev/nvidiaN. Takes NULL. */
bool is_numbered_nvidia_node(const char *path);
const char *node_of_gpu(const struct device *gpu);
const char *node_of_capability(unsigned minor);
/* The /proc folder of a MIG device's GPU instance. Its compute instances lie inside. */
const char *mig_proc_folder(const struct device *instance);
