# Tells muster what a WorkerPool means. Apply it to the hub, or pass it as --rules.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: workerpools
spec:
  targets:
    - group: example.com
      kinds: [WorkerPool]
  replicasPath: .spec.workers
  podTemplatePath: .spec.pod
  podSelector: "{'example.com/pool': metadata.name}"
  counters:
    desired: spec.workers
    current: status.hired
    ready: status.?idle.orValue(0) + status.?busy.orValue(0)
  health:
    checks:
      - when: has(status.jam)
        state: Degraded
        reason: Jammed
        message: status.jam
      - when: spec.?drain.orValue(false)
        state: Suspended
        reason: Draining
    # Healthy also needs the counters to be complete, and the status to describe the present generation.
    current: has(status.observedGeneration)
