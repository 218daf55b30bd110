package member

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// Host is what a member needs from the engine. Only HubState may block.
type Host interface {
	// Kind returns what objects of a kind mean. The pointer stays the same until the rules change.
	Kind(schema.GroupVersionKind) *kinds.Kind
	// Claims reports whether the named binding names the cluster.
	Claims(binding, cluster string) bool
	// Recorded returns what the named binding last said of the cluster, or nil.
	Recorded(binding, cluster string) *work.ClusterStatus
	// Leaves reports whether the named binding's copy is on its way out of the cluster.
	Leaves(binding, cluster string) bool
	// CopyKinds returns the kinds that the hub delivers to a namespace.
	CopyKinds(namespace string) []schema.GroupKind
	// Namespace returns what a namespace that is made on demand is to be like in a cluster, and whether the hub has one of that name.
	Namespace(name, cluster string) (want delivery.Namespace, onHub bool)
	// Suspended reports whether the hub was last seen to forbid all writes.
	Suspended() bool
	// HubState reads from the hub what may stop the deletion of a binding's copy, which was made from the source object.
	HubState(ctx context.Context, binding string, source types.UID) (decide.HubState, error)
	// CopyChanged hears that a binding's copy, or a write to it, has news.
	CopyChanged(binding string)
	// KindChanged hears that all the member's copies of a kind have news.
	KindChanged(cluster string, kind schema.GroupKind)
	// MemberChanged hears of a change to the member's Status.
	MemberChanged(cluster string)
}

// Options are the same for every member.
type Options struct {
	// Hub is the hub's identity.
	Hub string
	// SilenceAfter is the longest that a member can stop answering before its copies read Unknown.
	SilenceAfter time.Duration
	Host         Host
}

// Access is how to reach a member, or why there is no way.
type Access struct {
	Config *rest.Config
	// Namespaces are the only ones that the credential may use; nil is the whole cluster.
	Namespaces []string
	// Problem is set instead of Config.
	Problem *workload.Silence
}

// Status is what is known of a member. With neither Ready nor Silence it has not yet had the time to answer.
type Status struct {
	// Trying is true until the present address and credential have had their first answer, or failed to get one.
	Trying  bool
	Ready   bool
	Silence *workload.Silence
	Version string
	// Types is nil until the member has answered, and outlives a silence.
	Types kube.Types
	// Undiscovered are the group versions whose discovery failed last time. A type's absence from Types proves nothing in them.
	Undiscovered []schema.GroupVersion
	// Capacity is nil unless it is wanted and has been gathered.
	Capacity *Capacity
	// Forbidden names those of pods, events, replicasets and jobs that may not be listed. It is nil until that has been tried.
	Forbidden []string
}

// Member is safe for concurrent use.
type Member struct {
	name    string
	options Options
	session atomic.Pointer[session] // nil unless the member is ready
	status  atomic.Pointer[Status]

	wantsCapacity atomic.Bool
	history       history

	mu   sync.Mutex
	stop func() // ends the present connection, and waits for that
}

// New returns a member that has yet to be connected.
func New(name string, options Options) *Member {
	m := &Member{name: name, options: options, stop: func() {}}
	m.status.Store(&Status{Trying: true})
	return m
}

// Connect starts to use a new address or credential, until ctx ends.
func (m *Member) Connect(ctx context.Context, access Access) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop()
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	m.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		m.update(func(status *Status) { status.Trying = true })
		m.stayConnected(ctx, access)
	}()
}

// Close ends all requests to the member.
func (m *Member) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop()
}

// Status returns what is known of the member. Callers must not change it.
func (m *Member) Status() *Status { return m.status.Load() }

// Presence says whether the member serves exactly that version of a kind.
func (m *Member) Presence(kind schema.GroupVersionKind) muster.Presence {
	return m.Status().Presence(kind)
}

func (m *Member) update(change func(*Status)) {
	for {
		old := m.status.Load()
		status := *old
		change(&status)
		if m.status.CompareAndSwap(old, &status) {
			m.options.Host.MemberChanged(m.name)
			return
		}
	}
}
