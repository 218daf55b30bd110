apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-replicas
spec:
  targets:
  - {group: apps.kruise.io, kinds: [CloneSet, StatefulSet]}
  replicasPath: .spec.replicas
  podTemplatePath: .spec.template
  podSelector: spec.selector
  counters:
    desired: spec.?replicas.orValue(1)
    current: status.replicas
    ready: status.?readyReplicas.orValue(status.availableReplicas)
    upToDate: status.updatedReplicas
    available: status.?availableReplicas.orValue(status.readyReplicas)
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-united-deployment
spec:
  targets:
  - {group: apps.kruise.io, kinds: [UnitedDeployment]}
  replicasPath: .spec.replicas
  podSelector: spec.selector
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-daemon-set
spec:
  targets:
  - {group: apps.kruise.io, kinds: [DaemonSet]}
  podTemplatePath: .spec.template
  counters:
    desired: status.desiredNumberScheduled
    current: status.currentNumberScheduled
    ready: status.numberReady
    upToDate: status.updatedNumberScheduled
    available: status.?numberAvailable.orValue(status.numberReady - status.?numberUnavailable.orValue(0))
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-sidecar-set
spec:
  targets:
  - {group: apps.kruise.io, kinds: [SidecarSet]}
  counters:
    desired: status.matchedPods
    current: status.matchedPods
    ready: status.readyPods
    upToDate: status.updatedPods
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-broadcast-job
spec:
  targets:
  - {group: apps.kruise.io, kinds: [BroadcastJob]}
  podTemplatePath: .spec.template
  finished: status.phase in ['completed', 'failed']
  health:
    checks:
    - {when: "status.?phase.orValue('') == 'failed' || status.?failed.orValue(0) > 0", state: Degraded, reason: Failed}
    - when: status.?phase.orValue('') == 'completed' || status.?desired.orValue(0) > 0 && status.?succeeded.orValue(0) >= status.desired
      state: Healthy
      reason: Complete
    - {when: "spec.?paused.orValue(false) || status.?phase.orValue('') == 'paused'", state: Suspended}
    - {state: Progressing}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-cron-job
spec:
  targets:
  - {group: apps.kruise.io, kinds: [AdvancedCronJob]}
  health:
    checks:
    - {when: "spec.?paused.orValue(false)", state: Suspended}
    - {when: "has(status.type)", state: Healthy, reason: Scheduled}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kruise-rollout
spec:
  targets:
  - {group: rollouts.kruise.io, kinds: [Rollout]}
  health:
    message: status.message
    checks:
    - when: status.?phase.orValue('') == 'Progressing' && status.?canaryStatus.currentStepState.orValue('') == 'StepPaused'
      state: Suspended
      reason: StepPaused
