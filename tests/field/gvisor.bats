# A runtime whose containers a hook cannot reach.

load ../support/common

@test "under gVisor a GPU request is refused by name, and any other container starts" {
    need_download gvisor
    printf '#!/bin/sh\nexec %s --network=none --ignore-cgroups "$@"\n' "$FIELD/gvisor/usr/bin/runsc" |
        install /dev/stdin /usr/local/bin/gvisor
    RUNTIME=gvisor run -0 start
    ask NVIDIA_VISIBLE_DEVICES=0
    RUNTIME=gvisor assert_refused sandboxed-runtime "under gVisor"
}
