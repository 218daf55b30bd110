package view

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
)

// Contexts reads clusters directly, with no hub. Objects of one kind, namespace and name form a workload.
type Contexts struct {
	// Configs are the connections, by name.
	Configs map[string]func() (*rest.Config, error)
	// Chosen is true when the user named each cluster. An object that the query names must then be in all of them.
	// Otherwise a cluster may lack it, and a muster hub, whose objects are no copies, is left out.
	Chosen bool
	Rules  *kinds.Rules
	// Timeout is how long a cluster has to answer before it is Unknown.
	Timeout time.Duration
}

// Watch implements Source. After the first snapshot, no cluster waits for another.
func (c Contexts) Watch(ctx context.Context, query Query) iter.Seq2[*Snapshot, error] {
	return func(yield func(*Snapshot, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		names := slices.Sorted(maps.Keys(c.Configs))
		latest := make([]atomic.Pointer[contextState], len(names))
		changed := newSignal()
		var first sync.WaitGroup
		for i, name := range names {
			first.Add(1)
			done := sync.OnceFunc(first.Done)
			go (&contextWatch{Contexts: c, name: name, query: query}).run(ctx, func(s *contextState) {
				latest[i].Store(s)
				changed.raise()
				done()
			})
		}
		first.Wait()
		for started := false; ctx.Err() == nil; started = true {
			states := make([]*contextState, len(names))
			for i := range latest {
				states[i] = latest[i].Load()
			}
			snapshot, err := c.combine(query, states, time.Now())
			if err != nil && !started {
				yield(nil, err)
				return
			}
			if !yield(snapshot, nil) {
				return
			}
			changed.next(ctx)
		}
	}
}

// combine makes a snapshot of what each cluster showed. The error says why a first snapshot would be pointless.
func (c Contexts) combine(query Query, states []*contextState, now time.Time) (*Snapshot, error) {
	snapshot := &Snapshot{Time: now, Confirmed: true}
	states = slices.DeleteFunc(states, func(s *contextState) bool {
		if s.isHub {
			snapshot.warn("context " + s.Name + " is a muster hub, and is left out")
		}
		return s.isHub
	})
	var types []schema.GroupVersionKind
	keys := map[workload.Key]bool{}
	for _, s := range states {
		snapshot.Clusters = append(snapshot.Clusters, s.Cluster)
		types = slices.AppendSeq(types, maps.Values(s.types))
		for key := range s.copies {
			keys[key] = true
		}
		s.addWarnings(snapshot, query)
		snapshot.podsAge = max(snapshot.podsAge, now.Sub(s.podsReadAt))
	}
	for key := range keys {
		snapshot.Workloads = append(snapshot.Workloads, c.workload(key, query, states))
	}
	if query.Parts&Types != 0 {
		snapshot.Types = presenceOf(types, snapshot.Clusters)
	}
	err := snapshot.addNotFound(query, states)
	snapshot.finish(query.Parts)
	if query.Parts == Clusters {
		return snapshot, nil
	}
	if silent := noneAnswers(states); silent != nil {
		err = silent
	}
	return snapshot, err
}

func noneAnswers(states []*contextState) error {
	var causes []string
	for _, s := range states {
		if s.silence == nil {
			return nil
		}
		causes = append(causes, s.Name+": "+s.Message)
	}
	if len(causes) == 0 {
		return errors.New("the kubeconfig has no context but hubs: leave out --all-contexts to read a hub")
	}
	return errors.New("no cluster answers: " + strings.Join(causes, "; "))
}

func (s *contextState) addWarnings(snapshot *Snapshot, query Query) {
	if query.Parts&Workloads == 0 {
		return
	}
	if s.silence != nil {
		snapshot.overlook(s.Name + ": " + s.Message)
		return
	}
	for _, unreadable := range s.unreadable {
		snapshot.overlook(s.Name + ": " + unreadable.Message)
	}
	if s.causesErr != nil {
		snapshot.warn(s.Name + ": causes may be missing: " + s.causesErr.Error())
	}
}

// addNotFound lists the named objects that no cluster has, and fails on a type that none serves.
func (s *Snapshot) addNotFound(query Query, states []*contextState) (err error) {
	for _, target := range query.Targets {
		served, found := false, target.Name == ""
		for _, in := range states {
			kind, ok := in.types[target.Type]
			served = served || ok
			for key := range in.copies {
				found = found || key.GroupKind == kind.GroupKind() && key.Name == target.Name
			}
		}
		if !served {
			err = errNoSuchType(target.Type)
		}
		if !found && query.Parts&Workloads != 0 {
			s.NotFound = append(s.NotFound, target.String())
		}
	}
	return err
}

func (c Contexts) workload(key workload.Key, query Query, states []*contextState) Workload {
	w := Workload{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
	var observations []workload.Observation
	var without []string
	for _, s := range states {
		o := workload.Observation{Cluster: s.Name, Target: true, Delivery: workload.Applied, Silence: s.silenceOn(key.GroupKind)}
		seen, has := s.copies[key]
		switch {
		case has:
			o.Reading, o.Cause = &seen.reading, seen.cause
			if w.APIVersion == "" || seen.created.Before(&w.Created) {
				w.APIVersion, w.Created, w.Rule = seen.apiVersion, seen.created, seen.reading.Rule
			}
		case o.Silence != nil:
		case c.Chosen && query.Named():
			o.Reading = &workload.Reading{Verdict: muster.Missing.Because("NotFound", "has no %s", key)}
		default:
			without = append(without, s.Name)
			continue
		}
		observations = append(observations, o)
	}
	if len(without) > 0 {
		w.PassedOver = []work.PassedOver{{Reason: "have no such object", Count: int32(len(without)), Clusters: without}}
	}
	report := status.Report(observations, nil)
	w.Verdict, w.Replicas = report.Verdict, report.Replicas
	for _, copied := range report.Copies {
		w.Copies = append(w.Copies, Copy{
			Cluster: copied.Cluster, Verdict: copied.Verdict, Replicas: copied.Replicas,
			Restarts: copied.Restarts(), LastSeen: lastSeen(copied.Silence),
		})
	}
	return w
}

func lastSeen(silence *workload.Silence) *metav1.Time {
	if silence == nil || silence.LastSeen.IsZero() {
		return nil
	}
	return new(metav1.NewTime(silence.LastSeen))
}
