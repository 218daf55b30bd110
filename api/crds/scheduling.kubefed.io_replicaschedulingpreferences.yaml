---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: replicaschedulingpreferences.scheduling.kubefed.io
spec:
  group: scheduling.kubefed.io
  names:
    kind: ReplicaSchedulingPreference
    listKind: ReplicaSchedulingPreferenceList
    plural: replicaschedulingpreferences
    shortNames:
    - rsp
    singular: replicaschedulingpreference
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.targetKind
      name: Target
      type: string
    - jsonPath: .spec.totalReplicas
      name: Total
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ReplicaSchedulingPreference divides the replicas of the federated
          object that has its name.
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
            description: Spec replaces the federated object's replicas and placement.
            properties:
              clusters:
                additionalProperties:
                  description: ClusterPreference bounds and weighs one cluster's share.
                  properties:
                    maxReplicas:
                      description: MaxReplicas is the most that the cluster gets.
                        Left out, there is no limit.
                      format: int64
                      type: integer
                    minReplicas:
                      description: MinReplicas are handed out before any weight counts.
                      format: int64
                      type: integer
                    weight:
                      description: Weight is the cluster's part in the replicas beyond
                        the minimums.
                      format: int64
                      type: integer
                  type: object
                description: Clusters has an entry per cluster, and "*" for the rest.
                  With no entries, shares are even.
                type: object
              intersectWithClusterSelector:
                description: IntersectWithClusterSelector keeps to the clusters that
                  the federated object selects.
                type: boolean
              rebalance:
                description: Rebalance lets running replicas move, so that the shares
                  match the weights again.
                type: boolean
              targetKind:
                description: TargetKind is the kind of the federated object, such
                  as FederatedDeployment.
                type: string
              totalReplicas:
                description: TotalReplicas is the number to run in all clusters together.
                format: int32
                type: integer
            required:
            - targetKind
            - totalReplicas
            type: object
          status:
            description: 'Status is empty: the outcome is in the federated object''s
              status.'
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
