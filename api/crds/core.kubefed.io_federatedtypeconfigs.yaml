---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: federatedtypeconfigs.core.kubefed.io
spec:
  group: core.kubefed.io
  names:
    kind: FederatedTypeConfig
    listKind: FederatedTypeConfigList
    plural: federatedtypeconfigs
    shortNames:
    - ftc
    singular: federatedtypeconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.federatedType.kind
      name: Kind
      type: string
    - jsonPath: .status.propagationController
      name: Propagation
      type: string
    - jsonPath: .status.present
      name: Present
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
        description: FederatedTypeConfig has the hub serve a federated type, and deliver
          its objects. It counts only in kube-federation-system.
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
            description: TypeConfigSpec pairs a federated type with the type of its
              copies.
            properties:
              federatedType:
                description: FederatedType is the type on the hub. Its group defaults
                  to types.kubefed.io.
                properties:
                  group:
                    type: string
                  kind:
                    type: string
                  pluralName:
                    type: string
                  scope:
                    description: Scope says whether a type's objects live in namespaces.
                    enum:
                    - Cluster
                    - Namespaced
                    type: string
                  version:
                    type: string
                required:
                - kind
                - scope
                - version
                type: object
              propagation:
                description: Propagation, when Disabled, leaves every copy as it is.
                enum:
                - Enabled
                - Disabled
                type: string
              statusCollection:
                description: StatusCollection, when Disabled, leaves remoteStatus
                  out of the federated objects' status.
                enum:
                - Enabled
                - Disabled
                type: string
              statusType:
                description: 'StatusType is ignored: the status is on the federated
                  object.'
                properties:
                  group:
                    type: string
                  kind:
                    type: string
                  pluralName:
                    type: string
                  scope:
                    description: Scope says whether a type's objects live in namespaces.
                    enum:
                    - Cluster
                    - Namespaced
                    type: string
                  version:
                    type: string
                required:
                - kind
                - scope
                - version
                type: object
              targetType:
                description: TargetType is the type of the copies. Its pluralName
                  and group default to the two parts of this object's name.
                properties:
                  group:
                    type: string
                  kind:
                    type: string
                  pluralName:
                    type: string
                  scope:
                    description: Scope says whether a type's objects live in namespaces.
                    enum:
                    - Cluster
                    - Namespaced
                    type: string
                  version:
                    type: string
                required:
                - kind
                - scope
                - version
                type: object
            required:
            - federatedType
            - propagation
            - targetType
            type: object
          status:
            description: TypeConfigStatus says whether the type runs, and which members
              serve its target.
            properties:
              message:
                description: Message says why an enabled type is not running.
                type: string
              observedGeneration:
                format: int64
                type: integer
              present:
                description: Present is the members that serve the target type over
                  all members, as in "2/3".
                type: string
              propagationController:
                description: PropagationController is Running or NotRunning.
                type: string
              statusController:
                description: StatusController is Running while remoteStatus is collected.
                type: string
              targetTypeClusterStatus:
                description: TargetTypeClusterStatus has an entry per member, by name.
                items:
                  description: TargetTypeStatus says whether one member serves the
                    target type.
                  properties:
                    clusterName:
                      type: string
                    status:
                      description: Status is Present, NotPresent, or Unknown while
                        the member has never answered.
                      enum:
                      - Present
                      - NotPresent
                      - Unknown
                      type: string
                  required:
                  - clusterName
                  - status
                  type: object
                type: array
              targetTypeOverallStatus:
                description: TargetTypeOverallStatus is PresentInAllClusters or NotPresentInAllClusters.
                type: string
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
