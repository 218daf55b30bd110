apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: real-and-simulated}
spec:
  resourceSelectors:
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: batch/v1, kind: CronJob}
  placement: {clusterAffinity: {clusterNames: [east, simulated]}}
