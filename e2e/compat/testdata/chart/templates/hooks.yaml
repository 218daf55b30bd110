apiVersion: v1
kind: ConfigMap
metadata:
  name: migration
  annotations: {helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '-1', helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'}
data: {schema: '{{ .Values.tag }}'}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: 'db:1', command: ['true'], envFrom: [{configMapRef: {name: migration}}]}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: farewell
  annotations: {helm.sh/hook: post-delete}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: 'db:1', command: ['true']}]
