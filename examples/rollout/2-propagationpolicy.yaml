# Runs the Deployment in every member. Where it goes is decided here; in which order, by the RolloutPolicy.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: shop
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: shop
  placement: {}
