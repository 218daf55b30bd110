---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: kubefedclusters.core.kubefed.io
spec:
  group: core.kubefed.io
  names:
    kind: KubeFedCluster
    listKind: KubeFedClusterList
    plural: kubefedclusters
    shortNames:
    - kfc
    singular: kubefedcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Kubernetes-Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: KubeFedCluster registers a member of the fleet. It counts only
          in kube-federation-system.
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
            description: ClusterSpec says how to reach a member.
            properties:
              apiEndpoint:
                description: APIEndpoint is the address of the member's API server.
                type: string
              caBundle:
                description: CABundle holds the PEM certificates that vouch for that
                  server.
                format: byte
                type: string
              disabledTLSValidations:
                description: DisabledTLSValidations may hold "*", which accepts any
                  certificate.
                items:
                  type: string
                type: array
              proxyURL:
                description: ProxyURL is an HTTP, HTTPS or SOCKS5 proxy on the way
                  to the member.
                type: string
              secretRef:
                description: SecretRef names a Secret in the same namespace, with
                  the key "token".
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
            required:
            - apiEndpoint
            - secretRef
            type: object
          status:
            description: ClusterStatus is what the hub knows of a member.
            properties:
              apiEnablements:
                description: APIEnablements lists the types that the member serves.
                items:
                  description: APIEnablement lists the resources of one API group
                    and version.
                  properties:
                    groupVersion:
                      type: string
                    resources:
                      items:
                        description: APIResource is one served type.
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                  required:
                  - groupVersion
                  type: object
                type: array
              conditions:
                description: Conditions has Ready, whose reason says why a member
                  cannot be used.
                items:
                  description: Condition is a condition as KubeFed's kinds have it,
                    where the reason and the times are optional.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: LastUpdateTime is when a federated object's condition
                        last changed in any way.
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      description: ObservedGeneration is the generation that the condition
                        describes.
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              credential:
                description: Credential describes the hub's credential. It is absent
                  for an agent, and for a token that is not known to expire.
                properties:
                  execPlugin:
                    description: ExecPlugin names the program that the hub runs for
                      its tokens.
                    type: string
                  expires:
                    description: Expires is when the present token runs out.
                    format: date-time
                    type: string
                  renewalError:
                    description: RenewalError says why the last try at that failed.
                      The present token stays in use.
                    type: string
                  renewed:
                    description: Renewed is true if the hub replaces the token before
                      then.
                    type: boolean
                type: object
              kubernetesVersion:
                description: KubernetesVersion is the version of the member's API
                  server.
                type: string
              lastSeen:
                description: LastSeen is when the member last answered. It is set
                  only while the member is silent.
                format: date-time
                type: string
              region:
                description: Region is kept as KubeFed last wrote it.
                type: string
              unclaimed:
                description: Unclaimed lists copies that carry this hub's identity
                  and that no binding names. muster leaves them alone.
                properties:
                  count:
                    format: int32
                    type: integer
                  examples:
                    items:
                      type: string
                    type: array
                required:
                - count
                type: object
              undiscovered:
                description: Undiscovered lists the group versions whose discovery
                  fails. The member may serve types in them that APIEnablements lacks.
                items:
                  type: string
                type: array
              zones:
                description: Zones are kept as KubeFed last wrote them.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
