package status

import (
	"encoding/json"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// HubInput is all that a hub object's status is derived from.
type HubInput struct {
	// Object is the hub object with its present status.
	Object *unstructured.Unstructured
	Report workload.Report
	// Divided is true when the targets share the replicas, and false when each has them all.
	Divided bool
	// Schema is the schema of a custom kind's status. It is nil for any other kind.
	Schema *apiextensionsv1.JSONSchemaProps
	// Failed is set when a staged rollout has halted or rolled back.
	Failed *muster.Verdict
	// Hook is true for a Job or Pod that Helm waits for.
	Hook bool
	Now  time.Time

	// scripted is what a script makes of incomplete evidence. A custom kind's status then starts from it.
	scripted map[string]any
}

// HubStatus returns the whole status for a hub object, or nil when there is none to write.
// Standard readers say of it what they would say of all the targets' copies together.
// Once stored, it comes out the same until a copy changes.
func HubStatus(in HubInput) (json.RawMessage, error) {
	write := writerFor(in)
	if write == nil {
		return nil, nil
	}
	h := gather(in)
	status := write(h)
	if h.err != nil {
		return nil, fmt.Errorf("deriving the status of %s: %w", workload.KeyOf(in.Object), h.err)
	}
	if status == nil {
		return nil, nil
	}
	return json.Marshal(status)
}

// writerFor has nothing for Namespace and CustomResourceDefinition, whose status the hub's own server keeps.
func writerFor(in HubInput) func(*hub) any {
	switch in.Object.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		return deploymentStatus
	case "ReplicaSet.apps", "ReplicationController":
		return replicaSetStatus
	case "StatefulSet.apps":
		return statefulSetStatus
	case "DaemonSet.apps":
		return daemonSetStatus
	case "Job.batch":
		return jobStatus
	case "CronJob.batch":
		return cronJobStatus
	case "Pod":
		return podStatus
	case "Service":
		return serviceStatus
	case "Ingress.networking.k8s.io":
		return ingressStatus
	case "PersistentVolumeClaim":
		return claimStatus
	case "PodDisruptionBudget.policy":
		return disruptionBudgetStatus
	case "HorizontalPodAutoscaler.autoscaling":
		return autoscalerStatus
	case "APIService.apiregistration.k8s.io":
		return apiServiceStatus
	}
	if in.Schema != nil {
		return customStatus
	}
	return nil
}

// hub is a hub object and its targets. Clusters that only still hold a copy have no say in its status.
type hub struct {
	HubInput
	targets []*target
	before  commonStatus
	// failed is set once readers are to see a failure, which they look for only in an observed generation.
	failed bool
	// behind is true when the status admits to an older generation, which holds back every reader.
	behind bool
	err    error
}

// target is one cluster's copy, as far as there is evidence.
type target struct {
	*workload.CopyReport
	commonStatus
	generation int64
	// spec is nil for a silent member and a finished run, which must read the same whether or not the copy is at hand.
	spec, status json.RawMessage
	replicas     muster.Replicas
	silent       bool
	// current is true when the status is fresh and describes the wanted manifest.
	current bool
}

// commonStatus is the part of a status that most kinds share.
type commonStatus struct {
	ObservedGeneration *generation `json:"observedGeneration"`
	Conditions         []condition `json:"conditions"`
}

func gather(in HubInput) *hub {
	h := &hub{HubInput: in, failed: in.Failed != nil}
	stored, _ := json.Marshal(in.Object.Object["status"]) // decoded JSON always encodes
	h.before = lenient[commonStatus](stored)
	for i := range in.Report.Copies {
		if c := &in.Report.Copies[i]; c.Target {
			h.targets = append(h.targets, newTarget(c))
		}
	}
	return h
}

func newTarget(c *workload.CopyReport) *target {
	// Standard readers know only the copy's own status, so what overrules it must not hold them back.
	if c.Cause.Found() && c.Verdict == c.Cause.Verdict && c.Reading != nil && c.Reading.State == muster.Healthy {
		c = &workload.CopyReport{Observation: c.Observation, Verdict: c.Reading.Verdict, Replicas: c.Replicas}
	}
	t := &target{CopyReport: c, status: c.Status, replicas: vouched(c), silent: c.Silence != nil && !ended(&c.Observation)}
	if c.Copy != nil && c.Silence == nil && !ended(&c.Observation) {
		object := lenient[struct {
			Metadata struct {
				Generation        int64
				DeletionTimestamp string
			}
			Spec, Status json.RawMessage
		}](c.Copy)
		t.generation, t.spec, t.status = object.Metadata.Generation, object.Spec, object.Status
		t.current = c.Delivery == workload.Applied && c.Reading != nil && object.Metadata.DeletionTimestamp == ""
	}
	t.commonStatus = lenient[commonStatus](t.status)
	t.current = t.current && !t.ObservedGeneration.before(t.generation) || ended(&c.Observation)
	return t
}

// requireGeneration is for kinds whose controllers always report a generation: a copy without one has not been looked at.
func (h *hub) requireGeneration() {
	for _, t := range h.targets {
		t.current = t.current && t.ObservedGeneration != nil
	}
}

// settled reports whether there are targets, and all are current.
func (h *hub) settled() bool {
	return len(h.targets) > 0 && h.Failed == nil && h.first(func(t *target) bool { return !t.current }) == nil
}

// first returns the target in the worst state among those that match, or nil.
func (h *hub) first(match func(*target) bool) *target {
	var found *target
	for _, t := range h.targets {
		if (found == nil || t.Verdict.State.WorseThan(found.Verdict.State)) && match(t) {
			found = t
		}
	}
	return found
}

// observe returns the observed generation. It advances once every target has observed the hub's generation or one
// has failed on it. It steps back only as a last resort: when the rest of the status would mislead a reader.
func (h *hub) observe(misleading bool) int64 {
	present := h.Object.GetGeneration()
	observed := min(h.before.ObservedGeneration.value(), present)
	if h.settled() || h.failed {
		observed = present
	}
	if misleading {
		observed = max(0, min(h.before.ObservedGeneration.value(), present-1))
	}
	h.behind = observed > 0 && observed < present
	return observed
}

// object returns the hub object as its Go type.
func object[T any](h *hub) T { return recast[T](h, h.Object.Object) }

// recast converts between types that share a JSON form.
func recast[T any](h *hub, from any) T {
	var to T
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	if err != nil {
		h.err = err
	}
	return to
}

// lenient decodes what a member said. A field of the wrong shape stays zero, which is no evidence of anything.
func lenient[T any](data json.RawMessage) T {
	var value T
	_ = json.Unmarshal(data, &value)
	return value
}
