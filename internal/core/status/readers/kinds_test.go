//go:build !race

package readers

import (
	"fmt"
	"maps"
	"math"

	"pgregory.net/rapid"
)

// model draws the objects of one kind as users and controllers would write them.
type model struct {
	apiVersion string
	readers    []reader
	// scale is the field of the spec that can be divided, overridden or autoscaled.
	scale string
	spec  func(d draw) fields
	// status may also change the copy's spec, as an override would.
	status func(d draw, spec fields, generation int) fields
	schema string
}

// draw leans toward copies that are complete, or the hub would hardly ever have to say "done".
type draw struct{ *rapid.T }

func (d draw) upTo(most int) int { return rapid.IntRange(0, max(0, most)).Draw(d.T, "n") }

// rarely picks a value from the middle of the range, since rapid favours the ends.
func (d draw) rarely() bool { return d.upTo(7) == 4 }

func (d draw) mostly(usual, most int) int {
	if d.rarely() {
		return d.upTo(most)
	}
	return min(usual, most)
}

func oneOf[T any](d draw, options ...T) T { return options[d.upTo(len(options)-1)] }

func usually[T any](d draw, usual T, others ...T) T {
	if d.rarely() {
		return oneOf(d, others...)
	}
	return usual
}

const someTime = "2026-01-01T00:00:00Z"

func condition(kind, status, reason string) fields {
	return fields{"type": kind, "status": status, "reason": reason, "lastTransitionTime": someTime}
}

func podSpec(restart string) fields {
	return fields{"restartPolicy": restart, "containers": []any{fields{"name": "app", "image": "app"}}}
}

func withPods(spec fields) fields {
	labels := fields{"app": "app"}
	spec["selector"], spec["template"] = fields{"matchLabels": labels}, fields{"metadata": fields{"labels": labels}, "spec": podSpec("Always")}
	return spec
}

func replicated(d draw) fields { return withPods(fields{"replicas": d.upTo(5)}) }

func counters(d draw, spec fields, generation int) fields {
	wanted := spec["replicas"].(int)
	current := d.mostly(wanted, wanted+2)
	ready := d.mostly(current, current)
	return fields{
		"observedGeneration": d.mostly(generation, generation), "replicas": current, "readyReplicas": ready,
		"availableReplicas": d.mostly(ready, ready), "updatedReplicas": d.mostly(current, current),
	}
}

func deploymentStatus(d draw, spec fields, generation int) fields {
	status := counters(d, spec, generation)
	conditions := []any{usually(d, condition("Available", "True", "MinimumReplicasAvailable"), condition("Available", "False", "MinimumReplicasUnavailable"))}
	if spec["progressDeadlineSeconds"] != math.MaxInt32 {
		conditions = append(conditions, usually(d, condition("Progressing", "True", "NewReplicaSetAvailable"),
			condition("Progressing", "True", "ReplicaSetUpdated"), condition("Progressing", "False", "ProgressDeadlineExceeded"),
			condition("Progressing", "Unknown", "DeploymentPaused")))
	}
	status["conditions"] = conditions
	return status
}

func replicaSetStatus(d draw, spec fields, generation int) fields {
	status := counters(d, spec, generation)
	status["fullyLabeledReplicas"] = d.mostly(status["replicas"].(int), status["replicas"].(int))
	if d.rarely() {
		status["conditions"] = []any{condition("ReplicaFailure", "True", "FailedCreate")}
	}
	return status
}

func updateStrategy(d draw) fields {
	return oneOf(d, fields{"type": "RollingUpdate", "rollingUpdate": fields{"partition": 0}}, fields{"type": "RollingUpdate"},
		fields{"type": "RollingUpdate", "rollingUpdate": fields{"partition": d.upTo(4)}}, fields{"type": "OnDelete"})
}

func statefulSetStatus(d draw, spec fields, generation int) fields {
	spec["updateStrategy"] = usually(d, spec["updateStrategy"].(fields), updateStrategy(d))
	status := counters(d, spec, generation)
	current, updated := status["replicas"].(int), status["updatedReplicas"].(int)
	maps.Copy(status, fields{"updateRevision": "new", "currentRevision": "new", "currentReplicas": updated})
	if updated < current || d.rarely() {
		status["currentRevision"], status["currentReplicas"] = "old", current-updated
	}
	return status
}

func daemonSetStatus(d draw, _ fields, generation int) fields {
	nodes := d.upTo(3)
	current := d.mostly(nodes, nodes)
	ready := d.mostly(current, current)
	return fields{
		"observedGeneration": d.mostly(generation, generation), "desiredNumberScheduled": nodes, "currentNumberScheduled": current,
		"numberReady": ready, "numberAvailable": d.mostly(ready, ready), "updatedNumberScheduled": d.mostly(current, current),
	}
}

func jobSpec(d draw) fields {
	spec := fields{"parallelism": 1 + d.upTo(3), "suspend": d.rarely(), "template": fields{"spec": podSpec("Never")}}
	maps.Copy(spec, oneOf(d, fields{}, fields{"completions": 4}, fields{"completions": 4, "ttlSecondsAfterFinished": 0},
		fields{"completions": 4, "completionMode": "Indexed"}, fields{"completions": 4, "completionMode": "Indexed", "backoffLimitPerIndex": 1}))
	return spec
}

func jobStatus(d draw, spec fields, _ int) fields {
	at := func() string { return fmt.Sprintf("2026-01-01T00:00:0%dZ", d.upTo(9)) }
	status := fields{"startTime": at(), "succeeded": d.upTo(3), "failed": d.upTo(2)}
	if spec["completionMode"] != nil {
		status["completedIndexes"] = oneOf(d, "", "0", "0-1", "0,2", "1-2")
	}
	switch oneOf(d, "running", "complete", "running", "complete", "new", "suspended", "failing", "failed") {
	case "running":
		status["active"], status["ready"] = 2, d.upTo(2)
	case "new":
		return fields{}
	case "suspended":
		return fields{"conditions": []any{condition("Suspended", "True", "JobSuspended")}}
	case "complete":
		status["succeeded"], status["completionTime"] = 4, at()
		status["conditions"] = []any{condition("SuccessCriteriaMet", "True", "CompletionsReached"), condition("Complete", "True", "CompletionsReached")}
	case "failing":
		status["conditions"] = []any{condition("FailureTarget", "True", "BackoffLimitExceeded")}
	case "failed":
		status["conditions"] = []any{condition("Failed", "True", "BackoffLimitExceeded")}
		if spec["backoffLimitPerIndex"] != nil {
			status["failedIndexes"] = "3"
		}
	}
	return status
}

func podStatus(d draw, _ fields, generation int) fields {
	pod := func(phase, ready string, state fields) fields {
		return fields{
			"phase": phase, "observedGeneration": generation, "podIP": "10.0.0.1", "conditions": []any{condition("Ready", ready, "")},
			"containerStatuses": []any{fields{"name": "app", "image": "app", "state": state}},
		}
	}
	running, exit := fields{"running": fields{"startedAt": someTime}}, func(code int) fields { return fields{"terminated": fields{"exitCode": code}} }
	return oneOf(d, pod("Running", "True", running), pod("Running", "True", running), pod("Running", "False", running), pod("Running", "False", exit(0)),
		pod("Pending", "False", fields{"waiting": fields{"reason": "ErrImagePull"}}), pod("Running", "False", fields{"waiting": fields{"reason": "CrashLoopBackOff"}}),
		pod("Succeeded", "False", exit(0)), pod("Failed", "False", exit(1)))
}

func loadBalancerStatus(d draw, _ fields, _ int) fields {
	address := oneOf(d, fields{"ip": "192.0.2.1"}, fields{"ip": "192.0.2.2"}, fields{"hostname": "lb.example.com"})
	return fields{"loadBalancer": usually(d, fields{"ingress": []any{address}}, fields{})}
}

func customStatus(d draw, spec fields, generation int) fields {
	status := counters(d, spec, generation)
	ready := usually(d, condition("Ready", "True", "Done"), condition("Ready", "False", "not yet"), condition("Ready", "Unknown", ""))
	ready["observedGeneration"] = status["observedGeneration"]
	conditions := []any{ready}
	if ready["status"] != "True" {
		conditions = append(conditions, oneOf(d, condition("Stalled", "True", "Broken"), condition("Reconciling", "True", "Working"), condition("Synced", "True", "Synced")))
	}
	maps.Copy(status, fields{"conditions": conditions, "phase": map[bool]string{true: "Ready", false: "Pending"}[ready["status"] == "True"], "newerField": 1})
	return status
}

// strictSchema is what controller-gen makes of metav1.Condition, with a required enum and a default beside it.
const strictSchema = `{type: object, required: [phase, replicas], properties: {
  phase: {type: string, enum: [Ready, Pending]}, replicas: {type: integer}, readyReplicas: {type: integer, default: 0},
  observedGeneration: {type: integer, minimum: 1}, tier: {type: string, default: gold},
  conditions: {type: array, maxItems: 32, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object,
    required: [type, status, reason, message, lastTransitionTime], properties: {
      type: {type: string}, status: {type: string, enum: ["True", "False", Unknown]}, message: {type: string, maxLength: 20},
      reason: {type: string, minLength: 1, pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$"},
      lastTransitionTime: {type: string, format: date-time}, observedGeneration: {type: integer, minimum: 0}}}}}}`

func fixed(spec fields) func(draw) fields { return func(draw) fields { return maps.Clone(spec) } }

func with(name string, value func(draw) any) func(draw) fields {
	return func(d draw) fields {
		spec := replicated(d)
		spec[name] = value(d)
		return spec
	}
}

var models = map[string]model{
	"Deployment": {
		apiVersion: "apps/v1", scale: "replicas", readers: []reader{rolloutStatus, kstatus, waitFor("Available", done)}, status: deploymentStatus,
		spec: with("progressDeadlineSeconds", func(d draw) any { return usually(d, 600, math.MaxInt32) }),
	},
	"ReplicaSet":            {apiVersion: "apps/v1", scale: "replicas", readers: []reader{kstatus, argo}, spec: replicated, status: replicaSetStatus},
	"ReplicationController": {apiVersion: "v1", scale: "replicas", readers: []reader{kstatus}, spec: with("selector", func(draw) any { return fields{"app": "app"} }), status: replicaSetStatus},
	"StatefulSet": {
		apiVersion: "apps/v1", scale: "replicas", readers: []reader{rolloutStatus, kstatus, argo}, status: statefulSetStatus,
		spec: with("updateStrategy", func(d draw) any { return updateStrategy(d) }),
	},
	"DaemonSet": {
		apiVersion: "apps/v1", readers: []reader{rolloutStatus, kstatus, argo}, status: daemonSetStatus,
		spec: func(d draw) fields {
			return withPods(fields{"updateStrategy": fields{"type": usually(d, "RollingUpdate", "OnDelete")}})
		},
	},
	"Job": {apiVersion: "batch/v1", scale: "parallelism", readers: []reader{kstatus, waitFor("Complete", done), waitFor("Failed", fails)}, spec: jobSpec, status: jobStatus},
	"CronJob": {apiVersion: "batch/v1", spec: fixed(fields{"schedule": "@hourly"}), status: func(d draw, _ fields, _ int) fields {
		return oneOf(d, fields{}, fields{"lastScheduleTime": someTime, "lastSuccessfulTime": someTime}, fields{"lastScheduleTime": someTime},
			fields{"lastScheduleTime": someTime, "active": []any{fields{"name": "run", "uid": "1"}}})
	}},
	"Pod":     {apiVersion: "v1", readers: []reader{kstatus, waitFor("Ready", done)}, spec: func(d draw) fields { return podSpec(oneOf(d, "Always", "Never")) }, status: podStatus},
	"Service": {apiVersion: "v1", readers: []reader{kstatus, argo}, spec: fixed(fields{"type": "LoadBalancer", "clusterIP": "10.0.0.1"}), status: loadBalancerStatus},
	"Ingress": {apiVersion: "networking.k8s.io/v1", readers: []reader{argo}, spec: fixed(fields{}), status: loadBalancerStatus},
	"PersistentVolumeClaim": {apiVersion: "v1", readers: []reader{kstatus, argo}, spec: fixed(fields{"accessModes": []any{"ReadWriteOnce"}}), status: func(d draw, _ fields, _ int) fields {
		return fields{"phase": usually(d, "Bound", "Pending", "Lost"), "capacity": fields{"storage": oneOf(d, "1Gi", "2048Mi")}}
	}},
	"PodDisruptionBudget": {apiVersion: "policy/v1", readers: []reader{kstatus, waitFor("DisruptionAllowed", done)}, spec: fixed(fields{"minAvailable": 1}), status: func(d draw, _ fields, generation int) fields {
		allowed := usually(d, condition("DisruptionAllowed", "True", "SufficientPods"), condition("DisruptionAllowed", "False", "InsufficientPods"))
		return fields{"observedGeneration": d.mostly(generation, generation), "currentHealthy": d.upTo(2), "desiredHealthy": 1, "conditions": []any{allowed}}
	}},
	"HorizontalPodAutoscaler": {apiVersion: "autoscaling/v2", readers: []reader{kstatus, waitFor("AbleToScale", done)}, spec: fixed(fields{"maxReplicas": 5}), status: func(d draw, _ fields, _ int) fields {
		able := usually(d, condition("AbleToScale", "True", "ReadyForNewScale"), condition("AbleToScale", "False", "FailedGetScale"))
		return fields{"currentReplicas": d.upTo(5), "desiredReplicas": d.upTo(5), "conditions": []any{able}}
	}},
	"Strict": {apiVersion: "example.com/v1", scale: "replicas", readers: []reader{kstatus, waitFor("Ready", done)}, spec: replicated, status: customStatus, schema: strictSchema},
	"Loose": {
		apiVersion: "example.com/v1", scale: "replicas", readers: []reader{kstatus, waitFor("Ready", done)}, spec: replicated, status: customStatus,
		schema: `{type: object, x-kubernetes-preserve-unknown-fields: true}`,
	},
	"Unconditional": {
		apiVersion: "example.com/v1", scale: "replicas", readers: []reader{kstatus}, spec: replicated, status: counters,
		schema: `{type: object, properties: {observedGeneration: {type: integer}, replicas: {type: integer}, readyReplicas: {type: integer}}}`,
	},
}
