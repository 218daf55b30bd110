package engine

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/internal/core/workload"
)

// dependencies links workloads to the objects that follow them. It is rebuilt at each start; until a user has declared
// its needs again, the dependency's own binding speaks for it, so that a restart removes nothing.
type dependencies struct {
	mu sync.Mutex
	// users are by binding.
	users map[string]*user
	// needed has the users that name an object, or under an empty name those that select its kind by labels.
	needed map[workload.Key]sets.Set[string]
	// followers has, for each user, the dependencies whose bindings name it.
	followers map[string]sets.Set[workload.Key]
	// reached has, for each dependency that has been looked at, the clusters that it has reached.
	reached map[workload.Key]sets.Set[string]
}

// user is a workload that has its dependencies follow it.
type user struct {
	key             workload.Key
	needs           []need
	clusters        []string
	adopt, preserve bool
	// settled is true once it is Healthy with these needs. Until then old pods may still use what it named before.
	settled bool
}

// need is an object, or without a name all of a kind that the selector matches.
type need struct {
	workload.Key
	selector labels.Selector
}

func (u *user) wants(key workload.Key, objectLabels labels.Set) bool {
	return slices.ContainsFunc(u.needs, func(n need) bool {
		return n.Key == key || n.Key == unnamed(key) && n.selector != nil && n.selector.Matches(objectLabels)
	})
}

func unnamed(key workload.Key) workload.Key {
	key.Name = ""
	return key
}

func link[K, V comparable](index *map[K]sets.Set[V], key K, value V) {
	if *index == nil {
		*index = map[K]sets.Set[V]{}
	}
	if (*index)[key] == nil {
		(*index)[key] = sets.New[V]()
	}
	(*index)[key].Insert(value)
}

func unlink[K, V comparable](index map[K]sets.Set[V], key K, value V) {
	if index[key].Delete(value).Len() == 0 {
		delete(index, key)
	}
}

// declare records what a binding's workload needs, or with nil that it needs nothing any more. It reports whether that is news.
func (d *dependencies) declare(id string, u *user, wake func(...workload.Key)) (changed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	old := d.users[id]
	if old != nil && u != nil {
		if u.settled = old.settled; reflect.DeepEqual(old, u) {
			return false
		}
		u.settled = old.settled && reflect.DeepEqual(old.needs, u.needs)
	}
	if old != nil {
		for _, n := range old.needs {
			unlink(d.needed, n.Key, id)
		}
	}
	if d.users == nil {
		d.users = map[string]*user{}
	}
	if d.users[id] = u; u == nil {
		delete(d.users, id)
	} else {
		for _, n := range u.needs {
			link(&d.needed, n.Key, id)
		}
	}
	wake(d.followers[id].UnsortedList()...)
	return true
}

// moved notes the clusters that a workload's binding now names. Its dependencies leave a cluster only after it has.
func (d *dependencies) moved(id string, clusters []string, wake func(...workload.Key)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if u := d.users[id]; u != nil {
		u.clusters = clusters
	}
	wake(d.followers[id].UnsortedList()...)
}

// settle lets the objects go that a workload, now Healthy, no longer names.
func (d *dependencies) settle(id string, wake func(...workload.Key)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if u := d.users[id]; u != nil && !u.settled {
		u.settled = true
		wake(d.followers[id].UnsortedList()...)
	}
}

// followersOf returns the dependencies whose bindings name a binding.
func (d *dependencies) followersOf(id string) []workload.Key {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.followers[id].UnsortedList()
}

// isFollowed reports whether a workload has dependencies that it must speak for.
func (d *dependencies) isFollowed(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.users[id] != nil || d.followers[id] != nil
}

// claim returns the users of an object: those that need it now, and those recorded that have not yet let it go.
// A user that has not declared its needs since the start is nil.
func (d *dependencies) claim(key workload.Key, objectLabels labels.Set, recorded []string, exists func(id string) bool) map[string]*user {
	d.mu.Lock()
	defer d.mu.Unlock()
	users := map[string]*user{}
	for id := range d.needed[key].Union(d.needed[unnamed(key)]) {
		if u := d.users[id]; u.wants(key, objectLabels) {
			users[id] = new(*u)
		}
	}
	for _, id := range recorded {
		switch u := d.users[id]; {
		case users[id] != nil:
		case u == nil && exists(id):
			users[id] = nil
		case u != nil && !u.settled:
			users[id] = new(*u)
		default:
			unlink(d.followers, id, key)
		}
	}
	for id := range maps.Keys(users) {
		link(&d.followers, id, key)
	}
	return users
}

// arrived records how far an object has come in each cluster, and wakes the users that may be waiting for it.
// One that cannot be delivered holds nobody up: the member may have its own.
func (d *dependencies) arrived(key workload.Key, observations []workload.Observation, wake func(...workload.Key)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	waiting := d.needed[key].Union(d.needed[unnamed(key)])
	if len(waiting) == 0 || observations == nil {
		delete(d.reached, key)
	} else {
		reached := sets.New[string]()
		for _, o := range observations {
			if o.Target && o.Delivery != workload.Applying {
				reached.Insert(o.Cluster)
			}
		}
		if reached.Equal(d.reached[key]) {
			return
		}
		if d.reached == nil {
			d.reached = map[workload.Key]sets.Set[string]{}
		}
		d.reached[key] = reached
	}
	var keys []workload.Key
	for id := range waiting {
		keys = append(keys, d.users[id].key)
	}
	wake(keys...)
}

// awaited returns one of the objects that has yet to reach a cluster, if any has.
func (d *dependencies) awaited(keys []workload.Key, cluster string) (workload.Key, bool) {
	if len(keys) == 0 {
		return workload.Key{}, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range keys {
		if !d.reached[key].Has(cluster) {
			return key, true
		}
	}
	return workload.Key{}, false
}
