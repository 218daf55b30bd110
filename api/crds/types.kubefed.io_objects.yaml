---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: objects.types.kubefed.io
spec:
  group: types.kubefed.io
  names:
    kind: Object
    listKind: ObjectList
    plural: objects
    singular: object
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.replicas.desired
      name: Desired
      type: integer
    - jsonPath: .status.replicas.current
      name: Current
      type: integer
    - jsonPath: .status.ready
      name: Ready
      type: string
    - jsonPath: .status.replicas.upToDate
      name: Up-to-date
      type: integer
    - jsonPath: .status.replicas.available
      name: Available
      type: integer
    - jsonPath: .status.healthyClusters
      name: Clusters
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Object is a template, the clusters that it goes to, and the changes
          for each.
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
            description: Spec says what goes where.
            properties:
              overrides:
                description: Overrides change the template for single clusters.
                items:
                  description: Override is a JSON Patch for one cluster.
                  properties:
                    clusterName:
                      type: string
                    clusterOverrides:
                      items:
                        description: Operation is one step of a JSON Patch.
                        properties:
                          op:
                            description: Op is add, remove or, by default, replace.
                            pattern: ^(add|remove|replace)?$
                            type: string
                          path:
                            type: string
                          value:
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - path
                        type: object
                      type: array
                  type: object
                type: array
              placement:
                description: Placement chooses the clusters. Left out, it chooses
                  none.
                properties:
                  clusterSelector:
                    description: ClusterSelector chooses by label. Empty, it chooses
                      every cluster.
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
                  clusters:
                    description: Clusters, even when empty, outranks clusterSelector.
                    items:
                      description: ClusterReference names a member.
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                type: object
              retainReplicas:
                description: RetainReplicas leaves the replica count of an existing
                  copy to its member.
                type: boolean
              template:
                description: Template is the manifest of the copies, which have this
                  object's name and namespace.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
          status:
            default:
              observedGeneration: 0
            description: |-
              Status has state, reason, message, ready and replicas as on the binding, the conditions
              Propagation and Healthy, and in clusters each copy's counters, state and remoteStatus.
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
