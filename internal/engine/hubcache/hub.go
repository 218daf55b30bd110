// Package hubcache is the engine's view of the API server that users write to: its types, its objects, and the rules that give them meaning.
package hubcache

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// Clients are two ways to one API server.
type Clients struct {
	// JSON reaches any type, and Typed the built-in ones.
	JSON  *kube.Client
	Typed *kubernetes.Clientset
}

// Dial prepares the clients. It sends nothing.
func Dial(config *rest.Config) (Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent, config.ContentType = -1, "muster", runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}
	config.DisableCompression = true
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return Clients{}, err
	}
	var clients Clients
	if clients.JSON, err = kube.NewClient(config, transport); err != nil {
		return Clients{}, err
	}
	clients.Typed, err = kubernetes.NewForConfigAndClient(config, transport)
	return clients, err
}

// Options say how to read a hub, and whom to tell of changes. The callbacks must not block.
type Options struct {
	// Rules are those that do not come from the hub.
	Rules *kinds.Rules
	// ObjectChanged hears of every change to an object of a watched type.
	ObjectChanged func(mirror.Change[Object])
	// KindChanged hears that a kind's definition or rules have changed.
	KindChanged func(schema.GroupKind)
}

// Hub is safe for concurrent use. It only reads.
type Hub struct {
	Clients

	ctx     context.Context //nolint:containedctx // watches start on demand, and must end with the hub
	options Options
	builtIn kube.Types
	crds    *mirror.Mirror[Definition]
	rules   ruleSources
	// subscribers has a func(mirror.Change[Object]) by kind.
	subscribers sync.Map

	mu          sync.RWMutex
	awaited     []func(context.Context) error
	followed    []watched
	fresh       freshness
	definitions map[schema.GroupKind]*Definition
	watches     map[schema.GroupVersionKind]*objectWatch
	ruleSet     *kinds.Rules
	kinds       map[schema.GroupVersionKind]*kinds.Kind

	followsEvery Scope
}

// Open reads the hub's types and rules, and follows them until ctx ends.
func Open(ctx context.Context, clients Clients, options Options) (*Hub, error) {
	h := &Hub{
		Clients: clients, ctx: ctx, options: options, ruleSet: options.Rules, fresh: freshness{asOf: time.Now()},
		definitions: map[schema.GroupKind]*Definition{},
		watches:     map[schema.GroupVersionKind]*objectWatch{},
		kinds:       map[schema.GroupVersionKind]*kinds.Kind{},
	}
	discovered, err := discoverOnce(ctx, clients)
	if err != nil {
		return nil, fmt.Errorf("discover the hub's types: %w", err)
	}
	h.watchDefinitions()
	if err := h.WaitForSync(ctx); err != nil {
		return nil, err
	}
	h.mu.Lock()
	for kind := range h.definitions {
		delete(discovered, kind)
	}
	h.builtIn = discovered
	h.mu.Unlock()

	h.watchRules()
	return h, h.WaitForSync(ctx)
}

// discoverOnce fails unless every built-in group has answered, since nothing would correct the lack of one.
func discoverOnce(ctx context.Context, clients Clients) (kube.Types, error) {
	found, err := kube.DiscoverGroups(ctx, clients.Typed.DiscoveryClient, nil)
	for groupVersion, failure := range found.Failed {
		if scheme.Scheme.IsVersionRegistered(groupVersion) {
			return nil, fmt.Errorf("%s: %w", groupVersion, failure)
		}
	}
	return found.Types, err
}

// StartMirror starts a mirror of the hub that WaitForSync waits for. It is stored in *into before any callback runs.
func StartMirror[T any](h *Hub, into **mirror.Mirror[T], options mirror.Options[T]) {
	options.Heartbeat = Heartbeat
	m := mirror.New(options)
	*into = m
	m.Start(h.ctx, h.JSON)
	h.mu.Lock()
	h.awaited, h.followed = append(h.awaited, m.Wait), append(h.followed, m)
	h.mu.Unlock()
}

// WaitForSync returns once every mirror that was started with StartMirror has read all there is.
func (h *Hub) WaitForSync(ctx context.Context) error {
	for {
		h.mu.Lock()
		awaited := h.awaited
		h.awaited = nil
		h.mu.Unlock()
		if len(awaited) == 0 {
			return nil
		}
		for _, wait := range awaited {
			if err := wait(ctx); err != nil {
				return fmt.Errorf("read the hub: %w", err)
			}
		}
	}
}
