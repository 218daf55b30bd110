package cause

import "strings"

const (
	aDaemonSetWithoutNodes = `apiVersion: apps/v1, kind: DaemonSet, status: {observedGeneration: 2, desiredNumberScheduled: 0},
  spec: {template: {spec: {nodeSelector: {disk: ssd}}}}`
	noNodes     = "Degraded NodeLost: it wants no pods because its nodes are lost: node node is not ready"
	cannotFit   = "pod a cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu. [1 unschedulable]"
	nodeOrdered = "Progressing WaitingForNode: pod a waits for a node that an autoscaler is adding: 0/3 nodes are available: 3 Insufficient cpu."
)

var (
	// markedNotReady is a pod as the node controller leaves it.
	markedNotReady = app("ready: true, state: {running: {startedAt: <10>}}") +
		`, conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True", lastTransitionTime: <10>}]`
	stuck = pod("z", "web", onV2+", deletionTimestamp: <20>", markedNotReady)
)

func lostNode(labels, taints string) []string {
	return []string{`{metadata: {name: node, labels: {` + labels + `}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}, ` +
		taints + `]}, status: {conditions: [{type: Ready, status: Unknown}]}}`}
}

func withSpec(fields string, pods []string) []string {
	return []string{strings.Replace(pods[0], "spec: {", "spec: {"+fields+", ", 1)}
}

var waits = map[string]example{
	"an autoscaler may yet answer": {
		object: aReplicaSet, pods: []string{pod("a", "web", "creationTimestamp: <40>", pending(noRoom))}, want: "Progressing Unschedulable: " + cannotFit,
	},
	"it brings a node": {object: aReplicaSet, pods: own(pending(noRoom)), events: []string{event("Pod", "a", "TriggeredScaleUp", "20", "")}, want: nodeOrdered},
	"Karpenter does":   {object: aReplicaSet, pods: own(pending(noRoom)), events: []string{event("Pod", "a", "Nominated", "20", "")}, want: nodeOrdered},
	"it does for a sibling": {
		object: aReplicaSet, pods: append(own(pending(noRoom)), pod("b", "web", old, pending(noRoom))),
		events: []string{event("Pod", "b", "TriggeredScaleUp", "20", "")}, want: nodeOrdered,
	},
	"it gives up": {
		object: aReplicaSet, pods: own(pending(noRoom)), want: "Degraded Unschedulable: " + cannotFit,
		events: []string{event("Pod", "a", "TriggeredScaleUp", "20", ""), event("Pod", "a", "NotTriggerScaleUp", "40", "")},
	},

	"a scheduling gate": {
		object: aReplicaSet, pods: withSpec("schedulingGates: [{name: queue}]", own("phase: Pending")),
		want: "Progressing SchedulingGated: pod a waits for its scheduling gate queue to be removed",
	},
	"a readiness gate": {
		object: aReplicaSet, pods: withSpec("readinessGates: [{conditionType: lb}]", own(markedNotReady)),
		want: "Progressing ReadinessGatesNotReady: pod a waits for its readiness gate lb, which nothing has set",
	},
	"an init container": {
		object: aReplicaSet, pods: own("initContainerStatuses: [{name: init, state: {running: {startedAt: <20>}}}]"),
		want: "Progressing InitContainerRunning: init container init of pod a has been running since 2026-01-01T12:00:20Z, and has not ended",
	},
	"a readiness probe's answer": {
		object: aReplicaSet, pods: own(app("state: {running: {startedAt: <20>}}")),
		events: []string{event("Pod", "a", "Unhealthy", "40", "Readiness probe failed: statuscode: 503")},
		want:   "Progressing ContainersNotReady: container app of pod a is running (answer: statuscode: 503) and does not pass its readiness probe (GET /up on port 80)",
	},
	"a registry's answer": {object: aReplicaSet, pods: own(waiting("ErrImagePull", "401 Unauthorized")), want: noImage + ": the registry denies access"},

	"the only node is lost": {object: aReplicaSet, pods: own(markedNotReady), want: "Degraded NodeLost: node node, which runs pod a, is not ready"},
	"one node of two is": {
		object: aReplicaSet, pods: append(own(markedNotReady), serving("b", "<20>")), want: "Progressing NodeLost: node node, which runs pod a, is not ready",
	},
	"a StatefulSet's pod is stuck there": {
		object: aStatefulSet, pods: []string{stuck, serving("b", "<20>")},
		want: "Degraded NodeLost: node node is not ready, so pod z is stuck Terminating and is not replaced until the node returns or is deleted",
	},
	"a stuck pod has been replaced":  {object: aReplicaSet, pods: []string{stuck, serving("b", "<20>")}},
	"a DaemonSet's pod shows a loss": {object: aDaemonSetWithoutNodes, well: true, pods: own(markedNotReady), want: noNodes},
	"only the node shows it":         {object: aDaemonSetWithoutNodes, well: true, nodes: lostNode("disk: ssd", ""), want: noNodes},
	"a lost node that is not its":    {object: aDaemonSetWithoutNodes, well: true, nodes: lostNode("disk: hdd", "")},
	"one that it does not tolerate":  {object: aDaemonSetWithoutNodes, well: true, nodes: lostNode("disk: ssd", "{key: gpu, effect: NoSchedule}")},
}
