# Runs the Deployment in every member, with all of its replicas in each.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: nginx
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: nginx
  placement:
    # To choose members, add for example:
    #   clusterAffinity:
    #     clusterNames: [east, west]
    replicaScheduling:
      replicaSchedulingType: Duplicated
