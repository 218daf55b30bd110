package view

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// assembly puts the parts of one snapshot's applications together, from the inventory and the bindings.
type assembly struct {
	watch     *hubWatch
	snapshot  *Snapshot
	inventory *inventory
	// byMarks is true when any object in the inventory may be a part, and false when the parts are given.
	byMarks bool

	// records are the bindings, by the key of their hub object, and federated by that of their copies where it is another.
	records, federated map[workload.Key]*record
	// followers has, under a namespace and the name of a binding, the bindings that follow it as dependencies.
	followers map[[2]string][]*record
	// bindingsRead has the bindings that were asked for, and the refusal if there was one.
	bindingsRead map[scope]error
	// unseen says by namespace why an object that is delivered from there cannot be looked at.
	unseen map[string]string
	silent map[string]*Cluster

	parts map[workload.Key]*part
}

// part is a workload of an application, with what it was made from.
type part struct {
	Workload
	// entry is nil for an object that is not seen on the hub, and record for one without a binding.
	entry  *entry
	record *record
}

func (w *Workload) key() workload.Key {
	return workload.Key{GroupKind: schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind(), Namespace: w.Namespace, Name: w.Name}
}

func (r *record) copyKey() workload.Key {
	return workload.Key{GroupKind: r.copyKind().GroupKind(), Namespace: r.Namespace, Name: r.Name}
}

func (w *hubWatch) newAssembly(ctx context.Context, snapshot *Snapshot) (a *assembly, err error) {
	a = &assembly{
		watch: w, snapshot: snapshot, records: map[workload.Key]*record{}, federated: map[workload.Key]*record{},
		followers: map[[2]string][]*record{}, bindingsRead: map[scope]error{}, unseen: map[string]string{}, parts: map[workload.Key]*part{},
	}
	w.watchClusters(ctx) // while the types are read
	if a.inventory, err = w.newInventory(ctx); err != nil {
		return nil, err
	}
	if _, isHub := a.inventory.types.served[work.GroupVersion.WithKind("ResourceBinding").GroupKind()]; !isHub {
		return nil, w.errNotAHub()
	}
	a.silent, err = w.silentMembers(ctx)
	return a, err
}

// readBindings takes in a scope's bindings, once.
func (a *assembly) readBindings(ctx context.Context, in scope) error {
	if err, read := a.bindingsRead[in]; read {
		return err
	}
	list := mirrorOf(ctx, a.watch.session, in, digestBinding)
	if a.bindingsRead[in] = list.await(ctx); a.bindingsRead[in] == nil {
		for _, r := range list.All() {
			a.addRecord(r)
		}
	}
	return a.bindingsRead[in]
}

func (a *assembly) addRecord(r *record) {
	key := r.key()
	a.records[key] = r
	if r.Delivers != nil {
		a.federated[r.copyKey()] = r
	}
	for _, user := range r.follows {
		at := [2]string{r.Namespace, user}
		a.followers[at] = append(a.followers[at], r)
	}
	if !a.byMarks || a.inventory.entries[key] != nil {
		return
	}
	if err := a.inventory.unreadable(key); err != nil {
		a.unseen[r.Namespace] = max(a.unseen[r.Namespace], err.Error()+", and one that is delivered may be a part")
	}
}

// assemble makes the parts of each group, and then finds what the group lacks.
func (a *assembly) assemble(ctx context.Context, groups []*group) error {
	a.prefetch(ctx, groups)
	parts := make([][]*part, len(groups))
	for number, g := range groups {
		var err error
		if parts[number], err = a.partsOf(ctx, g); err != nil {
			return err
		}
		for _, p := range parts[number] {
			p.partOf = append(p.partOf, number)
		}
	}
	return a.findUndelivered(ctx, parts)
}

// prefetch starts the lists that the groups will need, so that none waits for another.
func (a *assembly) prefetch(ctx context.Context, groups []*group) {
	bindings, wholes := map[scope]bool{}, map[shelf]bool{}
	for _, g := range groups {
		for _, key := range g.members {
			bindings[a.bindingsOf(key.Namespace)] = true
			if e := a.inventory.entries[key]; e != nil && e.digest == "" {
				wholes[shelf{*e.served, a.watch.around(key.Namespace)}] = true
			}
		}
	}
	for in := range bindings {
		mirrorOf(ctx, a.watch.session, in, digestBinding)
	}
	for s := range wholes {
		a.watchWhole(ctx, s)
	}
}

// watchWhole is for the kinds without a generation, of which only the content tells whether a binding is up to date.
func (a *assembly) watchWhole(ctx context.Context, s shelf) *collection[hubObject] {
	return mirrorOf(ctx, a.watch.session, scope{resource: s.Resource(), namespace: s.namespace}, digestHubObject(s.GroupVersionKind))
}

func (a *assembly) partsOf(ctx context.Context, g *group) ([]*part, error) {
	slices.SortFunc(g.members, workload.CompareKeys)
	parts := make([]*part, 0, len(g.members))
	for _, key := range g.members {
		if err := a.readBindings(ctx, a.bindingsOf(key.Namespace)); err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if a.records[key] == nil && a.isCovered(key, g) {
			continue
		}
		p, err := a.part(ctx, key)
		if err != nil {
			return nil, err
		}
		if a.byMarks {
			p.Application = &g.ID
		}
		parts = append(parts, p)
		g.doubt = max(g.doubt, a.unseen[key.Namespace])
	}
	if !a.byMarks {
		return parts, nil
	}
	return a.withFollowers(ctx, parts)
}

// isCovered reports whether an object needs no binding of its own: a federated object delivers it, or it is a namespace
// that muster makes for the application's other objects.
func (a *assembly) isCovered(key workload.Key, g *group) bool {
	return a.federated[key] != nil || key.GroupKind == (schema.GroupKind{Kind: "Namespace"}) && slices.Contains(g.namespaces, key.Name)
}

// withFollowers adds the dependencies that follow the parts and are of no application themselves.
func (a *assembly) withFollowers(ctx context.Context, parts []*part) ([]*part, error) {
	all, added := parts, map[*record]bool{}
	for _, user := range parts {
		for _, r := range a.followers[[2]string{user.Namespace, user.binding}] {
			if e := a.inventory.entries[r.key()]; added[r] || e == nil || e.mark.Name != "" && e.role == rolePart {
				continue
			}
			p, err := a.part(ctx, r.key())
			if err != nil {
				return nil, err
			}
			all, added[r] = append(all, p), true
		}
	}
	return all, nil
}

// part returns the one part that a key has, however many applications need it.
func (a *assembly) part(ctx context.Context, key workload.Key) (*part, error) {
	if p := a.parts[key]; p != nil {
		return p, nil
	}
	p := &part{entry: a.inventory.entries[key], record: a.records[key]}
	a.parts[key] = p
	now := present{unreadable: a.inventory.unreadable(key), silent: a.silent}
	if p.record == nil {
		object := &hubObject{namespace: key.Namespace, name: key.Name}
		if p.entry != nil {
			object = &p.entry.hubObject
		}
		p.Workload = unbound(key.WithVersion(a.inventory.types.served[key.GroupKind].Version), object)
		if err := cmp.Or(now.unreadable, a.bindingsRead[a.bindingsOf(key.Namespace)]); err != nil {
			p.Verdict = muster.Unknown.Because(ReasonUnverified, "there is no telling whether it is delivered: %v", err)
		} else if object.deleted {
			p.Workload = p.removing()
		}
		return p, nil
	}
	var err error
	if p.entry != nil {
		if now.object, err = a.withDigest(ctx, p.entry, p.record); err != nil {
			return nil, err
		}
	}
	now.policyChanged, err = a.watch.policyChanged(ctx, a.snapshot, p.record)
	p.Workload = p.record.check(now)
	p.named = true
	return p, err
}

// withDigest returns the object in the version that its binding describes. One that is too new to have a digest reads Pending.
func (a *assembly) withDigest(ctx context.Context, e *entry, r *record) (*hubObject, error) {
	if e.digest != "" {
		return &e.hubObject, nil
	}
	s := shelf{*e.served, a.watch.around(e.namespace)}
	s.Version = r.kind().Version
	wholes := a.watchWhole(ctx, s)
	if err := wholes.await(ctx); err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return nil, err
	}
	if whole := wholes.Get(e.namespace, e.name); whole != nil {
		return whole, nil
	}
	return &e.hubObject, nil
}
