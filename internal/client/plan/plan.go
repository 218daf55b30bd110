// Package plan says what the engine would do with some manifests, by running its decisions over a copy of the hub.
// It writes nothing, and connects to no member.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/forecast"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/manifest"
)

// Options say what to preview.
type Options struct {
	Hub *rest.Config
	// Dialects, Rules and Default are the engine's. Default may be nil: it serves only for an object that the hub cannot be shown.
	Dialects func() []dialect.Dialect
	Rules    *kinds.Rules
	Default  func(*unstructured.Unstructured) error

	// Objects are to be applied. With none, the preview is of all that the engine has yet to do.
	Objects []manifest.Object
	// Namespace is for objects that name none. With NamespaceGiven, no other is allowed or looked at.
	Namespace      string
	NamespaceGiven bool
	// ServerSide, ForceConflicts and FieldManager are as for kubectl apply.
	ServerSide, ForceConflicts bool
	FieldManager               string
}

// session is one preview.
type session struct {
	Options
	clients   hubcache.Clients
	documents []*document
	lists     *lists
	now       time.Time
}

// Run returns what would change.
func Run(ctx context.Context, o Options) (*Report, error) {
	return within(ctx, o, func(ctx context.Context, s *session) (*Report, error) {
		if err := applyDry(ctx, o, s.documents); err != nil {
			return nil, err
		}
		before, err := s.foresee(ctx, nil)
		after := before
		if err == nil && slices.ContainsFunc(s.documents, func(d *document) bool { return d.action != None }) {
			after, err = s.foresee(ctx, s.documents)
		}
		if err != nil {
			return nil, err
		}
		return s.report(ctx, before, after), nil
	})
}

// Fleet returns the members that the user may see, without connecting to any.
func Fleet(ctx context.Context, o Options) (*fleet.Snapshot, error) {
	return within(ctx, o, func(ctx context.Context, s *session) (*fleet.Snapshot, error) {
		w, err := openWorld(ctx, o, s.lists, nil, s.now)
		if err != nil {
			return nil, err
		}
		if w.blind {
			return nil, errors.New("you may not list the hub's clusters")
		}
		return w.fleet.Snapshot(), nil
	})
}

// Supposing returns what would become of every workload if the members and the bindings were as suppose leaves them.
func Supposing(ctx context.Context, o Options, suppose func([]*workload.Cluster, map[workload.Key]*work.ResourceBinding)) (map[workload.Key]*forecast.Outcome, error) {
	f, err := within(ctx, o, func(ctx context.Context, s *session) (*future, error) {
		w, err := openWorld(ctx, o, s.lists, nil, s.now)
		if err != nil {
			return nil, err
		}
		suppose(w.members.Clusters, w.bindings)
		outcomes, err := w.predict(ctx)
		if refused := s.lists.notes(); err == nil && len(refused) > 0 {
			err = errors.New(strings.Join(refused, " "))
		}
		return &future{w, outcomes}, err
	})
	if err != nil {
		return nil, err
	}
	return f.outcomes, nil
}

// within runs use in a session, which the first failed read ends.
func within[T any](ctx context.Context, o Options, use func(context.Context, *session) (*T, error)) (_ *T, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &session{Options: o, now: time.Now().Truncate(time.Second)}
	if s.clients, err = hubcache.Dial(o.Hub); err != nil {
		return nil, err
	}
	types, err := kube.Discover(ctx, s.clients.Typed.DiscoveryClient)
	if err != nil {
		return nil, fmt.Errorf("reach the hub: %w", err)
	}
	if _, served := types.Find(work.GroupVersion.WithKind("ResourceBinding")); !served {
		return nil, fmt.Errorf("%s is not a muster hub; choose the hub with --context or --kubeconfig", o.Hub.Host)
	}
	if s.documents, err = documentsOf(o, types); err != nil {
		return nil, err
	}

	s.lists = &lists{client: s.clients.JSON, fail: fail, namespaced: sets.New[schema.GroupResource](), refused: map[schema.GroupResource]sets.Set[string]{}}
	s.lists.own, s.lists.only = reach(o, s.documents)
	for _, served := range types.Sorted() {
		if served.Namespaced {
			s.lists.namespaced.Insert(served.Resource().GroupResource())
		}
	}
	result, err := use(ctx, s)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	return result, nil
}

// future is a world and what would happen in it.
type future struct {
	*world
	outcomes map[workload.Key]*forecast.Outcome
}

func (s *session) foresee(ctx context.Context, documents []*document) (f future, err error) {
	if f.world, err = openWorld(ctx, s.Options, s.lists, documents, s.now); err == nil {
		f.outcomes, err = f.predict(ctx)
	}
	return f, err
}

func (s *session) report(ctx context.Context, before, after future) *Report {
	r := &Report{Objects: []Object{}, Workloads: []Workload{}, Notes: s.lists.notes()}
	r.Complete = len(r.Notes) == 0
	given := sets.New[workload.Key]()
	for _, d := range s.documents {
		given.Insert(d.key())
		r.addDocument(d, after.outcomes[d.key()])
	}
	underWay := 0
	for _, key := range slices.SortedFunc(maps.Keys(after.outcomes), workload.CompareKeys) {
		o, present := after.outcomes[key], before.outcomes[key]
		if !o.IsWorkload() {
			continue
		}
		w := change{o, after.world, after.outcomes, present, rolloutOf(o)}.describe()
		pending := w.changes() || o.Final.Spec.WaitingSince != nil
		switch {
		case given.Has(key) || before.world != after.world && (differs(present, o) || w.deletesRetained(o)), len(given) == 0 && pending:
			r.Workloads = append(r.Workloads, w)
			r.Changes, r.Complete = r.Changes || pending, r.Complete && w.Unknown == ""
		case pending:
			underWay++
		}
	}
	if underWay > 0 {
		r.note("Whatever these files say, %s yet to be brought up to date; `muster plan` without -f shows how.", count(underWay, "other workload has", "other workloads have"))
	}
	s.noteHub(ctx, r, after.world)
	return r
}

func (r *Report) addDocument(d *document, o *forecast.Outcome) {
	cargo, _ := render.Propagates(d.key(), d)
	unselected := cargo && d.served.GroupKind() != namespaceKind && (o == nil || !o.IsWorkload())
	r.Objects = append(r.Objects, Object{d.reference(), d.action, unselected})
	r.Changes = r.Changes || d.action != None
	for _, warning := range d.warnings {
		// The hub sees each document alone, and the plan says better what they remove together.
		if !strings.HasPrefix(warning, forecast.WarningPrefix) {
			r.note("%s: %s.", d.key(), strings.TrimSuffix(warning, "."))
		}
	}
	if d.unchecked != "" {
		r.Complete = false
		r.note("The hub could not validate %s, since %s.", d.key(), d.unchecked)
	}
	if o != nil && o.Object != nil && d.action != None && o.Object.Type.Version != d.served.Version {
		r.Complete = false
		r.note("%s is delivered in %s, and is shown without being converted from %s.", d.key(), o.Object.Type.Version, d.served.Version)
	}
}

// differs reports whether the files touch a workload. Before may be nil.
func differs(before, after *forecast.Outcome) bool {
	essence := func(o *forecast.Outcome) []any {
		all := []any{o.Workload.Policy, o.Final.Verdict, len(o.Users), o.Final.Adopt}
		for _, action := range o.Final.Actions {
			all = append(all, action.Cluster, action.Verb, action.Message)
			if wanted := action.Copy; wanted != nil && wanted.Manifest != nil {
				all = append(all, wanted.Overrides, wanted.Manifest.Revision)
			}
		}
		return all
	}
	return before == nil || !wire.Equal(essence(before), essence(after))
}

// noteHub says what holds for every workload.
func (s *session) noteHub(ctx context.Context, r *Report, w *world) {
	// A user who may not read the settings hears of a suspension from each workload's status.
	settings, err := s.clients.Typed.CoreV1().ConfigMaps(muster.SystemNamespace).Get(ctx, muster.HubConfigMap, metav1.GetOptions{})
	if err == nil && settings.Data[hubcache.SuspendedKey] == "true" {
		r.note("Delivery is suspended on the whole hub. This is what happens once it resumes.")
	}
	if len(s.documents) > 0 {
		return
	}
	members := w.fleet.Snapshot()
	for _, c := range members.Clusters {
		if unclaimed := members.Member(c.Name).Stored().Unclaimed; unclaimed != nil {
			r.note("%s holds %s that no binding names, which muster leaves alone: %s.",
				c.Name, count(int(unclaimed.Count), "copy", "copies"), some(unclaimed.Examples, int(unclaimed.Count)))
		}
	}
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
