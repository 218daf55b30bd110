{{- if not (has .Values.mode (list "hub" "controller" "agent")) }}
{{- fail "mode must be hub, controller or agent" }}
{{- end }}
{{- $hub := eq .Values.mode "hub" }}
{{- $embedded := and $hub (not .Values.hub.etcd.servers) }}
{{- $token := and (eq .Values.mode "agent") .Values.agent.token }}
{{- if and (eq .Values.mode "agent") (gt (int .Values.replicas) 1) }}
{{- fail "an agent runs as one replica" }}
{{- end }}
{{- $secrets := dict }}
{{- if $hub }}
{{- $secrets = dict "pki" .Values.hub.pkiSecret "etcd" .Values.hub.etcd.tlsSecret }}
{{- end }}
apiVersion: apps/v1
kind: {{ if $embedded }}StatefulSet{{ else }}Deployment{{ end }}
metadata: {{- include "muster.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "muster.labels" . | nindent 6 }}
  {{- if $embedded }}
  serviceName: {{ .Release.Name | quote }}
  podManagementPolicy: {{ .Values.hub.podManagementPolicy | default (include "muster.podManagementPolicy" .) }}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: {{ .Values.hub.storage.size | quote }}}}
      {{- with .Values.hub.storage.className }}
      storageClassName: {{ quote . }}
      {{- end }}
  {{- end }}
  template:
    metadata:
      labels: {{- include "muster.labels" . | nindent 8 }}
      {{- if $token }}
      annotations: {checksum/token: {{ sha256sum $token | quote }}}
      {{- end }}
    spec:
      {{- if $hub }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ .Release.Name | quote }}
      {{- end }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: muster
        image: {{ required "set image to one built from deploy/Dockerfile" .Values.image | quote }}
        args: {{ concat (include (print "muster.args." .Values.mode) . | fromYamlArray) .Values.extraArgs | toJson }}
        env:
        {{- if $token }}
        - name: TOKEN
          valueFrom: {secretKeyRef: {name: {{ .Release.Name }}-token, key: token}}
        {{- end }}
        {{- range .Values.env }}
        - {{ toJson . }}
        {{- end }}
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        {{- if ne .Values.mode "agent" }}
        {{- $scheme := ternary "HTTPS" "HTTP" $hub }}
        ports:
        - {name: serve, containerPort: {{ ternary 6443 8080 $hub }}}
        startupProbe:
          httpGet: {path: /livez, port: serve, scheme: {{ $scheme }}}
          periodSeconds: 2
          failureThreshold: 150
        livenessProbe:
          httpGet: {path: /livez, port: serve, scheme: {{ $scheme }}}
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: serve, scheme: {{ $scheme }}}
          periodSeconds: 5
          timeoutSeconds: 5
        {{- end }}
      {{- if $hub }}
        volumeMounts:
        - {name: data, mountPath: /var/lib/muster}
        - {name: tmp, mountPath: /tmp}
        {{- range $name, $secret := $secrets }}{{ if $secret }}
        - {name: {{ $name }}, mountPath: /etc/muster/{{ $name }}, readOnly: true}
        {{- end }}{{ end }}
      volumes:
      - {name: tmp, emptyDir: {}}
      {{- if not $embedded }}
      - {name: data, emptyDir: {}}
      {{- end }}
      {{- range $name, $secret := $secrets }}{{ if $secret }}
      - {name: {{ $name }}, secret: {secretName: {{ quote $secret }}}}
      {{- end }}{{ end }}
      {{- end }}
