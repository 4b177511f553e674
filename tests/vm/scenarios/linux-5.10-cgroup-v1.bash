# Debian 11's kernel, which has no mount_setattr.
# kernel: 5.10
# append: cgroups=v1

# shellcheck source=tests/vm/guest/starts.bash
source /vm/guest/starts.bash
test_starts "Linux $(uname -r), cgroup v1"
