// Package fleet turns registrations, of either dialect, into connected members, and reports back how each is doing.
package fleet

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube/mirror"
)

// Member is one cluster of the fleet at one moment.
type Member struct {
	*workload.Cluster
	// Link is the connection, and Status what it knew at that moment.
	Link   *member.Member
	Status *member.Status
	// LastSeen is when a silent member last answered, as far as any hub process knew.
	LastSeen time.Time

	holder *Registration
}

// Secret names the member's credential.
func (m *Member) Secret() types.NamespacedName { return m.holder.Secret }

// Snapshot is the fleet at one moment. It is immutable.
type Snapshot struct {
	// Clusters are sorted by name.
	Clusters []*workload.Cluster
	entries  map[string]*Member
}

// Member returns the member of that name, or nil.
func (s *Snapshot) Member(name string) *Member { return s.entries[name] }

// IsCredential reports whether a Secret is some member's.
func (s *Snapshot) IsCredential(secret types.NamespacedName) bool {
	for _, m := range s.entries {
		if m.holder.Secret == secret {
			return true
		}
	}
	return false
}

// Fleet is safe for concurrent use.
type Fleet struct {
	hub     hubcache.Clients
	options member.Options
	changed func(old, now *Member)
	means   Means
	queue   workqueue.TypedRateLimitingInterface[string]

	snapshot      atomic.Pointer[Snapshot]
	wantsCapacity atomic.Bool

	mu            sync.Mutex
	registrations map[string]map[string]*Registration // by name, then kind
	connections   map[*member.Member]*connection
	secrets       map[string]*mirror.Mirror[credential]
}

// New returns an empty fleet. changed hears of each member that comes (old is nil), changes or goes (now is nil).
func New(clients hubcache.Clients, options member.Options, changed func(old, now *Member)) *Fleet {
	f := &Fleet{
		hub: clients, options: options, changed: changed,
		queue:         workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](20*time.Millisecond, 10*time.Second)),
		registrations: map[string]map[string]*Registration{},
		connections:   map[*member.Member]*connection{},
		secrets:       map[string]*mirror.Mirror[credential]{},
	}
	f.snapshot.Store(&Snapshot{})
	return f
}

// Snapshot returns the fleet as it is now.
func (f *Fleet) Snapshot() *Snapshot { return f.snapshot.Load() }

// Register takes in an object of the given kind that registers a member, or with nil its deletion.
// The snapshot shows it on return.
func (f *Fleet) Register(kind, name string, registration *Registration) {
	f.mu.Lock()
	if f.registrations[name] == nil {
		f.registrations[name] = map[string]*Registration{}
	}
	if f.registrations[name][kind] = registration; registration == nil {
		delete(f.registrations[name], kind)
	}
	if len(f.registrations[name]) == 0 {
		delete(f.registrations, name)
	}
	f.mu.Unlock()
	f.Refresh(name)
}

// Assume returns a fleet that stands still and connects to nothing, in which a member's registration has been edited.
func (f *Fleet) Assume(edited *Registration) *Fleet {
	assumed, snapshot := &Fleet{}, f.Snapshot()
	if old := snapshot.Member(edited.Name); old != nil {
		snapshot = snapshot.with(edited.Name, f.describe(edited, old))
	}
	assumed.snapshot.Store(snapshot)
	return assumed
}

// WantCapacity says whether some policy places by free capacity.
func (f *Fleet) WantCapacity(wanted bool) {
	if f.wantsCapacity.Swap(wanted) != wanted {
		for name := range f.Snapshot().entries {
			f.queue.Add(name)
		}
	}
}

// Refresh brings the snapshot, and soon the registration's status, up to date with a member.
func (f *Fleet) Refresh(name string) {
	f.mu.Lock()
	before := f.Snapshot()
	old, now := before.entries[name], (*Member)(nil)
	if claims := f.registeredKinds(name); len(claims) > 0 {
		now = f.describe(f.registrations[name][claims[0]], old)
	}
	if old != nil || now != nil {
		f.snapshot.Store(before.with(name, now))
	}
	if old != nil && now == nil {
		delete(f.connections, old.Link)
		go old.Link.Close()
	}
	f.mu.Unlock()

	if old != now && (old == nil || now == nil || old.Status != now.Status || old.holder.Secret != now.holder.Secret || !reflect.DeepEqual(old.Cluster, now.Cluster)) {
		f.changed(old, now)
	}
	f.queue.Add(name)
}

// registeredKinds returns the kinds that register a name, the one that holds it first.
func (f *Fleet) registeredKinds(name string) []string {
	byKind := f.registrations[name]
	return slices.SortedFunc(maps.Keys(byKind), func(a, b string) int {
		return cmp.Or(byKind[a].Created.Compare(byKind[b].Created), cmp.Compare(a, b))
	})
}

func (f *Fleet) describe(r *Registration, old *Member) *Member {
	m := &Member{Cluster: new(r.Cluster), holder: r}
	if old != nil {
		m.Link = old.Link
	} else {
		m.Link = member.New(r.Name, f.options)
	}
	m.Status = m.Link.Status()
	m.Evacuating, m.Cordoned = r.Annotations[muster.EvacuateAnnotation] == "true", r.Annotations[muster.CordonAnnotation] != ""
	if m.Status.Capacity != nil {
		m.Free = member.Free(&m.Status.Capacity.Resources)
	}

	stored := r.Stored
	switch {
	case m.Status.Ready:
		return m
	case old != nil && !old.Ready():
		m.NotReadySince = old.NotReadySince
	case old == nil && stored.Ready.Status == metav1.ConditionFalse:
		m.NotReadySince = stored.Ready.LastTransitionTime.Time
	case m.Status.Silence != nil:
		m.NotReadySince = time.Now().Truncate(time.Second)
	}
	if m.Status.Silence != nil && !m.Status.Silence.LastSeen.IsZero() {
		m.LastSeen = m.Status.Silence.LastSeen.Truncate(time.Second)
	} else if stored.LastSeen != nil {
		m.LastSeen = stored.LastSeen.Time
	}
	return m
}

func (s *Snapshot) with(name string, m *Member) *Snapshot {
	next := &Snapshot{entries: map[string]*Member{}, Clusters: slices.Clone(s.Clusters)}
	maps.Copy(next.entries, s.entries)
	at, found := slices.BinarySearchFunc(next.Clusters, name, func(c *workload.Cluster, name string) int { return cmp.Compare(c.Name, name) })
	if found {
		next.Clusters = slices.Delete(next.Clusters, at, at+1)
		delete(next.entries, name)
	}
	if m != nil {
		next.Clusters, next.entries[name] = slices.Insert(next.Clusters, at, m.Cluster), m
	}
	return next
}
