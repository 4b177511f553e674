apiVersion: v1
kind: Pod
metadata:
  name: gpu-job
  annotations:
    gpu-hook.require: cuda>=12,sm>=70
spec:
  runtimeClassName: gpu-hook
  restartPolicy: Never
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: feature.node.kubernetes.io/gpu-hook.sm.min, operator: Gt, values: ["69"]}
              - {key: feature.node.kubernetes.io/gpu-hook.cuda.major, operator: Gt, values: ["11"]}
  containers:
    - name: job
      image: ubuntu:24.04
      command: [nvidia-smi]
      resources:
        limits:
          nvidia.com/gpu: 1
