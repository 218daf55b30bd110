package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// This file is what the user does to the hub, with what admission records of it.

func (w *world) create(a *app) {
	if a.object.life != nil || w.terminating {
		return
	}
	serial := w.next()
	l := &life{uid: types.UID(fmt.Sprint(a.name, "-", serial)), created: int64(serial)}
	if a.federated && w.oneIn(4) {
		l.annotated = metav1.DeletePropagationOrphan
	}
	a.object, a.oracle.promise = object{life: l, generation: 1, replicas: 3, config: pick(w, "blue", "green")}, a.rules.preserve
	w.log("create %s %+v", l.uid, a.object)
	if a.federated {
		w.editRules(a)
	}
}

func (w *world) editObject(a *app) {
	if a.object.life == nil || a.object.terminating {
		return
	}
	a.object.generation++
	switch w.rand.IntN(3) {
	case 0:
		a.object.image++
	case 1:
		a.object.replicas = pick[int32](w, 1, 2, 3, 6)
	default:
		a.object.config = pick(w, "blue", "green")
	}
	a.oracle.promise = a.rules.preserve
	a.oracle.takenOver = a.oracle.takenOver && !a.heldByItsPolicy()
	w.log("edit %s %+v", a.name, a.object)
}

func (w *world) deleteObject(a *app) {
	l := a.object.life
	if l == nil || l.deleted {
		return
	}
	l.deleted, l.promised = true, a.oracle.promise
	if l.annotated == "" && a.binding != nil && !w.terminating && w.oneIn(3) {
		l.cascade = pick(w, metav1.DeletePropagationOrphan, metav1.DeletePropagationForeground)
		annotate(a, muster.DeletionAnnotation, string(l.uid)+"/"+string(l.cascade))
	}
	w.log("delete %s %+v", a.name, *l)
	if a.object.terminating = a.finalized || l.cascade == metav1.DeletePropagationForeground; !a.object.terminating {
		w.remove(a)
	}
}

func (w *world) remove(a *app) {
	a.object, a.finalized = object{}, false
	if a.federated {
		a.rules = rules{}
	}
}

func patch(a *app) *work.ResourceBinding {
	a.binding = new(*a.binding)
	return a.binding
}

// annotate adds to a list on the binding.
func annotate(a *app, key, entry string) {
	annotations := map[string]string{}
	maps.Copy(annotations, a.binding.Annotations)
	annotations[key] = strings.TrimPrefix(annotations[key]+","+entry, ",")
	patch(a).Annotations = annotations
}

func (w *world) someClusters(a *app) []string {
	if w.oneIn(4) {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(clusterNames), func(string) bool { return w.oneIn(3) })
	if w.oneIn(6) || len(names) == 0 && !a.federated {
		names = append(names, "wset")
	}
	return names
}

// editRules edits a workload's policy, or has a new one take it over.
func (w *world) editRules(a *app) {
	if a.federated && (a.object.life == nil || a.object.terminating) || w.terminating {
		return
	}
	r, isNew := a.rules, !a.rules.exist()
	if isNew {
		r.name = fmt.Sprint("policy-", w.next())
	}
	r.generation++
	if isNew || w.oneIn(2) {
		r.clusters = w.someClusters(a)
	}
	if isNew || w.oneIn(2) {
		r.preserve, r.prune, r.adopt = w.oneIn(5), w.oneIn(6), w.oneIn(2)
		r.staged, r.overridden = a.runsPods() && w.oneIn(4), a.runsPods() && w.oneIn(3)
	}
	if !a.federated && (isNew || w.oneIn(3)) {
		r.divided, r.propagateDeps = a.runsPods() && w.oneIn(3), a.runsPods() && !w.oneIn(5)
		r.purge = pick(w, "", "", policy.PurgeGracefully, policy.PurgeDirectly, policy.PurgeNever)
		r.suspendedIn = pick(w, "", "", "", "", "", "", "", "", "", "east")
	}
	if a.federated {
		a.object.generation++
	}
	// A policy that takes over leaves an earlier promise standing until it is edited itself.
	a.oracle.promise = r.preserve || isNew && a.oracle.promise && !a.federated
	a.oracle.takenOver = a.oracle.takenOver || isNew && a.oracle.mayPreserve
	a.oracle.everInherited = a.oracle.everInherited || a.oracle.takenOver
	w.setRules(a, r)
}

func (w *world) deleteRules(a *app) {
	if !a.federated && a.rules.exist() {
		w.setRules(a, rules{})
	}
}

// heldByItsPolicy is true once the binding has the present policy's name.
func (a *app) heldByItsPolicy() bool {
	return a.binding != nil && a.binding.Spec.Policy != nil && a.binding.Spec.Policy.Name == a.rules.name
}

func (w *world) setRules(a *app, r rules) {
	w.log("policy of %s %+v", a.name, r)
	if b := a.binding; a.rules.preserve && b != nil && !b.Spec.PreserveResourcesOnDeletion {
		patch(a).Spec.PreserveResourcesOnDeletion = true
		// On a binding that lacks the policy's name, the promise reads as inherited.
		a.oracle.takenOver = a.oracle.takenOver || !a.heldByItsPolicy()
		a.oracle.everInherited = a.oracle.everInherited || a.oracle.takenOver
	}
	a.rules = r
	for _, covered := range w.apps {
		covered.oracle.mayPreserve = covered.oracle.mayPreserve || r.preserve && covers(a, covered)
	}
}

func (w *world) deleteBinding(a *app) {
	if a.binding != nil && a.binding.DeletionTimestamp == nil {
		w.log("delete the binding of %s", a.name)
		patch(a).DeletionTimestamp, a.oracle.bindingDeleted = &metav1.Time{Time: w.now}, !w.terminating
	}
}

// prune asks for a copy that the binding lists as retained, as `muster prune` does.
func (w *world) prune(a *app, c int) {
	if a.binding == nil || a.binding.Spec.RetainedIn(clusterNames[c]) == nil {
		return
	}
	w.log("prune %s in %s", a.name, clusterNames[c])
	annotate(a, muster.PruneAnnotation, clusterNames[c])
	a.oracle.slots[c].asked, a.oracle.slots[c].owed = true, a.binding.DeletionTimestamp == nil
}

func (w *world) editSite(c int) {
	switch s := &w.sites[c]; w.rand.IntN(10) {
	case 0, 1, 2:
		s.mislabelled = !s.mislabelled && w.oneIn(2)
	case 3, 4:
		s.tainted = !s.tainted && w.oneIn(2)
	case 5, 6:
		s.evacuating = !s.evacuating && w.oneIn(6)
	case 7:
		s.dropsVersion = !s.dropsVersion && w.oneIn(2)
	default:
		if s.silent() {
			s.silentSince = time.Time{}
		} else {
			s.silentSince = w.now
		}
	}
	w.log("cluster %s %+v", clusterNames[c], w.sites[c])
}
