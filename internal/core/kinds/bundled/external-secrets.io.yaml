apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: external-secrets
spec:
  targets:
  - {group: external-secrets.io, kinds: [ExternalSecret, PushSecret, SecretStore, ClusterSecretStore]}
  health:
    failed: status.isFalse('Ready')
    current: status.isTrue('Ready')
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: external-secrets-fan-out
spec:
  targets:
  - {group: external-secrets.io, kinds: [ClusterExternalSecret]}
  health:
    failed: size(status.?failedNamespaces.orValue([])) > 0 || status.isFalse('Ready')
    current: status.isTrue('Ready')
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: external-secrets-generators
spec:
  targets:
  - {group: generators.external-secrets.io, kinds: ["*"]}
  inert: true
