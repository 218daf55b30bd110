---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: notificationpolicies.muster.dev
spec:
  group: muster.dev
  names:
    categories:
    - muster
    kind: NotificationPolicy
    listKind: NotificationPolicyList
    plural: notificationpolicies
    singular: notificationpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.receiver
      name: Receiver
      type: string
    - jsonPath: .spec.after
      name: After
      type: string
    - jsonPath: .status.firing
      name: Firing
      type: integer
    - jsonPath: .status.queued
      name: Queued
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NotificationPolicy says which changes to tell a receiver of, and after how long.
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
            description: NotificationPolicySpec says what to tell whom.
            properties:
              after:
                default: 1m
                description: After is how long a change must last before it is told,
                  a recovery too.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 5m or 1h30m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
              events:
                description: Events are the changes to tell. The default is all.
                items:
                  description: Event is a change that can be told.
                  enum:
                  - Degraded
                  - Missing
                  - Unknown
                  - Recovered
                  - RolloutFailed
                  - RolloutAwaitingApproval
                  - CopyRetained
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              receiver:
                description: Receiver names a NotificationReceiver.
                maxLength: 253
                minLength: 1
                type: string
              resourceSelectors:
                description: ResourceSelectors narrow the workloads. A federated object
                  is chosen by its own kind or by that of its copies.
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
                maxItems: 64
                type: array
            required:
            - receiver
            type: object
          status:
            description: NotificationPolicyStatus is all that muster remembers for
              a policy, so that another leader can go on from it.
            properties:
              alerts:
                description: Alerts are those that have not ended.
                items:
                  description: TrackedAlert is an alert that has not ended.
                  properties:
                    clearSince:
                      description: ClearSince is set while its end waits out the delay.
                      format: date-time
                      type: string
                    clusters:
                      description: Clusters names the first few in which the workload
                        has the trouble, and More counts the rest.
                      items:
                        type: string
                      type: array
                    event:
                      description: Event is a change that can be told.
                      type: string
                    member:
                      description: Member is the cluster that has fallen silent.
                      type: string
                    message:
                      type: string
                    more:
                      format: int32
                      type: integer
                    pending:
                      description: Pending is true until it has lasted long enough
                        to be told.
                      type: boolean
                    reason:
                      type: string
                    revision:
                      description: Revision and Stage are a rollout's.
                      format: int64
                      type: integer
                    since:
                      description: Since is when it began.
                      format: date-time
                      type: string
                    stage:
                      type: string
                    workload:
                      description: Workload is absent from an alert about a member.
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                  required:
                  - event
                  - since
                  type: object
                type: array
              conditions:
                description: Conditions has Ready.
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
              dropped:
                description: Dropped counts the messages that the receiver did not
                  take within a day.
                format: int32
                type: integer
              firing:
                description: Firing counts the alerts that have been told and have
                  not ended.
                format: int32
                type: integer
              queue:
                description: Queue holds the messages that wait, oldest first.
                items:
                  description: Notification is one message.
                  properties:
                    clusters:
                      description: Clusters names the first few in which the workload
                        has the trouble, and More counts the rest.
                      items:
                        type: string
                      type: array
                    ends:
                      description: Ends is the event of the alert that this message
                        ends or replaces.
                      type: string
                    event:
                      description: Event is a change that can be told.
                      type: string
                    id:
                      description: ID is the same at each try.
                      type: string
                    member:
                      description: Member is the cluster that has fallen silent.
                      type: string
                    message:
                      type: string
                    more:
                      format: int32
                      type: integer
                    reason:
                      type: string
                    revision:
                      description: Revision and Stage are a rollout's.
                      format: int64
                      type: integer
                    since:
                      description: Since is when it began.
                      format: date-time
                      type: string
                    stage:
                      type: string
                    time:
                      description: Time is when it was queued.
                      format: date-time
                      type: string
                    workload:
                      description: Workload is absent from an alert about a member.
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                  required:
                  - event
                  - id
                  - since
                  - time
                  type: object
                type: array
              queued:
                description: Queued counts the messages that wait for the receiver.
                format: int32
                type: integer
              receiver:
                description: Receiver is the one that Alerts and Queue are for. A
                  new receiver is told afresh.
                type: string
              test:
                description: Test is how the last test message fared.
                properties:
                  delivered:
                    type: boolean
                  message:
                    description: Message says why it was not.
                    type: string
                  request:
                    description: Request is the annotation's value, of which 64 characters
                      count.
                    type: string
                required:
                - delivered
                - request
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
