{{- if ne .Values.mode "hub" }}
{{- $limited := and (eq .Values.mode "agent") .Values.agent.namespaces }}
{{- $name := include "muster.qualifiedName" . }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "muster.metadata" . | nindent 2 }}
{{- if not $limited }}
---
# muster handles objects of any kind, RBAC included.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ quote $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
{{ include "muster.subjects" . }}
{{- else }}
{{- range $limited }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ quote $name }}, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
{{ include "muster.subjects" $ }}
{{- end }}
---
# The UID of kube-system says which cluster this is.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{ $name }}:identity"}
rules:
- {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "{{ $name }}:identity"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ $name }}:identity"}
{{ include "muster.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "muster.metadata" . | nindent 2 }}
rules:
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ .Release.Name }}-identity], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "muster.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name | quote }}}
{{ include "muster.subjects" . }}
{{- end }}
{{- end }}
