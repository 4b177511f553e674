# The tests of scenarios/systemd.bash, which a service runs once the machine has booted.
# shellcheck disable=SC2154  # `run` sets output
set -u
# shellcheck source=tests/vm/guest/library.bash
source /vm/guest/library.bash

# property UNIT NAME
property() {
    systemctl show --value -p "$2" "$1"
}

no_job_is_left() {
    [[ ! $(systemctl list-jobs --no-legend) ]]
}

settle() {
    udevadm settle
    eventually no_job_is_left
}

gpus_in_spec() {
    jq -r '[.devices[].name | select(length == 1)] | join(" ")' /etc/cdi/gpu-hook.json
}

assert_never_failed() {
    run journalctl -b -u 'gpu-hook-*'
    [[ $output == *Finished* && $output != *Failed* ]]
}

services_ran() {
    assert_equal "$(gpus_in_spec)" "0 1"
    [[ -d /var/lib/gpu-hook/$DRIVER_VERSION ]]
    assert_never_failed
}

# The unit has no Restart=, so it had one try.
quadlet_has_gpu() {
    run journalctl -b -u trainer
    assert_equal "$(property trainer ActiveState)" active
    run podman exec systemd-trainer sh -c "$REPORT"
    assert_gpus 0
}

# Luck could start the two in the right order. systemd's own graph shows that it must.
quadlet_is_ordered() {
    [[ " $(property trainer After) " == *" network-online.target "* ]]
    [[ " $(property network-online.target After) " == *" gpu-hook-cdi.service "* ]]
    assert_equal "$(journalctl -b -q --grep 'ordering cycle')" ""
}

survives_reload() {
    systemctl daemon-reload
    quadlet_has_gpu
}

udev_refreshes() {
    local kept
    systemctl stop trainer
    kept=$(property gpu-hook-keep ExecMainStartTimestampMonotonic)
    second_gpu unbind
    settle
    assert_equal "$(gpus_in_spec)" 0
    second_gpu bind
    settle
    assert_equal "$(gpus_in_spec)" "0 1"
    (($(property gpu-hook-keep ExecMainStartTimestampMonotonic) > kept))
    assert_never_failed
}

# While NVML hangs the refresh cannot end by itself, so the restart has to end it.
restart_is_no_failure() {
    echo hang >/run/sim/nvml/fault
    : >/run/sim/nvml/inits
    rm -rf /run/gpu-hook
    systemctl start --no-block gpu-hook-cdi
    eventually test -s /run/sim/nvml/inits
    rm /run/sim/nvml/fault
    systemctl restart gpu-hook-cdi
    assert_never_failed
}

settle
it "at boot the services load the module, refresh the CDI spec and keep the driver" services_ran
it "a Quadlet unit starts at boot, with a GPU that the earlier spec lacked" quadlet_has_gpu
it "that unit is ordered after the refresh, without saying so itself" quadlet_is_ordered
it "it keeps its GPU across a reload of systemd" survives_reload
it "udev runs both services when the module releases or takes a GPU" udev_refreshes
it "a run that such an event cuts short is no failure" restart_is_no_failure
finish
