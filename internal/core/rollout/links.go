package rollout

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/internal/core/workload"
)

// Group is the parts of one application that one policy stages as one. It is zero for a workload that is in none.
type Group struct {
	Policy, Application string
	// Namespace keeps an object from joining another namespace's rollout by copying its marks.
	Namespace string
}

// Node is how one staged object bears on others.
type Node struct {
	// Copy is the key by which pods name a ConfigMap or Secret, and zero for any other object.
	Copy  workload.Key
	Group Group
	// Uses are the ConfigMaps and Secrets that its copies name, sorted.
	Uses []workload.Key
	// Serves is true for a kind that runs pods all the time.
	Serves bool
	// Idle is true while nothing is written to any cluster.
	Idle bool
}

// IsConfig reports whether copies of a kind are staged with the workloads that use them.
func IsConfig(kind schema.GroupKind) bool {
	return kind.Group == "" && (kind.Kind == "ConfigMap" || kind.Kind == "Secret")
}

// Links says which objects are staged together. One of them, the lead, runs the stages, and the others follow its gates:
// a workload leads the configuration that it uses, and an application is led by one of its parts.
// It is no more than an index of what the objects have declared. The zero value is empty, and it is not safe for concurrent use.
type Links struct {
	nodes map[workload.Key]Node
	// users and sources are by the key of a configuration's copies: who names it, and which hub objects deliver it.
	users, sources map[workload.Key]sets.Set[workload.Key]
	members        map[Group]sets.Set[workload.Key]
	leads          map[Group]workload.Key
}

// Node returns what an object has declared.
func (l *Links) Node(key workload.Key) (Node, bool) {
	node, found := l.nodes[key]
	return node, found
}

// Declare records how an object bears on others, or with nil that it is not staged. It reports whether that is news.
func (l *Links) Declare(key workload.Key, node *Node) (changed bool) {
	old, known := l.nodes[key]
	if node == nil && !known || node != nil && known && old.equal(node) {
		return false
	}
	if l.nodes == nil {
		*l = Links{
			nodes: map[workload.Key]Node{}, users: map[workload.Key]sets.Set[workload.Key]{},
			sources: map[workload.Key]sets.Set[workload.Key]{}, members: map[Group]sets.Set[workload.Key]{}, leads: map[Group]workload.Key{},
		}
	}
	if known {
		l.index(key, &old, false)
		delete(l.nodes, key)
	}
	if node != nil {
		l.nodes[key] = *node
		l.index(key, node, true)
	}
	for _, n := range []Node{old, l.nodes[key]} {
		l.elect(n.Group)
		for _, used := range n.Uses {
			for source := range l.sources[used] {
				l.elect(l.nodes[source].Group)
			}
		}
	}
	return true
}

func (n *Node) equal(other *Node) bool {
	return n.Copy == other.Copy && n.Group == other.Group && n.Serves == other.Serves && n.Idle == other.Idle && slices.Equal(n.Uses, other.Uses)
}

func (l *Links) index(key workload.Key, node *Node, present bool) {
	for _, used := range node.Uses {
		setMember(l.users, used, key, present)
	}
	if IsConfig(node.Copy.GroupKind) {
		setMember(l.sources, node.Copy, key, present)
	}
	if node.Group != (Group{}) {
		setMember(l.members, node.Group, key, present)
	}
}

func setMember[K comparable](index map[K]sets.Set[workload.Key], at K, key workload.Key, present bool) {
	switch {
	case present && index[at] == nil:
		index[at] = sets.New(key)
	case present:
		index[at].Insert(key)
	case index[at].Delete(key).Len() == 0:
		delete(index, at)
	}
}

// rank orders a group's candidates for the lead. Zero is no candidate: an object that follows another cannot lead.
func (l *Links) rank(key workload.Key, group Group) int {
	switch node := l.nodes[key]; {
	case node.Group != group, node.Idle, len(l.users[node.Copy]) > 0:
		return 0
	case IsConfig(node.Copy.GroupKind):
		return 1
	case !node.Serves:
		return 2
	}
	return 3
}

// elect keeps a group's lead unless it is outranked, since a new lead starts an unfinished revision over.
func (l *Links) elect(group Group) {
	if group == (Group{}) {
		return
	}
	lead := l.leads[group]
	for _, key := range slices.SortedFunc(maps.Keys(l.members[group]), workload.CompareKeys) {
		if l.rank(key, group) > l.rank(lead, group) {
			lead = key
		}
	}
	if l.leads[group] = lead; l.rank(lead, group) == 0 {
		delete(l.leads, group)
	}
}

// leadsOf returns the objects whose gates an object is to follow, sorted. It need not have declared itself.
func (l *Links) leadsOf(key, copyKey workload.Key, group Group) []workload.Key {
	if group == (Group{}) && len(l.users[copyKey]) == 0 {
		return nil
	}
	found := sets.New[workload.Key]()
	if lead, led := l.leads[group]; led {
		found.Insert(lead)
	}
	for user := range l.users[copyKey] {
		if group := l.nodes[user].Group; group == (Group{}) {
			found.Insert(user)
		} else if lead, led := l.leads[group]; led {
			found.Insert(lead)
		}
	}
	return sorted(found.Delete(key))
}

// configsOf returns the staged hub objects that an object uses, sorted.
func (l *Links) configsOf(key workload.Key) []workload.Key {
	return sorted(l.addConfigs(sets.New[workload.Key](), key))
}

func (l *Links) addConfigs(found sets.Set[workload.Key], key workload.Key) sets.Set[workload.Key] {
	for _, used := range l.nodes[key].Uses {
		maps.Copy(found, l.sources[used])
	}
	return found
}

// partsOf returns the staged objects that are to follow a lead, sorted. It returns none for an object that is no lead.
func (l *Links) partsOf(key workload.Key) []workload.Key {
	group := l.nodes[key].Group
	if group == (Group{}) {
		return l.configsOf(key)
	}
	found := sets.New[workload.Key]()
	if l.leads[group] == key {
		for member := range l.members[group] {
			l.addConfigs(found.Insert(member), member)
		}
	}
	return sorted(found.Delete(key))
}

// Neighbours returns the objects whose decisions may depend on this one's.
func (l *Links) Neighbours(key workload.Key) []workload.Key {
	node := l.nodes[key]
	found := l.addConfigs(sets.New(l.partsOf(key)...), key).Insert(l.leadsOf(key, node.Copy, node.Group)...)
	maps.Copy(found, l.users[node.Copy])
	return found.Delete(key).UnsortedList()
}

// Peers returns the objects that one is staged with under a policy, which may be nil. complete fills in what Links does not know.
func (l *Links) Peers(subject Subject, policy *Policy, complete func(*Peer)) Peers {
	peers := func(keys []workload.Key) (found []Peer) {
		for _, key := range keys {
			found = append(found, Peer{Key: key, Node: l.nodes[key]})
			complete(&found[len(found)-1])
		}
		return found
	}
	p := Peers{Copy: subject.copyKey(), Group: policy.GroupOf(subject)}
	p.Leads = peers(l.leadsOf(subject.Key, p.Copy, p.Group))
	if _, staged := l.nodes[subject.Key]; staged {
		p.Parts, p.Configs = peers(l.partsOf(subject.Key)), peers(l.configsOf(subject.Key))
	}
	return p
}

func sorted(keys sets.Set[workload.Key]) []workload.Key {
	return slices.SortedFunc(maps.Keys(keys), workload.CompareKeys)
}
