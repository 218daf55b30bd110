# Two replicas in east and four in west, in place of the template's one each.
apiVersion: scheduling.kubefed.io/v1alpha1
kind: ReplicaSchedulingPreference
metadata:
  name: web
  namespace: shop
spec:
  targetKind: FederatedDeployment
  totalReplicas: 6
  rebalance: true
  intersectWithClusterSelector: true
  clusters:
    east: {weight: 1}
    west: {weight: 2}
