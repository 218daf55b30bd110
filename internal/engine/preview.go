package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/forecast"
	"muster.dev/muster/internal/engine/hubcache"
)

// standbyLife is how long a replica that does not lead keeps its view of the hub after an edit, for the edits that follow.
const standbyLife = 2 * time.Minute

// Previewer tells admission what an edit would remove, and what a policy has promised. Its zero value is ready for Options.
type Previewer struct {
	mu sync.Mutex
	// open starts an engine that only reads. It is nil until Run has set the hub up.
	open    func() *standby
	leader  *engine
	standby *standby
	full    atomic.Pointer[string]
}

// standby is the view of a process that does not lead.
type standby struct {
	engine *engine
	// ready is closed once the hub is read, or err is set.
	ready  chan struct{}
	err    error
	stop   context.CancelFunc
	expiry *time.Timer
}

// connect lets the previewer read the hub, until ctx ends.
func (p *Previewer) connect(ctx context.Context, clients hubcache.Clients, options Options) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = func() *standby {
		ctx, stop := context.WithCancel(ctx)
		s := &standby{engine: newEngine(ctx, clients, options, newBacklog()), ready: make(chan struct{}), stop: stop}
		go func() {
			defer close(s.ready)
			if s.err = s.engine.watchHub(ctx, clients); s.err == nil {
				s.engine.hub.WaitForObjects(ctx)
			}
		}()
		return s
	}
}

// use has previews go by a leader's caches, or with nil by their own.
func (p *Previewer) use(leader *engine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leader = leader
}

func (p *Previewer) engine(ctx context.Context) (*engine, error) {
	p.mu.Lock()
	if leader := p.leader; leader != nil || p.open == nil {
		p.mu.Unlock()
		if leader == nil {
			return nil, errors.New("the hub is starting")
		}
		return leader, nil
	}
	if p.standby == nil || !p.standby.expiry.Reset(standbyLife) {
		p.standby = p.open()
		p.standby.expiry = time.AfterFunc(standbyLife, p.standby.stop)
	}
	s := p.standby
	p.mu.Unlock()

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.ready:
	}
	if s.err != nil {
		s.expiry.Stop()
		s.stop()
	}
	return s.engine, s.err
}

// Removals returns the copies that an edit would take out of use.
func (p *Previewer) Removals(ctx context.Context, edit dialect.Edit) (forecast.Removals, error) {
	e, err := p.engine(ctx)
	if err != nil {
		return forecast.Removals{}, err
	}
	world, keys := e.worldAfter(edit)
	if len(keys) == 0 {
		return forecast.Removals{}, nil
	}
	outcomes, err := world.Decide(ctx, keys)
	return forecast.RemovalsOf(outcomes), err
}

// Promised returns the bindings whose copies a stored policy promises to preserve, and that do not say so yet.
func (p *Previewer) Promised(ctx context.Context, policy dialect.Edit) (unaware []*work.ResourceBinding, err error) {
	e, err := p.engine(ctx)
	if err != nil {
		return nil, err
	}
	world, _ := e.worldAfter(policy)
	for key, b := range world.Bindings {
		if b.Spec.PreserveResourcesOnDeletion {
			continue
		}
		held := b.Spec.Policy != nil && b.Spec.Policy.Kind == policy.Kind.Kind && b.Spec.Policy.Name == policy.Name
		d, object := dialect.Owner(world.Dialects, key.GroupKind), e.lastKnown(key)
		// The policy may have taken the object over without the binding saying that either.
		if held || object != nil && d != nil && d.Finalizer() == "" && d.Resolve(object, b).Preserve {
			unaware = append(unaware, b)
		}
	}
	return unaware, nil
}

// worldAfter returns the hub as if it had stored an edit, and the workloads that this may affect.
func (e *engine) worldAfter(edit dialect.Edit) (*forecast.World, []workload.Key) {
	members, affects := e.fleet, func(*hubcache.Object) bool { return false }
	for _, d := range e.dialects {
		if registration := d.Registration(edit); registration != nil {
			members, affects = members.Assume(registration), func(*hubcache.Object) bool { return true }
		}
	}
	bindings := e.bindings.all()
	if editsNamespace(edit) {
		bindings, affects = e.bindings.namespaced.In(edit.Name), func(*hubcache.Object) bool { return true }
	} else if members == e.fleet && edit.Namespace != "" {
		bindings = e.bindings.namespaced.In(edit.Namespace)
	}
	world := &forecast.World{
		Hub: e.hub, Members: forecast.MembersOf(members.Snapshot()), Bindings: make(map[workload.Key]*work.ResourceBinding, len(bindings)),
		RolloutPolicy: e.rollouts.policyFor, Revision: e.rollouts.load, Limit: e.limitsAfter(edit), Now: time.Now(),
	}
	for _, d := range e.dialects {
		assumed, own := d.Assume(edit, members)
		world.Dialects = append(world.Dialects, assumed)
		if own != nil {
			affects = own
		}
	}

	var keys []workload.Key
	for _, b := range bindings {
		key := workload.KeyOfBinding(b)
		world.Bindings[key] = b
		if object := e.hub.Any(key); object != nil && affects(object) {
			keys = append(keys, key)
		}
	}
	return world, keys
}
