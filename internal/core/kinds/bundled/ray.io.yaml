apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: ray-cluster
spec:
  targets:
  - {group: ray.io, kinds: [RayCluster]}
  podSelector: "{'ray.io/cluster': metadata.name}"
  counters:
    desired: status.desiredWorkerReplicas
    current: status.?availableWorkerReplicas.orValue(status.readyWorkerReplicas)
    ready: status.readyWorkerReplicas
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: ray-job
spec:
  targets:
  - {group: ray.io, kinds: [RayJob]}
  finished: status.jobDeploymentStatus in ['Complete', 'Failed', 'ValidationFailed']
  health:
    message: status.message
    checks:
    - {when: "status.?jobDeploymentStatus.orValue('') == 'Retrying'", state: Progressing, reason: Retrying}
    - when: status.?jobDeploymentStatus.orValue('') in ['Failed', 'ValidationFailed'] || status.?jobStatus.orValue('') in ['FAILED', 'STOPPED']
      state: Degraded
      reason: Failed
    - {when: "status.?jobStatus.orValue('') == 'SUCCEEDED'", state: Healthy, reason: Succeeded}
    - {when: "spec.?suspend.orValue(false) || status.?jobDeploymentStatus.orValue('') == 'Suspended'", state: Suspended}
    - {state: Progressing}
