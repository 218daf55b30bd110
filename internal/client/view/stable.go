package view

import (
	"fmt"
	"maps"
	"time"
)

// hubLag is how long a container's restart may take to reach a binding.
const hubLag = time.Second

// spell is a time in which every workload has been Healthy, and no container has restarted.
type spell struct {
	// since is how long the wait had lasted when the spell began.
	since time.Duration
	marks map[string]mark
}

// mark is what changes when a copy has had a break, even one that fell between two snapshots.
type mark struct {
	generation   int64
	healthySince int64
	restarts     int32
}

func marksOf(s *Snapshot) map[string]mark {
	marks := map[string]mark{}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		for _, c := range w.Copies {
			name := fmt.Sprint(w.APIVersion, w.Kind, "/", w.Namespace, "/", w.Name, "/", c.Cluster)
			marks[name] = mark{w.Generation, w.healthySince, c.Restarts}
		}
	}
	return marks
}

// extend takes in a snapshot in which all is Healthy, and returns for how long there is evidence of that without a break.
func (p *spell) extend(s *Snapshot, elapsed time.Duration) time.Duration {
	if marks := marksOf(s); p.marks == nil || !maps.Equal(marks, p.marks) {
		*p = spell{since: elapsed, marks: marks}
	}
	lag := s.podsAge
	if s.progress != nil {
		lag = hubLag
	}
	return max(elapsed-lag-p.since, 0)
}

// unstable says how far a spell has come, in steps that do not flood a log.
func unstable(lasted, wanted time.Duration) string {
	step := max((wanted / 10).Round(time.Second), time.Second)
	return fmt.Sprintf("Healthy without a break or a container's restart for %s of %s", lasted.Truncate(step), wanted)
}
