{{- if and (eq .Values.mode "agent") .Values.agent.token }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-token
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
data:
  token: {{ b64enc .Values.agent.token }}
{{- end }}
