package kinds

import (
	"cmp"

	"muster.dev/muster/api/muster"
)

// The names that controllers give the counters, the more usual first.
var (
	desiredNames   = []string{"desiredReplicas", "desiredNumberScheduled"}
	currentNames   = []string{"replicas", "currentNumberScheduled", "currentReplicas"}
	readyNames     = []string{"readyReplicas", "numberReady"}
	upToDateNames  = []string{"upToDateReplicas", "updatedReplicas", "updatedNumberScheduled"}
	availableNames = []string{"availableReplicas", "numberAvailable"}
)

// counter is a number that a status may not give.
type counter struct {
	value int32
	given bool
}

func (f fields) counterAt(path []string) counter {
	number, given := f.number(path...)
	return counter{clamp(number), given}
}

func (f fields) counterNamed(names []string) counter {
	for i := range names {
		if c := f.counterAt(names[i : i+1]); c.given {
			return c
		}
	}
	return counter{}
}

// zeroIf stands for a counter that is known to exist, and so is absent only because zeros are left out.
func zeroIf(exists bool) counter { return counter{given: exists} }

// vouch takes a rule's word that the replicas which exist are ready, for a kind that does not count ready ones.
func (s *subject) vouch() {
	if s.countsOnlyCurrent {
		s.replicas.Ready, s.replicas.Available = s.replicas.Current, s.replicas.Current
	}
}

func (crd *Schema) count(s *subject) (*muster.Replicas, error) {
	desired := cmp.Or(s.object.counterAt(crd.SpecReplicasPath), s.object.counterAt(specReplicas), s.status.counterNamed(desiredNames))
	current := cmp.Or(s.object.counterAt(crd.StatusReplicasPath), s.status.counterNamed(currentNames))
	available := cmp.Or(s.status.counterNamed(availableNames), zeroIf(crd.CountsAvailable), zeroIf(s.status.count("unavailableReplicas") > 0))
	ready := cmp.Or(s.status.counterNamed(readyNames), zeroIf(crd.CountsReady), available)
	upToDate := cmp.Or(s.status.counterNamed(upToDateNames), zeroIf(crd.CountsUpdated),
		zeroIf(s.status.text("updateRevision") != s.status.text("currentRevision") && s.status.text("updateRevision") != ""))

	scalable := crd.SpecReplicasPath != nil
	if !scalable && (!desired.given || !current.given && !ready.given && len(s.status) > 0) {
		return nil, nil
	}
	s.countsOnlyCurrent = !ready.given && !upToDate.given
	if s.countsOnlyCurrent && s.news().allGood() {
		ready = current
	}
	current = cmp.Or(current, ready)
	return &muster.Replicas{
		Desired: cmp.Or(desired, counter{value: 1}).value, Current: current.value, Ready: ready.value,
		UpToDate: cmp.Or(upToDate, current).value, Available: cmp.Or(available, ready).value,
	}, nil
}
