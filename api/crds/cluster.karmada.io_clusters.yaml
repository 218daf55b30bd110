---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusters.cluster.karmada.io
spec:
  group: cluster.karmada.io
  names:
    categories:
    - karmada-io
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .spec.syncMode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.apiEndpoint
      name: Endpoint
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Cluster registers a member of the fleet.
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
            description: Spec says how to reach a member, and describes it to placement
              policies.
            properties:
              apiEndpoint:
                description: APIEndpoint is the address of the member's API server.
                type: string
              id:
                description: 'ID tells clusters apart: it is the UID of the member''s
                  kube-system namespace.'
                type: string
              impersonatorSecretRef:
                description: 'ImpersonatorSecretRef is accepted and ignored: the proxy
                  checks a user''s rights on the hub.'
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
              insecureSkipTLSVerification:
                description: InsecureSkipTLSVerification accepts any certificate from
                  the member.
                type: boolean
              provider:
                description: Provider is the member's cloud provider.
                type: string
              proxyHeader:
                additionalProperties:
                  type: string
                description: ProxyHeader is sent to the proxy. Commas separate the
                  values of one header.
                type: object
              proxyURL:
                description: ProxyURL is an HTTP, HTTPS or SOCKS5 proxy on the way
                  to the member.
                type: string
              region:
                description: Region is where the member runs.
                type: string
              resourceModels:
                description: 'ResourceModels is accepted and ignored: free capacity
                  comes from the member''s nodes.'
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              secretRef:
                description: SecretRef names the Secret with the keys "token" and
                  "caBundle".
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
              syncMode:
                description: SyncMode is Push when the hub dials the member, and Pull
                  when the member dials the hub.
                enum:
                - Push
                - Pull
                type: string
              taints:
                description: Taints keep away workloads whose policy does not tolerate
                  them.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
              zone:
                description: Zone is the older form of Zones.
                type: string
              zones:
                description: Zones are the failure zones that the member spans.
                items:
                  type: string
                type: array
            required:
            - syncMode
            type: object
          status:
            description: Status is what the hub knows of a member.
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
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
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
              nodeSummary:
                description: NodeSummary counts the member's nodes, while some policy
                  places by free capacity.
                properties:
                  readyNum:
                    format: int32
                    type: integer
                  totalNum:
                    format: int32
                    type: integer
                type: object
              resourceSummary:
                description: ResourceSummary sums the member's nodes and requests,
                  while some policy places by free capacity.
                properties:
                  allocatable:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocatable is what the ready, schedulable nodes
                      offer.
                    type: object
                  allocated:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocated is what the pods on those nodes request.
                    type: object
                  allocating:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocating is what pods without a node request.
                    type: object
                type: object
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
