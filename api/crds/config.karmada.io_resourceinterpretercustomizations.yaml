---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: resourceinterpretercustomizations.config.karmada.io
spec:
  group: config.karmada.io
  names:
    categories:
    - karmada-io
    kind: ResourceInterpreterCustomization
    listKind: ResourceInterpreterCustomizationList
    plural: resourceinterpretercustomizations
    shortNames:
    - ric
    singular: resourceinterpretercustomization
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.apiVersion
      name: Target-API-Version
      type: string
    - jsonPath: .spec.target.kind
      name: Target-Kind
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ResourceInterpreterCustomization tells muster, in Lua, what the
          objects of one kind mean.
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
            description: Spec names a kind and holds its scripts.
            properties:
              customizations:
                description: Customizations are the scripts.
                properties:
                  componentResource:
                    description: 'ComponentResource is accepted with a warning and
                      never run: muster does not place by component.'
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  dependencyInterpretation:
                    description: DependencyInterpretation defines GetDependencies(desiredObj),
                      which lists the objects that must follow it.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  healthInterpretation:
                    description: HealthInterpretation defines InterpretHealth(observedObj),
                      which returns true for a healthy copy.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  replicaResource:
                    description: ReplicaResource defines GetReplicas(desiredObj),
                      which returns the replicas and what each requires.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  replicaRevision:
                    description: ReplicaRevision defines ReviseReplica(desiredObj,
                      desiredReplica), which returns the object with that many replicas.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  retention:
                    description: Retention defines Retain(desiredObj, observedObj),
                      which returns the object to apply.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  statusAggregation:
                    description: StatusAggregation defines AggregateStatus(desiredObj,
                      statusItems), which returns the hub object with its status.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                  statusReflection:
                    description: StatusReflection defines ReflectStatus(observedObj),
                      which returns the status that the binding shows.
                    properties:
                      luaScript:
                        description: LuaScript defines the function that its field
                          names.
                        type: string
                    required:
                    - luaScript
                    type: object
                type: object
              target:
                description: Target is the kind that the scripts describe.
                properties:
                  apiVersion:
                    description: APIVersion is the group and version, such as "apps.example.com/v1".
                    type: string
                  kind:
                    description: Kind is the kind's name.
                    type: string
                required:
                - apiVersion
                - kind
                type: object
            required:
            - customizations
            - target
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
