package decide_test

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/work"
)

// judgeRest judges a world in which every member answers, the caches are up to date, and the engine has nothing left to do.
func (w *world) judgeRest() {
	for _, a := range w.apps {
		v := w.truth(a)
		require(v.object.life != nil || a.binding == nil, a, east, "the binding has outlived its object")
		require(!v.object.terminating, a, east, "the object's deletion never ends")
		w.judgeBinding(a)
		w.judgeShares(a, v)
		for c := range fleetSize {
			if a.binding != nil && a.binding.Spec.RetainedIn(clusterNames[c]) != nil {
				require(a.copies[c].marked(), a, c, "listed as retained, and not there")
			}
			switch {
			case v.object.life == nil:
			case v.wants(a, c) && !v.rules.divided, w.needed(a, c):
				w.judgeWanted(a, c, v)
			case a.copies[c].marked() && !a.oracle.slots[c].forgotten:
				w.judgeLeftOver(a, c, v)
			}
		}
	}
	for _, a := range w.apps {
		closeLedger(a)
	}
	for _, a := range w.apps {
		w.shown(a, w.truth(a))
		for _, covered := range w.apps {
			covered.oracle.mayPreserve = covered.oracle.mayPreserve || a.oracle.mayPreserve && covers(a, covered)
		}
	}
}

// delivers is true if nothing keeps a workload's edits from a cluster.
func delivers(a *app, c int, v view) bool {
	blocked := anyCluster(func(c int) bool { return a.copies[c] != nil && !a.copies[c].marked() })
	waitsForStage := v.rules.staged && (v.rules.suspendedIn != "" || blocked)
	// Deleting a RolloutPolicy lets out no revision that has failed.
	halted := !v.rules.staged && a.binding != nil && a.binding.Spec.Rollout != nil && a.binding.Spec.Rollout.Phase.Failed()
	return v.rules.suspendedIn != clusterNames[c] && !waitsForStage && !halted
}

// needed is true if a workload that is wanted in a cluster names the object there, and has its dependencies follow it.
func (w *world) needed(a *app, c int) bool {
	return a.isDependency() && slices.ContainsFunc(w.apps, func(user *app) bool {
		v := w.truth(user)
		return v.object.life != nil && v.rules.propagateDeps && v.wants(user, c) && !v.rules.divided &&
			delivers(user, c, v) && slices.Contains(v.names(user, c), a.name)
	})
}

func (w *world) judgeWanted(a *app, c int, v view) {
	require(a.binding != nil && a.binding.Spec.Targets(clusterNames[c]), a, c, "wanted, and no target")
	require(a.binding.Spec.RetainedIn(clusterNames[c]) == nil, a, c, "wanted, and still listed as retained")
	if o := a.copies[c]; delivers(a, c, v) {
		require(o != nil, a, c, "wanted, and not there")
		require(!o.marked() || o.source == v.object.life && imageOf(o.manifest) == v.object.image, a, c, "wanted, and out of date")
	}
}

// judgeShares holds that divided replicas add up.
func (w *world) judgeShares(a *app, v view) {
	hindered := func(c int) bool {
		return v.selects(a, c) && v.unfit(a, c) || !delivers(a, c, v) || a.copies[c] != nil && !a.copies[c].marked()
	}
	if v.object.life == nil || !v.rules.divided || !anyCluster(func(c int) bool { return v.selects(a, c) }) || anyCluster(hindered) {
		return
	}
	var running int32
	for c, o := range a.copies {
		if o != nil && a.binding.Spec.Targets(clusterNames[c]) {
			running += ptr.Deref(o.manifest.Replicas, 0)
		}
	}
	require(running == v.object.replicas, a, east, fmt.Sprintf("the fleet runs %d of %d replicas", running, v.object.replicas))
}

// judgeLeftOver judges a copy that is there, though it need not be.
func (w *world) judgeLeftOver(a *app, c int, v view) {
	o, s := a.copies[c], &a.oracle.slots[c]
	require(!v.sites[c].evacuating, a, c, "still there after an evacuation")
	suspends := func(other *app) bool {
		return other.rules.suspendedIn == clusterNames[c] && (other == a || a.kind == namespace || other.copies[c].names(a))
	}
	if slices.ContainsFunc(w.apps, suspends) {
		return
	}
	require(!s.owed, a, c, "still there, though its removal was asked for")
	require(o.source == v.object.life || s.invited || s.claimant != o.source, a, c, "still there, though its object was deleted")

	retained := a.binding.Spec.RetainedIn(clusterNames[c])
	if retained == nil {
		require(!slices.Contains(a.binding.Spec.Leaving, clusterNames[c]), a, c, "leaving for ever")
		require(w.mayStay(a, c, v), a, c, "still there, though the cluster is no target")
		return
	}
	beside := func(other *app) bool { return other != a && other.copies[c] != nil }
	filled := a.kind == namespace && (w.guests[c] || slices.ContainsFunc(w.apps, beside))
	used := w.usedByGuest(a, c) || slices.ContainsFunc(w.apps, func(user *app) bool { return user.copies[c].names(a) })
	switch retained.Reason {
	case work.HoldsData:
		// A namespace that was found to hold something is not looked at again.
		require(holdsData(a, c) || a.kind == namespace, a, c, "retained for data that it does not hold")
		require(!v.rules.prune, a, c, "retained, though its policy wants data removed")
	case work.InUse:
		require(used || filled, a, c, "retained for a user that is gone")
	case work.Preserved:
		require(a.oracle.everInherited, a, c, "retained for a promise that no policy inherited")
	case work.VersionNotServed:
		require(a.isCustom(), a, c, "retained for a version that is served")
	default:
		require(retained.Reason == work.PurgeNever, a, c, "retained for no known reason")
	}
}

// mayStay is true if a copy can be at rest in a cluster without being retained.
func (w *world) mayStay(a *app, c int, v view) bool {
	for _, user := range w.apps {
		u := w.truth(user)
		unsettled := !u.rules.exist() || !delivers(user, c, u) || !user.copies[c].marked() ||
			user.binding != nil && user.binding.Spec.RetainedIn(clusterNames[c]) != nil
		if a.isDependency() && user.runsPods() && user.binding != nil && user.binding.Spec.Names(clusterNames[c]) &&
			(unsettled || u.rules.propagateDeps && slices.Contains(u.names(user, c), a.name)) {
			return true
		}
	}
	placed := slices.ContainsFunc(a.binding.Spec.Clusters, func(t work.TargetCluster) bool { return t.Name == clusterNames[c] })
	if a.isDependency() && !placed && len(a.binding.Spec.GracefulEvictionTasks) == 0 {
		return false // no policy of its own has put it there
	}
	selected := func(c int) bool { return v.selects(a, c) }
	nowhereToGo := anyCluster(selected) && !anyCluster(func(c int) bool { return selected(c) && !v.unfit(a, c) })
	awaitsType := a.isCustom() && anyCluster(func(c int) bool { return selected(c) && v.sites[c].dropsVersion })
	return v.undecided(a) || nowhereToGo || awaitsType || v.selects(a, c) && !v.failsOver(a, c)
}

// closeLedger ends the benefit of the doubt, since the engine has now seen everything.
func closeLedger(a *app) {
	l := &a.oracle
	inherits := a.isDependency() || !a.rules.exist()
	l.mayPreserve = l.promise || l.mayPreserve && (inherits || l.takenOver) && a.binding != nil && a.binding.Spec.PreserveResourcesOnDeletion
	l.mayPrune = a.rules.prune || l.mayPrune && inherits && a.binding != nil && a.binding.Spec.PruneRetained
	for c, cluster := range clusterNames {
		s := &l.slots[c]
		s.invited = a.binding != nil && a.binding.Spec.Names(cluster) && a.binding.Spec.RetainedIn(cluster) == nil
		if !a.rules.staged && a.rules.exist() {
			s.named = nil // a rollout may still hand out an earlier revision
		}
		if a.copies[c] == nil {
			s.asked, s.purged = false, false
		}
	}
}
