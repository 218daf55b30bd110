apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: muster
spec:
  targets:
  - {group: muster.dev, kinds: [TypeRule]}
  inert: true
