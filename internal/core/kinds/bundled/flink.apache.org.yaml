apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: flink
spec:
  targets:
  - {group: flink.apache.org, kinds: [FlinkDeployment, FlinkSessionJob]}
  podSelector: "{'app': metadata.name, 'type': 'flink-native-kubernetes'}"
  health:
    message: status.error
    checks:
    - when: >-
        status.?error.orValue('') != '' || status.?jobManagerDeploymentStatus.orValue('') == 'ERROR' ||
        status.?jobStatus.state.orValue('') in ['FAILED', 'FAILING'] || status.?lifecycleState.orValue('') in ['FAILED', 'ROLLED_BACK']
      state: Degraded
    - {when: "spec.?job.state.orValue('') == 'suspended' || status.?lifecycleState.orValue('') == 'SUSPENDED'", state: Suspended}
    - when: status.?lifecycleState.orValue('') in ['CREATED', 'UPGRADING', 'ROLLING_BACK'] || status.?reconciliationStatus.state.orValue('') in ['UPGRADING', 'ROLLING_BACK']
      state: Progressing
    - {when: "status.?jobStatus.state.orValue('') in ['RUNNING', 'FINISHED']", state: Healthy}
    # A session cluster has no job of its own.
    - {when: "!has(spec.job) && status.?jobStatus.state.orValue('') == '' && status.?jobManagerDeploymentStatus.orValue('') == 'READY'", state: Healthy}
    - {state: Progressing}
