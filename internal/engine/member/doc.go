// Package member is muster's connection to one member cluster: its health, the types it serves,
// the copies it holds, and the queue of writes to it. No member ever waits for another.
//
// Each member has its own connection, queue, watches and back-offs, and at most 8 writes in flight. All of them end when
// it falls silent and start afresh when it answers, so no delay outlives an outage. Watches select the hub's label and keep
// each copy encoded. Two watches are unlabelled: of HorizontalPodAutoscalers, of which just the target is kept, and of pods,
// which only says whose pods to list again.
//
//   - /readyz, and the ETag of discovery, which shows types coming and going: every 3 s
//   - each watch must be ended by the server, or deliver an event: every 5 s
//   - a member, or one type's watch, that has given no such proof counts as silent: after 11 to 15 s
//
// # Pods
//
// There is no cache of pods. They are listed by the workloads' own selectors, up to 100 workloads to a request, from the API server's cache: once for
// each copy, when one of its pods restarts or ends, and every 1.5 s while it is in trouble. Without the right to watch, they are listed every 5 s.
// Events are read only for a copy that is not Healthy, has had a container restarted or a pod replaced, or has missed a run. Nodes are read only for a
// DaemonSet that wants no pods; a hub that is limited to namespaces goes by the pods on them.
package member
