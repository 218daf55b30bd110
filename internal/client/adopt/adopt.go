// Package adopt brings an object that runs in a member under the hub, without changing what runs.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"muster.dev/muster/internal/client/plan"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
)

// fieldManager is not the engine's, so that the hub takes the fields for a user's.
const fieldManager = "muster-adopt"

// Options say what to adopt.
type Options struct {
	plan.Options
	// Type is as kubectl takes it, such as "deploy".
	Type, Name, Cluster string
	// Member, unless nil, reaches the cluster instead of the hub's stored credential.
	Member *rest.Config
	// Force takes an object that bears the marks of another tool.
	Force bool
}

// Adoption is one that has been checked, and has written nothing yet.
type Adoption struct {
	// Key is that of the hub object.
	Key workload.Key
	// Notes are what the user should know of it.
	Notes []string

	options     Options
	clients     hubcache.Clients
	hub, member dynamic.Interface
	resource    schema.GroupVersionResource
	// namespace and policy are nil when the hub has what is needed.
	namespace, policy, object *step
}

// step is an object to create on the hub.
type step struct {
	*unstructured.Unstructured
	resource schema.GroupVersionResource
}

// Prepare reads the running object, and makes sure that adopting it would leave it as and where it is.
func Prepare(ctx context.Context, o Options) (_ *Adoption, err error) {
	a := &Adoption{options: o}
	member, err := a.connect(ctx)
	if err == nil {
		err = a.identify(ctx)
	}
	if err != nil {
		return nil, err
	}
	switch _, err := a.hub.Resource(a.resource).Namespace(a.Key.Namespace).Get(ctx, o.Name, metav1.GetOptions{}); {
	case err == nil:
		return nil, fmt.Errorf("the hub has %s already; to take over the one in %s, have its policy select that cluster with conflictResolution: Overwrite", a.Key, o.Cluster)
	case !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("look for %s on the hub: %w", a.Key, err)
	}
	running, err := a.member.Resource(a.resource).Namespace(a.Key.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s in %s: %w", a.Key, o.Cluster, err)
	}
	if err := a.checkOwner(ctx, running); err != nil {
		return nil, fmt.Errorf("%s in %s %w", a.Key, o.Cluster, err)
	}

	a.object = &step{authored(running), a.resource}
	if err := errors.Join(a.addNamespace(ctx), a.addPolicy(ctx, member.Cluster)); err != nil {
		return nil, err
	}
	a.noteAutoscaler(ctx)
	return a, a.checkOutcome(ctx)
}

func (a *Adoption) connect(ctx context.Context) (_ *fleet.Member, err error) {
	o := a.options
	members, err := plan.Fleet(ctx, o.Options)
	if err != nil {
		return nil, err
	}
	member := members.Member(o.Cluster)
	if member == nil {
		return nil, fmt.Errorf("no member is named %q; `muster clusters` lists them", o.Cluster)
	}
	if a.clients, err = hubcache.Dial(o.Hub); err != nil {
		return nil, err
	}
	if o.Member == nil {
		if o.Member, err = member.Config(ctx, a.clients); err != nil {
			return nil, fmt.Errorf("cannot use the hub's credential for %s: %w; give your own with --cluster-kubeconfig or --cluster-context", o.Cluster, err)
		}
	}
	o.Member.Timeout = o.Hub.Timeout
	if a.hub, err = dynamic.NewForConfig(o.Hub); err == nil {
		a.member, err = dynamic.NewForConfig(o.Member)
	}
	if err == nil && a.options.Member != nil {
		err = a.checkSameCluster(ctx)
	}
	return member, err
}

// identify finds the type that the user means, as kubectl does.
func (a *Adoption) identify(ctx context.Context) error {
	o, types := a.options, memory.NewMemCacheClientWithContext(a.clients.Typed.DiscoveryClient)
	mapper := restmapper.NewShortcutExpanderWithContext(restmapper.NewDeferredDiscoveryRESTMapperWithContext(types), types, nil)
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(o.Type))
	kind, err := mapper.KindForWithContext(ctx, unversioned.WithVersion(""))
	if err != nil && versioned != nil {
		kind, err = mapper.KindForWithContext(ctx, *versioned)
	}
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the hub has no type %q; for a custom kind, apply its CustomResourceDefinition there first", o.Type)
	}
	if err != nil {
		return err
	}
	mapping, err := mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	a.resource, a.Key = mapping.Resource, workload.Key{GroupKind: kind.GroupKind(), Name: o.Name}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		a.Key.Namespace = o.Namespace
	}
	return nil
}

// steps are in the order of their creation. An object that came before its policy could be taken by another, and sent elsewhere.
func (a *Adoption) steps() []*step {
	return slices.DeleteFunc([]*step{a.namespace, a.policy, a.object}, func(s *step) bool { return s == nil })
}

// Manifests are what Create makes on the hub, in order.
func (a *Adoption) Manifests() (manifests []*unstructured.Unstructured) {
	for _, s := range a.steps() {
		manifests = append(manifests, s.Unstructured)
	}
	return manifests
}

// Create creates the manifests. If it fails, the member is untouched, and it can be run again.
func (a *Adoption) Create(ctx context.Context, progress func(string)) error {
	// The engine hears of policies and of objects by separate watches, and acknowledges no policy.
	const headStart = time.Second
	for _, s := range a.steps() {
		key := workload.KeyOf(s.Unstructured)
		if _, err := a.hub.Resource(s.resource).Namespace(key.Namespace).Create(ctx, s.Unstructured, metav1.CreateOptions{FieldManager: fieldManager}); err != nil {
			return fmt.Errorf("create %s on the hub: %w", key, err)
		}
		if progress("created " + key.String() + " on the hub"); s == a.policy {
			time.Sleep(headStart)
		}
	}
	return nil
}
