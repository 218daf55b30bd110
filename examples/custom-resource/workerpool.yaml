# Six workers, divided evenly among the members.
apiVersion: example.com/v1
kind: WorkerPool
metadata:
  name: mail
spec:
  workers: 6
  pod:
    spec:
      containers:
        - name: worker
          image: registry.k8s.io/pause:3.10
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: mail
spec:
  resourceSelectors:
    - apiVersion: example.com/v1
      kind: WorkerPool
      name: mail
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
