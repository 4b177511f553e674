# Alerts on what `gpu-hook metrics` writes. docs/reference/commands.md describes the metrics.
groups:
  - name: gpu-hook
    rules:
      - alert: GpuHostProblem
        expr: gpu_hook_host_finding{severity="refusal"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has the problem {{ $labels.finding }}; run gpu-hook doctor there"
      - alert: GpuHookSettingsInvalid
        expr: gpu_hook_settings_valid == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No GPU container starts on {{ $labels.instance }} until its settings are corrected"
      - alert: GpuStartsFailing
        expr: sum by (instance) (increase(gpu_hook_starts_total{outcome=~"refused|error"}[15m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "GPU containers fail to start on {{ $labels.instance }}; run gpu-hook log there"
      - alert: GpuFirmwareMissing
        expr: gpu_hook_host_finding{finding="firmware-missing"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "An idle GPU of {{ $labels.instance }} cannot start again; gpu-hook doctor has the fix"
      - alert: GpuDriverIncomplete
        expr: gpu_hook_host_finding{finding="driver-kept"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Only the kept driver serves {{ $labels.instance }}; repair the driver's packages before it reboots"
      - alert: GpuRebootPending
        expr: gpu_hook_reboot_pending == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} still runs the driver from before its upgrade"
      - alert: GpuDriverNotKept
        expr: gpu_hook_driver_kept == 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The kept driver of {{ $labels.instance }} is missing or out of date, so an upgrade may stop GPU starts; run gpu-hook keep there"
      # The collector goes on serving an old file, so the other alerts would stay silent.
      - alert: GpuHookMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*gpu-hook\\.prom"} > 600
        labels: {severity: warning}
        annotations:
          summary: "gpu-hook metrics has not run on {{ $labels.instance }} for ten minutes"
