package decide

import (
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
)

// Need is an object that a workload's copies name, and the clusters in which they do.
type Need struct {
	kinds.Dependency
	Clusters []string
}

// User is a workload as one of its dependencies sees it.
type User struct {
	// Binding is the name of its binding. It is in the dependency's namespace.
	Binding string
	// NamesIn are the clusters whose copy is to name the dependency, which is therefore sent there.
	NamesIn []string
	// MayUseIn are the clusters whose copy may not be the wanted one yet. The dependency stays there if it is there.
	MayUseIn []string

	Adopt, Preserve, PruneRetained, Deleted, Staged bool
}

// UserOf returns a workload of which only the binding is known. Its dependencies stay where they are.
func UserOf(b *work.ResourceBinding) User {
	return User{
		Binding: b.Name, MayUseIn: b.Spec.Named(), Staged: b.Spec.Rollout != nil,
		Preserve: b.Spec.PreserveResourcesOnDeletion, PruneRetained: b.Spec.PruneRetained, Deleted: b.Spec.Resource.Deleted,
	}
}

// AsUser returns the workload as its dependencies are to see it, while the binding is b. NamesIn follows from Needs.
func (d *Decision) AsUser(b *work.ResourceBinding) User {
	user := User{
		Binding: b.Name, Adopt: d.Adopt, Staged: d.Spec.Rollout != nil,
		Preserve: d.Spec.PreserveResourcesOnDeletion, PruneRetained: d.Spec.PruneRetained, Deleted: d.Phase == Deleted,
	}
	// Until a copy is Healthy with the wanted manifest, its old pods may use what it named before.
	user.MayUseIn = slices.DeleteFunc(b.Spec.Named(), func(cluster string) bool {
		action, entry := d.In(cluster), binding.Entry(b, cluster)
		if !d.needsKnown || action == nil || action.Copy == nil || action.Copy.Manifest == nil || entry == nil {
			return false
		}
		return entry.State == muster.Healthy && (entry.Revision == "" || entry.Revision == action.Copy.Manifest.Revision.Content)
	})
	return user
}

// AsUserAtRest is AsUser for a time when every action has been carried out.
func (d *Decision) AsUserAtRest(bindingName string) User {
	user := d.AsUser(&work.ResourceBinding{})
	user.Binding = bindingName
	for _, action := range d.Actions {
		if action.Verb == Retain || action.Verb == Hold || action.Verb == Apply && !d.needsKnown {
			user.MayUseIn = append(user.MayUseIn, action.Cluster)
		}
	}
	return user
}

// findNeeds reads each distinct manifest, since an override may name another object. It returns the dependencies by cluster.
func (d *Decision) findNeeds(f *Facts, copies []desired.Copy) map[string][]kinds.Dependency {
	d.needsKnown = d.Phase != Deleted && !f.Workload.Freeze.StopsUpdates() && !f.Workload.NeedsUnknown
	if !d.needsKnown || !f.Workload.PropagateDeps || f.Key.Namespace == "" {
		return nil
	}
	byManifest, byCluster := map[*delivery.Manifest][]kinds.Dependency{}, map[string][]kinds.Dependency{}
	for _, wanted := range copies {
		named, read := byManifest[wanted.Manifest]
		if !read && wanted.Manifest != nil {
			var err error
			if named, err = f.Kind.Dependencies(wanted.Manifest.Object()); err != nil {
				d.Verdict = new(muster.Unknown.Because("RuleFailed", "its dependencies cannot be told: %s", err))
				d.Needs, d.needsKnown = nil, false
				return nil
			}
		}
		byManifest[wanted.Manifest], byCluster[wanted.Cluster] = named, named
		d.addNeeds(named, wanted.Cluster)
	}
	if d.Staging != nil {
		for _, wanted := range d.Desired.Copies {
			d.addNeeds(d.Staging.ConfigAhead(wanted.Manifest), wanted.Cluster)
		}
	}
	return byCluster
}

func (d *Decision) addNeeds(named []kinds.Dependency, cluster string) {
	for _, dependency := range named {
		at := slices.IndexFunc(d.Needs, func(n Need) bool { return n.Dependency == dependency })
		if at < 0 {
			at, d.Needs = len(d.Needs), append(d.Needs, Need{Dependency: dependency})
		}
		if !slices.Contains(d.Needs[at].Clusters, cluster) {
			d.Needs[at].Clusters = append(d.Needs[at].Clusters, cluster)
		}
	}
}

// needsIn returns the clusters in which a user needs the object.
func (f *Facts) needsIn(user User) []string {
	kept := slices.DeleteFunc(slices.Clone(user.MayUseIn), func(cluster string) bool {
		_, there := slices.BinarySearch(f.Binding.Spec.RequiredIn, cluster)
		return !there
	})
	return append(kept, user.NamesIn...)
}

// users returns the workloads that need the object somewhere.
func (f *Facts) users() []User {
	return slices.DeleteFunc(slices.Clone(f.Users), func(u User) bool { return len(f.needsIn(u)) == 0 })
}

// requiredIn names the clusters in which other workloads need the object.
func (f *Facts) requiredIn() (clusters []string) {
	for _, user := range f.Users {
		clusters = append(clusters, f.needsIn(user)...)
	}
	slices.Sort(clusters)
	return slices.Compact(clusters)
}

// neededAtOnce names the clusters in which workloads that are not staged need the object.
func (f *Facts) neededAtOnce() (clusters []string) {
	for _, user := range f.Users {
		if !user.Staged {
			clusters = append(clusters, f.needsIn(user)...)
		}
	}
	return clusters
}
