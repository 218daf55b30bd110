package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// group is the hub objects of one application.
type group struct {
	membership
	members []workload.Key
	// namespaces are those of its members, with "" for the cluster scope.
	namespaces []string
	// forHub is true if an object with its mark stays on the hub.
	forHub bool
}

func (g *group) add(key workload.Key) {
	g.members = append(g.members, key)
	if !slices.Contains(g.namespaces, key.Namespace) {
		g.namespaces = append(g.namespaces, key.Namespace)
	}
}

func (g *group) reaches(namespace string) bool {
	return namespace == "" || g.Namespace == namespace || slices.Contains(g.namespaces, namespace)
}

// readApplications adds the query's applications, and a workload for each of their parts.
func (w *hubWatch) readApplications(ctx context.Context, snapshot *Snapshot) error {
	find := w.findByMarks
	if w.query.Files != nil {
		find = w.findInFiles
	}
	a, groups, err := find(ctx, snapshot)
	if err == nil {
		err = a.assemble(ctx, groups)
	}
	if err != nil {
		return err
	}
	for _, g := range groups {
		snapshot.memberships = append(snapshot.memberships, g.membership)
		if g.doubt != "" {
			snapshot.overlook(g.doubt)
		}
	}
	snapshot.Workloads = slices.DeleteFunc(snapshot.Workloads, func(w Workload) bool { return a.parts[w.key()] != nil })
	snapshot.Workloads = slices.Grow(snapshot.Workloads, len(a.parts))
	for _, p := range a.parts {
		snapshot.Workloads = append(snapshot.Workloads, p.Workload)
	}
	return nil
}

// findByMarks looks in every namespace, since a release may have parts outside its own.
func (w *hubWatch) findByMarks(ctx context.Context, snapshot *Snapshot) (*assembly, []*group, error) {
	a, err := w.newAssembly(ctx, snapshot)
	if err != nil {
		return nil, nil, err
	}
	bindings := a.bindingsIn(work.ResourceBindings, w.query.Namespace)
	mirrorOf(ctx, w.session, bindings, digestBinding) // the longest list starts first
	denied, failures := w.survey(ctx, a.inventory, shelvesIn("", a.inventory.types.authored()), "")
	if len(denied) > 0 && w.query.Namespace != "" {
		snapshot.warn("you may not list every kind in every namespace, so parts outside " + w.query.Namespace + " may not show")
		var more []error
		denied, more = w.survey(ctx, a.inventory, shelvesIn(w.query.Namespace, mappedTo(denied, func(s shelf) kube.Type { return s.Type })), "")
		failures = append(failures, more...)
	}
	if len(denied) > 0 {
		snapshot.warn("you may not list " + someOf(denied) + ", so one of those that no policy selects would not show")
	}
	groups := w.choose(snapshot, groupByMarks(a.inventory))
	if len(failures) > 0 {
		snapshot.overlook(failures[0].Error())
		for _, g := range groups {
			g.doubt = failures[0].Error()
		}
	}
	a.byMarks = true
	return a, groups, a.readBindings(ctx, bindings)
}

func someOf(shelves []shelf) string {
	const shown = 3
	names := sets.List(sets.New(mappedTo(shelves, func(s shelf) string { return s.Plural })...))
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more kinds", strings.Join(names[:shown], ", "), len(names)-shown)
}

// groupByMarks returns every application in the inventory, in order.
func groupByMarks(in *inventory) []*group {
	index := application.NewIndex()
	var marked []*entry
	for _, e := range in.entries {
		if e.mark.Name != "" && e.role != roleHook && e.role != roleOwned {
			index.Add(e.mark, e.namespace)
			marked = append(marked, e)
		}
	}
	groups := map[application.ID]*group{}
	for _, e := range marked {
		mark := index.Resolve(e.mark)
		g := groups[mark.ID]
		if g == nil {
			g = &group{membership: membership{Mark: mark}}
			groups[mark.ID] = g
		}
		if e.role == rolePart {
			g.add(e.key())
		}
		g.forHub = g.forHub || e.role == roleExempt
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *group) int { return a.Compare(b.ID) })
}

// choose returns the groups that the query asks for. One that is all meant for the hub shows only when it is named.
func (w *hubWatch) choose(snapshot *Snapshot, groups []*group) []*group {
	wanted := w.query.Application
	if wanted.Name == "" {
		return slices.DeleteFunc(groups, func(g *group) bool { return !g.reaches(w.query.Namespace) || g.forHub && len(g.members) == 0 })
	}
	chosen := called(wanted, w.query.Namespace, groups)
	idOf := func(g *group) application.ID { return g.ID }
	switch {
	case len(chosen) == 0:
		snapshot.NotFound = []string{"application " + wanted.String()}
		wanted.Namespace = cmp.Or(wanted.Namespace, w.query.Namespace)
		snapshot.NearNames = mappedTo(application.Nearest(wanted, mappedTo(groups, idOf)), application.ID.String)
	case len(chosen) > 1:
		names := mappedTo(mappedTo(chosen, idOf), application.ID.String)
		snapshot.warn("this is the status of " + strings.Join(names, " and ") + " together: --app NAMESPACE/NAME chooses one")
	}
	return chosen
}

// called finds a name as it is meant from a namespace: that namespace's own application, or else those with a part in it.
// An application without a namespace answers to its name from anywhere.
func called(wanted application.ID, namespace string, groups []*group) []*group {
	var own, visiting, global []*group
	for _, g := range groups {
		switch {
		case g.Name != wanted.Name:
		case wanted.Namespace != "":
			if g.Namespace == wanted.Namespace {
				own = append(own, g)
			}
		case g.Namespace == namespace, namespace == "", g.Namespace == "" && g.reaches(namespace):
			own = append(own, g)
		case g.reaches(namespace):
			visiting = append(visiting, g)
		case g.Namespace == "":
			global = append(global, g)
		}
	}
	for _, found := range [][]*group{own, visiting, global} {
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func mappedTo[T, U any](list []T, change func(T) U) []U {
	changed := make([]U, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}
