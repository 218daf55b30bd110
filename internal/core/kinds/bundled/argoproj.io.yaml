apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-rollout
spec:
  targets:
  - {group: argoproj.io, kinds: [Rollout]}
  replicasPath: .spec.replicas
  podTemplatePath: .spec.template
  podSelector: "has(status.selector) ? status.selector : spec.selector"
  counters:
    desired: spec.?replicas.orValue(1)
    current: status.replicas
    ready: status.?readyReplicas.orValue(status.availableReplicas)
    upToDate: status.updatedReplicas
    available: status.availableReplicas
  health:
    checks:
    - when: >-
        has(spec.workloadRef) && has(status.workloadObservedGeneration) &&
        metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue(status.workloadObservedGeneration) != status.workloadObservedGeneration
      state: Progressing
      reason: GenerationNotObserved
      message: "'its controller has not yet seen the latest change to the workload that it refers to'"
    - when: >-
        status.?phase.orValue('') == 'Degraded' || status.?abort.orValue(false) || status.isTrue('InvalidSpec') ||
        status.condition('Progressing').reason in ['ProgressDeadlineExceeded', 'RolloutAborted']
      state: Degraded
    - when: status.?phase.orValue('') == 'Paused' || spec.?paused.orValue(false) || size(status.?pauseConditions.orValue([])) > 0
      state: Suspended
      reason: Paused
    - when: status.?phase.orValue('') == 'Healthy'
      state: Healthy
    # Controllers before 1.0 write no phase.
    - when: >-
        !has(status.phase) && has(status.currentPodHash) &&
        status.?stableRS.or(status.?canary.stableRS).orValue(status.currentPodHash) == status.currentPodHash &&
        status.?blueGreen.activeSelector.orValue(status.currentPodHash) == status.currentPodHash
      state: Healthy
    - state: Progressing
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-workflow
spec:
  targets:
  - {group: argoproj.io, kinds: [Workflow]}
  finished: status.phase in ['Succeeded', 'Failed', 'Error']
  podSelector: "{'workflows.argoproj.io/workflow': metadata.name}"
  health:
    message: status.message
    checks:
    - {when: "status.?phase.orValue('') == 'Succeeded'", state: Healthy, reason: Succeeded}
    - {when: "status.?phase.orValue('') in ['Failed', 'Error']", state: Degraded, reason: Failed}
    - {when: "spec.?suspend.orValue(false)", state: Suspended}
    - {state: Progressing}
---
# Its controller writes nothing until the first run is due.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-cron-workflow
spec:
  targets:
  - {group: argoproj.io, kinds: [CronWorkflow]}
  health:
    checks:
    - {when: "status.isTrue('SpecError') || status.isTrue('SubmissionError')", state: Degraded}
    - {when: "spec.?suspend.orValue(false) || status.?phase.orValue('') == 'Stopped'", state: Suspended}
    - {state: Healthy, reason: Scheduled}
---
# A run tolerates failed measurements up to a limit, so only its own phase counts.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-analysis
spec:
  targets:
  - {group: argoproj.io, kinds: [AnalysisRun, Experiment]}
  finished: status.phase in ['Successful', 'Failed', 'Error', 'Inconclusive']
  health:
    message: status.message
    checks:
    - {when: "status.?phase.orValue('') == 'Successful'", state: Healthy, reason: Successful}
    - {when: "status.?phase.orValue('') in ['Failed', 'Error']", state: Degraded, reason: Failed}
    - {when: "status.?phase.orValue('') == 'Inconclusive'", state: Unknown, reason: Inconclusive}
    - {state: Progressing}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-application
spec:
  targets:
  - {group: argoproj.io, kinds: [Application]}
  health:
    message: status.health.message
    checks:
    - when: status.?conditions.orValue([]).exists(c, c.type.endsWith('Error'))
      state: Degraded
      message: status.conditions.filter(c, c.type.endsWith('Error'))[0].message
    - when: status.?operationState.phase.orValue('') in ['Failed', 'Error'] && status.?sync.status.orValue('') != 'Synced'
      state: Degraded
      reason: SyncFailed
      message: status.operationState.message
    - {when: "status.?health.status.orValue('') == 'Degraded'", state: Degraded}
    - {when: "status.?operationState.phase.orValue('') in ['Running', 'Terminating']", state: Progressing, reason: Syncing}
    - {when: "status.?health.status.orValue('') == 'Missing'", state: Missing}
    - {when: "status.?health.status.orValue('') == 'Unknown' || status.?sync.status.orValue('') == 'Unknown'", state: Unknown}
    - {when: "status.?health.status.orValue('') == 'Suspended'", state: Suspended}
    - {when: "status.?sync.status.orValue('') == 'OutOfSync'", state: Progressing, reason: OutOfSync}
    - {when: "status.?health.status.orValue('') == 'Healthy'", state: Healthy}
    - {state: Progressing}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-application-set
spec:
  targets:
  - {group: argoproj.io, kinds: [ApplicationSet]}
  health:
    failed: status.isTrue('ErrorOccurred')
    current: status.isTrue('ResourcesUpToDate') && !status.isTrue('RolloutProgressing')
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: argo-templates
spec:
  targets:
  - {group: argoproj.io, kinds: ["*Template", AppProject]}
  inert: true
---
# Ready says only that the controller ran. A promotion is done when what is proposed has become active.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: gitops-promoter
spec:
  targets:
  - {group: promoter.argoproj.io, kinds: [ChangeTransferPolicy, PromotionStrategy]}
  health:
    checks:
    - when: >-
        status.isTrue('Ready') && (kind == 'PromotionStrategy' ? status.?environments.orValue([]) : [status]).exists(e,
          e.?active.dry.sha.orValue('') == '' || e.active.dry.sha != e.?proposed.dry.sha.orValue(''))
      state: Progressing
      reason: Promoting
      message: "'a proposed change is not yet active'"
    - when: status.isTrue('Ready') && (kind != 'PromotionStrategy' || size(status.?environments.orValue([])) > 0)
      state: Healthy
      reason: Promoted
    - {when: "status.isTrue('Ready')", state: Progressing, reason: NoEnvironments}
