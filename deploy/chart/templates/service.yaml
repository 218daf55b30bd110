{{- if eq .Values.mode "hub" }}
apiVersion: v1
kind: Service
metadata: {{- include "muster.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.hub.service.annotations }}
spec:
  type: {{ .Values.hub.service.type }}
  selector: {{- include "muster.labels" . | nindent 4 }}
  ports:
  - {name: https, port: 6443, targetPort: serve}
{{- end }}
