package engine

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/decide"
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
	// follows is the reverse of followers.
	follows map[workload.Key]sets.Set[string]
	// reached has, for each dependency that has been looked at, the clusters that it has reached.
	reached map[workload.Key]sets.Set[string]
}

// user is a workload that has its dependencies follow it. Its NamesIn is left to each dependency to find in needs.
type user struct {
	decide.User
	key   workload.Key
	needs []need
}

// need is an object, or without a name all of a kind that the selector matches, and the clusters whose copies name it.
type need struct {
	workload.Key
	selector labels.Selector
	clusters []string
}

// seenBy returns the user as an object sees it.
func (u *user) seenBy(key workload.Key, objectLabels labels.Set) decide.User {
	seen := u.User
	for _, n := range u.needs {
		if n.Key == key || n.Key == unnamed(key) && n.selector != nil && n.selector.Matches(objectLabels) {
			seen.NamesIn = append(seen.NamesIn, n.clusters...)
		}
	}
	return seen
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
	if old != nil && reflect.DeepEqual(old, u) {
		return false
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

// update takes in what a user's newly written binding says. Its dependencies leave a cluster only after it has, or is Healthy without them.
func (d *dependencies) update(id string, now func() decide.User, wake func(...workload.Key)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	u := d.users[id]
	if u == nil {
		return
	}
	if latest := now(); !reflect.DeepEqual(u.User, latest) {
		u.User = latest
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

// usersOf returns, by name, the users that name an object and those that its binding records.
// For those that have not declared their needs since the start it goes by their bindings, and returns their keys.
func (d *dependencies) usersOf(key workload.Key, objectLabels labels.Set, recorded []string, bindingOf func(id string) *work.ResourceBinding,
) (users []decide.User, undeclared []workload.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.follows[key]
	d.unfollow(key)
	for _, id := range sets.List(d.needed[key].Union(d.needed[unnamed(key)]).Insert(recorded...)) {
		if u := d.users[id]; u != nil {
			seen := u.seenBy(key, objectLabels)
			if len(seen.NamesIn) == 0 && !slices.Contains(recorded, id) {
				continue
			}
			users = append(users, seen)
		} else if b := bindingOf(id); b != nil {
			users = append(users, decide.UserOf(b))
			if !before.Has(id) {
				undeclared = append(undeclared, workload.KeyOfBinding(b))
			}
		} else {
			continue
		}
		link(&d.followers, id, key)
		link(&d.follows, key, id)
	}
	return users, undeclared
}

// forget drops all that is known of a dependency.
func (d *dependencies) forget(key workload.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unfollow(key)
}

func (d *dependencies) unfollow(key workload.Key) {
	for id := range d.follows[key] {
		unlink(d.followers, id, key)
	}
	delete(d.follows, key)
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
