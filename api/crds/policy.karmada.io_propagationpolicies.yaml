---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: propagationpolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: PropagationPolicy
    listKind: PropagationPolicyList
    plural: propagationpolicies
    shortNames:
    - pp
    singular: propagationpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.conflictResolution
      name: Conflict-Resolution
      type: string
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PropagationPolicy sends objects of its own namespace to member
          clusters.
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
            description: Spec says which objects go where.
            properties:
              activationPreference:
                description: ActivationPreference, when Lazy, holds a change to this
                  policy back until the object itself next changes.
                enum:
                - Lazy
                type: string
              allowKubeSystem:
                description: AllowKubeSystem lets a ClusterPropagationPolicy deliver
                  the objects in kube-system that it selects by name. It is muster's
                  own.
                type: boolean
              association:
                description: Association is an old switch that has no effect. Use
                  propagateDeps.
                type: boolean
              conflictResolution:
                default: Abort
                description: 'ConflictResolution says what to do about a member''s
                  object of the same name: Abort leaves it, Overwrite adopts it.'
                enum:
                - Abort
                - Overwrite
                type: string
              dependentOverrides:
                description: DependentOverrides names override policies that must
                  exist before anything is sent.
                items:
                  type: string
                type: array
              failover:
                description: Failover moves a workload away from a lost cluster or
                  a failing copy. Left out, nothing moves.
                properties:
                  application:
                    description: Application moves the workload off a member where
                      its copy stays unhealthy.
                    properties:
                      decisionConditions:
                        description: DecisionConditions say when a copy has failed.
                        properties:
                          tolerationSeconds:
                            default: 300
                            description: TolerationSeconds is how long a copy may
                              be unhealthy.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      gracePeriodSeconds:
                        description: 'GracePeriodSeconds is the longest that Gracefully
                          waits: 600 unless set.'
                        format: int32
                        minimum: 1
                        type: integer
                      purgeMode:
                        default: Gracefully
                        description: |-
                          PurgeMode says when the old copy goes: Directly, Gracefully once its replacement is available, or Never.
                          Immediately and Graciously are older names of the first two.
                        enum:
                        - Directly
                        - Gracefully
                        - Never
                        - Immediately
                        - Graciously
                        type: string
                      statePreservation:
                        description: 'StatePreservation is refused: muster carries
                          no state from one copy to the next.'
                        properties:
                          rules:
                            description: Rules pair fields with labels.
                            items:
                              description: StatePreservationRule pairs one field with
                                one label.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the label.
                                  type: string
                                jsonPath:
                                  description: JSONPath finds the field in the status.
                                  type: string
                              required:
                              - aliasLabelName
                              - jsonPath
                              type: object
                            type: array
                        required:
                        - rules
                        type: object
                    required:
                    - decisionConditions
                    type: object
                  cluster:
                    description: |-
                      Cluster moves the workload off a member that stays not ready for 300 s,
                      or for as long as a NoExecute toleration of cluster.karmada.io/not-ready says.
                    properties:
                      purgeMode:
                        default: Gracefully
                        description: 'PurgeMode says when the old copy goes: Directly,
                          or Gracefully once its replacement is available.'
                        enum:
                        - Directly
                        - Gracefully
                        type: string
                      statePreservation:
                        description: 'StatePreservation is refused: muster carries
                          no state from one copy to the next.'
                        properties:
                          rules:
                            description: Rules pair fields with labels.
                            items:
                              description: StatePreservationRule pairs one field with
                                one label.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the label.
                                  type: string
                                jsonPath:
                                  description: JSONPath finds the field in the status.
                                  type: string
                              required:
                              - aliasLabelName
                              - jsonPath
                              type: object
                            type: array
                        required:
                        - rules
                        type: object
                    type: object
                type: object
              placement:
                description: Placement chooses the clusters and their shares. Left
                  out, every cluster gets a full copy.
                properties:
                  clusterAffinities:
                    description: ClusterAffinities are groups of clusters in order
                      of preference, instead of clusterAffinity. The first that fits
                      is used.
                    items:
                      description: ClusterAffinityTerm is a group of clusters, and
                        the groups that take what it has no room for.
                      properties:
                        affinityName:
                          description: AffinityName names the group.
                          maxLength: 32
                          type: string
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
                        overflowAffinities:
                          description: OverflowAffinities take divided replicas, in
                            order, when the groups before them are full. They are
                            the first to shrink.
                          items:
                            description: NamedAffinity is a group of clusters.
                            properties:
                              affinityName:
                                description: AffinityName names the group.
                                maxLength: 32
                                type: string
                              clusterNames:
                                description: ClusterNames are the only clusters allowed.
                                items:
                                  type: string
                                type: array
                              exclude:
                                description: Exclude names clusters that are never
                                  chosen.
                                items:
                                  type: string
                                type: array
                              fieldSelector:
                                description: FieldSelector tests a cluster's provider,
                                  region and zones.
                                properties:
                                  matchExpressions:
                                    description: MatchExpressions must all hold.
                                    items:
                                      description: FieldRequirement tests one field.
                                      properties:
                                        key:
                                          description: Key is provider, region or
                                            zone.
                                          type: string
                                        operator:
                                          description: Operator is In or NotIn.
                                          type: string
                                        values:
                                          description: Values are what the field is
                                            compared with.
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
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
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
                            required:
                            - affinityName
                            type: object
                          type: array
                      required:
                      - affinityName
                      type: object
                    type: array
                  clusterAffinity:
                    description: ClusterAffinity narrows the fleet to the clusters
                      that match.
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
                  clusterTolerations:
                    description: ClusterTolerations admit the workload to tainted
                      clusters.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                  replicaScheduling:
                    description: ReplicaScheduling says whether replicas are duplicated
                      or divided. Left out, they are duplicated.
                    properties:
                      replicaDivisionPreference:
                        description: ReplicaDivisionPreference is Weighted, the default,
                          or Aggregated to fill as few clusters as have room.
                        enum:
                        - Aggregated
                        - Weighted
                        type: string
                      replicaSchedulingType:
                        default: Divided
                        description: ReplicaSchedulingType is Duplicated to give every
                          cluster all replicas, or Divided to share them out.
                        enum:
                        - Duplicated
                        - Divided
                        type: string
                      weightPreference:
                        description: WeightPreference gives the weights. Left out,
                          they are equal.
                        properties:
                          dynamicWeight:
                            description: DynamicWeight, set to AvailableReplicas,
                              weighs clusters by the replicas that they have room
                              for, instead of the list.
                            enum:
                            - AvailableReplicas
                            type: string
                          staticWeightList:
                            description: StaticWeightList gives each cluster the highest
                              weight among the entries that match it, or none.
                            items:
                              description: StaticWeight is the weight of each of some
                                clusters.
                              properties:
                                targetCluster:
                                  description: TargetCluster chooses the clusters.
                                  properties:
                                    clusterNames:
                                      description: ClusterNames are the only clusters
                                        allowed.
                                      items:
                                        type: string
                                      type: array
                                    exclude:
                                      description: Exclude names clusters that are
                                        never chosen.
                                      items:
                                        type: string
                                      type: array
                                    fieldSelector:
                                      description: FieldSelector tests a cluster's
                                        provider, region and zones.
                                      properties:
                                        matchExpressions:
                                          description: MatchExpressions must all hold.
                                          items:
                                            description: FieldRequirement tests one
                                              field.
                                            properties:
                                              key:
                                                description: Key is provider, region
                                                  or zone.
                                                type: string
                                              operator:
                                                description: Operator is In or NotIn.
                                                type: string
                                              values:
                                                description: Values are what the field
                                                  is compared with.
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
                                      description: LabelSelector tests a cluster's
                                        labels.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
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
                                weight:
                                  description: Weight counts against the weights of
                                    the other clusters.
                                  format: int64
                                  minimum: 1
                                  type: integer
                              required:
                              - targetCluster
                              - weight
                              type: object
                            type: array
                        type: object
                    type: object
                  spreadConstraints:
                    description: SpreadConstraints bound the number of clusters, regions,
                      zones or providers in use.
                    items:
                      description: SpreadConstraint groups clusters, and bounds the
                        number of groups in use.
                      properties:
                        maxGroups:
                          description: 'MaxGroups is the most groups to use: all unless
                            set.'
                          minimum: 0
                          type: integer
                        minGroups:
                          description: 'MinGroups is the fewest groups that will do:
                            1 unless set.'
                          minimum: 0
                          type: integer
                        spreadByField:
                          description: SpreadByField groups by cluster, region, zone
                            or provider. It is cluster unless spreadByLabel is set.
                          enum:
                          - cluster
                          - region
                          - zone
                          - provider
                          type: string
                        spreadByLabel:
                          description: SpreadByLabel groups by the value of a cluster
                            label.
                          type: string
                      type: object
                    type: array
                  workloadAffinity:
                    description: 'WorkloadAffinity is refused: muster places each
                      workload by itself.'
                    properties:
                      affinity:
                        description: Affinity names the workloads to keep together.
                        properties:
                          groupByLabelKey:
                            description: GroupByLabelKey is the label.
                            type: string
                        required:
                        - groupByLabelKey
                        type: object
                      antiAffinity:
                        description: AntiAffinity names the workloads to keep apart.
                        properties:
                          groupByLabelKey:
                            description: GroupByLabelKey is the label.
                            type: string
                        required:
                        - groupByLabelKey
                        type: object
                    type: object
                type: object
              preemption:
                default: Never
                description: Preemption, when Always, takes the objects that this
                  policy names from a policy of lower rank.
                enum:
                - Always
                - Never
                type: string
              preserveResourcesOnDeletion:
                description: PreserveResourcesOnDeletion keeps the copies when the
                  hub object is deleted.
                type: boolean
              priority:
                default: 0
                description: 'Priority decides among policies that select one object:
                  the highest wins.'
                format: int32
                type: integer
              propagateDeps:
                description: PropagateDeps sends along the ConfigMaps, Secrets, ServiceAccounts
                  and claims that an object names.
                type: boolean
              resourceSelectors:
                description: ResourceSelectors choose the objects. One match is enough.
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
                minItems: 1
                type: array
              schedulePriority:
                description: 'SchedulePriority is accepted and ignored: workloads
                  do not queue for placement.'
                properties:
                  priorityClassName:
                    description: PriorityClassName is its name.
                    type: string
                  priorityClassSource:
                    description: PriorityClassSource is the kind of class.
                    enum:
                    - KubePriorityClass
                    type: string
                required:
                - priorityClassName
                - priorityClassSource
                type: object
              schedulerName:
                default: default-scheduler
                description: 'SchedulerName must be default-scheduler: muster has
                  no other.'
                type: string
              suspension:
                description: Suspension stops writes to members. Status is still gathered.
                properties:
                  dispatching:
                    description: Dispatching, when true, stops writes to every member.
                    type: boolean
                  dispatchingOnClusters:
                    description: DispatchingOnClusters stops writes to the named members.
                    properties:
                      clusterNames:
                        description: ClusterNames are the members to leave as they
                          are.
                        items:
                          type: string
                        type: array
                    type: object
                type: object
            required:
            - resourceSelectors
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
