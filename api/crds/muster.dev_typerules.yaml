---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: typerules.muster.dev
spec:
  group: muster.dev
  names:
    categories:
    - muster
    kind: TypeRule
    listKind: TypeRuleList
    plural: typerules
    singular: typerule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.targets[0].group
      name: Group
      type: string
    - jsonPath: .spec.targets[0].kinds
      name: Kinds
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          TypeRule tells muster what the objects of some kinds mean. What it leaves out comes from the rule that it outranks.
          Its expressions are CEL, over the variables apiVersion, kind, metadata, spec, status, data and self, the whole object.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: TypeRuleSpec describes one or more kinds.
            properties:
              counters:
                description: Counters give an object's five counters.
                properties:
                  available:
                    description: Available replicas have been ready for long enough.
                      It defaults to ready.
                    type: string
                  current:
                    description: Current replicas are created, ready or not. It defaults
                      to ready.
                    type: string
                  desired:
                    description: Desired replicas are wanted.
                    type: string
                  ready:
                    description: Ready replicas pass their readiness checks.
                    type: string
                  upToDate:
                    description: UpToDate replicas run the wanted template. It defaults
                      to current.
                    type: string
                required:
                - desired
                - ready
                type: object
              finished:
                description: |-
                  Finished is an expression that is true once an object has ended, well or badly.
                  It marks the kind as work that runs to completion, which muster runs only once.
                type: string
              health:
                description: Health gives an object's state.
                properties:
                  checks:
                    description: Checks are tried in order.
                    items:
                      description: HealthCheck gives a state when its expression is
                        true.
                      properties:
                        message:
                          description: Message is an expression for the message.
                          type: string
                        reason:
                          description: Reason is the cause as one CamelCase word.
                            It defaults to the state.
                          type: string
                        state:
                          description: State is Degraded, Missing, Unknown, Progressing,
                            Suspended or Healthy.
                          enum:
                          - Degraded
                          - Missing
                          - Unknown
                          - Progressing
                          - Suspended
                          - Healthy
                          type: string
                        when:
                          description: When is a boolean expression. Empty means always.
                          type: string
                      required:
                      - state
                      type: object
                    type: array
                  current:
                    description: Current is an expression that means Healthy, as in
                      Flux's healthCheckExprs.
                    type: string
                  failed:
                    description: Failed is an expression that means Degraded, as in
                      Flux's healthCheckExprs.
                    type: string
                  inProgress:
                    description: InProgress is an expression that means Progressing,
                      as in Flux's healthCheckExprs.
                    type: string
                  message:
                    description: Message is an expression for the message, where a
                      check has none of its own.
                    type: string
                type: object
              holdsData:
                description: HoldsData says that deleting one of these objects loses
                  data, so that muster deletes a copy only when asked to.
                type: boolean
              inert:
                description: Inert says that nothing reports on these objects, so
                  they are Healthy once applied. It excludes health.
                type: boolean
              podSelector:
                description: 'PodSelector is an expression that finds the object''s
                  pods: a map of labels, a LabelSelector, or a selector string.'
                type: string
              podTemplatePath:
                description: |-
                  PodTemplatePath is the field that holds the pod template, such as ".spec.template".
                  It gives the dependencies, and what each replica requests.
                type: string
              replicasPath:
                description: ReplicasPath is the field that holds the wanted replicas,
                  such as ".spec.replicas". With it they can be divided.
                type: string
              targets:
                description: Targets are the kinds that the rule describes.
                items:
                  description: TypeTarget selects kinds of one API group.
                  properties:
                    group:
                      description: Group is the API group, in which "*" stands for
                        any text. Empty is the core group.
                      type: string
                    kinds:
                      description: Kinds are the kinds' names, in which "*" stands
                        for any text.
                      items:
                        type: string
                      minItems: 1
                      type: array
                    versions:
                      description: Versions limits the rule to these API versions.
                        Empty means all.
                      items:
                        type: string
                      type: array
                  required:
                  - kinds
                  type: object
                minItems: 1
                type: array
            required:
            - targets
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
