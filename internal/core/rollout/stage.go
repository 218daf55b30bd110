package rollout

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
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
	// Peers are the objects that it is staged with.
	Peers Peers
	// NeededAtOnce names the clusters in which workloads that are not staged depend on it.
	NeededAtOnce []string
}

// Staging is the desired state with its gates applied.
type Staging struct {
	// Rollout is what the binding must hold before any of the copies is written. It is nil when nothing is staged.
	Rollout *work.Rollout
	// Store, unless nil, must be on the hub before that.
	Store *Content
	// Copies replace the desired. Where a gate is shut they have the last good manifest, or else are suspended.
	Copies []desired.Copy
	// Evidence is set by Advance, for the objects that it is staged with.
	Evidence *Evidence

	in Input
	// following is true when its gates are those of its leads.
	following bool
	// idle is true while nothing is written to any cluster, and the rollout stays as it is.
	idle bool
	// gates go with the copies.
	gates []gate
	// good is nil unless a revision is under way or has failed, and its last good one can be rendered.
	good []desired.Copy
	// awaits names, by cluster, the configuration that must be written there first.
	awaits map[string]string
	reads  map[*delivery.Manifest]*reads
}

// Stage applies the gates that the binding records, after taking in the users' requests and any new revision.
func Stage(in Input) *Staging {
	s := &Staging{in: in, Copies: in.Desired.Copies, gates: make([]gate, len(in.Desired.Copies))}
	r := s.recorded()
	if s.idle = nothingToWrite(&in); s.idle {
		if *in.Watch = (Watch{}); r != nil && r.StoredIn != "" {
			s.Rollout = r
		}
		return s
	}

	content := contentOf(&in)
	same := r != nil && s.recognize(r, content)
	s.following = s.follows(r, same)
	// Deleting a policy ends the staging, but lets out no revision that has failed or that someone has stopped.
	stopped := same && (r.Phase.Failed() || r.Paused && r.Phase == work.RolloutProgressing)
	if in.Policy == nil && !s.following && !stopped {
		*in.Watch, s.Store = Watch{}, nil
		return s
	}
	if s.Rollout = r; s.following {
		s.stageFollower(content, same)
	} else {
		s.stageLead(content, same)
	}
	s.Rollout.Application = in.Peers.Group.Application
	return s
}

// recorded returns a copy of the binding's rollout, with the users' requests carried out. It is nil if there is none.
func (s *Staging) recorded() *work.Rollout {
	in := &s.in
	if in.Binding.Spec.Rollout == nil {
		return nil
	}
	r := in.Binding.Spec.Rollout.Clone()
	switch {
	case in.Binding.Spec.Resource.UID != in.Object.UID:
		// The revisions went with the earlier object. Counting on keeps its approvals from fitting the new one.
		return &work.Rollout{Revision: work.Revision{Number: r.Number}, Paused: r.Paused, Follows: r.Follows}
	case len(r.Follows) > 0 && len(in.Peers.Leads) > 0: // requests are for its leads
	case hear(r, in.Binding.Annotations):
		*in.Watch = Watch{}
		s.retryParts(r)
	}
	return r
}

// stageFollower is Stage for an object that takes its gates from others.
func (s *Staging) stageFollower(content *Content, same bool) {
	switch {
	case !same:
		out := s.alreadyOut()
		if s.begin(content); out {
			s.Rollout.Phase, s.Rollout.LastGood = work.RolloutComplete, s.Rollout.Number
		}
	case s.askedToRetry(s.Rollout):
		s.begin(nil)
	}
	s.follow(s.Rollout)
	s.renderLastGood()
	s.applyGates()
}

// stageLead is Stage for an object that runs its own stages, with or without parts.
func (s *Staging) stageLead(content *Content, same bool) {
	news := edited
	if same {
		news, content = s.newsOfParts(s.Rollout), nil
	}
	if news != noNews {
		s.begin(content)
		s.listParts(s.Rollout, news == edited)
	}
	r := s.Rollout
	r.Follows = nil
	s.failWithParts(r)
	s.renderLastGood()
	if news != noNews {
		r.Gathering = r.Phase == work.RolloutProgressing && s.hasParts()
	}
	if !r.Gathering && len(r.Parts) == 0 {
		r.Carried = nil
	}
	s.applyGates()
	if news != noNews {
		// The first gates take no evidence. Opening them now spares their clusters a return to the last good revision.
		// Without that revision, the evidence may yet show that the clusters have the new one already.
		if t := s.step(r, nil); s.good != nil || len(s.in.Binding.Status.AggregatedStatus) == 0 {
			t.run()
		}
		s.applyGates()
	}
}

func (s *Staging) renderLastGood() {
	if r := s.Rollout; r.Phase != work.RolloutComplete && r.Find(r.LastGood) != nil {
		s.good = s.in.Load(r.Find(r.LastGood).StoredIn).render(&s.in)
	}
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

// begin makes content the present revision, with every gate shut. With nil it begins the present content again.
func (s *Staging) begin(content *Content) {
	r := cmp.Or(s.Rollout, &work.Rollout{})
	next := &work.Rollout{Revision: r.Revision, LastGood: r.LastGood, Paused: r.Paused, History: r.History}
	carried := sets.New[string]()
	if r.Gathering {
		carried.Insert(r.Carried...)
	}
	for _, updated := range r.Updated {
		carried.Insert(updated.Name)
	}
	next.Carried = sets.List(carried)
	// The parts of one apply make one revision. A follower's cannot be amended, since its leads go by its number.
	amends := r.Gathering && r.Phase == work.RolloutProgressing && len(r.Follows) == 0 && !s.following
	if !amends {
		next.History = withEarlier(next)
		next.Number++
	}
	if content != nil {
		s.Store, next.StoredIn = content, content.Name()
	}
	next.Revision = work.Revision{
		Number: next.Number, Phase: work.RolloutProgressing, StoredIn: next.StoredIn,
		Generation: s.in.Object.Generation, StartedAt: metav1.NewTime(s.in.Now).Rfc3339Copy(),
	}
	s.Rollout, *s.in.Watch = next, Watch{}
}

// withEarlier returns the history with the present revision added to it.
func withEarlier(r *work.Rollout) []work.Revision {
	history := r.History
	if earlier := r.Revision; earlier.StoredIn != "" {
		if earlier.Phase == work.RolloutProgressing {
			earlier.Phase = work.RolloutSuperseded
		}
		history = slices.Insert(history, 0, earlier)
	}
	if oldest := len(history) - 1; oldest >= historyLimit {
		if history[oldest].Number == r.LastGood {
			oldest--
		}
		history = slices.Delete(history, oldest, oldest+1)
	}
	return history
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
	if s.Rollout == nil || s.idle || s.following {
		return s.Rollout
	}
	return s.step(s.Rollout.Clone(), nil).Rollout
}

func (s *Staging) find(cluster string) (int, bool) {
	return slices.BinarySearchFunc(s.Copies, cluster, func(wanted desired.Copy, name string) int { return strings.Compare(wanted.Cluster, name) })
}
