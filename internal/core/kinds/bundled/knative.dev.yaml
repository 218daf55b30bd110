# Ready is Unknown while work goes on, and False once it has failed. The operator's is False while it waits.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: knative
spec:
  targets:
  - {group: serving.knative.dev, kinds: ["*"]}
  - {group: eventing.knative.dev, kinds: ["*"]}
  - {group: messaging.knative.dev, kinds: ["*"]}
  - {group: sources.knative.dev, kinds: ["*"]}
  - {group: flows.knative.dev, kinds: ["*"]}
  health:
    failed: status.isFalse('Ready')
    current: status.isTrue('Ready')
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: knative-service
spec:
  targets:
  - {group: serving.knative.dev, kinds: [Service, Configuration]}
  podTemplatePath: .spec.template
  podSelector: "{'serving.knative.dev/configuration': metadata.name}"
