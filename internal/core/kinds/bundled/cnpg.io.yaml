apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cloudnative-pg-cluster
spec:
  targets:
  - {group: postgresql.cnpg.io, kinds: [Cluster]}
  holdsData: true
  podSelector: "{'cnpg.io/cluster': metadata.name}"
  counters:
    desired: spec.?instances.orValue(1)
    current: status.instances
    ready: status.readyInstances
  health:
    message: "status.phase + (has(status.phaseReason) ? ': ' + status.phaseReason : '')"
    checks:
    - when: metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on'
      state: Suspended
      reason: Hibernated
      message: "'it is hibernated'"
    - when: metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
      state: Suspended
      message: "'its reconciliation is switched off'"
    - {when: "status.?phase.orValue('') == 'Waiting for user action'", state: Suspended, reason: WaitingForUser}
    - when: status.?phase.orValue('').matches('(?i)unable|unrecoverable|cannot|invalid|failing over|error')
      state: Degraded
    - when: status.isFalse('ContinuousArchiving')
      state: Degraded
      reason: ContinuousArchivingFailing
      message: status.condition('ContinuousArchiving').message
    - {when: "status.?phase.orValue('') == 'Cluster in healthy state'", state: Healthy, message: "''"}
    - {state: Progressing}
