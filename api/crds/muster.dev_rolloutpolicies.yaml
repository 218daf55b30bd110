---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rolloutpolicies.muster.dev
spec:
  group: muster.dev
  names:
    categories:
    - muster
    kind: RolloutPolicy
    listKind: RolloutPolicyList
    plural: rolloutpolicies
    singular: rolloutpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.stages[0].name
      name: First stage
      type: string
    - jsonPath: .spec.onFailure
      name: On failure
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          RolloutPolicy sends each new revision of the workloads that it selects to their clusters in stages.
          It reaches its own namespace. One in muster-system reaches the whole hub, cluster-scoped objects included.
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
            description: RolloutPolicySpec says in which order clusters get a revision,
              and what a failure does.
            properties:
              failureTolerance:
                description: FailureTolerance is how long an updated copy may stay
                  Degraded. The default is 30s.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 5m or 1h30m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
              onFailure:
                default: Halt
                description: OnFailure is Halt, which stops the rollout, or Rollback,
                  which also returns the updated clusters to the last good revision.
                enum:
                - Halt
                - Rollback
                type: string
              progressDeadline:
                description: ProgressDeadline is how long an updated copy may take
                  to become Healthy. The default is 10m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 5m or 1h30m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
              resourceSelectors:
                description: |-
                  ResourceSelectors choose the workloads. A federated object is chosen by its own kind or by that of its copies.
                  The ConfigMaps and Secrets that a workload uses are staged with it. A selector with `application`, which may be "*",
                  or without a kind, stages each application that it selects as one.
                items:
                  description: ResourceSelector chooses hub objects of one type, or
                    of every type.
                  properties:
                    apiVersion:
                      description: APIVersion is the objects' group and version, such
                        as apps/v1.
                      type: string
                    application:
                      description: Application chooses the objects of a Helm release,
                        or of another application that `muster apps` lists. It is
                        muster's own.
                      type: string
                    kind:
                      description: Kind is the objects' kind, such as Deployment.
                        Without it and apiVersion, application or labelSelector choose
                        among every kind.
                      type: string
                    labelSelector:
                      description: LabelSelector chooses objects by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    name:
                      description: Name chooses one object, and outranks application
                        and labelSelector.
                      type: string
                    namespace:
                      description: |-
                        Namespace narrows a cluster-wide policy to one namespace, or to the application of that namespace wherever its objects are.
                        A namespaced policy can name only its own.
                      type: string
                  type: object
                minItems: 1
                type: array
              stages:
                description: Stages run in order. A cluster belongs to the first that
                  matches it, and clusters that match none go last.
                items:
                  description: RolloutStage is a group of clusters that get a revision
                    together.
                  properties:
                    approval:
                      description: 'Approval is Automatic, the default, or Manual:
                        each revision then waits before this stage for `muster rollout
                        approve`.'
                      enum:
                      - Automatic
                      - Manual
                      type: string
                    clusters:
                      description: Clusters has the shape of a clusterAffinity. Without
                        it the stage takes all that remain.
                      properties:
                        clusterNames:
                          description: ClusterNames are the only clusters allowed.
                          items:
                            type: string
                          type: array
                        exclude:
                          description: Exclude names clusters that are never chosen.
                          items:
                            type: string
                          type: array
                        fieldSelector:
                          description: FieldSelector tests a cluster's provider, region
                            and zones.
                          properties:
                            matchExpressions:
                              description: MatchExpressions must all hold.
                              items:
                                description: FieldRequirement tests one field.
                                properties:
                                  key:
                                    description: Key is provider, region or zone.
                                    type: string
                                  operator:
                                    description: Operator is In or NotIn.
                                    type: string
                                  values:
                                    description: Values are what the field is compared
                                      with.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                          type: object
                        labelSelector:
                          description: LabelSelector tests a cluster's labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    maxConcurrent:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxConcurrent is how many of the stage's clusters may be updated and not yet Healthy: a number, or a percentage
                        that is rounded down, to no less than one. The default is all.
                      maxLength: 16
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a positive number, or a percentage from 1%
                          to 100%
                        rule: 'type(self) == int ? self >= 1 : self.matches(''^([1-9][0-9]?|100)%$'')'
                    name:
                      description: Name is a DNS label, and unique in the policy.
                      maxLength: 63
                      type: string
                    soak:
                      description: Soak is how long all the stage's clusters must
                        be seen Healthy before the stage has passed. The default is
                        none.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 30s, 5m or 1h30m
                        rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
                  required:
                  - name
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: a stage without clusters takes all that remain, so it must
                    be the last
                  rule: self.all(s, has(s.clusters) || s.name == self[size(self) -
                    1].name)
            required:
            - resourceSelectors
            - stages
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
