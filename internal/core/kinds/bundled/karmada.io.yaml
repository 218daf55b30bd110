apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: karmada-policies
spec:
  targets:
  - {group: policy.karmada.io, kinds: ["*Policy"]}
  - {group: config.karmada.io, kinds: [ResourceInterpreterCustomization]}
  inert: true
