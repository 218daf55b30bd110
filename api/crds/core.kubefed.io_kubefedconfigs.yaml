---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: kubefedconfigs.core.kubefed.io
spec:
  group: core.kubefed.io
  names:
    kind: KubeFedConfig
    listKind: KubeFedConfigList
    plural: kubefedconfigs
    singular: kubefedconfig
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: KubeFedConfig holds KubeFed's settings. The one named kubefed
          in kube-federation-system counts.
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
            description: ConfigSpec has every setting of KubeFed's, of which muster
              acts on syncController.adoptResources.
            properties:
              clusterHealthCheck:
                description: 'ClusterHealthCheck is ignored: see the flag --silence-after.'
                properties:
                  failureThreshold:
                    format: int64
                    type: integer
                  period:
                    type: string
                  successThreshold:
                    format: int64
                    type: integer
                  timeout:
                    type: string
                type: object
              controllerDuration:
                description: ControllerDuration is ignored.
                properties:
                  availableDelay:
                    type: string
                  cacheSyncTimeout:
                    type: string
                  unavailableDelay:
                    type: string
                type: object
              featureGates:
                description: FeatureGates may not disable PushReconciler or SchedulerPreferences.
                  The others are ignored.
                items:
                  description: FeatureGate switches a part of KubeFed.
                  properties:
                    configuration:
                      description: Switch turns something on or off.
                      enum:
                      - Enabled
                      - Disabled
                      type: string
                    name:
                      type: string
                  required:
                  - configuration
                  - name
                  type: object
                type: array
              leaderElect:
                description: LeaderElect is ignored.
                properties:
                  leaseDuration:
                    type: string
                  renewDeadline:
                    type: string
                  resourceLock:
                    type: string
                  retryPeriod:
                    type: string
                type: object
              scope:
                description: Scope must be Cluster.
                enum:
                - Cluster
                - Namespaced
                type: string
              statusController:
                description: StatusController is ignored.
                properties:
                  maxConcurrentReconciles:
                    description: MaxConcurrentReconciles is ignored.
                    format: int64
                    type: integer
                type: object
              syncController:
                description: SyncController says how copies are written.
                properties:
                  adoptResources:
                    description: AdoptResources, unless Disabled, takes over a member's
                      object that has a federated object's name.
                    enum:
                    - Enabled
                    - Disabled
                    type: string
                  maxConcurrentReconciles:
                    description: MaxConcurrentReconciles is ignored.
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
