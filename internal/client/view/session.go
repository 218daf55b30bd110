package view

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

const (
	// refreshInterval is the longest time between snapshots, and coalesceInterval the shortest.
	refreshInterval  = 500 * time.Millisecond
	coalesceInterval = 100 * time.Millisecond
	// rediscoverInterval limits how often a type that is not found is looked for again. It grows to the longest.
	rediscoverInterval        = 3 * time.Second
	longestRediscoverInterval = 30 * time.Second
	watchHeartbeat            = 5 * time.Second
)

// session is one watch's connection to one API server. It mirrors whatever it is asked for, from the first time
// that it is asked, so that a snapshot is written as if from plain reads. Only one goroutine may use it.
type session struct {
	config    *rest.Config
	host      string
	timeout   time.Duration
	client    *kube.Client
	discovery discovery.CachedDiscoveryInterfaceWithContext
	mapper    meta.RESTMapperWithContext
	// discovered is when the mapper last forgot what it knew, and patience how long it now remembers.
	discovered   time.Time
	discoveryTTL time.Duration
	mirrors      map[scope]any
	changed      signal
}

func newSession(config *rest.Config, timeout time.Duration) (*session, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client, err := kube.NewClient(config, transport)
	if err != nil {
		return nil, err
	}
	direct, err := discovery.NewDiscoveryClientForConfigAndClient(config, &http.Client{Transport: transport.Transport, Timeout: 3 * timeout})
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClientWithContext(direct)
	return &session{
		config: config, host: config.Host, timeout: timeout, client: client, discovery: cached, discovered: time.Now(), discoveryTTL: rediscoverInterval,
		mapper:  restmapper.NewShortcutExpanderWithContext(restmapper.NewDeferredDiscoveryRESTMapperWithContext(cached), cached, nil),
		mirrors: map[scope]any{}, changed: newSignal(),
	}, nil
}

// resolve finds the type that a user means, as kubectl does.
func (s *session) resolve(ctx context.Context, name string) (*meta.RESTMapping, error) {
	return s.lookUp(ctx, func() (*meta.RESTMapping, error) {
		versioned, unversioned := schema.ParseResourceArg(strings.ToLower(name))
		kind, err := s.mapper.KindForWithContext(ctx, unversioned.WithVersion(""))
		if err != nil && versioned != nil {
			kind, err = s.mapper.KindForWithContext(ctx, *versioned)
		}
		if err != nil {
			return nil, err
		}
		return s.mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	})
}

// mapping finds a kind, in the server's preferred version if it names none.
func (s *session) mapping(ctx context.Context, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	return s.lookUp(ctx, func() (*meta.RESTMapping, error) {
		return s.mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	})
}

func (s *session) lookUp(ctx context.Context, find func() (*meta.RESTMapping, error)) (*meta.RESTMapping, error) {
	found, err := find()
	if meta.IsNoMatchError(err) && s.rediscover(ctx) {
		return find()
	}
	return found, err
}

// rediscover forgets the server's types unless they are fresh, and reports whether it did.
func (s *session) rediscover(ctx context.Context) bool {
	if time.Since(s.discovered) < s.discoveryTTL {
		return false
	}
	meta.MaybeResetRESTMapperWithContext(ctx, s.mapper)
	s.discovered, s.discoveryTTL = time.Now(), min(2*s.discoveryTTL, longestRediscoverInterval)
	return true
}

// scope is the objects that one mirror holds.
type scope struct {
	resource                  schema.GroupVersionResource
	namespace, fields, labels string
	metadataOnly              bool
	listFields                string
}

func scopeOf(mapping *meta.RESTMapping, query Query) scope {
	in := scope{resource: mapping.Resource, fields: query.fieldSelector()}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		in.namespace = query.Namespace
	}
	return in
}

func nameIs(name string) string { return fields.OneTermEqualSelector("metadata.name", name).String() }

// collection is a mirror that can be waited for.
type collection[T any] struct {
	*mirror.Mirror[T]
	resource schema.GroupResource
	answered chan struct{}
}

// mirrorOf returns the scope's mirror, which it starts if need be, to run until ctx ends. A nil digest decodes into T.
func mirrorOf[T any](ctx context.Context, s *session, in scope, digest func(json.RawMessage) (*T, error)) *collection[T] {
	key := in
	key.fields += fmt.Sprintf(" as %T", digest)
	if known, ok := s.mirrors[key].(*collection[T]); ok {
		return known
	}
	c := &collection[T]{resource: in.resource.GroupResource(), answered: make(chan struct{})}
	answer := sync.OnceFunc(func() { close(c.answered) })
	c.Mirror = mirror.Start(ctx, s.client, mirror.Options[T]{
		Resource: in.resource, Namespaces: []string{in.namespace}, FieldSelector: in.fields, LabelSelector: in.labels,
		MetadataOnly: in.metadataOnly, ListFields: in.listFields, Heartbeat: watchHeartbeat, Digest: digest,
		Changed:       func(mirror.Change[T]) { s.changed.raise() },
		HealthChanged: func() { answer(); s.changed.raise() },
	})
	s.mirrors[key] = c
	return c
}

// await waits for the first list, and says why the collection is not current. The first list counts as current
// whether or not a watch follows, so that a single read needs only the right to list.
func (c *collection[T]) await(ctx context.Context) error {
	select {
	case <-c.answered:
	case <-ctx.Done():
		return ctx.Err()
	}
	health := c.Health()
	if health.Err == nil || health.Synced && apierrors.IsForbidden(health.Err) && time.Since(health.HeardAt) < rediscoverInterval {
		return nil
	}
	return fmt.Errorf("list %s: %w", c.resource, health.Err)
}

// awaitWithin is await, which gives up on a first list that has made no progress for that long.
func (c *collection[T]) awaitWithin(ctx context.Context, patience time.Duration) error {
	for {
		select {
		case <-c.answered:
			return c.await(ctx)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(coalesceInterval):
			if time.Since(c.Health().HeardAt) > patience {
				return fmt.Errorf("list %s: no answer in %s", c.resource, patience)
			}
		}
	}
}

// signal wakes one waiter, however often it is raised meanwhile.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// next waits until another snapshot is due, and reports whether ctx is still alive.
func (s signal) next(ctx context.Context) bool {
	soonest := time.After(coalesceInterval)
	select {
	case <-s:
	case <-time.After(refreshInterval):
	case <-ctx.Done():
	}
	select {
	case <-soonest:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
