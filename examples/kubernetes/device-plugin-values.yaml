# Helm values for NVIDIA's device plugin that match `gpu-hook setup containerd`.
# With any other strategy, pods start without GPUs.
deviceListStrategy: volume-mounts
runtimeClassName: gpu-hook
# The plugin asks for its own GPUs by variable, which only a container with this capability may do.
securityContext:
  capabilities:
    add: [SYS_ADMIN]
