package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
)

// builtInWorkloads are the kinds that run pods.
var builtInWorkloads = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Kind: "ReplicationController"},
	{Group: "batch", Kind: "Job"},
	{Group: "batch", Kind: "CronJob"},
}

// wanted is a target, resolved on the hub.
type wanted struct {
	Target
	kind schema.GroupKind
	// mapping is nil for a type that only members serve.
	mapping *meta.RESTMapping
	// implied is true for a kind that the user did not name.
	implied bool
}

func (t wanted) matches(r *record) bool {
	return (t.Name == "" || t.Name == r.Name) && (t.kind == r.kind().GroupKind() || t.kind == r.copyKind().GroupKind())
}

func (t wanted) clusterScoped() bool {
	return t.mapping != nil && t.mapping.Scope.Name() == meta.RESTScopeNameRoot
}

func (w *hubWatch) readWorkloads(ctx context.Context, snapshot *Snapshot) error {
	records, err := w.records(ctx, snapshot, w.query.Namespace == "")
	if err != nil {
		return err
	}
	targets, err := w.resolveTargets(ctx, records)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(targets, wanted.clusterScoped) {
		if records, err = w.records(ctx, snapshot, true); err != nil {
			return err
		}
	}
	if len(w.query.Targets) > 0 {
		records = slices.DeleteFunc(records, func(r *record) bool {
			return !slices.ContainsFunc(targets, func(t wanted) bool { return t.matches(r) })
		})
	}
	return w.addWorkloads(ctx, snapshot, records, targets)
}

// addWorkloads adds a workload for each binding, and for each of the targets' objects that has none.
func (w *hubWatch) addWorkloads(ctx context.Context, snapshot *Snapshot, records []*record, targets []wanted) error {
	objects, err := w.watchObjects(ctx, records, targets)
	if err != nil {
		return err
	}
	silent, err := w.silentMembers(ctx)
	if err != nil {
		return err
	}
	listed := map[workload.Key]bool{}
	for _, r := range records {
		now, err := w.presentOf(ctx, snapshot, r, objects[r.kind()])
		if err != nil {
			return err
		}
		now.silent = silent
		listed[workload.Key{GroupKind: r.kind().GroupKind(), Namespace: r.Namespace, Name: r.Name}] = true
		listed[workload.Key{GroupKind: r.copyKind().GroupKind(), Namespace: r.Namespace, Name: r.Name}] = true
		if w.query.Selector == nil || now.object != nil && w.query.selects(now.object.labels) {
			checked := r.check(now)
			checked.named = slices.ContainsFunc(targets, func(t wanted) bool { return t.Name != "" && t.matches(r) })
			snapshot.Workloads = append(snapshot.Workloads, checked)
		} else if now.unreadable != nil {
			snapshot.overlook("cannot match labels: " + now.unreadable.Error())
		}
	}
	for _, target := range targets {
		found := slices.ContainsFunc(records, target.matches)
		if target.mapping != nil {
			exists, err := w.addUnbound(ctx, snapshot, target, objects[target.mapping.GroupVersionKind], listed)
			if err != nil && !found && !target.implied {
				return err
			}
			found = found || exists
		}
		if !found && target.Name != "" {
			snapshot.NotFound = append(snapshot.NotFound, strings.ToLower(target.kind.Kind)+"/"+target.Name)
		}
	}
	return nil
}

// records returns the bindings of the query's namespace, and if asked those of cluster-scoped objects.
func (w *hubWatch) records(ctx context.Context, snapshot *Snapshot, clusterScoped bool) ([]*record, error) {
	namespaced := mirrorOf(ctx, w.session, scope{resource: work.ResourceBindings, namespace: w.query.Namespace}, digestBinding)
	var records []*record
	if clusterScoped {
		cluster := mirrorOf(ctx, w.session, scope{resource: work.ClusterResourceBindings}, digestBinding)
		switch err := cluster.await(ctx); {
		case apierrors.IsForbidden(err) && len(w.query.Targets) == 0:
			snapshot.overlook(err.Error())
		case err != nil && !apierrors.IsNotFound(err):
			return nil, err
		}
		records = cluster.All()
	}
	switch err := namespaced.await(ctx); {
	case apierrors.IsNotFound(err):
		return nil, w.errNotAHub()
	case err != nil:
		return nil, err
	}
	return append(records, namespaced.All()...), nil
}

// resolveTargets gives a query without targets the built-in workloads, so that one which lacks a policy is not overlooked.
func (w *hubWatch) resolveTargets(ctx context.Context, records []*record) ([]wanted, error) {
	var targets []wanted
	if len(w.query.Targets) == 0 {
		for _, kind := range builtInWorkloads {
			mapping, err := w.mapping(ctx, kind.WithVersion(""))
			if err != nil && !meta.IsNoMatchError(err) {
				return nil, err
			}
			targets = append(targets, wanted{kind: kind, mapping: mapping, implied: true})
		}
	}
	for _, target := range w.query.Targets {
		mapping, err := w.resolve(ctx, target.Type)
		if err == nil {
			targets = append(targets, wanted{Target: target, kind: mapping.GroupVersionKind.GroupKind(), mapping: mapping})
			continue
		}
		if !meta.IsNoMatchError(err) {
			return nil, err
		}
		// A federated object may deliver a type that the hub does not serve.
		i := slices.IndexFunc(records, func(r *record) bool {
			plural, _ := meta.UnsafeGuessKindToResource(r.copyKind())
			return isCalled(target.Type, r.copyKind(), plural.Resource)
		})
		if i < 0 {
			return nil, fmt.Errorf("the hub has no type %q: `kubectl api-resources` lists its types", target.Type)
		}
		targets = append(targets, wanted{Target: target, kind: records[i].copyKind().GroupKind()})
	}
	return targets, nil
}

// watchObjects starts all the lists before any is waited for. A kind that the hub no longer serves has a nil collection.
func (w *hubWatch) watchObjects(ctx context.Context, records []*record, targets []wanted) (map[schema.GroupVersionKind]*collection[hubObject], error) {
	objects := map[schema.GroupVersionKind]*collection[hubObject]{}
	for _, r := range records {
		objects[r.kind()] = nil
	}
	for _, target := range targets {
		if target.mapping != nil {
			objects[target.mapping.GroupVersionKind] = nil
		}
	}
	for kind := range objects {
		mapping, err := w.mapping(ctx, kind)
		if meta.IsNoMatchError(err) {
			mapping, err = w.mapping(ctx, kind.GroupKind().WithVersion(""))
		}
		if err == nil {
			objects[kind] = mirrorOf(ctx, w.session, scopeOf(mapping, w.query), digestHubObject(mapping.GroupVersionKind))
		} else if !meta.IsNoMatchError(err) {
			return nil, err
		}
	}
	return objects, nil
}

func (w *hubWatch) presentOf(ctx context.Context, snapshot *Snapshot, r *record, objects *collection[hubObject]) (now present, err error) {
	if objects != nil {
		err = objects.await(ctx)
	}
	switch {
	case objects == nil, apierrors.IsNotFound(err):
		// That is no deletion: the engine leaves such copies as they are.
		now.unreadable = fmt.Errorf("the hub no longer serves %s", r.kind().GroupKind())
	case apierrors.IsForbidden(err):
		now.unreadable = fmt.Errorf("you may not list %s", objects.resource)
	case err != nil:
		return now, err
	default:
		now.object = objects.Get(r.Namespace, r.Name)
	}
	now.policyChanged, err = w.policyChanged(ctx, snapshot, r)
	return now, err
}

// around is the namespace to list for the sake of an object in the given one: all at once, if the query is of all.
func (w *hubWatch) around(namespace string) string {
	if w.query.Namespace == "" {
		return ""
	}
	return namespace
}

// policyChanged reports whether the binding's policy has been edited or deleted.
func (w *hubWatch) policyChanged(ctx context.Context, snapshot *Snapshot, r *record) (bool, error) {
	if r.policy == nil {
		return false, nil
	}
	in, namespace := scope{resource: policy.ClusterPropagationPolicies}, ""
	if r.policy.Kind == "PropagationPolicy" {
		in, namespace = scope{resource: policy.PropagationPolicies, namespace: w.around(r.Namespace)}, r.Namespace
	}
	policies := mirrorOf[policyHead](ctx, w.session, in, nil)
	switch err := policies.await(ctx); {
	case apierrors.IsForbidden(err):
		// The policy is someone else's, so no change of this user's can be overlooked.
		snapshot.warn(fmt.Sprintf("you may not list %s, so a change to one shows only once the engine has acted on it", policies.resource.Resource))
		return false, nil
	case err != nil:
		return false, err
	}
	live := policies.Get(namespace, r.policy.Name)
	return live == nil || live.Metadata.Generation != r.policy.Generation, nil
}

// policyHead is what is kept of a policy of any kind.
type policyHead struct {
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		ResourceSelectors []metav1.TypeMeta `json:"resourceSelectors"`
	} `json:"spec"`
}

// addUnbound adds a target's objects that are not yet listed, and reports whether it has any object at all.
func (w *hubWatch) addUnbound(ctx context.Context, snapshot *Snapshot, target wanted, objects *collection[hubObject], listed map[workload.Key]bool) (bool, error) {
	if objects == nil {
		return false, nil
	}
	if err := objects.await(ctx); err != nil {
		return false, err
	}
	exists := false
	for _, object := range objects.All() {
		passedOver := target.implied && object.local || target.Name == "" && object.hubOnly
		if target.Name != "" && target.Name != object.name || passedOver || !w.query.selects(object.labels) {
			continue
		}
		exists = true
		if key := (workload.Key{GroupKind: target.kind, Namespace: object.namespace, Name: object.name}); !listed[key] {
			listed[key] = true
			snapshot.Workloads = append(snapshot.Workloads, unbound(target.mapping.GroupVersionKind, object))
		}
	}
	return exists, nil
}
