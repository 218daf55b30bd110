package server

// steeringHelp says what the simulated nodes make of a pod.
const steeringHelp = `

A pod turns ready at once. To get something else, give it:
  ErrImagePull, then ImagePullBackOff: an image with typo, does-not-exist, nonexistent or no-such in
      its name or tag
  CrashLoopBackOff, or a failed Job: a command such as false or sh -c 'sleep 5; exit 3'
  A Job that succeeds, or runs on: any other command; sleep 3600, sleep infinity or while true
  Failing readiness: a readiness probe whose exec command fails, or whose httpGet path has one of
      the four words above
  A kill by a liveness or startup probe: such a probe; the kill comes after initialDelaySeconds and
      failureThreshold periods
  FailedPostStartHook: a postStart hook whose exec command fails
  An unmet readiness gate: a gate; set its condition in the pod's status to meet it
  An init container that never ends: the command sleep infinity
  Rejection by the kubelet (SysctlForbidden): an unsafe sysctl, such as net.core.somaxconn
  Late readiness: a readiness probe with initialDelaySeconds
  CreateContainerConfigError: a variable from a ConfigMap, Secret or key that is missing
  A FailedMount event: a volume from a ConfigMap or Secret that is missing
  Unschedulable: requests that no node has room for, or a claim with a StorageClass that is missing

Or annotate the pod, its namespace in the member, or its node (which wins) with
sandbox.muster.dev/NAME. That acts on running pods too. Times are whole seconds.
ready, exit-code, oom-kill and run-for leave init containers alone.
  start-delay (10s, forever): the pod stays ContainerCreating
  stop-delay (10s, forever): a deleted pod stays Terminating, for its grace period at most
  pull (fail): no image can be pulled
  ready (false): readiness probes fail
  live (false): liveness probes fail, in containers that have one
  evict-after (15s): the pod is evicted for ephemeral storage: for its own limit if it has one, or
      else for the node's
  exit-code (0 to 255): containers exit with this code
  oom-kill (true): containers are OOMKilled
  run-for (10s, forever): containers run this long before they exit
  crashes (2): only so many runs of a container fail; the next one stays up, or in a Job succeeds
  termination-message (text): what a container that has ended says
  lost (true, on a node only): the node turns NotReady and is tainted at once; its pods turn
      unready, and are evicted when their toleration ends
  log (text): a line that its containers print`
