apiVersion: v1
kind: Namespace
metadata: {name: ui}
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: western, namespace: ui}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}]
  overrideRules:
  - targetCluster: {clusterNames: [west]}
    overriders:
      labelsOverrider: [{operator: add, value: {side: west}}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: cart, namespace: ui}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: v1, kind: Secret, name: cart}]
  placement:
    clusterAffinity: {clusterNames: [east, west]}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: ui, labels: {app.kubernetes.io/instance: store}}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: cart, namespace: ui, labels: {app.kubernetes.io/instance: store}}
stringData: {password: hunter2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: ui, labels: {app.kubernetes.io/instance: store}}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec: {containers: [{name: app, image: nginx}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant, namespace: ui}
rules:
- {apiGroups: [""], resources: [pods, events, secrets, services, replicationcontrollers], verbs: [get, list, watch]}
- {apiGroups: [apps, batch, policy.karmada.io, work.karmada.io], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant, namespace: ui}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: tenant}]
