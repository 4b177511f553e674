# Debian 11's kernel, which has no mount_setattr.
# kernel: 5.10

# shellcheck source=tests/vm/guest/starts.bash
source /vm/guest/starts.bash
test_starts "Linux $(uname -r), cgroup v2"

gpu-hook setup podman
# Linux 5.10 lets no ordinary user mount an overlay.
it "rootless Podman gives a container its GPU" podman_serves as_alice env STORAGE_DRIVER=vfs
