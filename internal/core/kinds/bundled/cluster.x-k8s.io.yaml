# In v1beta1, status.v1beta2 has the counters with their present meanings, where the controller is recent enough to write it.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cluster-api-machine-sets
spec:
  targets:
  - {group: cluster.x-k8s.io, kinds: [MachineDeployment, MachineSet, MachinePool]}
  - {group: controlplane.cluster.x-k8s.io, kinds: [KubeadmControlPlane]}
  replicasPath: .spec.replicas
  counters:
    desired: spec.?replicas.or(status.?replicas).orValue(1)
    current: status.replicas
    ready: status.?v1beta2.readyReplicas.orValue(status.readyReplicas)
    upToDate: >-
      status.?v1beta2.upToDateReplicas.or(status.?upToDateReplicas).or(status.?updatedReplicas).orValue(
        kind == 'MachinePool' || kind == 'MachineSet' && apiVersion.endsWith('v1beta1') ? status.replicas : 0)
    available: >-
      status.?v1beta2.availableReplicas.or(status.?availableReplicas).orValue(
        kind == 'KubeadmControlPlane' && apiVersion.endsWith('v1beta1') ? status.readyReplicas : 0)
  health:
    checks:
    - when: has(status.failureReason) || has(status.failureMessage) || status.?phase.orValue('') == 'Failed'
      state: Degraded
    - when: status.?conditions.orValue([]).exists(c, c.status == 'False' && c.?severity.orValue('') == 'Error')
      state: Degraded
    - when: spec.?paused.orValue(false) || 'cluster.x-k8s.io/paused' in metadata.?annotations.orValue({}) || status.isTrue('Paused')
      state: Suspended
    - when: "!has(status.observedGeneration) && !has(status.phase) && !has(status.conditions)"
      state: Progressing
    - when: >-
        status.?conditions.orValue([]).exists(c, c.type in ['Available', 'Ready']
          ? c.status != 'True' || c.?observedGeneration.orValue(0) > 0 && c.observedGeneration < metadata.?generation.orValue(0)
          : c.type in ['RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating', 'Deleting'] && c.status == 'True')
      state: Progressing
    - when: status.?phase.orValue('Running') != 'Running'
      state: Progressing
    - state: Healthy
      reason: Available
---
# A Cluster counts its control plane's and its workers' machines together.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cluster-api-cluster
spec:
  targets:
  - {group: cluster.x-k8s.io, kinds: [Cluster]}
  counters:
    desired: >-
      cel.bind(s, status.?v1beta2.orValue(status),
        s.?controlPlane.desiredReplicas.hasValue() ? s.controlPlane.desiredReplicas + s.?workers.desiredReplicas.orValue(0) : s.workers.desiredReplicas)
    current: cel.bind(s, status.?v1beta2.orValue(status), s.?controlPlane.replicas.orValue(0) + s.?workers.replicas.orValue(0))
    ready: cel.bind(s, status.?v1beta2.orValue(status), s.?controlPlane.readyReplicas.orValue(0) + s.?workers.readyReplicas.orValue(0))
    upToDate: cel.bind(s, status.?v1beta2.orValue(status), s.?controlPlane.upToDateReplicas.orValue(0) + s.?workers.upToDateReplicas.orValue(0))
    available: cel.bind(s, status.?v1beta2.orValue(status), s.?controlPlane.availableReplicas.orValue(0) + s.?workers.availableReplicas.orValue(0))
  health:
    checks:
    - when: has(status.failureReason) || has(status.failureMessage) || status.?phase.orValue('') == 'Failed'
      state: Degraded
    - when: status.?conditions.orValue([]).exists(c, c.status == 'False' && c.?severity.orValue('') == 'Error')
      state: Degraded
    - when: spec.?paused.orValue(false) || 'cluster.x-k8s.io/paused' in metadata.?annotations.orValue({})
      state: Suspended
    - when: "['RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating'].exists(t, status.isTrue(t))"
      state: Progressing
    - when: status.?phase.orValue('') == 'Provisioned' && (status.isTrue('Available') || status.isTrue('Ready'))
      state: Healthy
      reason: Available
    - state: Progressing
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cluster-api-machine
spec:
  targets:
  - {group: cluster.x-k8s.io, kinds: [Machine]}
  counters:
    desired: "1"
    current: "1"
    ready: "status.isTrue('Ready') && status.?phase.orValue('Running') == 'Running' ? 1 : 0"
    upToDate: "status.?v1beta2.orValue(status).isFalse('UpToDate') ? 0 : 1"
    available: >-
      status.isTrue('Ready') && status.?phase.orValue('Running') == 'Running' &&
      status.?v1beta2.orValue(status).condition('Available').status in ['True', ''] ? 1 : 0
  health:
    checks:
    - when: has(status.failureReason) || has(status.failureMessage) || status.?phase.orValue('') == 'Failed'
      state: Degraded
    - when: status.isFalse('HealthCheckSucceeded')
      state: Degraded
      reason: HealthCheckFailed
      message: status.condition('HealthCheckSucceeded').message
    - when: status.?conditions.orValue([]).exists(c, c.status == 'False' && c.?severity.orValue('') == 'Error')
      state: Degraded
    - when: "'cluster.x-k8s.io/paused' in metadata.?annotations.orValue({}) || status.isTrue('Paused')"
      state: Suspended
    - when: status.?phase.orValue('Running') == 'Running' && status.isTrue('Ready')
      state: Healthy
      reason: Available
    - state: Progressing
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cluster-api-health-check
spec:
  targets:
  - {group: cluster.x-k8s.io, kinds: [MachineHealthCheck]}
  health:
    checks:
    - {when: "status.isFalse('RemediationAllowed')", state: Degraded}
    - when: status.?currentHealthy.orValue(0) < status.?expectedMachines.orValue(0)
      state: Progressing
      reason: MachinesNotHealthy
      message: "'%d of %d machines are healthy'.format([status.?currentHealthy.orValue(0), status.expectedMachines])"
    - {when: "status.isTrue('RemediationAllowed') && !status.isTrue('Paused')", state: Healthy}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cluster-api-templates
spec:
  targets:
  - {group: "*cluster.x-k8s.io", kinds: ["*Template"]}
  inert: true
