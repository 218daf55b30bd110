apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: crossplane-configuration
spec:
  targets:
  - {group: apiextensions.crossplane.io, kinds: [Composition, CompositionRevision, EnvironmentConfig]}
  - {group: pkg.crossplane.io, kinds: [ControllerConfig, DeploymentRuntimeConfig, ImageConfig]}
  - {group: "*.crossplane.io", kinds: [ProviderConfig, ClusterProviderConfig, ProviderConfigUsage]}
  inert: true
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: crossplane-package
spec:
  targets:
  - {group: pkg.crossplane.io, kinds: [Provider, Configuration, Function]}
  health:
    failed: status.isFalse('Healthy') && status.condition('Healthy').reason.startsWith('Unhealthy')
    current: status.isTrue('Installed') && status.isTrue('Healthy')
---
# Synced says that the controller reached the provider, which is not yet Ready.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: crossplane-resource
spec:
  targets:
  - {group: "*.crossplane.io", kinds: ["*"]}
  health:
    checks:
    - {when: "status.condition('Synced').reason == 'ReconcilePaused'", state: Suspended}
    - {when: "status.isFalse('Synced') || status.isFalse('LastAsyncOperation')", state: Degraded}
    - {when: "status.isTrue('Ready')", state: Healthy, reason: Ready}
    - {when: "status.isTrue('Synced')", state: Progressing}
