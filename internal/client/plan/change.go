package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

// change compares an outcome with what the binding says that the members hold.
type change struct {
	*outcome
	world *world
	// present is the outcome without the files, and may be nil. A binding holds no manifest, so those in the members are found here.
	present *outcome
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
	ref := c.binding.Spec.Resource
	if c.object != nil {
		ref = c.object.Reference()
	}
	w := Workload{
		Reference: Reference{ref.APIVersion, ref.Kind, c.key.Namespace, c.key.Name},
		Policy:    policyName(c.workload.Policy), PolicyBefore: policyName(c.binding.Spec.Policy),
		Adopts: c.adopts(), Unknown: c.unknown, Copies: []Copy{}, Rollout: c.rollout,
	}
	switch freeze := c.workload.Freeze; {
	case c.deleted:
		w.Verdict = new(muster.Progressing.Because("Deleting", "the hub object is deleted"))
	case c.unknown != "":
		w.Policy = cmp.Or(w.Policy, w.PolicyBefore)
	case freeze != nil && len(c.users) == 0:
		w.Verdict = &freeze.Verdict
	default:
		w.Verdict, w.PassedOver = c.final.Verdict, c.first.PassedOver
	}
	for _, user := range c.users {
		w.RequiredBy = append(w.RequiredBy, user.key.Kind+"/"+user.key.Name)
	}

	clusters := c.binding.Spec.Named()
	for _, stop := range c.final.Copies {
		clusters = append(clusters, stop.Cluster)
	}
	slices.Sort(clusters)
	var diffs folder
	for _, cluster := range slices.Compact(clusters) {
		held := c.holding(cluster)
		result := Copy{Cluster: cluster, Action: None}
		if held != nil {
			result.Before, result.After = &held.Content, &held.Content
		}
		if stop, stays := c.final.In(cluster); stays {
			c.deliver(&result, held, stop)
			c.addDiff(&diffs, result, held, stop)
		} else {
			c.withdraw(&result)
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

func (c change) isSecret() bool { return c.workload.Type.GroupKind() == secretKind }

// obstacle returns the binding's entry for a cluster if it says that muster has no copy there, and cannot make one.
func (c change) obstacle(cluster string) *work.ClusterStatus {
	entry := binding.Entry(c.binding, cluster)
	if entry == nil || !slices.Contains([]workload.Delivery{workload.AlreadyExists, workload.OptedOut, workload.TypeNotPresent}, workload.Delivery(entry.Reason)) {
		return nil
	}
	return entry
}

// holding returns nil when the binding knows of no copy.
func (c change) holding(cluster string) *holding {
	entry := binding.Entry(c.binding, cluster)
	// A Secret's entry has no revision to show that there is a copy, so one is assumed.
	if entry == nil || c.obstacle(cluster) != nil || !entry.Applied && !entry.Finished && entry.Revision == "" && entry.Status == nil && !c.isSecret() {
		return nil
	}
	held := &holding{Content: Content{Revision: entry.Revision}}
	if c.binding.Spec.Replicas != nil && entry.Replicas != nil {
		// Desired is the copy's own count only once a target holds what it should. Until then its pods tell.
		target := slices.ContainsFunc(c.binding.Spec.Clusters, func(t work.TargetCluster) bool { return t.Name == cluster })
		if held.Replicas = &entry.Replicas.Current; target && entry.Applied {
			held.Replicas = &entry.Replicas.Desired
		}
	}
	p := c.present
	if p == nil || p.deleted {
		return held
	}
	if manifest := p.lastGoodIn(entry); manifest != nil {
		held.manifest, held.Replicas, held.behind = manifest, manifest.Replicas, true
		return held
	}
	stop, stays := p.first.In(cluster)
	current := stays && stop.Manifest != nil && entry.Applied && c.binding.Spec.Resource.Digest == p.object.Digest
	if current && (c.isSecret() || stop.Manifest.Revision.Content == entry.Revision) {
		held.manifest = stop.Manifest
		switch {
		case p.first.Once || held.Replicas == nil: // a run's counters fall as it ends
			held.Replicas = stop.Manifest.Replicas
		case wire.Equal(p.first.Placed, c.binding.Spec.Placed):
			held.autoscaled = !ptr.Equal(held.Replicas, stop.Manifest.Replicas)
		}
	} else if at := slices.IndexFunc(p.first.Copies, func(s desired.Copy) bool { return s.Manifest != nil && s.Manifest.Revision.Content == entry.Revision }); at >= 0 {
		held.manifest = p.first.Copies[at].Manifest
	}
	return held
}

// deliver finds the action for a cluster that is to hold a copy.
func (c change) deliver(result *Copy, held *holding, stop *desired.Copy) {
	result.Overrides = stop.Overrides
	entry, obstacle := binding.Entry(c.binding, stop.Cluster), c.obstacle(stop.Cluster)
	switch {
	case stop.Err != nil:
		result.Action, result.Note = Fail, delivery.Redact(stop.Err.Error(), delivery.Decode(c.workload.Template))
		return
	case c.world.presence(stop.Cluster, c.workload.Type) == muster.NotPresent:
		result.Action, result.Note = Fail, "it does not serve "+c.workload.Type.Kind+" in "+c.workload.Type.GroupVersion().String()
		return
	case obstacle != nil && (obstacle.Reason == string(workload.OptedOut) || obstacle.Reason == string(workload.AlreadyExists) && !c.adopts()):
		result.Action, result.Note = Fail, obstacle.Message
		return
	case entry != nil && entry.Finished:
		result.Note = "it has run there, and does not run again"
		return
	}

	after := &Content{Replicas: stop.Manifest.Replicas}
	if !c.isSecret() {
		after.Revision = stop.Manifest.Revision.Content
	}
	if held != nil && held.Replicas != nil && (held.autoscaled || c.workload.KeepReplicas) {
		after.Replicas, result.Note = held.Replicas, "the member chooses the replicas"
	}
	action, note := actionFor(held, stop.Manifest, after)
	if action == None && !entry.Applied && !held.behind {
		action, note = Update, cmp.Or(entry.AppliedMessage, "it is not as muster wrote it")
	}
	switch {
	case action != None && stop.Suspended != "":
		result.Note = stop.Suspended
	case obstacle != nil && obstacle.Reason == string(workload.AlreadyExists):
		result.Action, result.After, result.Note = Update, after, "it takes over the object that is there"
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

// withdraw finds the action for a cluster that the binding names, and that is to hold no copy.
func (c change) withdraw(result *Copy) {
	switch member := desired.Find(c.world.clusters, result.Cluster); {
	case member == nil:
		result.Note = "it has left the fleet"
	case slices.Contains(c.final.Abandoned, result.Cluster):
		result.Note = "it is left as it is, and no longer updated"
	case c.obstacle(result.Cluster) != nil:
	case !c.deleted && c.workload.Suspension.Covers(result.Cluster) && !member.Evacuating:
		result.Note = "it is to be deleted, but the policy suspends dispatching"
	case c.releases():
		result.Action, result.After, result.Note = Release, nil, "it stays, without muster's marks"
	case c.workload.Cascade && c.workload.Type.GroupKind() == namespaceKind:
		result.Action, result.After, result.Note = Delete, nil, "with everything in it"
	default:
		result.Action, result.After = Delete, nil
	}
}

// timing says what an action waits for.
func (c change) timing(result Copy) string {
	draining := slices.ContainsFunc(c.first.Placed.GracefulEvictionTasks, func(t work.EvictionTask) bool { return t.FromCluster == result.Cluster })
	switch member := desired.Find(c.world.clusters, result.Cluster); {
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

func (c change) addDiff(diffs *folder, result Copy, held *holding, stop *desired.Copy) {
	switch {
	case result.Action == Create:
		diffs.addNew(result.Cluster, stop.Manifest.Object())
	case (result.Action == Update || result.Action == Scale) && held != nil && held.manifest != nil:
		before, after := c.sized(held.manifest, held.Replicas), c.sized(stop.Manifest, result.After.Replicas)
		// A share that stays is left out, or as context it would keep alike diffs apart.
		if path := c.kind.ReplicasPath(); path != nil && held.Replicas != nil && ptr.Equal(held.Replicas, result.After.Replicas) {
			unstructured.RemoveNestedField(before.Object, path...)
			unstructured.RemoveNestedField(after.Object, path...)
		}
		diffs.add(result.Cluster, before, after)
	}
}

// sized returns a manifest with the count that the copy really has.
func (c change) sized(manifest *delivery.Manifest, replicas *int32) *unstructured.Unstructured {
	object := manifest.Object()
	if replicas == nil || ptr.Equal(replicas, manifest.Replicas) || c.kind.SetReplicas(object, *replicas) != nil {
		return manifest.Object()
	}
	return object
}
