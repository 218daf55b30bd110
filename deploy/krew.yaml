apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: muster
spec:
  version: VERSION
  shortDescription: Show whether workloads are healthy in many clusters
  description: |
    Shows how many replicas are ready where, whether each copy is healthy,
    and why not: over your kubeconfig's contexts, or from a muster hub.
  caveats: |
    For completion, link kubectl-muster as kubectl_complete-muster on your PATH.
  platforms:
