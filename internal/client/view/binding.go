package view

import (
	"encoding/json"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

// record is what is kept of a binding.
type record struct {
	// Workload is as the binding tells it, which may be out of date.
	Workload
	resource work.ObjectReference
	policy   *work.PolicyReference
	deleted  bool
	// steered is true while the engine has yet to hear a request about the rollout.
	steered bool
	// finished names the clusters in which a run has ended, which no silence undoes.
	finished []string
	// targets are, by name, the clusters that a policy or a user of the object wants it in.
	targets []string
}

func digestBinding(raw json.RawMessage) (*record, error) {
	binding := &work.ResourceBinding{}
	if err := jsonv2.Unmarshal(raw, binding, wire.Lenient); err != nil {
		return nil, err
	}
	return recordOf(binding), nil
}

func recordOf(binding *work.ResourceBinding) *record {
	spec, status := binding.Spec, binding.Status
	r := &record{resource: spec.Resource, policy: spec.Policy, deleted: binding.DeletionTimestamp != nil, Workload: Workload{
		APIVersion: spec.Resource.APIVersion, Kind: spec.Resource.Kind, Namespace: binding.Namespace, Name: spec.Resource.Name,
		Delivers: spec.Copies, Generation: spec.Resource.Generation, Created: binding.CreationTimestamp,
		Verdict: status.Verdict, Since: status.Since, History: status.History, Replicas: status.Replicas, Rule: status.Rule,
		Copies: make([]Copy, len(status.AggregatedStatus)), PassedOver: status.PassedOver, Omitted: status.Omitted,
		Rollout: spec.Rollout, binding: binding.Name,
	}}
	if healthy := meta.FindStatusCondition(status.Conditions, work.Healthy); healthy != nil {
		r.healthySince = healthy.LastTransitionTime.Unix()
		if r.Since == nil && healthy.Status != metav1.ConditionFalse {
			r.Since = new(healthy.LastTransitionTime) // an earlier release dated only this condition
		}
	}
	r.steered = awaitsRequest(binding)
	r.targets = slices.DeleteFunc(spec.Named(), func(cluster string) bool { return !spec.Targets(cluster) })
	if spec.Policy != nil {
		r.Policy = spec.Policy.Kind + "/" + spec.Policy.Name
	} else if spec.Copies == nil && len(spec.RequiredBy) == 0 && r.State == muster.Healthy {
		r.Verdict = muster.Healthy.Because(ReasonNoPolicy, "no policy selects it any more, so the next edit will not be delivered")
	}
	for i, entry := range status.AggregatedStatus {
		r.Copies[i] = Copy{
			Cluster: entry.ClusterName, Verdict: entry.Verdict, Since: entry.Since, Replicas: entry.Replicas, Restarts: entry.Restarts,
			Generation: entry.TemplateGeneration, LastSeen: entry.LastSeen, Overrides: entry.Overrides,
		}
		if entry.Finished {
			r.finished = append(r.finished, entry.ClusterName)
		}
	}
	for _, user := range spec.RequiredBy {
		r.follows = append(r.follows, user.Name)
	}
	for _, retained := range spec.Retained {
		r.Retained = append(r.Retained, RetainedCopy{Cluster: retained.Cluster, Reason: retained.Reason, Message: retained.Message})
	}
	return r
}

func (r *record) kind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// copyKind is the type that the members hold.
func (r *record) copyKind() schema.GroupVersionKind {
	if r.Delivers != nil {
		return r.Delivers.GroupVersionKind()
	}
	return r.kind()
}

// hubObject is what is kept of a user's object on the hub.
type hubObject struct {
	namespace, name string
	uid             types.UID
	digest          string
	generation      int64
	created         metav1.Time
	labels          labels.Set
	deleted         bool
	// local is true for an object that is run or owned where it is, as on a host cluster with workloads of its own.
	local bool
	// hubOnly is true for one that is marked as meant for the hub.
	hubOnly bool
}

// decodeItem decodes an item of a list, which for a built-in type does not say what it is.
func decodeItem(raw json.RawMessage, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(raw, &object.Object); err != nil {
		return nil, err
	}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func digestHubObject(kind schema.GroupVersionKind) func(json.RawMessage) (*hubObject, error) {
	return func(raw json.RawMessage) (*hubObject, error) {
		object, err := decodeItem(raw, kind)
		if err != nil {
			return nil, err
		}
		runsHere := slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Subresource == "status" && entry.Manager != muster.FieldManager
		})
		return &hubObject{
			namespace: object.GetNamespace(), name: object.GetName(), uid: object.GetUID(), digest: workload.Digest(object),
			generation: object.GetGeneration(), created: object.GetCreationTimestamp(), labels: object.GetLabels(),
			deleted: object.GetDeletionTimestamp() != nil, local: runsHere || metav1.GetControllerOf(object) != nil,
			hubOnly: application.HubOnly(object),
		}, nil
	}
}

// present is what the hub holds now of the things that a binding was written from.
type present struct {
	// object is nil when it is gone or unreadable.
	object *hubObject
	// unreadable says why the user cannot see the object.
	unreadable error
	// policyChanged is true when the binding's policy has been edited or deleted.
	policyChanged bool
	// silent are the members that are not ready, by name.
	silent map[string]*Cluster
}

// check returns the workload as far as its binding still describes it.
func (r *record) check(now present) Workload {
	w := r.withSilentMembers(now.silent)
	if now.object != nil {
		w.Generation, w.Created = now.object.generation, now.object.created
	}
	switch {
	case r.deleted, now.unreadable == nil && (now.object == nil || now.object.deleted):
		return w.removing()
	case r.State == "", now.object != nil && (now.object.uid != r.resource.UID || now.object.digest != r.resource.Digest):
		return w.pending("the object")
	case now.policyChanged:
		return w.pending(r.Policy)
	case r.steered:
		return w.pending("its rollout")
	case now.unreadable != nil:
		return w.withoutHealthy(muster.Unknown.Because(ReasonUnverified, "its binding says Healthy, but may be out of date: %v", now.unreadable))
	}
	return w
}

// withSilentMembers withdraws the good news of silent members. The engine does that too, but one workload at a time.
func (r *record) withSilentMembers(silent map[string]*Cluster) Workload {
	w := r.Workload
	for i, c := range r.Copies {
		member := silent[c.Cluster]
		if member == nil || c.State != muster.Healthy || slices.Contains(r.finished, c.Cluster) {
			continue
		}
		c.overrule(muster.Unknown.Because(member.Reason, "%s", member.Message))
		c.LastSeen = member.LastSeen
		w.Copies = slices.Clone(w.Copies)
		w.Copies[i] = c
		if c.Replicas != nil && w.Replicas != nil {
			w.Replicas = new(*w.Replicas)
			w.Replicas.Ready -= c.Replicas.Ready
			w.Replicas.Available -= c.Replicas.Available
		}
		if c.State.WorseThan(w.State) {
			w.overrule(c.State.Because(c.Reason, "%s: %s", c.Cluster, c.Message))
		}
	}
	return w
}

// pending sets aside both the good and the bad news of a revision that is no longer wanted. Silence stays.
func (w Workload) pending(changed string) Workload {
	w.overrule(muster.Progressing.Because(ReasonPending, "the engine has yet to act on the latest change to %s", changed))
	w.Copies = mapped(w.Copies, func(c Copy) Copy {
		if c.LastSeen == nil {
			c.overrule(w.Verdict)
		}
		return c
	})
	return w
}

func (w Workload) removing() Workload {
	verdict := muster.Progressing.Because(ReasonRemoving, "is being removed")
	// A copy that cannot be reached or deleted is the worse news. How a doomed one runs is none.
	w.Copies = mapped(w.Copies, func(c Copy) Copy {
		if c.State != muster.Unknown && c.Reason != string(workload.RemovalFailed) {
			c.overrule(verdict)
		}
		return c
	})
	w.overrule(verdict)
	for _, c := range w.Copies {
		if c.State.WorseThan(w.State) {
			w.overrule(c.State.Because(ReasonRemoving, "is being removed; %s: %s", c.Cluster, c.Message))
		}
	}
	return w
}

// withoutHealthy puts a verdict in the place of Healthy, wherever that stands.
func (w Workload) withoutHealthy(verdict muster.Verdict) Workload {
	if w.State == muster.Healthy {
		w.overrule(verdict)
	}
	w.Copies = mapped(w.Copies, func(c Copy) Copy {
		if c.State == muster.Healthy {
			c.overrule(verdict)
		}
		return c
	})
	return w
}

// unbound is the workload of a hub object that has no binding.
func unbound(kind schema.GroupVersionKind, object *hubObject) Workload {
	verdict := muster.Missing.Because(ReasonNoPolicy, "no policy selects it, so it goes to no cluster")
	if strings.HasSuffix(kind.Group, ".kubefed.io") {
		verdict.Message = "no enabled FederatedTypeConfig covers it, so it goes to no cluster"
	}
	if object.deleted {
		verdict = muster.Progressing.Because(ReasonRemoving, "is being removed, and waits for a finalizer on the hub")
	}
	return Workload{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: object.namespace, Name: object.name,
		Generation: object.generation, Created: object.created, Verdict: verdict, Copies: []Copy{},
	}
}
