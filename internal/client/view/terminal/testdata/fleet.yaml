workloads:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  name: widgets.example.com
  created: "2026-04-01T12:00:00Z"
  state: Healthy
  reason: Established
  policy: ClusterPropagationPolicy/crds
  rule: built-in
  copies:
  - {cluster: east, state: Healthy, reason: Established}
  - {cluster: west, state: Healthy, reason: Established}
- apiVersion: apps/v1
  kind: Deployment
  namespace: shop
  name: forgotten
  generation: 1
  created: "2026-05-01T11:59:50Z"
  state: Missing
  reason: NoPolicy
  message: no policy selects it, so it goes to no cluster
  copies: []
- apiVersion: apps/v1
  kind: Deployment
  namespace: shop
  name: nginx
  generation: 3
  created: "2026-04-29T12:00:00Z"
  state: Degraded
  reason: ImagePullBackOff
  message: 'west: pod nginx-6c9d-x2 cannot pull image "nginx:typo"'
  since: "2026-05-01T11:48:00Z"
  history:
  - {time: "2026-05-01T11:48:00Z", state: Degraded, reason: ImagePullBackOff, clusters: [west], generation: 3, revision: 5f1c0e9a}
  replicas: {desired: 6, current: 6, ready: 2, upToDate: 6, available: 2}
  policy: PropagationPolicy/nginx
  rule: built-in
  copies:
  - cluster: east
    state: Healthy
    generation: 3
    replicas: {desired: 2, current: 2, ready: 2, upToDate: 2, available: 2}
  - cluster: north
    state: Unknown
    reason: Unreachable
    message: connection refused
    generation: 3
    lastSeen: "2026-05-01T11:57:00Z"
    since: "2026-05-01T11:57:15Z"
    replicas: {desired: 2, current: 2, ready: 2, upToDate: 2, available: 2}
  - cluster: west
    since: "2026-05-01T11:48:00Z"
    state: Degraded
    reason: ImagePullBackOff
    message: pod nginx-6c9d-x2 cannot pull image "nginx:typo"
    generation: 3
    overrides: [OverridePolicy/canary]
    replicas: {desired: 2, current: 2, ready: 0, upToDate: 2, available: 0}
- apiVersion: apps/v1
  kind: StatefulSet
  namespace: shop
  name: db
  generation: 1
  created: "2026-05-01T11:00:00Z"
  state: Missing
  reason: NoClusterFits
  message: none of the 3 clusters fits the policy
  policy: PropagationPolicy/db
  copies: []
  passedOver:
  - {reason: do not match the selector, count: 3, clusters: [east, north]}
- apiVersion: types.kubefed.io/v1beta1
  kind: FederatedDeployment
  namespace: shop
  name: cart
  delivers: {apiVersion: apps/v1, kind: Deployment}
  generation: 5
  created: "2026-04-30T12:00:00Z"
  state: Progressing
  reason: Pending
  message: the engine has yet to act on the latest change to the object
  replicas: {desired: 1, current: 1, ready: 1, upToDate: 1, available: 1}
  rule: built-in
  omitted: the copies' own statuses
  copies:
  - cluster: east
    state: Progressing
    reason: Pending
    message: the engine has yet to act on the latest change to the object
    generation: 4
    replicas: {desired: 1, current: 1, ready: 1, upToDate: 1, available: 1}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineDeployment
  namespace: workers
  name: md-0
  created: "2026-05-01T11:50:00Z"
  state: Progressing
  reason: ScalingUp
  message: 'east: 1 of 3 replicas are available'
  replicas: {desired: 3, current: 3, ready: 1, upToDate: 3, available: 1}
  rule: TypeRule/machines
  copies:
  - cluster: east
    state: Progressing
    reason: ScalingUp
    message: 1 of 3 replicas are available
    replicas: {desired: 3, current: 3, ready: 1, upToDate: 3, available: 1}
- apiVersion: v1
  kind: PersistentVolumeClaim
  namespace: workers
  name: cache
  created: "2026-04-29T12:00:00Z"
  state: Healthy
  reason: Bound
  copies:
  - {cluster: east, state: Healthy, reason: Bound}
  retained:
  - {cluster: north, reason: HoldsData, message: deleting it would lose data}
  - {cluster: west, reason: HoldsData, message: deleting it would lose data}
- apiVersion: v1
  kind: PersistentVolumeClaim
  namespace: workers
  name: old
  created: "2026-04-29T12:00:00Z"
  state: Suspended
  reason: Retained
  message: nothing asks for it any more
  copies: []
  retained:
  - {cluster: west, reason: InUse, message: pod backup-1 uses it}
clusters:
- name: east
  kind: Cluster
  ready: "True"
  reason: ClusterReady
  version: v1.37.2
  endpoint: https://east.example.com
  mode: Push
  created: "2026-04-01T12:00:00Z"
  labels: {env: prod, tier: gold}
  provider: aws
  region: us-east-1
  zones: [a, b]
  unclaimed: {count: 3, examples: [Deployment shop/old]}
- name: north
  kind: KubeFedCluster
  ready: "False"
  reason: Unreachable
  message: connection refused
  lastSeen: "2026-05-01T11:57:00Z"
  version: v1.34.0
  endpoint: https://north.example.com
  mode: Push
  created: "2026-04-30T12:00:00Z"
- name: west
  kind: Cluster
  ready: "True"
  version: v1.37.2
  mode: Pull
  created: "2026-05-01T11:00:00Z"
  namespaces: [billing, shop]
  evacuating: true
types:
- apiVersion: apps/v1
  kind: Deployment
  clusters:
  - {cluster: east, presence: Present}
  - {cluster: north, presence: Present}
  - {cluster: west, presence: Present}
- apiVersion: example.com/v1
  kind: Widget
  clusters:
  - {cluster: east, presence: Present, otherVersions: [v1beta1]}
  - {cluster: north, presence: Unknown}
  - {cluster: west, presence: NotPresent, otherVersions: [v1alpha1, v1beta1]}
notFound: [deployment/absent]
stale: no engine is running
warnings: [you may not list clusterpropagationpolicies]
