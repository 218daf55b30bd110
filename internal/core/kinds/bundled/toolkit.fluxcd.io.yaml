apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: flux
spec:
  targets:
  - {group: "*.toolkit.fluxcd.io", kinds: ["*"]}
  health:
    checks:
    - {when: "spec.?suspend.orValue(false)", state: Suspended}
    # Nothing reconciles these.
    - when: >-
        kind == 'HelmRepository' && spec.?type.orValue('') == 'oci' && !has(status.conditions) ||
        kind in ['Alert', 'Provider'] && !(apiVersion.endsWith('v1beta1') || apiVersion.endsWith('v1beta2'))
      state: Healthy
      reason: Exists
    - {when: "status.isTrue('Stalled')", state: Degraded}
    - when: status.isFalse('Ready') && !(status.condition('Ready').reason in ['Progressing', 'DependencyNotReady'])
      state: Degraded
    - {when: "status.isTrue('Ready') && !status.isTrue('Reconciling')", state: Healthy, reason: Ready}
    - {state: Progressing}
