package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/forecast"
)

// change compares an outcome with what the binding says that the members hold.
type change struct {
	*forecast.Outcome
	world *world
	// all are the outcomes of the other workloads too.
	all map[workload.Key]*forecast.Outcome
	// present is the outcome without the files, and may be nil. A binding holds no manifest, so those in the members are found here.
	present *forecast.Outcome
	// rollout is nil unless it goes out in stages.
	rollout *Rollout
}

// holding is a copy as the hub knows it.
type holding struct {
	Content
	// manifest is nil when the hub no longer has what the copy was made from.
	manifest *delivery.Manifest
	// autoscaled is true when the member has changed the count, and the engine has let it.
	autoscaled bool
	// behind is true when it waits on the last good revision of a rollout.
	behind bool
}

func (c change) describe() Workload {
	ref := c.Binding.Spec.Resource
	if c.Object != nil {
		ref = c.Object.Reference()
	}
	w := Workload{
		Reference: Reference{ref.APIVersion, ref.Kind, c.Key.Namespace, c.Key.Name},
		Policy:    policyName(c.Workload.Policy), PolicyBefore: policyName(c.Binding.Spec.Policy),
		Adopts: c.Final.Adopt, Unknown: unknown(c.Outcome), Copies: []Copy{}, Rollout: c.rollout,
	}
	switch freeze := c.Workload.Freeze; {
	case c.Final.Phase == decide.Deleted:
		w.Verdict = new(muster.Progressing.Because("Deleting", "the hub object is deleted"))
	case w.Unknown != "":
		w.Policy = cmp.Or(w.Policy, w.PolicyBefore)
	case c.Final.VerdictAfter(&c.Final.Spec) != c.Final.Verdict:
		w.Verdict = c.Final.VerdictAfter(&c.Final.Spec)
	case freeze != nil && len(c.Users) == 0:
		w.Verdict = &freeze.Verdict
	default:
		w.Verdict, w.PassedOver = c.Final.Verdict, c.First.Desired.PassedOver
	}
	for _, user := range c.Users {
		w.RequiredBy = append(w.RequiredBy, user.Kind+"/"+user.Name)
	}

	var diffs folder
	for _, action := range c.Final.Actions {
		held := c.holding(action.Cluster)
		result := Copy{Cluster: action.Cluster, Action: None}
		if held != nil {
			result.Before, result.After = &held.Content, &held.Content
		}
		if action.Copy != nil {
			c.deliver(&result, held, action.Copy)
			c.addDiff(&diffs, result, held, action.Copy)
		} else {
			c.withdraw(&result, &action)
		}
		result.Note = cmp.Or(result.Note, c.timing(result))
		w.Copies = append(w.Copies, result)
	}
	w.Diffs = diffs.diffs
	return w
}

func policyName(p *work.PolicyReference) string {
	if p == nil {
		return ""
	}
	return p.Kind + "/" + p.Name
}

func (c change) isSecret() bool { return c.Copies.GroupKind() == secretKind }

// holding returns nil when the binding knows of no copy.
func (c change) holding(cluster string) *holding {
	entry := binding.Entry(c.Binding, cluster)
	if c.Binding.Spec.RetainedIn(cluster) != nil {
		return &holding{}
	}
	// A Secret's entry has no revision to show that there is a copy, so one is assumed.
	if entry == nil || c.Obstacle(cluster) != nil || !entry.Applied && !entry.Finished && entry.Revision == "" && entry.Status == nil && !c.isSecret() {
		return nil
	}
	held := &holding{Content: Content{Revision: entry.Revision}}
	if c.Binding.Spec.Replicas != nil && entry.Replicas != nil {
		// Desired is the copy's own count only once a target holds what it should. Until then its pods tell.
		target := slices.ContainsFunc(c.Binding.Spec.Clusters, func(t work.TargetCluster) bool { return t.Name == cluster })
		if held.Replicas = &entry.Replicas.Current; target && entry.Applied {
			held.Replicas = &entry.Replicas.Desired
		}
	}
	p := c.present
	if p == nil || p.Final.Phase == decide.Deleted {
		return held
	}
	if manifest := lastGoodIn(p, entry); manifest != nil {
		held.manifest, held.Replicas, held.behind = manifest, manifest.Replicas, true
		return held
	}
	wanted, stays := p.First.Desired.In(cluster)
	current := stays && wanted.Manifest != nil && entry.Applied && c.Binding.Spec.Resource.Digest == p.Object.Digest
	if current && (c.isSecret() || wanted.Manifest.Revision.Content == entry.Revision) {
		held.manifest = wanted.Manifest
		switch {
		case p.First.Desired.Once || held.Replicas == nil: // a run's counters fall as it ends
			held.Replicas = wanted.Manifest.Replicas
		case wire.Equal(p.First.Desired.Placed, c.Binding.Spec.Placed):
			held.autoscaled = !ptr.Equal(held.Replicas, wanted.Manifest.Replicas)
		}
	} else if at := slices.IndexFunc(p.First.Desired.Copies, func(s desired.Copy) bool { return s.Manifest != nil && s.Manifest.Revision.Content == entry.Revision }); at >= 0 {
		held.manifest = p.First.Desired.Copies[at].Manifest
	}
	return held
}

// deliver finds the action for a cluster that is to hold a copy.
func (c change) deliver(result *Copy, held *holding, wanted *desired.Copy) {
	result.Overrides = wanted.Overrides
	entry, obstacle := binding.Entry(c.Binding, wanted.Cluster), c.Obstacle(wanted.Cluster)
	switch {
	case wanted.Err != nil:
		result.Action, result.Note = Fail, delivery.Redact(wanted.Err.Error(), delivery.Decode(c.Workload.Template))
		return
	case c.world.members.Presence(wanted.Cluster, c.Copies) == muster.NotPresent:
		result.Action, result.Note = Fail, "it does not serve "+c.Copies.Kind+" in "+c.Copies.GroupVersion().String()
		return
	case obstacle != nil && (obstacle.Reason == string(workload.OptedOut) || obstacle.Reason == string(workload.AlreadyExists) && !c.Final.Adopts(wanted)):
		result.Action, result.Note = Fail, obstacle.Message
		return
	case entry != nil && entry.Finished:
		result.Note = "it has run there, and does not run again"
		return
	}

	after := &Content{Replicas: wanted.Manifest.Replicas}
	if !c.isSecret() {
		after.Revision = wanted.Manifest.Revision.Content
	}
	if held != nil && held.Replicas != nil && (held.autoscaled || wanted.Manifest.KeepReplicas) {
		after.Replicas, result.Note = held.Replicas, "the member chooses the replicas"
	}
	action, note := actionFor(held, wanted.Manifest, after)
	if c.Binding.Spec.RetainedIn(wanted.Cluster) != nil {
		note = "it takes up the copy that is retained there"
	} else if action == None && !entry.Applied && !held.behind {
		action, note = Update, cmp.Or(entry.AppliedMessage, "it is not as muster wrote it")
	}
	switch {
	case action != None && wanted.Suspended != "":
		result.Note = wanted.Suspended
	case obstacle != nil && obstacle.Reason == string(workload.AlreadyExists):
		result.Action, result.After, result.Note = Update, after, cmp.Or(c.takeOverNote(wanted), "it takes over the object that is there")
	case action == Create:
		result.Action, result.After, result.Note = action, after, cmp.Or(note, c.takeOverNote(wanted))
	default:
		result.Action, result.After, result.Note = action, after, cmp.Or(note, result.Note)
	}
}

func actionFor(held *holding, wanted *delivery.Manifest, after *Content) (action Action, note string) {
	switch {
	case held == nil:
		return Create, ""
	case held.manifest == nil:
		return Update, "no diff: the hub does not have what it holds now"
	case held.manifest.Revision.Content != wanted.Revision.Content:
		return Update, ""
	case held.Replicas != nil && !ptr.Equal(held.Replicas, after.Replicas):
		return Scale, ""
	}
	return None, ""
}

// timing says what an action waits for.
func (c change) timing(result Copy) string {
	draining := slices.ContainsFunc(c.First.Spec.GracefulEvictionTasks, func(t work.EvictionTask) bool { return t.FromCluster == result.Cluster })
	switch member := desired.Find(c.world.members.Clusters, result.Cluster); {
	case result.Action == None:
	case (result.Action == Create || result.Action == Update) && c.rollout.stageOf(result.Cluster) != "":
		return "in stage " + c.rollout.stageOf(result.Cluster)
	case !member.Ready():
		return "once the cluster is ready again"
	case draining:
		return "as the replacement becomes available"
	}
	return ""
}

func (c change) addDiff(diffs *folder, result Copy, held *holding, wanted *desired.Copy) {
	switch {
	case result.Action == Create:
		diffs.addNew(result.Cluster, wanted.Manifest.Object())
	case (result.Action == Update || result.Action == Scale) && held != nil && held.manifest != nil:
		before, after := c.sized(held.manifest, held.Replicas), c.sized(wanted.Manifest, result.After.Replicas)
		// A share that stays is left out, or as context it would keep alike diffs apart.
		if path := c.Kind.ReplicasPath(); path != nil && held.Replicas != nil && ptr.Equal(held.Replicas, result.After.Replicas) {
			unstructured.RemoveNestedField(before.Object, path...)
			unstructured.RemoveNestedField(after.Object, path...)
		}
		diffs.add(result.Cluster, before, after)
	}
}

// sized returns a manifest with the count that the copy really has.
func (c change) sized(manifest *delivery.Manifest, replicas *int32) *unstructured.Unstructured {
	object := manifest.Object()
	if replicas == nil || ptr.Equal(replicas, manifest.Replicas) || c.Kind.SetReplicas(object, *replicas) != nil {
		return manifest.Object()
	}
	return object
}
