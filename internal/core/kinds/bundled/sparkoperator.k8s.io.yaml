apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: spark-application
spec:
  targets:
  - {group: sparkoperator.k8s.io, kinds: [SparkApplication]}
  finished: status.applicationState.state in ['COMPLETED', 'FAILED']
  podSelector: "{'sparkoperator.k8s.io/app-name': metadata.name}"
  health:
    message: status.applicationState.errorMessage
    checks:
    - {when: "status.?applicationState.state.orValue('') == 'COMPLETED'", state: Healthy, reason: Completed}
    - {when: "status.?applicationState.state.orValue('') in ['FAILED', 'FAILING', 'SUBMISSION_FAILED']", state: Degraded, reason: Failed}
    - {when: "status.?applicationState.state.orValue('') == 'SUSPENDED'", state: Suspended}
    - {when: "status.?applicationState.state.orValue('') == 'UNKNOWN'", state: Unknown}
    # A streaming application never completes, so it is enough that it runs with the executors that it asked for.
    - when: >-
        status.?applicationState.state.orValue('') == 'RUNNING' &&
        size(status.?executorState.orValue({}).filter(name, status.executorState[name] == 'RUNNING')) >=
          (spec.?dynamicAllocation.enabled.orValue(false) ? spec.dynamicAllocation.?minExecutors.orValue(0)
            : spec.?sparkConf.orValue({}).exists(key, key.endsWith('dynamicAllocation.enabled') && spec.sparkConf[key] == 'true') ? 1
            : spec.?executor.instances.orValue(1))
      state: Healthy
      reason: Running
    - {state: Progressing}
