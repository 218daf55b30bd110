---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: resourcebindings.work.karmada.io
spec:
  group: work.karmada.io
  names:
    categories:
    - karmada-io
    kind: ResourceBinding
    listKind: ResourceBindingList
    plural: resourcebindings
    shortNames:
    - rb
    singular: resourcebinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.replicas.desired
      name: Desired
      type: integer
    - jsonPath: .status.replicas.current
      name: Current
      type: integer
    - jsonPath: .status.ready
      name: Ready
      type: string
    - jsonPath: .status.replicas.upToDate
      name: Up-to-date
      type: integer
    - jsonPath: .status.replicas.available
      name: Available
      type: integer
    - jsonPath: .status.healthyClusters
      name: Clusters
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.since
      name: Since
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: ResourceBinding records where one hub object goes and how its
          copies are doing. Only muster writes it.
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
            description: Spec is what muster has decided for a workload.
            properties:
              affinityName:
                description: AffinityName is the group of clusterAffinities in use.
                type: string
              backOffs:
                description: BackOffs are the clusters that lately could not run their
                  share.
                items:
                  description: BackOff limits a cluster's share for a while.
                  properties:
                    cluster:
                      type: string
                    count:
                      description: Count is how often this has happened in a row.
                        Each time doubles the wait.
                      format: int32
                      type: integer
                    reason:
                      description: Reason is Unschedulable or ApplicationFailure.
                      type: string
                    replicas:
                      description: Replicas is the most that the cluster is given.
                      format: int32
                      type: integer
                    since:
                      description: Since is when the limit was set.
                      format: date-time
                      type: string
                    until:
                      description: Until is when the cluster is tried again.
                      format: date-time
                      type: string
                  required:
                  - cluster
                  - count
                  - reason
                  - replicas
                  - since
                  - until
                  type: object
                type: array
              clusters:
                description: Clusters are the targets, by name.
                items:
                  description: TargetCluster is one cluster's share.
                  properties:
                    arriving:
                      description: Arriving marks the destination of a move that is
                        under way.
                      type: boolean
                    completions:
                      description: Completions is a divided Job's share of them.
                      format: int32
                      type: integer
                    name:
                      type: string
                    replicas:
                      description: Replicas is absent for a kind without replicas.
                      format: int32
                      type: integer
                  required:
                  - name
                  type: object
                type: array
              copies:
                description: Copies is the type of the copies, where it is not the
                  hub object's own.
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
                type: object
              deleteOptions:
                description: DeleteOptions are those that a deleted federated object
                  asked for.
                properties:
                  gracePeriodSeconds:
                    description: GracePeriodSeconds is the time that a copy has to
                      end.
                    format: int64
                    type: integer
                  propagationPolicy:
                    description: PropagationPolicy is Orphan, Foreground or, by default,
                      Background.
                    type: string
                type: object
              divided:
                description: Divided is true when the targets share the replicas.
                type: boolean
              drainedFrom:
                description: DrainedFrom names the clusters that `muster drain` has
                  asked the workload to leave.
                items:
                  type: string
                type: array
              failedOver:
                description: FailedOver is true once failover has moved replicas.
                  They then stay until the rules change or a rebalancer asks.
                type: boolean
              failover:
                description: Failover is the one that goes with Placement.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              failoverPause:
                description: FailoverPause is set when most members went silent at
                  once, which puts the hub's own network in doubt.
                properties:
                  until:
                    description: Until is set once members are returning, and leaves
                      the last of them the time to do so.
                    format: date-time
                    type: string
                type: object
              gracefulEvictionTasks:
                description: GracefulEvictionTasks are the clusters that the workload
                  is moving away from.
                items:
                  description: EvictionTask keeps replicas running in a cluster until
                    their replacements are available.
                  properties:
                    creationTimestamp:
                      description: CreationTimestamp is when the move began.
                      format: date-time
                      type: string
                    fromCluster:
                      description: FromCluster is the cluster that shrinks.
                      type: string
                    gracePeriodSeconds:
                      description: GracePeriodSeconds is the longest that the replicas
                        are kept. A drain has no limit.
                      format: int32
                      type: integer
                    producer:
                      description: Producer is always muster.
                      type: string
                    purgeMode:
                      description: PurgeMode is Gracefully, or Never for a copy that
                        is left behind.
                      type: string
                    reason:
                      description: Reason is Moved, Drained, TaintUntolerated, ClusterNotReady
                        or ApplicationFailure.
                      type: string
                    replicas:
                      description: Replicas is how many it still runs beyond its share.
                      format: int32
                      type: integer
                  required:
                  - creationTimestamp
                  - fromCluster
                  - producer
                  - reason
                  type: object
                type: array
              leaving:
                description: Leaving names the clusters that are no longer targets
                  and may still hold a copy.
                items:
                  type: string
                type: array
              listed:
                description: Listed names the clusters in a FederatedNamespace's placement.clusters.
                items:
                  type: string
                type: array
              placement:
                description: Placement is the one in force, for a policy that is Lazy
                  or has failover. It stays so while a change is deferred.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              placementDigest:
                description: PlacementDigest identifies the rules that the targets
                  were chosen by.
                type: string
              policy:
                description: Policy is the propagation policy that holds the object.
                properties:
                  deferred:
                    description: Deferred is true while a Lazy policy waits for the
                      next change to the object.
                    type: boolean
                  generation:
                    format: int64
                    type: integer
                  kind:
                    type: string
                  name:
                    type: string
                required:
                - kind
                - name
                type: object
              preserveResourcesOnDeletion:
                description: PreserveResourcesOnDeletion keeps the copies when the
                  hub object is deleted.
                type: boolean
              pruneRetained:
                description: PruneRetained has implied removals take data too.
                type: boolean
              removalRequests:
                description: RemovalRequests are the removals that were asked for.
                  Any other is implied, unless the hub object is deleted.
                items:
                  description: RemovalRequest records that a copy's removal was asked
                    for, until it is gone or wanted again.
                  properties:
                    cause:
                      description: Cause is Deletion, PreservingDeletion, Prune, Placement,
                        Purge or Takeover.
                      type: string
                    cluster:
                      type: string
                  required:
                  - cause
                  - cluster
                  type: object
                type: array
              replicas:
                description: Replicas is the number that the hub object asks for.
                format: int32
                type: integer
              requiredBy:
                description: RequiredBy names the bindings that this object follows
                  as a dependency.
                items:
                  description: RequiredBy names a binding whose workload depends on
                    this one.
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              requiredIn:
                description: RequiredIn names the clusters that those bindings need
                  it in.
                items:
                  type: string
                type: array
              rescheduleTriggeredAt:
                description: RescheduleTriggeredAt is the time of the last request
                  to place afresh that has been carried out.
                format: date-time
                type: string
              resource:
                description: Resource is the hub object.
                properties:
                  apiVersion:
                    type: string
                  created:
                    description: Created is when the object was created, in Unix seconds.
                    format: int64
                    type: integer
                  deleted:
                    description: Deleted is true once the object is known to be gone.
                    type: boolean
                  digest:
                    description: Digest identifies the content that this binding describes,
                      also for kinds without a generation.
                    type: string
                  generation:
                    description: Generation is the generation that this binding describes.
                    format: int64
                    type: integer
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  recreated:
                    description: Recreated is true when the binding has outlived an
                      earlier object of this name.
                    type: boolean
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
              retained:
                description: Retained are the copies that stay in clusters which are
                  no longer targets.
                items:
                  description: RetainedCopy is one that an implied removal has spared.
                    It keeps its marks, and is neither updated nor put back.
                  properties:
                    cluster:
                      type: string
                    message:
                      description: Message is the reason for a person to read.
                      type: string
                    reason:
                      description: Reason is HoldsData, InUse, PurgeNever, Preserved
                        or VersionNotServed.
                      type: string
                    usedBy:
                      description: UsedBy is the binding of the copy that uses this
                        one, as "namespace/name", if it has one.
                      type: string
                  required:
                  - cluster
                  - reason
                  type: object
                type: array
              retiredCompletions:
                description: RetiredCompletions are those of a divided Job that ended
                  in clusters which have since left the fleet.
                format: int32
                type: integer
              rollout:
                description: Rollout is the progress of a workload that a RolloutPolicy
                  selects.
                properties:
                  application:
                    description: Application names the one that the policy stages
                      as one, if this is a part of it.
                    type: string
                  carried:
                    description: Carried names the clusters that had an unfinished
                      revision when this one began. Their pods may predate its configuration.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Failure says why it is Halted or RolledBack.
                    properties:
                      cluster:
                        type: string
                      message:
                        type: string
                      reason:
                        description: Reason is the copy's own, ProgressDeadlineExceeded,
                          ConfigKeyRemoved, or Undone.
                        type: string
                      stage:
                        description: Stage and Cluster are empty for a revision that
                          a user has undone.
                        type: string
                    required:
                    - reason
                    type: object
                  follows:
                    description: |-
                      Follows names the leads whose gates this object takes, 16 at most: the workloads that use it, or the part that leads
                      its application. It has no clocks of its own, and requests go to their bindings.
                    items:
                      description: PartReference names a hub object that is staged
                        together with others.
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  gathering:
                    description: Gathering is true while no gate opens because more
                      parts of the revision may be reaching the hub.
                    type: boolean
                  generation:
                    description: Generation is that of the hub object when the revision
                      began.
                    format: int64
                    type: integer
                  history:
                    description: History holds the earlier revisions that are kept,
                      newest first.
                    items:
                      description: Revision is one version of a workload's template
                        and overrides, replica counts aside.
                      properties:
                        failure:
                          description: Failure says why it is Halted or RolledBack.
                          properties:
                            cluster:
                              type: string
                            message:
                              type: string
                            reason:
                              description: Reason is the copy's own, ProgressDeadlineExceeded,
                                ConfigKeyRemoved, or Undone.
                              type: string
                            stage:
                              description: Stage and Cluster are empty for a revision
                                that a user has undone.
                              type: string
                          required:
                          - reason
                          type: object
                        generation:
                          description: Generation is that of the hub object when the
                            revision began.
                          format: int64
                          type: integer
                        parts:
                          description: Parts are the other objects that the revision
                            changes.
                          items:
                            description: Part is a revision of another object, which
                              goes through the gates of the revision that lists it.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                              namespace:
                                type: string
                              retry:
                                description: Retry asks an object whose revision has
                                  failed to begin it again.
                                type: boolean
                              revision:
                                description: Revision and StartedAt are those in the
                                  object's own binding.
                                format: int64
                                type: integer
                              startedAt:
                                format: date-time
                                type: string
                            required:
                            - kind
                            - name
                            - revision
                            - startedAt
                            type: object
                          type: array
                        phase:
                          description: Phase is Progressing, Complete, Halted, RolledBack
                            or Superseded.
                          enum:
                          - Progressing
                          - Complete
                          - Halted
                          - RolledBack
                          - Superseded
                          type: string
                        revision:
                          description: Number counts the workload's revisions from
                            1.
                          format: int64
                          type: integer
                        startedAt:
                          description: StartedAt is when muster first saw it.
                          format: date-time
                          type: string
                        storedIn:
                          description: StoredIn names the ControllerRevision, or for
                            a Secret the Secret, that holds it.
                          type: string
                      required:
                      - phase
                      - revision
                      - startedAt
                      - storedIn
                      type: object
                    type: array
                  lastGood:
                    description: LastGood is the number of the revision that the waiting
                      clusters hold. Without one they are left as they are.
                    format: int64
                    type: integer
                  parts:
                    description: Parts are the other objects that the revision changes.
                    items:
                      description: Part is a revision of another object, which goes
                        through the gates of the revision that lists it.
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        retry:
                          description: Retry asks an object whose revision has failed
                            to begin it again.
                          type: boolean
                        revision:
                          description: Revision and StartedAt are those in the object's
                            own binding.
                          format: int64
                          type: integer
                        startedAt:
                          format: date-time
                          type: string
                      required:
                      - kind
                      - name
                      - revision
                      - startedAt
                      type: object
                    type: array
                  paused:
                    description: Paused is true while no further cluster is to be
                      updated.
                    type: boolean
                  phase:
                    description: Phase is Progressing, Complete, Halted, RolledBack
                      or Superseded.
                    enum:
                    - Progressing
                    - Complete
                    - Halted
                    - RolledBack
                    - Superseded
                    type: string
                  policy:
                    description: Policy is the RolloutPolicy that won, as "namespace/name".
                      It is empty once none selects the workload.
                    type: string
                  revision:
                    description: Number counts the workload's revisions from 1.
                    format: int64
                    type: integer
                  stages:
                    description: Stages are the policy's, in order.
                    items:
                      description: StageProgress is how far the present revision has
                        come in one stage.
                      properties:
                        approved:
                          description: Approved is true once it has one for this revision.
                          type: boolean
                        clusters:
                          description: Clusters are the stage's targets, by name.
                          items:
                            type: string
                          type: array
                        manual:
                          description: Manual is true for a stage that takes an approval.
                          type: boolean
                        name:
                          type: string
                        soak:
                          description: Soak is how long its clusters must be seen
                            Healthy.
                          type: string
                        soaked:
                          description: Soaked is how long they have been. It is written
                            only now and then, so it may lag.
                          type: string
                        state:
                          description: State is Pending, AwaitingApproval, Updating,
                            Soaking, Passed or Failed.
                          enum:
                          - Pending
                          - AwaitingApproval
                          - Updating
                          - Soaking
                          - Passed
                          - Failed
                          type: string
                      required:
                      - name
                      - state
                      type: object
                    type: array
                  startedAt:
                    description: StartedAt is when muster first saw it.
                    format: date-time
                    type: string
                  storedIn:
                    description: StoredIn names the ControllerRevision, or for a Secret
                      the Secret, that holds it.
                    type: string
                  updated:
                    description: Updated are the clusters whose gate is open, by name.
                      It is empty once the revision is Complete or RolledBack.
                    items:
                      description: UpdatedCluster is a cluster that may hold the present
                        revision. Its clocks run only while muster hears from it.
                      properties:
                        degraded:
                          description: Degraded is how long its copy has been Degraded.
                          type: string
                        name:
                          type: string
                        unready:
                          description: Unready is how long its copy has not been Healthy.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  waitingFor:
                    description: WaitingFor names another object that holds the revision
                      up.
                    type: string
                required:
                - phase
                - revision
                - startedAt
                - storedIn
                type: object
              waitingSince:
                description: WaitingSince is when placement began to wait for members
                  to report their types or capacity.
                format: date-time
                type: string
            required:
            - resource
            type: object
            x-kubernetes-map-type: atomic
          status:
            description: Status shows the totals and each cluster. It is written together
              with the spec, so the two always agree.
            properties:
              aggregatedStatus:
                description: |-
                  AggregatedStatus has an entry per cluster, by name, with the fields clusterName, applied, appliedMessage, health,
                  status, state, reason, message, since, replicas, restarts, lastFailure, templateGeneration, revision, lastSeen, finished
                  and overrides.
                  Only muster writes it, and it has no schema, so that the API server does not check each entry at each write.
                x-kubernetes-preserve-unknown-fields: true
              conditions:
                description: Conditions are Scheduled, FullyApplied and Healthy.
                x-kubernetes-preserve-unknown-fields: true
              healthyClusters:
                description: HealthyClusters is Healthy over all copies, as in "1/2".
                type: string
              history:
                description: |-
                  History holds the last ten changes, newest first, with the fields time, state, reason, message, clusters, more,
                  generation and revision.
                x-kubernetes-preserve-unknown-fields: true
              message:
                description: Message is the cause for a person to read.
                type: string
              omitted:
                description: Omitted says what was left out to keep this object small.
                type: string
              passedOver:
                description: PassedOver says why the other clusters are not targets.
                items:
                  description: PassedOver groups the clusters that placement refused
                    for one reason.
                  properties:
                    clusters:
                      description: Clusters names the first of them.
                      items:
                        type: string
                      type: array
                    count:
                      description: Count is how many there are.
                      format: int32
                      type: integer
                    reason:
                      description: Reason completes a sentence about them, such as
                        "do not match the selector".
                      type: string
                  required:
                  - count
                  - reason
                  type: object
                type: array
              ready:
                description: Ready is ready over desired replicas, as in "2/4".
                type: string
              reason:
                description: Reason is the cause as one CamelCase word.
                type: string
              replicas:
                description: Replicas are the totals over all clusters. A kind with
                  no replicas has none.
                properties:
                  available:
                    description: Available replicas have been ready for long enough.
                    format: int32
                    type: integer
                  current:
                    description: Current replicas are created, ready or not.
                    format: int32
                    type: integer
                  desired:
                    description: Desired replicas are wanted.
                    format: int32
                    type: integer
                  ready:
                    description: Ready replicas pass their readiness checks.
                    format: int32
                    type: integer
                  upToDate:
                    description: UpToDate replicas run the wanted template.
                    format: int32
                    type: integer
                required:
                - available
                - current
                - desired
                - ready
                - upToDate
                type: object
              rule:
                description: Rule names the rule that judged the copies.
                type: string
              schedulerObservedGeneration:
                description: SchedulerObservedGeneration is the generation of this
                  binding.
                format: int64
                type: integer
              schedulerObservingAffinityName:
                description: SchedulerObservingAffinityName is the group of clusterAffinities
                  in use.
                type: string
              since:
                description: Since is when the workload entered its state. It is absent
                  until a state that an earlier release stored changes.
                format: date-time
                type: string
              state:
                description: State is Degraded, Missing, Unknown, Progressing, Suspended
                  or Healthy.
                enum:
                - Degraded
                - Missing
                - Unknown
                - Progressing
                - Suspended
                - Healthy
                type: string
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
