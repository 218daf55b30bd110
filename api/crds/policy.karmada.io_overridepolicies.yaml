---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: overridepolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: OverridePolicy
    listKind: OverridePolicyList
    plural: overridepolicies
    shortNames:
    - op
    singular: overridepolicy
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OverridePolicy changes objects of its own namespace on their
          way to some clusters.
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
            description: Spec says what changes where.
            properties:
              overrideRules:
                description: OverrideRules apply in order.
                items:
                  description: OverrideRule is a set of changes for some clusters.
                  properties:
                    overriders:
                      description: 'Overriders apply in this order: image, command,
                        args, labels, annotations, field, plaintext.'
                      properties:
                        annotationsOverrider:
                          description: AnnotationsOverrider changes the object's own
                            annotations.
                          items:
                            description: MapOverrider changes labels or annotations.
                            properties:
                              operator:
                                description: Operator is add to set the keys, replace
                                  to set those that exist, or remove.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              value:
                                additionalProperties:
                                  type: string
                                description: Value holds the keys and their values.
                                type: object
                            required:
                            - operator
                            - value
                            type: object
                          type: array
                        argsOverrider:
                          description: ArgsOverrider changes a container's arguments.
                          items:
                            description: ListOverrider changes a container's command
                              or arguments.
                            properties:
                              containerName:
                                description: ContainerName names the container.
                                type: string
                              operator:
                                description: Operator is add to append the values,
                                  or remove to take them out.
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: Value lists the words.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        commandOverrider:
                          description: CommandOverrider changes a container's command.
                          items:
                            description: ListOverrider changes a container's command
                              or arguments.
                            properties:
                              containerName:
                                description: ContainerName names the container.
                                type: string
                              operator:
                                description: Operator is add to append the values,
                                  or remove to take them out.
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: Value lists the words.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        fieldOverrider:
                          description: FieldOverrider changes JSON or YAML that is
                            held in a string.
                          items:
                            description: FieldOverrider patches a document that is
                              held in a string, such as a file in a ConfigMap.
                            properties:
                              fieldPath:
                                description: FieldPath is a JSON Pointer to the string,
                                  such as /data/config.yaml.
                                type: string
                              json:
                                description: JSON patches the string as JSON.
                                items:
                                  description: FieldOperation is one JSON Patch operation
                                    inside an embedded document.
                                  properties:
                                    operator:
                                      description: Operator is add, remove or replace.
                                      enum:
                                      - add
                                      - remove
                                      - replace
                                      type: string
                                    subPath:
                                      description: SubPath is a JSON Pointer into
                                        the document.
                                      type: string
                                    value:
                                      description: Value is what add and replace put
                                        there.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - operator
                                  - subPath
                                  type: object
                                type: array
                              yaml:
                                description: YAML patches the string as YAML.
                                items:
                                  description: FieldOperation is one JSON Patch operation
                                    inside an embedded document.
                                  properties:
                                    operator:
                                      description: Operator is add, remove or replace.
                                      enum:
                                      - add
                                      - remove
                                      - replace
                                      type: string
                                    subPath:
                                      description: SubPath is a JSON Pointer into
                                        the document.
                                      type: string
                                    value:
                                      description: Value is what add and replace put
                                        there.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - operator
                                  - subPath
                                  type: object
                                type: array
                            required:
                            - fieldPath
                            type: object
                          type: array
                        imageOverrider:
                          description: ImageOverrider changes parts of image names.
                          items:
                            description: ImageOverrider changes one part of [registry/]repository[:tag][@digest].
                            properties:
                              component:
                                description: Component is Registry, Repository or
                                  Tag. A digest counts as the tag.
                                enum:
                                - Registry
                                - Repository
                                - Tag
                                type: string
                              operator:
                                description: Operator is add to append to the part,
                                  remove or replace.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              predicate:
                                description: Predicate points at one image. Left out,
                                  the images of all containers change, init containers
                                  aside.
                                properties:
                                  path:
                                    description: Path is a JSON Pointer, such as /spec/template/spec/initContainers/0/image.
                                    type: string
                                required:
                                - path
                                type: object
                              value:
                                description: Value is the text that add and replace
                                  need.
                                type: string
                            required:
                            - component
                            - operator
                            type: object
                          type: array
                        labelsOverrider:
                          description: LabelsOverrider changes the object's own labels.
                          items:
                            description: MapOverrider changes labels or annotations.
                            properties:
                              operator:
                                description: Operator is add to set the keys, replace
                                  to set those that exist, or remove.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              value:
                                additionalProperties:
                                  type: string
                                description: Value holds the keys and their values.
                                type: object
                            required:
                            - operator
                            - value
                            type: object
                          type: array
                        plaintext:
                          description: Plaintext is a JSON Patch.
                          items:
                            description: PlaintextOverrider is one JSON Patch operation.
                            properties:
                              operator:
                                description: Operator is add, remove or replace.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              path:
                                description: Path is a JSON Pointer, such as /spec/replicas.
                                type: string
                              value:
                                description: Value is what add and replace put there.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - path
                            type: object
                          type: array
                      type: object
                    targetCluster:
                      description: TargetCluster chooses the clusters. Left out, they
                        are all clusters.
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
                  required:
                  - overriders
                  type: object
                type: array
              overriders:
                description: Overriders is the older form of a single rule's overriders.
                properties:
                  annotationsOverrider:
                    description: AnnotationsOverrider changes the object's own annotations.
                    items:
                      description: MapOverrider changes labels or annotations.
                      properties:
                        operator:
                          description: Operator is add to set the keys, replace to
                            set those that exist, or remove.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        value:
                          additionalProperties:
                            type: string
                          description: Value holds the keys and their values.
                          type: object
                      required:
                      - operator
                      - value
                      type: object
                    type: array
                  argsOverrider:
                    description: ArgsOverrider changes a container's arguments.
                    items:
                      description: ListOverrider changes a container's command or
                        arguments.
                      properties:
                        containerName:
                          description: ContainerName names the container.
                          type: string
                        operator:
                          description: Operator is add to append the values, or remove
                            to take them out.
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: Value lists the words.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  commandOverrider:
                    description: CommandOverrider changes a container's command.
                    items:
                      description: ListOverrider changes a container's command or
                        arguments.
                      properties:
                        containerName:
                          description: ContainerName names the container.
                          type: string
                        operator:
                          description: Operator is add to append the values, or remove
                            to take them out.
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: Value lists the words.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  fieldOverrider:
                    description: FieldOverrider changes JSON or YAML that is held
                      in a string.
                    items:
                      description: FieldOverrider patches a document that is held
                        in a string, such as a file in a ConfigMap.
                      properties:
                        fieldPath:
                          description: FieldPath is a JSON Pointer to the string,
                            such as /data/config.yaml.
                          type: string
                        json:
                          description: JSON patches the string as JSON.
                          items:
                            description: FieldOperation is one JSON Patch operation
                              inside an embedded document.
                            properties:
                              operator:
                                description: Operator is add, remove or replace.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: SubPath is a JSON Pointer into the document.
                                type: string
                              value:
                                description: Value is what add and replace put there.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - subPath
                            type: object
                          type: array
                        yaml:
                          description: YAML patches the string as YAML.
                          items:
                            description: FieldOperation is one JSON Patch operation
                              inside an embedded document.
                            properties:
                              operator:
                                description: Operator is add, remove or replace.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: SubPath is a JSON Pointer into the document.
                                type: string
                              value:
                                description: Value is what add and replace put there.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - subPath
                            type: object
                          type: array
                      required:
                      - fieldPath
                      type: object
                    type: array
                  imageOverrider:
                    description: ImageOverrider changes parts of image names.
                    items:
                      description: ImageOverrider changes one part of [registry/]repository[:tag][@digest].
                      properties:
                        component:
                          description: Component is Registry, Repository or Tag. A
                            digest counts as the tag.
                          enum:
                          - Registry
                          - Repository
                          - Tag
                          type: string
                        operator:
                          description: Operator is add to append to the part, remove
                            or replace.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        predicate:
                          description: Predicate points at one image. Left out, the
                            images of all containers change, init containers aside.
                          properties:
                            path:
                              description: Path is a JSON Pointer, such as /spec/template/spec/initContainers/0/image.
                              type: string
                          required:
                          - path
                          type: object
                        value:
                          description: Value is the text that add and replace need.
                          type: string
                      required:
                      - component
                      - operator
                      type: object
                    type: array
                  labelsOverrider:
                    description: LabelsOverrider changes the object's own labels.
                    items:
                      description: MapOverrider changes labels or annotations.
                      properties:
                        operator:
                          description: Operator is add to set the keys, replace to
                            set those that exist, or remove.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        value:
                          additionalProperties:
                            type: string
                          description: Value holds the keys and their values.
                          type: object
                      required:
                      - operator
                      - value
                      type: object
                    type: array
                  plaintext:
                    description: Plaintext is a JSON Patch.
                    items:
                      description: PlaintextOverrider is one JSON Patch operation.
                      properties:
                        operator:
                          description: Operator is add, remove or replace.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        path:
                          description: Path is a JSON Pointer, such as /spec/replicas.
                          type: string
                        value:
                          description: Value is what add and replace put there.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - operator
                      - path
                      type: object
                    type: array
                type: object
              resourceSelectors:
                description: ResourceSelectors choose the objects. Left out, they
                  are all objects in the policy's reach.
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
                type: array
              targetCluster:
                description: TargetCluster is the older form of a single rule's targetCluster.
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
                              description: Values are what the field is compared with.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
