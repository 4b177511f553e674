# Helm values for NVIDIA's device plugin that match `gpu-hook setup containerd`.
# With any other strategy, pods start without GPUs.
deviceListStrategy: volume-mounts
runtimeClassName: gpu-hook
