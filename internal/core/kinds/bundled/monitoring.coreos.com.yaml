apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: prometheus-server
spec:
  targets:
  - {group: monitoring.coreos.com, kinds: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]}
  podSelector: status.selector
  counters:
    desired: spec.?replicas.orValue(1) * spec.?shards.orValue(1)
    current: status.replicas
    ready: status.availableReplicas
    upToDate: status.updatedReplicas
  health:
    checks:
    - {when: "spec.?paused.orValue(false)", state: Suspended}
    - {when: "status.isFalse('Reconciled')", state: Degraded}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: prometheus-configuration
spec:
  targets:
  - {group: monitoring.coreos.com, kinds: [ServiceMonitor, PodMonitor, Probe, PrometheusRule, ScrapeConfig, AlertmanagerConfig]}
  inert: true
