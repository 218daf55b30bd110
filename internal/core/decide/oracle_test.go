package decide_test

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
)

// The oracle restates the delivery contract in terms of what the user did. It imports neither decide nor placement.
// Where a cache may lag, it goes by what the engine was shown. Data, use, promises and suspension it judges by the truth.

// fault is a breach of the contract. It ends the world as a panic.
type fault string

func require(holds bool, a *app, c int, otherwise string) {
	if !holds {
		panic(fault(fmt.Sprintf("%s %s in %s: %s", a.kind, a.name, clusterNames[c], otherwise)))
	}
}

// ledger is the oracle's record of one workload.
type ledger struct {
	slots [fleetSize]slot
	// promise is true while a promise to preserve binds.
	promise bool
	// mayPreserve and mayPrune are true if the engine can still believe that a policy says so.
	mayPreserve, mayPrune bool
	// takenOver is true from when a policy inherits a promise until the object is edited. The engine may miss an edit of that policy.
	takenOver      bool
	everInherited  bool
	bindingDeleted bool
}

// slot is the oracle's record of one workload in one cluster.
type slot struct {
	// invited is true if anything has asked for a copy here since the last rest, and claimant is the last object for which it did.
	invited  bool
	claimant *life
	// named has what the copy was to name at any time since then.
	named []string
	// placed is true from when a policy puts the copy here until something implies its removal.
	placed bool
	// listed is true while a FederatedNamespace has the cluster's name.
	listed bool
	// asked and purged allow a removal, and owed demands one.
	asked, purged, owed bool
	// forgotten is true for a copy whose binding the user has deleted.
	forgotten bool
}

func (r rules) choose(c int, sites [fleetSize]site) bool {
	if r.clusters == nil {
		return r.exist() && !sites[c].mislabelled
	}
	return slices.Contains(r.clusters, clusterNames[c])
}

func anyCluster(holds func(c int) bool) bool { return holds(east) || holds(north) || holds(west) }

// matchNothing is true for a selector or a list of names that matches no member. An empty list says "nowhere" on purpose.
func (r rules) matchNothing(sites [fleetSize]site) bool {
	return (r.clusters == nil || len(r.clusters) > 0) && !anyCluster(func(c int) bool { return r.choose(c, sites) })
}

// undecided is true when nothing says where the workload goes, so that its copies stay.
func (v view) undecided(a *app) bool {
	return v.rules.matchNothing(v.sites) || a.federated && v.limit.matchNothing(v.sites)
}

func (v view) selects(a *app, c int) bool {
	return v.rules.choose(c, v.sites) && (!a.federated || v.limit.choose(c, v.sites))
}

func (v view) failsOver(a *app, c int) bool {
	return !a.federated && (v.sites[c].tainted || v.sites[c].silent() && v.rules.purge != "")
}

func (v view) unfit(a *app, c int) bool {
	return v.sites[c].evacuating || v.failsOver(a, c) || a.isCustom() && v.sites[c].dropsVersion
}

// mayGetNoShare is true when dividing the replicas can leave a selected cluster without any.
func (v view) mayGetNoShare() bool {
	silence := anyCluster(func(c int) bool { return v.sites[c].silent() })
	return v.rules.divided && (v.object.replicas < fleetSize || v.rules.purge != "" || silence)
}

func (v view) wants(a *app, c int) bool {
	return v.selects(a, c) && !v.unfit(a, c) && !v.mayGetNoShare()
}

// unlists is true when a FederatedNamespace has only real members' names, and not this one.
func (v view) unlists(a *app, c int) bool {
	unreal := func(name string) bool { return !slices.Contains(clusterNames, name) }
	return a.kind == namespace && a.federated && v.rules.clusters != nil &&
		!v.rules.choose(c, v.sites) && !slices.ContainsFunc(v.rules.clusters, unreal)
}

// covers is true if what one workload's policy says can bear on another.
func covers(a, other *app) bool { return other == a || a.runsPods() && other.isDependency() }

// shown takes note of what a pass was shown. From then on the engine may act on it.
func (w *world) shown(a *app, v view) {
	if v.object.life == nil {
		return
	}
	for _, covered := range w.apps {
		covered.oracle.mayPrune = covered.oracle.mayPrune || v.rules.prune && covers(a, covered)
	}
	for c := range fleetSize {
		s := &a.oracle.slots[c]
		if v.selects(a, c) {
			s.claim(v.object.life)
			s.invited = true
		}
		if s.invited {
			w.inviteDependencies(a, v, c)
		}
		leftBehind := v.rules.purge == policy.PurgeNever && v.failsOver(a, c) && v.selects(a, c) && !v.rules.prune && !v.rules.divided
		implied := v.unfit(a, c) || v.mayGetNoShare() || !v.selects(a, c) && !v.undecided(a)
		if s.claimant == v.object.life && (v.sites[c].evacuating || v.rules.exist() && implied && !leftBehind) {
			s.placed = false
		}
		s.purged = s.purged || v.rules.purge == policy.PurgeDirectly && v.failsOver(a, c)
		s.asked = s.asked || s.listed && v.unlists(a, c)
	}
}

func (s *slot) claim(l *life) {
	if s.claimant != l {
		s.placed, s.asked = false, s.asked || s.claimant.asksForRemoval()
	}
	s.claimant, s.owed = l, false
}

func (w *world) inviteDependencies(a *app, v view, c int) {
	s := &a.oracle.slots[c]
	for _, name := range v.names(a, c) {
		if !slices.Contains(s.named, name) {
			s.named = append(s.named, name)
		}
	}
	for _, name := range s.named {
		if d := w.app(name); d != nil && d.isDependency() && v.rules.propagateDeps {
			d.oracle.slots[c].invited, d.oracle.slots[c].owed = true, false
		}
	}
}

// recorded takes note of a binding that the hub holds after a pass. From then on the engine must act on what that was shown.
func (w *world) recorded(a *app, v view) {
	w.judgeBinding(a)
	if v.object.life == nil || v.object.terminating {
		return
	}
	if v.rules.exist() && !a.isDependency() {
		a.oracle.mayPrune = v.rules.prune
	}
	for c, cluster := range clusterNames {
		s := &a.oracle.slots[c]
		if a.binding.Spec.Targets(cluster) {
			s.claim(v.object.life)
			s.asked, s.purged = false, false
		}
		if v.wants(a, c) && slices.ContainsFunc(a.binding.Spec.Clusters, func(t work.TargetCluster) bool { return t.Name == cluster }) {
			s.placed = true
		}
		s.owed = s.owed || s.listed && v.unlists(a, c) && s.claimant == v.object.life
		s.listed = v.rules.clusters != nil && v.rules.choose(c, v.sites)
	}
}

// judgeBinding holds that a binding names a cluster until the copy there is gone.
func (w *world) judgeBinding(a *app) {
	if a.binding == nil {
		a.oracle.promise = a.rules.preserve // that of a deleted policy ends with the binding
	}
	for c, cluster := range clusterNames {
		s := &a.oracle.slots[c]
		switch named := a.binding != nil && a.binding.Spec.Names(cluster); {
		case named:
			s.forgotten = false
		case a.copies[c].marked():
			require(s.forgotten || a.oracle.bindingDeleted || a.copies[c].newer, a, c, "the binding has let go of a copy that is still there")
			s.forgotten, s.placed, s.owed = true, false, false
			a.copies[c].optionLost = a.copies[c].source.deleted
		default:
			s.placed, s.owed = false, false
		}
	}
}

func judgeWrite(a *app, c int, suspended bool) {
	require(!suspended, a, c, "written to while the hub is suspended")
	require(a.binding != nil && a.binding.Spec.Names(clusterNames[c]), a, c, "written to, though no binding names the cluster")
}

func (w *world) judgeApply(a *app, c int, v view, adopts bool) {
	judgeWrite(a, c, w.suspended && w.cachedSuspended) // only the gate reads the hub live
	require(a.oracle.slots[c].invited, a, c, "delivered, though nothing selects the cluster or names it there")
	require(v.rules.suspendedIn != clusterNames[c], a, c, "delivered while its policy suspends that")
	require(!adopts || v.rules.adopt || a.isDependency(), a, c, "taken over unasked")
}

func (w *world) judgeRelease(a *app, c int) {
	judgeWrite(a, c, w.suspended)
	promised := a.oracle.mayPreserve && (a.copies[c].source.deleted || a.isDependency())
	require(promised || a.kind == namespace && !a.federated, a, c, "released without a promise")
}

// judgeNewer allows a copy to be left as newer than its binding only if the hub no longer shows how new its object was.
func judgeNewer(a *app, c int, v view) {
	require(v.object.life != a.copies[c].source, a, c, "left as newer than its binding, though its object is there to be read")
}

// deletionAsks is true if the user has deleted the copy's hub object, and was promised nothing.
func deletionAsks(a *app, c int) bool {
	return a.copies[c].source.asksForRemoval() || a.oracle.slots[c].claimant.asksForRemoval()
}

func (l *life) asksForRemoval() bool { return l != nil && l.deleted && !l.promised }

func holdsData(a *app, c int) bool {
	return a.kind == claim || a.kind == bucket || a.kind == database && a.copies[c].ownsClaim
}

// whyKeep says why a copy must not be deleted now, and is empty if it may be.
func (w *world) whyKeep(a *app, c int, evacuating bool) string {
	s := &a.oracle.slots[c]
	switch {
	case !a.copies[c].marked() || s.forgotten:
		return "it is not muster's"
	case deletionAsks(a, c), evacuating, s.asked:
		return ""
	case s.placed && a.copies[c].source.promised:
		return "the user was promised that it stays"
	case s.placed:
		return "nothing asks for that or implies it"
	case s.purged:
		return ""
	case w.usedByWhatStays(a, c):
		return "something that stays uses it"
	case holdsData(a, c) && !a.oracle.mayPrune:
		return "it holds data"
	}
	return ""
}

func (w *world) usedByGuest(a *app, c int) bool {
	return w.guests[c] && (a.name == "blue" || a.name == "data")
}

func (w *world) usedByWhatStays(a *app, c int) bool {
	return w.usedByGuest(a, c) || slices.ContainsFunc(w.apps, func(user *app) bool {
		return user.copies[c].names(a) && w.whyKeep(user, c, false) != ""
	})
}

// judgeDelete judges a request to delete a copy, with all that would go with it.
func (w *world) judgeDelete(a *app, c int, v view, options work.DeleteOptions) {
	judgeWrite(a, c, w.suspended)
	o, s, evacuating := a.copies[c], &a.oracle.slots[c], v.sites[c].evacuating
	why := w.whyKeep(a, c, evacuating)
	require(why == "", a, c, "deleted, though "+why)

	asked := deletionAsks(a, c) || evacuating || s.asked
	takesClaim := o.ownsClaim && options.PropagationPolicy != metav1.DeletePropagationOrphan
	require(!takesClaim || asked || a.oracle.mayPrune, a, c, "its claim was deleted with it")

	if a.kind == namespace && (!a.federated || !asked && !a.oracle.mayPrune) {
		require(!w.guests[c], a, c, "deleted with others' objects in it")
		for _, inside := range w.apps {
			if inside != a && inside.copies[c] != nil {
				why := w.whyKeep(inside, c, evacuating)
				require(why == "", a, c, "deleted with "+inside.name+" in it, though "+why)
			}
		}
	}

	want := o.source.cascade
	if v.object.terminating && v.object.life == o.source {
		want = cmp.Or(want, o.source.annotated)
	}
	if !o.optionLost && (want != "" || s.claimant == o.source && o.source.annotated == "") {
		want = cmp.Or(want, metav1.DeletePropagationBackground)
		require(options.PropagationPolicy == want, a, c, fmt.Sprintf("deleted with %q, not %q", options.PropagationPolicy, want))
	}
}
