// Package rollout decides which clusters may move to a new revision now, and what the others hold meanwhile.
//
// Stage comes before the members get their orders, and goes by the gates that the binding has recorded.
// Staging.Advance comes after, and opens further gates on the evidence. Those take effect once they are recorded in turn.
//
// Objects that go out together have one lead, which alone runs the stages, by the evidence of them all. Its revision lists
// theirs, and they copy its gates into their own bindings. So a gate is open for one exact set of contents, whatever the
// order of the passes. Links says who leads whom.
package rollout

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

const (
	defaultDeadline  = 10 * time.Minute
	defaultTolerance = 30 * time.Second
	// Unmatched names the stage of the clusters that match none. No policy can use the name.
	Unmatched = "(others)"
)

// Policy is a RolloutPolicy, ready for use.
type Policy struct {
	Namespace, Name string
	// Warnings say what has no effect.
	Warnings []string
	// Invalid says what is wrong with it. An invalid policy still selects its workloads, and opens no gate.
	Invalid field.ErrorList

	selectors           []policy.ResourceSelector
	stages              []stage
	deadline, tolerance time.Duration
	rollsBack           bool
}

type stage struct {
	name          string
	clusters      *policy.ClusterAffinity
	soak          time.Duration
	maxConcurrent intstr.IntOrString
	manual        bool
}

var everyCluster = intstr.FromString("100%")

// ReadPolicy prepares a policy from its JSON.
func ReadPolicy(encoded json.RawMessage) (*Policy, error) {
	var object muster.RolloutPolicy
	if err := json.Unmarshal(encoded, &object); err != nil {
		return nil, err
	}
	return NewPolicy(&object), nil
}

// NewPolicy checks and prepares a policy.
func NewPolicy(object *muster.RolloutPolicy) *Policy {
	spec, path := &object.Spec, field.NewPath("spec")
	p := &Policy{Namespace: object.Namespace, Name: object.Name, selectors: spec.ResourceSelectors, rollsBack: spec.OnFailure == muster.Rollback}
	p.Warnings, p.Invalid = policy.ValidateSelectors(path.Child("resourceSelectors"), spec.ResourceSelectors, p.Reach())
	p.deadline = p.duration(path.Child("progressDeadline"), spec.ProgressDeadline, defaultDeadline)
	p.tolerance = p.duration(path.Child("failureTolerance"), spec.FailureTolerance, defaultTolerance)
	if p.deadline == 0 {
		p.refuse(field.Invalid(path.Child("progressDeadline"), spec.ProgressDeadline, "must be more than zero"))
	}
	oneOf(p, path.Child("onFailure"), spec.OnFailure, muster.Halt, muster.Rollback)

	switch path = path.Child("stages"); {
	case len(spec.Stages) == 0:
		p.refuse(field.Required(path, "name at least one stage"))
	case len(spec.Stages) > policy.MaxGroups:
		p.refuse(field.TooMany(path, len(spec.Stages), policy.MaxGroups))
	default:
		p.addStages(path, spec.Stages)
	}
	p.stages = append(p.stages, stage{name: Unmatched, maxConcurrent: everyCluster})
	return p
}

func (p *Policy) addStages(list *field.Path, stages []muster.RolloutStage) {
	names := sets.New[string]()
	for i, written := range stages {
		path := list.Index(i)
		for _, problem := range validation.IsDNS1123Label(written.Name) {
			p.refuse(field.Invalid(path.Child("name"), written.Name, problem))
		}
		if names.Has(written.Name) {
			p.refuse(field.Duplicate(path.Child("name"), written.Name))
		}
		names.Insert(written.Name)
		p.refuse(written.Clusters.Validate(path.Child("clusters"))...)
		if i < len(stages)-1 && takesAll(written.Clusters) {
			p.refuse(field.Required(path.Child("clusters"), "a stage without clusters takes all that remain, so it must be the last"))
		}
		oneOf(p, path.Child("approval"), written.Approval, muster.Automatic, muster.Manual)

		s := stage{
			name: written.Name, clusters: written.Clusters, soak: p.duration(path.Child("soak"), written.Soak, 0),
			maxConcurrent: *cmp.Or(written.MaxConcurrent, &everyCluster), manual: written.Approval == muster.Manual,
		}
		const hundred = 100
		if n, err := intstr.GetScaledValueFromIntOrPercent(&s.maxConcurrent, hundred, false); err != nil || n < 1 || s.maxConcurrent.Type == intstr.String && n > hundred {
			p.refuse(field.Invalid(path.Child("maxConcurrent"), s.maxConcurrent.String(), "must be a positive number, or a percentage from 1% to 100%"))
		}
		p.stages = append(p.stages, s)
	}
}

func takesAll(a *policy.ClusterAffinity) bool {
	return a == nil || len(a.ClusterNames)+len(a.Exclude)+len(labelKeys(a)) == 0 && !testsFields(a)
}

func (p *Policy) refuse(errs ...*field.Error) { p.Invalid = append(p.Invalid, errs...) }

func oneOf[T ~string](p *Policy, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		p.refuse(field.NotSupported(path, value, allowed))
	}
}

func (p *Policy) duration(path *field.Path, written muster.Duration, absent time.Duration) time.Duration {
	if written == "" {
		return absent
	}
	d, err := time.ParseDuration(string(written))
	if err != nil || d < 0 {
		p.refuse(field.Invalid(path, written, "must be a duration such as 30s, 5m or 1h30m"))
		return absent
	}
	return d
}

// Reach returns the namespace whose workloads the policy can select, or "" for the whole hub.
func (p *Policy) Reach() string {
	if p.Namespace == muster.SystemNamespace {
		return ""
	}
	return p.Namespace
}

// ID is how a binding names the policy.
func (p *Policy) ID() string { return p.Namespace + "/" + p.Name }

// stageOf returns the index of a cluster's stage.
func (p *Policy) stageOf(cluster *workload.Cluster) int {
	return slices.IndexFunc(p.stages, func(s stage) bool { return placement.Matches(s.clusters, cluster) })
}

// atOnce returns how many of a stage's clusters may be on their way at a time.
func (s *stage) atOnce(clusters int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&s.maxConcurrent, clusters, false) // NewPolicy has tried it
	return max(n, 1)
}
