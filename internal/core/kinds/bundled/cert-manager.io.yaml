apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cert-manager-certificate
spec:
  targets:
  - {group: cert-manager.io, kinds: [Certificate]}
  health:
    inProgress: status.isTrue('Issuing')
    failed: status.isFalse('Ready')
    current: status.isTrue('Ready')
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: cert-manager-issuer
spec:
  targets:
  - {group: cert-manager.io, kinds: [Issuer, ClusterIssuer]}
  health:
    failed: status.isFalse('Ready')
    current: status.isTrue('Ready')
