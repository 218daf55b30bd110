# A state is a protobuf enum, written as a name or a number, once or for each installation.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: gloo
spec:
  targets:
  - {group: gloo.solo.io, kinds: ["*"]}
  - {group: gateway.solo.io, kinds: ["*"]}
  health:
    checks:
    - when: >-
        (has(status.statuses) ? status.statuses.map(name, status.statuses[name]) : [status]).exists(s,
          s.?state.orValue(0) in [2, 3, 'Rejected', 'Warning'])
      state: Degraded
    - when: >-
        cel.bind(all, has(status.statuses) ? status.statuses.map(name, status.statuses[name]) : [status],
          size(all) > 0 && all.all(s, s.?state.orValue(0) in [1, 'Accepted']))
      state: Healthy
      reason: Accepted
    - state: Progressing
