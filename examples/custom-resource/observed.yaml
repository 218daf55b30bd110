# The pool as a member might report it. To try the rule with no cluster:
#   muster health -f observed.yaml --rules typerule.yaml
apiVersion: example.com/v1
kind: WorkerPool
metadata:
  name: mail
  generation: 1
spec:
  workers: 3
status:
  observedGeneration: 1
  hired: 3
  idle: 1
  busy: 1
