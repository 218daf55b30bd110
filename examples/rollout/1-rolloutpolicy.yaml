# Sends each revision to east first, and to the others only once it has been Healthy there.
# The times are short, to be watched. A real fleet wants minutes.
apiVersion: muster.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: careful
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: shop
  stages:
    - name: canary
      clusters:
        clusterNames: [east]
      soak: 3s
    - name: rest # no clusters: all that remain
      maxConcurrent: 50%
      # approval: Manual
  failureTolerance: 3s
  onFailure: Rollback
