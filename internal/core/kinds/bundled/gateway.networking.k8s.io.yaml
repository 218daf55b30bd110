apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: gateway-api-gateway
spec:
  targets:
  - {group: gateway.networking.k8s.io, kinds: [Gateway, GatewayClass]}
  health:
    checks:
    - when: status.?conditions.orValue([]).exists(c, c.?observedGeneration.orValue(0) > 0 && c.observedGeneration < metadata.?generation.orValue(0))
      state: Progressing
    - when: >-
        ([status] + status.?listeners.orValue([])).exists(s, s.isTrue('Conflicted') ||
          ['Accepted', 'ResolvedRefs'].exists(t, s.isFalse(t) && s.condition(t).reason != 'Pending'))
      state: Degraded
    - when: kind == 'Gateway' && status.isTrue('Accepted') && status.condition('Programmed').status == ''
      state: Progressing
      reason: NotProgrammed
---
# Routes and policies have a set of conditions for each parent that they attach to.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: gateway-api-attachment
spec:
  targets:
  - {group: gateway.networking.k8s.io, kinds: ["*Route", "*Policy"]}
  health:
    checks:
    - when: >-
        status.?parents.or(status.?ancestors).orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
          c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
          (!has(c.observedGeneration) || c.observedGeneration >= metadata.?generation.orValue(0))))
      state: Degraded
    - when: >-
        cel.bind(parents, status.?parents.or(status.?ancestors).orValue([]),
          size(parents) == 0 || parents.exists(p, !p.isTrue('Accepted')))
      state: Progressing
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: gateway-api-grant
spec:
  targets:
  - {group: gateway.networking.k8s.io, kinds: [ReferenceGrant]}
  inert: true
