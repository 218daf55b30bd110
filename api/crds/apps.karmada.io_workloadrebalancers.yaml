---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workloadrebalancers.apps.karmada.io
spec:
  group: apps.karmada.io
  names:
    kind: WorkloadRebalancer
    listKind: WorkloadRebalancerList
    plural: workloadrebalancers
    singular: workloadrebalancer
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: WorkloadRebalancer has workloads placed afresh, once, as if they
          ran nowhere yet.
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
            description: Spec names the workloads.
            properties:
              ttlSecondsAfterFinished:
                description: TTLSecondsAfterFinished is how long the rebalancer is
                  kept once it has finished. Left out, it stays.
                format: int32
                minimum: 0
                type: integer
              workloads:
                description: Workloads are the hub objects to place afresh.
                items:
                  description: ObjectReference names a hub object.
                  properties:
                    apiVersion:
                      description: APIVersion is the object's group and version, such
                        as apps/v1.
                      type: string
                    kind:
                      description: Kind is the object's kind, such as Deployment.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                maxItems: 5000
                minItems: 1
                type: array
            required:
            - workloads
            type: object
          status:
            description: Status says what became of each workload.
            properties:
              finishTime:
                description: FinishTime is when the last workload got its result.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              observedWorkloads:
                description: ObservedWorkloads has an entry per workload.
                items:
                  description: ObservedWorkload is the outcome for one workload.
                  properties:
                    reason:
                      description: Reason says why it failed.
                      type: string
                    result:
                      description: Result is Successful or Failed, and empty until
                        then.
                      type: string
                    workload:
                      description: Workload is the hub object.
                      properties:
                        apiVersion:
                          description: APIVersion is the object's group and version,
                            such as apps/v1.
                          type: string
                        kind:
                          description: Kind is the object's kind, such as Deployment.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                  required:
                  - workload
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
