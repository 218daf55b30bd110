package rollout

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
)

// historyLimit bounds the earlier revisions that are kept.
const historyLimit = 5

// Input is all that staging depends on.
type Input struct {
	desired.Input
	// Desired is what desired.For gave for that input.
	Desired *desired.State
	// Policy is nil when none selects the workload.
	Policy *Policy
	// Object is the hub object as it is now.
	Object work.ObjectReference
	// Binding is the stored one, and blank for a new workload. Its annotations are the users' requests.
	Binding *work.ResourceBinding
	// Load returns the content that is stored under a name, or nil.
	Load func(name string) *Content
	// Salt goes into new content. It is random, and no reader of bindings knows it.
	Salt string
	// Watch is the caller's memory of this workload. Staging keeps it up to date.
	Watch *Watch
}

// Staging is the desired state with its gates applied.
type Staging struct {
	// Rollout is what the binding must hold before any of the copies is written. It is nil when nothing is staged.
	Rollout *work.Rollout
	// Store, unless nil, must be on the hub before that.
	Store *Content
	// Copies replace the desired. Where a gate is shut they have the last good manifest, or else are suspended.
	Copies []desired.Copy

	in Input
	// idle is true while nothing is written to any cluster, and the rollout stays as it is.
	idle bool
	// gates go with the copies.
	gates []gate
	// good is nil unless a revision is under way or has failed, and its last good one can be rendered.
	good []desired.Copy
}

// gate says what one cluster gets.
type gate int

const (
	// open is the present revision.
	open gate = iota
	// noChange is a shut gate before a cluster for which the present revision changes nothing.
	noChange
	// lastGood is the last good revision.
	lastGood
	// untouched is whatever the cluster has, for want of a good revision.
	untouched
)

func (g gate) shut() bool { return g == lastGood || g == untouched }

// Stage applies the gates that the binding records, after taking in the users' requests and any new revision.
func Stage(in Input) *Staging {
	s := &Staging{in: in, Copies: in.Desired.Copies, gates: make([]gate, len(in.Desired.Copies))}
	r := in.Binding.Spec.Rollout
	if r != nil {
		r = r.Clone()
		if in.Binding.Spec.Resource.UID != in.Object.UID {
			// The revisions went with the earlier object. Counting on keeps its approvals from fitting the new one.
			r = &work.Rollout{Revision: work.Revision{Number: r.Number}, Paused: r.Paused}
		} else if restarted := hear(r, in.Binding.Annotations); restarted {
			*in.Watch = Watch{}
		}
	}
	if s.idle = nothingToWrite(&in); s.idle {
		if *in.Watch = (Watch{}); r != nil && r.StoredIn != "" {
			s.Rollout = r
		}
		return s
	}

	content := contentOf(&in)
	same := r != nil && s.recognize(r, content)
	// Deleting a policy ends the staging, but lets out no revision that has failed or that someone has stopped.
	if stopped := same && (r.Phase.Failed() || r.Paused && r.Phase == work.RolloutProgressing); in.Policy == nil && !stopped {
		*in.Watch, s.Store = Watch{}, nil
		return s
	}
	if s.Rollout = r; !same {
		s.begin(content)
	}
	if r = s.Rollout; r.Phase != work.RolloutComplete && r.Find(r.LastGood) != nil {
		s.good = in.Load(r.Find(r.LastGood).StoredIn).render(&in)
	}
	s.applyGates()
	if !same {
		// The first gates take no evidence. Opening them now spares their clusters a return to the last good revision.
		// Without that revision, the evidence may yet show that the clusters have the new one already.
		if t := s.step(r, nil); s.good != nil || len(in.Binding.Status.AggregatedStatus) == 0 {
			t.run()
		}
		s.applyGates()
	}
	return s
}

// nothingToWrite reports whether a workload has no cluster, or stands still. What it asks for is then no revision.
func nothingToWrite(in *Input) bool {
	freeze := in.Workload.Freeze
	return len(in.Desired.Copies) == 0 || freeze.StopsUpdates() && (freeze.Bars() || len(in.Desired.RequiredIn) == 0)
}

// recognize reports whether content is the present revision. If it differs only where no cluster can tell, it takes that one's place.
func (s *Staging) recognize(r *work.Rollout, content *Content) bool {
	stored := s.in.Load(r.StoredIn)
	switch {
	case stored == nil || stored.Shape != content.Shape:
		return false
	case stored.equal(content):
		return true
	case !slices.EqualFunc(stored.render(&s.in), s.in.Desired.Copies, sameContent):
		return false
	}
	s.Store, r.StoredIn = content, content.Name()
	return true
}

// begin makes content the present revision, with every gate shut.
func (s *Staging) begin(content *Content) {
	next := &work.Rollout{}
	if r := s.Rollout; r != nil {
		next = &work.Rollout{Revision: r.Revision, LastGood: r.LastGood, Paused: r.Paused, History: r.History}
	}
	if earlier := next.Revision; earlier.StoredIn != "" {
		if earlier.Phase == work.RolloutProgressing {
			earlier.Phase = work.RolloutSuperseded
		}
		next.History = slices.Insert(next.History, 0, earlier)
	}
	if oldest := len(next.History) - 1; oldest >= historyLimit {
		if next.History[oldest].Number == next.LastGood {
			oldest--
		}
		next.History = slices.Delete(next.History, oldest, oldest+1)
	}
	next.Revision = work.Revision{
		Number: next.Number + 1, Phase: work.RolloutProgressing, StoredIn: content.Name(),
		Generation: s.in.Object.Generation, StartedAt: metav1.NewTime(s.in.Now).Rfc3339Copy(),
	}
	s.Rollout, s.Store, *s.in.Watch = next, content, Watch{}
}

func (s *Staging) applyGates() {
	s.Copies = slices.Clone(s.in.Desired.Copies)
	for i := range s.Copies {
		wanted := &s.Copies[i]
		_, updated := findUpdated(s.Rollout, wanted.Cluster)
		switch {
		case updated || s.Rollout.Phase == work.RolloutComplete:
			s.gates[i] = open
		case s.changesNothing(i):
			s.gates[i] = noChange
		case s.good != nil && s.good[i].Manifest != nil:
			s.gates[i], *wanted = lastGood, s.good[i]
		default:
			s.gates[i] = untouched
			if wanted.Suspended == "" {
				wanted.Suspended = gateShut
			}
		}
	}
}

// gateShut stands in for the reason of a cluster that is left untouched, which Explain gives once it is known.
const gateShut = "its stage has not opened"

// changesNothing reports whether a stop's content is that of the last good revision, or without one, what the cluster has.
func (s *Staging) changesNothing(i int) bool {
	wanted := s.in.Desired.Copies[i]
	if s.good != nil {
		return sameContent(wanted, s.good[i])
	}
	entry := binding.Entry(s.in.Binding, wanted.Cluster)
	return entry != nil && wanted.Manifest != nil && entry.Revision == wanted.Manifest.Revision.Content
}

func findUpdated(r *work.Rollout, cluster string) (int, bool) {
	return slices.BinarySearchFunc(r.Updated, cluster, func(u work.UpdatedCluster, name string) int { return strings.Compare(u.Name, name) })
}

// LastGood returns the manifest of a cluster that waits on the last good revision, or nil.
func (s *Staging) LastGood(cluster string) *delivery.Manifest {
	if at, found := s.find(cluster); found && s.gates[at] == lastGood {
		return s.Copies[at].Manifest
	}
	return nil
}

// Outline returns the rollout with its stages as the policy and the placement now have them. It is nil when nothing is staged.
func (s *Staging) Outline() *work.Rollout {
	if s.Rollout == nil || s.idle {
		return s.Rollout
	}
	return s.step(s.Rollout.Clone(), nil).Rollout
}

func (s *Staging) find(cluster string) (int, bool) {
	return slices.BinarySearchFunc(s.Copies, cluster, func(wanted desired.Copy, name string) int { return strings.Compare(wanted.Cluster, name) })
}
