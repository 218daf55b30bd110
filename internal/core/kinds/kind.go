package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// Kind answers questions about the objects of one kind, each from the highest rule that has an answer.
type Kind struct {
	// rules are in order of rank.
	rules []*Rule
}

// noRule has no answers.
var noRule = &Rule{}

func (k *Kind) first(answers func(*Rule) bool) *Rule {
	if i := slices.IndexFunc(k.rules, answers); i >= 0 {
		return k.rules[i]
	}
	return noRule
}

// Read returns what an object says about itself. A rule that fails gives Unknown.
func (k *Kind) Read(object *unstructured.Unstructured, now time.Time) workload.Reading {
	s := newSubject(object.Object, now)
	var reading workload.Reading
	var err error
	if rule := k.first(func(r *Rule) bool { return r.count != nil }); rule.count != nil {
		if s.replicas, err = rule.count(s); err != nil {
			return workload.Reading{Verdict: ruleFailed(err), Rule: rule.name}
		}
		reading.Replicas = s.replicas
	}
	if rule := k.first(func(r *Rule) bool { return r.finished != nil }); rule.finished != nil {
		if s.finished, err = rule.finished(s); err != nil {
			return workload.Reading{Verdict: ruleFailed(err), Rule: rule.name}
		}
		reading.Finished = s.finished
	}
	reading.Verdict, reading.Rule = judge(s, k.rules)
	// A finished run keeps its result while it is cleaned up.
	if s.object.text("metadata", "deletionTimestamp") != "" && !reading.Finished {
		reading.Verdict = terminating(s)
	}
	reading.Verdict = tidy(reading.Verdict)
	return reading
}

// judge returns the first verdict that the rules give, and the name of the rule that gave it.
func judge(s *subject, rules []*Rule) (verdict muster.Verdict, rule string) {
	for i, r := range rules {
		s.outranked = rules[i+1:]
		switch {
		case r.inert:
			return healthy("Exists"), r.name
		case r.judge != nil:
			if verdict = r.judge(s); verdict.State != "" {
				return verdict, r.name
			}
		}
	}
	return notUnderstood, genericName
}

// Inert reports whether the kind has no status, so that an object is Healthy once applied.
func (k *Kind) Inert() bool {
	return k.first(func(r *Rule) bool { return r.inert || r.judge != nil }).inert
}

// RunsOnce reports whether the kind is work that runs to completion.
func (k *Kind) RunsOnce() bool {
	return k.first(func(r *Rule) bool { return r.finished != nil }) != noRule
}

// Status returns the status that the binding shows for a copy: all of it, unless a script chooses. It is nil for none.
func (k *Kind) Status(object *unstructured.Unstructured) (json.RawMessage, error) {
	if rule := k.first(func(r *Rule) bool { return r.status != nil }); rule.status != nil {
		status, err := rule.status(object.Object)
		return status, rule.blame(err)
	}
	return encode(object.Object["status"])
}

// Reflects reports whether a script chooses the status that the binding shows.
func (k *Kind) Reflects() bool {
	return k.first(func(r *Rule) bool { return r.status != nil }) != noRule
}

// Aggregates reports whether a script computes the hub object's status.
func (k *Kind) Aggregates() bool { return k.aggregator() != noRule }

func (k *Kind) aggregator() *Rule { return k.first(func(r *Rule) bool { return r.aggregate != nil }) }

// Aggregate returns the hub object's status as a script computes it, and nil when the kind has no such script.
func (k *Kind) Aggregate(hub *unstructured.Unstructured, items []work.ClusterStatus) (json.RawMessage, error) {
	rule := k.aggregator()
	if rule.aggregate == nil {
		return nil, nil
	}
	status, err := rule.aggregate(hub.Object, items)
	return status, rule.blame(err)
}

// Demand is what an object asks of a cluster.
type Demand struct {
	// Replicas can be divided among clusters. A Job's are its parallelism.
	Replicas int32
	// Requests are those of one replica.
	Requests corev1.ResourceList
}

// Demand returns nil for a kind whose replicas cannot be divided.
func (k *Kind) Demand(object *unstructured.Unstructured) (*Demand, error) {
	rule := k.first(func(r *Rule) bool { return r.demand != nil || r.replicasPath != nil })
	switch {
	case rule.demand != nil:
		demand, err := rule.demand(object.Object)
		return demand, rule.blame(err)
	case rule.replicasPath == nil:
		return nil, nil
	}
	demand := &Demand{Replicas: 1}
	var err error
	if value := fields(object.Object).get(rule.replicasPath...); value != nil {
		if demand.Replicas, err = replicaCount(value); err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(rule.replicasPath, "."), err)
		}
	}
	if demand.Requests, err = podRequests(k.podSpec(object.Object)); err != nil {
		return nil, fmt.Errorf("the pod template's resources: %w", err)
	}
	return demand, nil
}

// Requests are those of the object's pod, or of one made from its template.
func (k *Kind) Requests(object *unstructured.Unstructured) (corev1.ResourceList, error) {
	return podRequests(k.podSpec(object.Object))
}

// KnowsReplicas reports whether a rule says that the replicas are alike. A scale subresource alone does not: they may be a database's.
func (k *Kind) KnowsReplicas() bool {
	return k.first(func(r *Rule) bool { return r.demand != nil || r.replicasPath != nil }).name != genericName
}

func (k *Kind) scaler() *Rule {
	return k.first(func(r *Rule) bool { return r.setReplicas != nil || r.replicasPath != nil })
}

// ReplicasPath is the field that holds the wanted replicas. It is nil when that is unknown, or up to a script.
func (k *Kind) ReplicasPath() []string { return slices.Clone(k.scaler().replicasPath) }

// SetReplicas changes the object's wanted replicas in place.
func (k *Kind) SetReplicas(object *unstructured.Unstructured, replicas int32) error {
	rule := k.scaler()
	switch {
	case rule.setReplicas != nil:
		revised, err := rule.setReplicas(object.Object, replicas)
		if err == nil {
			object.Object = revised
		}
		return rule.blame(err)
	case rule.replicasPath != nil:
		return unstructured.SetNestedField(object.Object, int64(replicas), rule.replicasPath...)
	}
	return errors.New("no rule says where the replicas of a " + object.GetKind() + " are: set replicasPath in a TypeRule")
}

// Retains reports whether a script carries fields over from a member's copy.
func (k *Kind) Retains() bool { return k.retainer() != noRule }

func (k *Kind) retainer() *Rule { return k.first(func(r *Rule) bool { return r.retain != nil }) }

// Retain returns what to apply over the observed copy, which is desired itself when the kind has no such script.
func (k *Kind) Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	rule := k.retainer()
	if rule.retain == nil {
		return desired, nil
	}
	retained, err := rule.retain(desired.Object, observed.Object)
	if err != nil {
		return nil, rule.blame(err)
	}
	return &unstructured.Unstructured{Object: retained}, nil
}

// PodSelector returns the labels of the object's pods, in its own namespace. It never selects everything.
func (k *Kind) PodSelector(object *unstructured.Unstructured) (labels.Selector, bool) {
	for _, rule := range k.rules {
		if rule.podSelector == nil {
			continue
		}
		if selector := rule.podSelector(object.Object); selector != nil && !selector.Empty() {
			return selector, true
		}
	}
	return nil, false
}

// blame names the rule in its error.
func (r *Rule) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

func encode(value any) (json.RawMessage, error) {
	if value == nil {
		return nil, nil
	}
	return json.Marshal(value)
}
