# Nothing here has an app.kubernetes.io label: Helm's own marks must be enough.
apiVersion: v1
kind: ServiceAccount
metadata: {name: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}}
rules: [{apiGroups: [{{ .Release.Namespace }}.example.com], resources: [coupons], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ .Release.Namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Namespace }}}
subjects: [{kind: ServiceAccount, name: shop, namespace: {{ .Release.Namespace }}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data: {greeting: {{ .Values.greeting }}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {selector: {app: web}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: shop
      containers: [{name: web, image: 'web:{{ .Values.tag }}', envFrom: [{configMapRef: {name: shop}}]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: 'db:{{ .Values.tag | toString | replace "typo" "3" }}', volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
- name: coupons.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {caBundle: Cg==, service: {namespace: {{ .Release.Namespace }}, name: shop}}
  objectSelector: {matchLabels: {checked: "true"}} # no object has it, since nothing in the sandbox would answer
  rules: [{apiGroups: [{{ .Release.Namespace }}.example.com], apiVersions: [v1], operations: [CREATE], resources: [coupons]}]
---
apiVersion: {{ .Release.Namespace }}.example.com/v1
kind: Coupon
metadata: {name: welcome}
text: {{ .Values.greeting }}
