{{- define "muster.labels" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: {{ .Values.mode }}
{{- end }}

{{- define "muster.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "muster.labels" . | nindent 2 }}
{{- end }}

{{/* The name of what a release makes outside its namespace. A muster: object never propagates. */}}
{{- define "muster.qualifiedName" -}}
muster:{{ .Release.Namespace }}:{{ .Release.Name }}
{{- end }}

{{- define "muster.subjects" -}}
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{/*
Under OrderedReady a pod that is not ready is never replaced, so no rollback could mend a hub. But the field is
immutable: a release keeps what it has, and so does one that `helm template` cannot look up.
*/}}
{{- define "muster.podManagementPolicy" -}}
{{- $found := lookup "apps/v1" "StatefulSet" .Release.Namespace "" }}
{{- $policy := ternary "OrderedReady" "Parallel" (empty $found) }}
{{- range $found.items }}
{{- if eq .metadata.name $.Release.Name }}{{ $policy = .spec.podManagementPolicy }}{{ end }}
{{- end }}
{{- $policy }}
{{- end }}

{{/* Each mode's command line, as a YAML list. */}}
{{- define "muster.args.hub" -}}
{{- $hub := .Values.hub }}
- serve
- --data-dir=/var/lib/muster
- --listen=0.0.0.0:6443
{{- $service := printf "%s.%s" .Release.Name .Release.Namespace }}
{{- range concat (list .Release.Name $service (print $service ".svc")) $hub.tlsSANs }}
- {{ print "--tls-san=" . | quote }}
{{- end }}
{{- if $hub.pkiSecret }}
- --pki-dir=/etc/muster/pki
{{- end }}
{{- if $hub.etcd.servers }}
{{- $_ := required "hub.etcd.servers takes hub.pkiSecret: the store is unreadable without the keys that wrote it" $hub.pkiSecret }}
- {{ print "--etcd-servers=" (join "," $hub.etcd.servers) | quote }}
{{- else if gt (int .Values.replicas) 1 }}
{{- fail "more than one replica of a hub takes hub.etcd.servers" }}
{{- end }}
{{- if $hub.etcd.tlsSecret }}
- --etcd-cafile=/etc/muster/etcd/ca.crt
- --etcd-certfile=/etc/muster/etcd/tls.crt
- --etcd-keyfile=/etc/muster/etcd/tls.key
{{- end }}
{{- end }}

{{- define "muster.args.controller" -}}
- controller
- {{ print "--apis=" (join "," .Values.controller.apis | required "set controller.apis to kubefed, karmada or both") | quote }}
- --listen=:8080
{{- end }}

{{- define "muster.args.agent" -}}
{{- $agent := .Values.agent }}
- agent
- {{ required "set agent.name to the name that `muster enroll` was given" $agent.name | quote }}
- {{ print "--hub=" (join "," $agent.hubs | required "set agent.hubs to the hub's URLs") | quote }}
- --ca-pin={{ required "set agent.caPin to the pin that `muster enroll` printed" $agent.caPin }}
- --secret={{ .Release.Namespace }}/{{ .Release.Name }}-identity
{{- if $agent.token }}
- --token=$(TOKEN)
{{- end }}
{{- end }}
