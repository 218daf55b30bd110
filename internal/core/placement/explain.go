package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// namesShown is the most clusters that are named for one reason.
const namesShown = 10

// reason completes a sentence about one cluster, or several.
type reason struct{ one, many string }

var (
	unselected        = &reason{"does not match the selector", "do not match the selector"}
	unregistered      = &reason{"is not registered", "are not registered"}
	evacuating        = &reason{"is being evacuated", "are being evacuated"}
	pastLimit         = &reason{"is not allowed for the namespace", "are not allowed for the namespace"}
	isCordoned        = &reason{"is cordoned", "are cordoned"}
	wasDrained        = &reason{"has been drained", "have been drained"}
	tainted           = &reason{"has a taint that is not tolerated", "have a taint that is not tolerated"}
	notReady          = &reason{"is not ready", "are not ready"}
	typesUnknown      = &reason{"has not answered yet", "have not answered yet"}
	lacksType         = &reason{"lacks the type", "lack the type"}
	failed            = &reason{"has failed to run it", "have failed to run it"}
	zeroWeight        = &reason{"has no weight", "have no weight"}
	capacityUnknown   = &reason{"has not reported its free capacity", "have not reported their free capacity"}
	noCapacity        = &reason{"has no room", "have no room"}
	tooLittleCapacity = &reason{"has too little room", "have too little room between them"}
	ungrouped         = &reason{"lacks the field or label to spread by", "lack the field or label to spread by"}
	unspreadable      = &reason{"cannot meet all the spread constraints at once", "cannot meet all the spread constraints at once"}
	beyondMaxGroups   = &reason{"is beyond maxGroups", "are beyond maxGroups"}
	zeroShare         = &reason{"gets no replicas", "get no replicas"}
	otherGroup        = &reason{"is in another group", "are in another group"}
	late              = &reason{"came after the work had started", "came after the work had started"}
)

// explain notes why some slots would be no targets, unless they have a fault to show for it.
func explain(slots []*slot, why *reason) {
	for _, s := range slots {
		if s.eligibility == schedulable {
			s.why = why
		}
	}
}

// passedOver groups the clusters that are no targets by reason, the most frequent first.
// Those that no affinity selects are listed only for a refusal, so that a new cluster changes no other binding.
func (r *run) passedOver(refused bool) []work.PassedOver {
	t := r.tally(refused || r.Exhaustive)
	for _, name := range r.unknownNames() {
		t.add(unregistered, name)
	}
	return t.sorted()
}

func (r *run) nothingFits() *muster.Verdict {
	message := "no cluster is registered; add one with muster join"
	if len(r.Fleet) > 0 {
		var counts []string
		for _, entry := range r.tally(true).sorted() {
			counts = append(counts, fmt.Sprintf("%d %s", entry.Count, entry.Reason))
		}
		message = fmt.Sprintf("0/%d clusters fit: %s", len(r.Fleet), strings.Join(counts, ", "))
	}
	if unknown := r.unknownNames(); len(unknown) > 0 {
		var quoted []string
		for _, name := range unknown[:min(len(unknown), namesShown)] {
			quoted = append(quoted, fmt.Sprintf("%.100q", name))
		}
		if more := len(unknown) - namesShown; more > 0 {
			quoted = append(quoted, fmt.Sprintf("%d more", more))
		}
		message += "; no cluster is named " + strings.Join(quoted, " or ")
	}
	return new(muster.Missing.Because("NoClusterFit", "%s", message))
}

func (r *run) unknownNames() []string {
	unknown := slices.Clone(r.unknown)
	for name := range r.Only {
		if r.find(name) == nil {
			unknown = append(unknown, name)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

type tally struct {
	entries  map[reason]*work.PassedOver
	allNames bool
}

func (r *run) tally(withUnselected bool) tally {
	t := tally{map[reason]*work.PassedOver{}, r.Exhaustive}
	if withUnselected {
		for i := range r.all {
			if m := &r.all[i]; !m.selected && m.target == nil {
				t.add(unselected, m.Name)
			}
		}
	}
	fallback := otherGroup
	switch {
	case r.Finished:
		fallback = late
	case r.next.WaitingSince != nil && len(r.groups) == 1:
		fallback = zeroShare
	}
	for _, m := range r.members {
		if m.selected && m.target == nil {
			t.add(cmp.Or(m.why, fallback), m.Name)
		}
	}
	return t
}

func (t tally) add(why *reason, cluster string) {
	entry := t.entries[*why]
	if entry == nil {
		entry = &work.PassedOver{Reason: why.one}
		t.entries[*why] = entry
	} else {
		entry.Reason = why.many
	}
	if entry.Count++; entry.Count <= namesShown || t.allNames {
		entry.Clusters = append(entry.Clusters, cluster)
	}
}

func (t tally) sorted() (entries []work.PassedOver) {
	for _, entry := range t.entries {
		entries = append(entries, *entry)
	}
	slices.SortFunc(entries, func(a, b work.PassedOver) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	return entries
}
