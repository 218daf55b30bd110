apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: upbound-configuration
spec:
  targets:
  - {group: "*.upbound.io", kinds: [ProviderConfig, ClusterProviderConfig, ProviderConfigUsage]}
  inert: true
---
# These are Crossplane's resources. What is under atProvider is the cloud's own vocabulary.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: upbound-resource
spec:
  targets:
  - {group: "*.upbound.io", kinds: ["*"]}
  health:
    checks:
    - {when: "status.condition('Synced').reason == 'ReconcilePaused'", state: Suspended}
    - {when: "status.isFalse('Synced') || status.isFalse('LastAsyncOperation')", state: Degraded}
    - {when: "status.isTrue('Ready')", state: Healthy, reason: Ready}
    - {when: "status.isTrue('Synced')", state: Progressing}
