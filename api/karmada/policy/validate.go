package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The limits on a policy's size.
const (
	// MaxEntries bounds the lists of selectors, names, weights, rules and operations.
	MaxEntries = 5000
	// MaxGroups bounds the lists of groups, tolerations and spread constraints.
	MaxGroups = 64
	// MaxWeight bounds a static weight.
	MaxWeight = 1<<31 - 1
)

// review gathers what is wrong with a policy.
type review struct {
	warnings []string
	errs     field.ErrorList
}

func (r *review) refuse(errs ...*field.Error) { r.errs = append(r.errs, errs...) }

func (r *review) warn(path *field.Path, text string) {
	r.warnings = append(r.warnings, fmt.Sprintf("%s: %s", path, text))
}

// each visits the entries of a list, or refuses a list that is too long to look at.
func each[T any](r *review, path *field.Path, list []T, limit int, visit func(*field.Path, *T)) {
	if len(list) > limit {
		r.refuse(field.TooMany(path, len(list), limit))
		return
	}
	for i := range list {
		visit(path.Index(i), &list[i])
	}
}

// oneOf repeats the schema's enums, for policies that are read from files or stored under another schema.
func oneOf[T ~string](r *review, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		r.refuse(field.NotSupported(path, value, slices.DeleteFunc(allowed, func(v T) bool { return v == "" })))
	}
}

// Validate returns what muster ignores in the spec, and what it refuses. A cluster-wide policy has the namespace "".
func (s *PropagationSpec) Validate(namespace string) (warnings []string, errs field.ErrorList) {
	r, spec := &review{}, field.NewPath("spec")
	if len(s.ResourceSelectors) == 0 {
		r.refuse(field.Required(spec.Child("resourceSelectors"), "select at least one kind"))
	}
	each(r, spec.Child("resourceSelectors"), s.ResourceSelectors, MaxEntries, func(path *field.Path, selector *ResourceSelector) {
		r.resourceSelector(path, selector, namespace)
		if s.Preemption == PreemptAlways && selector.Name == "" {
			r.refuse(field.Required(path.Child("name"), "a policy with preemption: Always selects by name"))
		}
	})
	r.kubeSystem(spec, s, namespace)
	oneOf(r, spec.Child("preemption"), s.Preemption, "", PreemptAlways, PreemptNever)
	oneOf(r, spec.Child("activationPreference"), s.ActivationPreference, "", Lazy)
	oneOf(r, spec.Child("conflictResolution"), s.ConflictResolution, "", Abort, Overwrite)
	oneOf(r, spec.Child("schedulerName"), s.SchedulerName, "", DefaultScheduler)
	r.names(spec.Child("dependentOverrides"), s.DependentOverrides)
	r.placement(spec.Child("placement"), &s.Placement)
	r.suspension(spec.Child("suspension"), s.Suspension)
	r.failover(spec.Child("failover"), s.Failover)
	if p := &s.Placement; s.Failover != nil && s.Failover.Application != nil &&
		!p.ReplicaScheduling.Divides() && len(p.SpreadConstraints) == 0 && len(p.ClusterAffinities) == 0 {
		r.warn(spec.Child("failover", "application"), "has no effect: every selected cluster has a copy, so there is nowhere to move")
	}
	if s.Association {
		r.warn(spec.Child("association"), "has no effect; use propagateDeps")
	}
	if s.SchedulePriority != nil {
		r.warn(spec.Child("schedulePriority"), "has no effect; workloads do not queue for placement")
	}
	return r.warnings, r.errs
}

func (r *review) names(path *field.Path, names []string) {
	each(r, path, names, MaxEntries, func(path *field.Path, name *string) {
		if *name == "" {
			r.refuse(field.Required(path, "a name cannot be empty"))
		}
	})
}

func (r *review) suspension(path *field.Path, s *Suspension) {
	if s == nil || s.DispatchingOnClusters == nil {
		return
	}
	r.names(path.Child("dispatchingOnClusters", "clusterNames"), s.DispatchingOnClusters.ClusterNames)
	if s.Dispatching != nil && *s.Dispatching && len(s.DispatchingOnClusters.ClusterNames) > 0 {
		r.refuse(field.Forbidden(path.Child("dispatchingOnClusters"), "cannot be set beside dispatching, which covers every cluster"))
	}
}

func (r *review) failover(path *field.Path, f *Failover) {
	if f == nil {
		return
	}
	if f.Cluster != nil {
		oneOf(r, path.Child("cluster", "purgeMode"), f.Cluster.PurgeMode, "", PurgeDirectly, PurgeGracefully)
		r.statePreservation(path.Child("cluster"), f.Cluster.StatePreservation)
	}
	app, path := f.Application, path.Child("application")
	if app == nil {
		return
	}
	mode := app.PurgeMode.Current()
	oneOf(r, path.Child("purgeMode"), mode, "", PurgeDirectly, PurgeGracefully, PurgeNever)
	if mode != app.PurgeMode {
		r.warn(path.Child("purgeMode"), fmt.Sprintf("%s is now called %s", app.PurgeMode, mode))
	}
	r.statePreservation(path, app.StatePreservation)
	if seconds := app.DecisionConditions.TolerationSeconds; seconds != nil && *seconds < 0 {
		r.refuse(field.Invalid(path.Child("decisionConditions", "tolerationSeconds"), *seconds, "cannot be negative"))
	}
	switch seconds := app.GracePeriodSeconds; {
	case seconds == nil:
	case *seconds < 1:
		r.refuse(field.Invalid(path.Child("gracePeriodSeconds"), *seconds, "must be positive"))
	case mode == PurgeDirectly || mode == PurgeNever:
		r.warn(path.Child("gracePeriodSeconds"), "has no effect unless purgeMode is Gracefully")
	}
}

func (r *review) statePreservation(path *field.Path, s *StatePreservation) {
	if s != nil {
		r.refuse(field.Forbidden(path.Child("statePreservation"), "not supported: muster carries no state from one copy to the next"))
	}
}
