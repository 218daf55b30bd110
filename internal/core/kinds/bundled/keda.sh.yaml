# Active is false whenever there is no work, which is no fault.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: keda-scaler
spec:
  targets:
  - {group: keda.sh, kinds: [ScaledObject, ScaledJob]}
  health:
    checks:
    - {when: "status.isFalse('Ready')", state: Degraded}
    - {when: "status.isTrue('Fallback')", state: Degraded, reason: Fallback, message: "status.condition('Fallback').message"}
    - {when: "status.isTrue('Paused')", state: Suspended}
    - {when: "status.isTrue('Ready')", state: Healthy, reason: Ready}
    - {state: Progressing}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: keda-authentication
spec:
  targets:
  - {group: keda.sh, kinds: [TriggerAuthentication, ClusterTriggerAuthentication]}
  inert: true
