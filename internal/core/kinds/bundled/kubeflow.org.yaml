apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kubeflow-training
spec:
  targets:
  - {group: kubeflow.org, kinds: ["*Job"]}
  finished: status.isTrue('Succeeded') || status.isTrue('Failed')
  podSelector: "{'training.kubeflow.org/job-name': metadata.name}"
  health:
    checks:
    - {when: "status.isTrue('Failed')", state: Degraded}
    - {when: "status.isTrue('Succeeded')", state: Healthy, reason: Succeeded}
    - {when: "status.isTrue('Suspended') || spec.?runPolicy.suspend.orValue(false)", state: Suspended}
    - {state: Progressing}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kubeflow-train-job
spec:
  targets:
  - {group: trainer.kubeflow.org, kinds: [TrainJob]}
  finished: status.isTrue('Complete') || status.isTrue('Failed')
  health:
    checks:
    - {when: "status.isTrue('Failed')", state: Degraded}
    - {when: "status.isTrue('Complete')", state: Healthy, reason: Complete}
    - {when: "spec.?suspend.orValue(false)", state: Suspended}
    - {state: Progressing}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: kubeflow-notebook
spec:
  targets:
  - {group: kubeflow.org, kinds: [Notebook]}
  podTemplatePath: .spec.template
  podSelector: "{'notebook-name': metadata.name}"
  health:
    message: status.containerState.waiting.message
    checks:
    - {when: "'kubeflow-resource-stopped' in metadata.?annotations.orValue({})", state: Suspended, reason: Stopped}
    - {when: "status.?containerState.waiting.reason.orValue('').matches('BackOff|Err|Invalid')", state: Degraded}
    - {when: "status.?readyReplicas.orValue(0) > 0 && has(status.containerState) && has(status.containerState.running)", state: Healthy, reason: Running}
    - {state: Progressing}
