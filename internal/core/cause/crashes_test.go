package cause

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"muster.dev/muster/api/muster"
)

// upAgain is a ready container that has been running since the last of three times, after a run between the first two.
func upAgain(restarts, exitCode int, started, finished, since string) string {
	return app(fmt.Sprintf("ready: true, restartCount: %d, state: {running: {startedAt: %s}}, "+
		"lastState: {terminated: {exitCode: %d, startedAt: %s, finishedAt: %s}}", restarts, since, exitCode, started, finished))
}

// with adds fields to the container of each pod.
func with(fields string, pods []string) []string {
	for i := range pods {
		pods[i] = strings.Replace(pods[i], `image: "app:2",`, `image: "app:2", `+fields+",", 1)
	}
	return pods
}

func ended(name, created, at, reason, words string) string {
	status := fmt.Sprintf(`phase: Failed, reason: %q, message: %q, conditions: [{type: Ready, lastTransitionTime: %s}]`, reason, words, at)
	return pod(name, "web", "labels: {controller-revision-hash: v2}, creationTimestamp: "+created, status)
}

func serving(name, since string) string {
	status := app("ready: true, state: {running: {startedAt: "+since+"}}") + `, conditions: [{type: Ready, status: "True"}]`
	return pod(name, "web", "labels: {controller-revision-hash: v2}, creationTimestamp: "+since, status)
}

func evictionOf(uid, second string) string {
	const name = "web-0"
	return strings.Replace(event("Pod", name, evicted, second, lowOnMemory), "uid: "+name, "uid: "+uid, 1)
}

const (
	liveness    = "livenessProbe: {httpGet: {path: '/live?token=x', port: 80}}"
	lowOnMemory = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 51Mi. "
	evicts      = "Degraded Evicted: the kubelet evicts its pods: The node was low on resource: memory"
)

var (
	killed = []string{
		event("Pod", "a", "Killing", "30", "Container app failed liveness probe, will be restarted"),
		event("Pod", "a", "Unhealthy", "29", `Liveness probe failed: Get "http://10.0.0.1/live?token=x": context deadline exceeded`),
	}
	twoEvicted = []string{ended("a", "<00>", "<10>", evicted, lowOnMemory), ended("b", "<10>", "<20>", evicted, lowOnMemory)}
	// diedAt20 is the failure of a pod that is gone, and that calls for 20 s of recovery.
	diedAt20 = failure(muster.Degraded.Because("CrashLoopBackOff", "it died"), "gone", now.Add(-30*time.Second), 10*time.Second)
)

var deaths = map[string]example{
	"nothing ever ended":         {object: aReplicaSet, well: true, pods: []string{serving("a", "<45>")}, noEventsAsked: true},
	"ended once":                 {object: aReplicaSet, well: true, pods: own(upAgain(1, 3, "<10>", "<40>", "<41>")), noEventsAsked: true},
	"ended twice, and up":        {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<00>", "<16>", "<19>")), want: crashes},
	"up for twice its last run":  {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<00>", "<15>", "<20>")), noEventsAsked: true},
	"up for under 10 s":          {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<30>", "<31>", "<41>")), want: crashes},
	"up for 10 s":                {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<30>", "<31>", "<40>"))},
	"up for under 10 minutes":    {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<<42>>", "<<51>>", "<<51>>")), want: crashes},
	"up for 10 minutes":          {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<<41>>", "<<50>>", "<<50>>"))},
	"a long run is no loop":      {object: aReplicaSet, well: true, pods: own(upAgain(9, 3, "<<49>>", "<40>", "<45>"))},
	"nor when it has just ended": {object: aReplicaSet, pods: own(app("restartCount: 9, state: {terminated: {exitCode: 3, startedAt: <<49>>, finishedAt: <49>}}"))},
	"a node whose clock is behind": {
		object: aReplicaSet, well: true, want: crashes,
		pods: []string{pod("a", "web", "creationTimestamp: <<57>>", "startTime: <<52>>, "+upAgain(2, 3, "<<53>>", "<<54>>", "<<55>>"))},
	},
	"a node whose clock is ahead": {object: aReplicaSet, well: true, pods: own(upAgain(2, 3, "<55>", "<56>", "<59>")), want: crashes},
	"restarts, and no other status": {
		object: aReplicaSet, well: true, pods: own(app("restartCount: 4")), want: "Degraded CrashLoopBackOff: container app of pod a keeps exiting",
	},
	"a pod with no status": {object: aReplicaSet, pods: own("")},

	"last words": {
		object: aReplicaSet, pods: own(app(`restartCount: 1, state: {terminated: {exitCode: 3, message: "no\e[2J\ndb"}}`)), want: crashes + ": no [2J db",
	},
	"long last words": {
		object: aReplicaSet, pods: own(app("restartCount: 1, state: {terminated: {exitCode: 3, message: " + strings.Repeat("x", 4096) + "}}")),
		want: crashes + ": " + strings.Repeat("x", longestQuote-1) + "…",
	},
	"last words that may be the log": {
		object: aReplicaSet, want: crashes,
		pods: with("terminationMessagePolicy: FallbackToLogsOnError", own(app("restartCount: 1, state: {terminated: {exitCode: 3, message: secret}}"))),
	},
	"killed once by its liveness probe": {
		object: aReplicaSet, well: true, pods: with(liveness, own(upAgain(1, 1, "<10>", "<30>", "<31>"))), events: killed,
		want: "Degraded LivenessProbeFailed: container app of pod a is killed by its liveness probe (GET /live on port 80): context deadline exceeded",
	},
	"the same without events": {
		object: aReplicaSet, well: true, pods: with(liveness, own(upAgain(1, 137, "<10>", "<30>", "<31>"))),
		want: "Degraded CrashLoopBackOff: container app of pod a ends with exit code 137, perhaps killed by its liveness probe (GET /live on port 80)",
	},
	"one crash beside a liveness probe": {object: aReplicaSet, well: true, pods: with(liveness, own(upAgain(1, 1, "<10>", "<30>", "<31>")))},
	"a postStart hook": {
		object: aReplicaSet, pods: with("lifecycle: {postStart: {}}", own(backOff)), events: []string{event("Pod", "a", "FailedPostStartHook", "40", "")},
		want: "Degraded PostStartHookFailed: container app of pod a is killed because its postStart hook fails",
	},

	"evicted once":           {object: aReplicaSet, well: true, pods: []string{twoEvicted[1], serving("c", "<45>")}},
	"evicted twice, and up":  {object: aReplicaSet, well: true, pods: append([]string{serving("c", "<31>")}, twoEvicted...), want: evicts},
	"its successor survives": {object: aReplicaSet, well: true, pods: append([]string{serving("c", "<30>")}, twoEvicted...)},
	"an older pod is no proof": {
		object: `apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 2}`, pods: append([]string{serving("c", "<<00>>")}, twoEvicted...), want: evicts,
	},
	"evicted sooner than usual": {
		object: aReplicaSet, well: true, want: evicts,
		pods: []string{ended("a", "<00>", "<20>", evicted, lowOnMemory), ended("b", "<20>", "<22>", evicted, lowOnMemory), serving("c", "<23>")},
	},
	"evicted before the kubelet's next look": {
		object: aReplicaSet, well: true, want: evicts,
		pods: []string{ended("a", "<30>", "<32>", evicted, lowOnMemory), ended("b", "<32>", "<34>", evicted, lowOnMemory), serving("c", "<35>")},
	},
	"evicted after long runs": {
		object: aReplicaSet, well: true,
		pods: []string{ended("a", "<<00>>", "<40>", evicted, ""), ended("b", "<<00>>", "<40>", evicted, ""), serving("c", "<45>")},
	},
	"nodes that shut down": {
		object: aReplicaSet, well: true,
		pods: []string{ended("a", "<00>", "<40>", "Terminated", ""), ended("b", "<00>", "<40>", "Terminated", ""), serving("c", "<45>")},
	},
	"evicted pods that give no reason": {
		object: aReplicaSet, well: true, events: []string{event("Pod", "b", evicted, "40", lowOnMemory)}, want: evicts,
		pods: []string{ended("a", "<00>", "<20>", "", ""), ended("b", "<20>", "<40>", "", ""), serving("c", "<45>")},
	},
	"a StatefulSet's evicted pods are gone": {
		object: aStatefulSet, well: true, pods: []string{serving("web-0", "<41>")}, want: evicts,
		events: []string{evictionOf("x", "20"), evictionOf("y", "40")},
	},
	"its counters have yet to miss one": {
		object: aStatefulSet, well: true, events: []string{evictionOf("x", "20"), evictionOf("y", "49")}, want: evicts,
	},
	"those of its older revision": {
		object: aStatefulSet, well: true, pods: []string{serving("web-0", "<45>")}, editedAt: now.Add(-20 * time.Second),
		events: []string{evictionOf("x", "05"), evictionOf("y", "25")},
	},
	"rejected for good": {
		object: aReplicaSet, pods: []string{ended("a", "<40>", "<40>", "SysctlForbidden", "Pod was rejected: forbidden sysctl")},
		want: "Degraded PodRejected: the kubelet rejects its pods (SysctlForbidden): forbidden sysctl",
	},
	"rejected once for room": {object: aReplicaSet, pods: []string{ended("a", "<40>", "<40>", "OutOfcpu", "")}},

	"a dying pod is replaced":       {object: aReplicaSet, well: true, past: diedAt20, pods: []string{serving("b", "<31>")}, want: "Degraded CrashLoopBackOff: it died"},
	"its replacement survives":      {object: aReplicaSet, well: true, past: diedAt20, pods: []string{serving("b", "<30>")}},
	"it is scaled to zero":          {object: "apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 0}", well: true, past: diedAt20},
	"its controller is behind":      {object: aReplicaSet + ", status: {observedGeneration: 1}", past: diedAt20, want: "Degraded CrashLoopBackOff: it died"},
	"an older revision kept dying":  {object: aDeployment, well: true, sets: []string{set("v1", "app:1", "")}, pods: []string{pod("a", "v1", old, backOff)}},
	"an operator's pod keeps dying": {object: "apiVersion: example.com/v1, kind: Database", well: true, pods: []string{pod("a", "x", old, backOff)}, want: crashes},
}

func TestLoopIsRememberedAndCounted(t *testing.T) {
	found := deaths["ended twice, and up"].diagnose(t)
	want := failure(found.Verdict, "a", now.Add(-34*time.Second), 16*time.Second)
	if !found.Overrules || !found.Eventful || found.Restarts != 2 || found.Recheck == 0 || found.LastFailure != want {
		t.Errorf("got %+v", found)
	}
	if found := deaths["nothing ever ended"].diagnose(t); found.Eventful || found.Recheck != 0 {
		t.Errorf("a quiet copy is to be looked at again: %+v", found)
	}
}
