# Strimzi reports a fault as a true NotReady, and lists warnings that are none.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: strimzi
spec:
  targets:
  - {group: kafka.strimzi.io, kinds: [Kafka, KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaTopic, KafkaUser]}
  health:
    checks:
    - {when: "status.isTrue('ReconciliationPaused')", state: Suspended}
    - {when: "status.isTrue('NotReady') && status.condition('NotReady').reason == 'Creating'", state: Progressing}
    - when: status.isTrue('NotReady')
      state: Degraded
      reason: NotReady
      message: status.condition('NotReady').message
    - {when: "status.isFalse('Ready')", state: Degraded}
---
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: strimzi-data
spec:
  targets:
  - {group: kafka.strimzi.io, kinds: [Kafka, KafkaNodePool, KafkaTopic]}
  holdsData: true
