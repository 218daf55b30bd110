# istiod writes no status unless it is told to.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: istio-configuration
spec:
  targets:
  - {group: networking.istio.io, kinds: ["*"]}
  - {group: security.istio.io, kinds: ["*"]}
  - {group: telemetry.istio.io, kinds: ["*"]}
  - {group: extensions.istio.io, kinds: ["*"]}
  health:
    checks:
    - {when: "size(status) == 0", state: Healthy, reason: Exists}
    - {when: "status.?validationMessages.orValue([]).exists(m, m.?level.orValue('') == 'ERROR')", state: Degraded, reason: Invalid}
    - {when: "!has(status.conditions)", state: Healthy, reason: Exists}
