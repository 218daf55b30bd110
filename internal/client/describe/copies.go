package describe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/client/view"
)

const (
	// eventsKept is the most events that are returned for one copy.
	eventsKept = 15
	// mostAtOnce is how many members are asked at a time.
	mostAtOnce = 32
	// orderPatience is how long an answer is held back so that it comes in its turn.
	orderPatience = time.Second
)

// Copy is what one member says of its copy now.
type Copy struct {
	Cluster string `json:"cluster"`
	// Pods has the failing ones first.
	Pods []Pod `json:"pods,omitempty"`
	// Events are those of the copy, its pods and what stands between them, newest first.
	Events []Event `json:"events,omitempty"`
	// Notes say what could not be read, or that there was nothing.
	Notes []string `json:"notes,omitempty"`
}

// Event is an event in a member.
type Event struct {
	view.Event
	// Object is as in "pod/web-x2".
	Object string `json:"object"`
}

// copyOf names what the members hold.
func copyOf(w *view.Workload) pods.Copy {
	kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind)
	if w.Delivers != nil {
		kind = w.Delivers.GroupVersionKind()
	}
	of := pods.Copy{GroupVersionKind: kind, Namespace: w.Namespace, Name: w.Name}
	if kind.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		of.Namespace = "" // a FederatedNamespace is inside the namespace that it delivers
	}
	return of
}

// Copy reads one copy's pods and events. A member that is known to be silent is not asked.
func (r *Reader) Copy(ctx context.Context, s *view.Snapshot, w *view.Workload, cluster string) Copy {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	read, of := Copy{Cluster: cluster}, copyOf(w)
	note := func(note string) Copy {
		read.Notes = append(read.Notes, note)
		return read
	}
	member, err := r.connect(s, w, cluster)
	if err != nil {
		return note("cannot read its pods and events: " + err.Error())
	}
	found, err := member.Pods(ctx, of)
	switch {
	case apierrors.IsNotFound(err) && isAbout(err, w.Name):
		note(fmt.Sprintf("%s has no %s %s now", cluster, of.Kind, of.Name))
	case apierrors.IsForbidden(err):
		note(cannotRead("its pods", cluster, err))
	case err != nil:
		return note(cannotRead("its pods and events", cluster, err))
	case len(found) == 0 && pods.MayRunPods(of.GroupKind(), of.Namespace):
		note("it has no pods now")
	}
	for _, pod := range found {
		read.Pods = append(read.Pods, podOf(pod))
	}
	events, eventsErr := member.Events(ctx, of, found)
	for _, e := range slices.Backward(events[max(len(events)-eventsKept, 0):]) {
		read.Events = append(read.Events, Event{view.Event{Type: e.Type, Reason: e.Reason, Message: e.Message, Count: e.Count, Time: e.Time}, e.Object})
	}
	switch {
	case eventsErr == nil:
	case err != nil && err.Error() == eventsErr.Error():
		read.Notes = []string{cannotRead("its pods and events", cluster, err)}
	default:
		note(cannotRead("its events", cluster, eventsErr))
	}
	return read
}

// isAbout tells a member that lacks an object from a hub that lacks the member, or the proxy.
func isAbout(err error, name string) bool {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	return status != nil && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name && status.ErrStatus.Details.Kind != "clusters"
}

func (r *Reader) connect(s *view.Snapshot, w *view.Workload, cluster string) (*pods.Member, error) {
	at := slices.IndexFunc(w.Copies, func(c view.Copy) bool { return c.Cluster == cluster })
	if at < 0 {
		return nil, fmt.Errorf("%s has no copy in %s", w.Ref(), cluster)
	}
	if isSilent(s, &w.Copies[at]) {
		return nil, fmt.Errorf("%s is silent", cluster)
	}
	config, err := r.member(cluster)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cluster, err)
	}
	return pods.Connect(config)
}

func isSilent(s *view.Snapshot, c *view.Copy) bool {
	// Without an engine, what the hub last recorded may be long over.
	return s.Stale == "" && (c.LastSeen != nil || slices.ContainsFunc(s.Clusters, func(member view.Cluster) bool {
		return member.Name == c.Cluster && member.Ready == metav1.ConditionFalse && member.Reason != muster.ReasonNameClash
	}))
}

// Copies asks the clusters at once, and yields their answers in order, except that none waits long for a slow one.
func (r *Reader) Copies(ctx context.Context, s *view.Snapshot, w *view.Workload, clusters []string) iter.Seq[Copy] {
	return inTurn(ctx, clusters, orderPatience, func(ctx context.Context, cluster string) Copy { return r.Copy(ctx, s, w, cluster) })
}

func inTurn(ctx context.Context, clusters []string, patience time.Duration, ask func(context.Context, string) Copy) iter.Seq[Copy] {
	return func(yield func(Copy) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		answers, slots := make(chan Copy, len(clusters)), make(chan struct{}, mostAtOnce)
		for _, cluster := range clusters {
			go func() {
				slots <- struct{}{}
				answers <- ask(ctx, cluster)
				<-slots
			}()
		}
		waiting, held := slices.Clone(clusters), map[string]Copy{}
		for impatient, keepsOrder := time.After(patience), true; len(waiting) > 0; {
			select {
			case answer := <-answers:
				held[answer.Cluster] = answer
			case <-impatient:
				keepsOrder = false
			}
			var late []string
			for _, cluster := range waiting {
				if answer, came := held[cluster]; !came || keepsOrder && len(late) > 0 {
					late = append(late, cluster)
				} else if !yield(answer) {
					return
				}
			}
			waiting = late
		}
	}
}
