// Package desired works out what each cluster should hold of one workload.
package desired

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

// Input is all that the desired state depends on.
type Input struct {
	Key      workload.Key
	Workload *workload.Workload
	// Kind is that of the copies.
	Kind *kinds.Kind
	// Fleet is every member, sorted by name.
	Fleet    []*workload.Cluster
	Presence func(cluster string) muster.Presence
	// Previous is the binding's spec, and zero for a new workload.
	Previous work.Spec
	Copies   map[string]placement.Copy
	// RequiredIn names the clusters where other workloads depend on this one.
	RequiredIn []string
	// DrainFrom and Limit are placement's.
	DrainFrom []string
	Limit     workload.ClusterLimit
	Now       time.Time
	// Exhaustive has PassedOver name every cluster that is no target.
	Exhaustive bool
}

// State says what becomes of a workload in each cluster.
type State struct {
	placement.Decision
	// Verdict, if set, is one on the whole workload.
	Verdict *muster.Verdict
	// Replicas is the number that the template asks for.
	Replicas *int32
	// Once is true for work that runs to completion.
	Once bool
	// Copies are the clusters that are to hold a copy, by name.
	Copies []Copy
	// RequiredIn names the clusters that are among them because of other workloads.
	RequiredIn []string
}

// Copy is what one cluster is to hold.
type Copy struct {
	Cluster string
	// Target is false for a cluster that only drains.
	Target bool
	// Manifest is nil when it could not be rendered, for the reason in Err.
	Manifest *delivery.Manifest
	Err      error
	// Overrides names the sources of the overrides, in order.
	Overrides []string
	// Suspended, unless empty, says why nothing may be written there.
	Suspended string
}

// For returns the desired state.
func For(in Input) State {
	w, template := in.Workload, delivery.Decode(in.Workload.Template)
	demand, err := in.Kind.Demand(template)
	freeze := w.Freeze
	if err != nil {
		freeze = workload.Undecided.Because(muster.Degraded.Because("RuleFailed", "%s", err))
	}

	s := State{Once: in.Kind.RunsOnce() && !restartsAlways(template)}
	if demand != nil {
		s.Replicas = &demand.Replicas
	}
	if freeze == nil {
		s.Decision = placement.Place(in.placementInput(template, demand, s.Once))
		s.Verdict = s.Refusal
	} else {
		s.Decision = placement.Keep(in.Previous.Placed, in.Fleet)
	}
	s.addCopies(in, newRenderer(in, template, demand, s.Divided), freeze)
	if freeze != nil && (len(s.Copies) == 0 || freeze.OutranksCopies() || s.sharesAreStale(in)) {
		s.Verdict = &freeze.Verdict
	}
	return s
}

// In returns what a cluster is to hold, if anything.
func (s *State) In(cluster string) (*Copy, bool) {
	at, found := slices.BinarySearchFunc(s.Copies, cluster, func(c Copy, name string) int { return strings.Compare(c.Cluster, name) })
	if !found {
		return nil, false
	}
	return &s.Copies[at], true
}

// Find returns the named cluster of a fleet that is sorted by name, or nil.
func Find(fleet []*workload.Cluster, name string) *workload.Cluster {
	at, found := slices.BinarySearchFunc(fleet, name, func(c *workload.Cluster, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return nil
	}
	return fleet[at]
}

func (s *State) addCopies(in Input, renderer *renderer, freeze *workload.Freeze) {
	holders := map[string]placement.Holder{}
	for _, holder := range s.Holders {
		holders[holder.Cluster] = holder
	}
	barred := freeze.Bars()
	for _, name := range in.RequiredIn {
		c := Find(in.Fleet, name)
		if c != nil && !c.Evacuating && (!barred && in.Limit.Allows(c) || slices.Contains(in.Previous.RequiredIn, name)) {
			s.RequiredIn = append(s.RequiredIn, name)
			// Also where its own policy drains it: the workloads that need it wait until it is a target.
			if !holders[name].Target {
				holders[name] = placement.Holder{Cluster: name, Target: true}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(holders)) {
		wanted := renderer.copyFor(holders[name], Find(in.Fleet, name))
		switch {
		case in.Workload.Suspension.Covers(name):
			wanted.Suspended = "the policy suspends dispatching"
		case freeze.StopsUpdates() && (barred || !slices.Contains(s.RequiredIn, name)):
			wanted.Suspended = freeze.Message
		}
		s.Copies = append(s.Copies, wanted)
	}
}

// sharesAreStale reports whether the template's replicas have changed since they were divided.
func (s *State) sharesAreStale(in Input) bool {
	if !s.Divided || s.Replicas == nil || in.Workload.Selects != nil {
		return false
	}
	var sum int32
	for _, target := range s.Placed.Clusters {
		sum += ptr.Deref(target.Replicas, 0)
	}
	return sum != *s.Replicas
}

func (in Input) placementInput(template *unstructured.Unstructured, demand *kinds.Demand, once bool) placement.Input {
	w := in.Workload
	input := placement.Input{
		Seed: cmp.Or(w.Application, in.Key.String()), Placement: w.Placement, Failover: w.Failover, Preference: w.Preference,
		Fleet: in.Fleet, Presence: in.Presence, Previous: in.Previous.Placed, Copies: in.Copies,
		Finished: once && in.finished(), RescheduleAt: w.RescheduleAt, Now: in.Now, Exhaustive: in.Exhaustive,
		Passive: !in.Kind.RunsPods(template), DrainFrom: in.DrainFrom, Limit: in.Limit,
	}
	if demand != nil {
		input.Replicas, input.Requests, input.Whole = &demand.Replicas, demand.Requests, !in.Kind.KnowsReplicas()
	} else if input.Single = slices.Contains(singleKinds, w.Type.GroupKind()); input.Single {
		input.Requests, _ = in.Kind.Requests(template) // they only rank the clusters
	}
	if completions, found, _ := unstructured.NestedInt64(template.Object, "spec", "completions"); found && w.Type.GroupKind() == jobKind {
		input.Completions = new(int32(completions))
	}
	if w.Preference != nil && len(in.Previous.Clusters) == 0 {
		for _, c := range in.Fleet {
			if share, found := w.Preference.Inherited[c.Name]; found && w.Selects(c) {
				input.Previous.Clusters, input.Previous.Divided = append(input.Previous.Clusters, work.TargetCluster{Name: c.Name, Replicas: &share}), true
			}
		}
	}
	if w.Selects != nil {
		input.Only, input.Unmatched = sets.New(w.Named...), w.Unmatched
		for _, c := range in.Fleet {
			if w.Selects(c) {
				input.Only.Insert(c.Name)
			}
		}
	}
	return input
}

// finished reports whether a run is over: it has ended everywhere, or failed somewhere.
func (in Input) finished() bool {
	all := len(in.Previous.Clusters) > 0
	for _, target := range in.Previous.Clusters {
		c := in.Copies[target.Name]
		if c.Finished && c.State == muster.Degraded {
			return true
		}
		all = all && c.Finished
	}
	return all
}

// restartsAlways tells a bare Pod that serves from one that runs to completion.
func restartsAlways(template *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(template.Object, "spec", "restartPolicy")
	return template.GetKind() == "Pod" && (policy == "" || policy == "Always")
}
