package policy

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (r *review) placement(path *field.Path, p *Placement) {
	r.affinity(path.Child("clusterAffinity"), p.ClusterAffinity)
	if p.ClusterAffinity != nil && len(p.ClusterAffinities) > 0 {
		r.refuse(field.Forbidden(path.Child("clusterAffinities"), "cannot be set beside clusterAffinity"))
	}
	groups := sets.New[string]()
	each(r, path.Child("clusterAffinities"), p.ClusterAffinities, MaxGroups, func(path *field.Path, term *ClusterAffinityTerm) {
		r.namedAffinity(path, &term.NamedAffinity, groups)
		overflows := sets.New[string]()
		each(r, path.Child("overflowAffinities"), term.OverflowAffinities, MaxGroups, func(path *field.Path, group *NamedAffinity) {
			r.namedAffinity(path, group, overflows)
		})
		if len(term.OverflowAffinities) > 0 && !p.ReplicaScheduling.Divides() {
			r.refuse(field.Forbidden(path.Child("overflowAffinities"), "only Divided replicas can overflow"))
		}
	})
	each(r, path.Child("clusterTolerations"), p.ClusterTolerations, MaxGroups, r.toleration)
	each(r, path.Child("spreadConstraints"), p.SpreadConstraints, MaxGroups, r.spreadConstraint)
	if len(p.SpreadConstraints) > 0 && len(p.ReplicaScheduling.StaticWeights()) > 0 {
		r.warn(path.Child("spreadConstraints"), "has no effect on replicas that staticWeightList divides")
	}
	r.replicaScheduling(path.Child("replicaScheduling"), p.ReplicaScheduling)
	if a := p.WorkloadAffinity; a != nil && *a != (WorkloadAffinity{}) {
		r.refuse(field.Forbidden(path.Child("workloadAffinity"), "not supported: keep workloads together or apart with clusterAffinity"))
	}
}

func (r *review) namedAffinity(path *field.Path, group *NamedAffinity, taken sets.Set[string]) {
	switch {
	case group.AffinityName == "":
		r.refuse(field.Required(path.Child("affinityName"), ""))
	case taken.Has(group.AffinityName):
		r.refuse(field.Duplicate(path.Child("affinityName"), group.AffinityName))
	}
	taken.Insert(group.AffinityName)
	r.affinity(path, &group.ClusterAffinity)
}

func (r *review) affinity(path *field.Path, a *ClusterAffinity) {
	if a == nil {
		return
	}
	r.names(path.Child("clusterNames"), a.ClusterNames)
	r.names(path.Child("exclude"), a.Exclude)
	r.refuse(metav1validation.ValidateLabelSelector(a.LabelSelector, metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))...)
	if a.FieldSelector == nil {
		return
	}
	each(r, path.Child("fieldSelector", "matchExpressions"), a.FieldSelector.MatchExpressions, MaxGroups, func(path *field.Path, test *FieldRequirement) {
		oneOf(r, path.Child("key"), test.Key, FieldProvider, FieldRegion, FieldZone)
		oneOf(r, path.Child("operator"), test.Operator, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		if len(test.Values) == 0 {
			r.refuse(field.Required(path.Child("values"), ""))
		}
	})
}

func (r *review) toleration(path *field.Path, t *corev1.Toleration) {
	oneOf(r, path.Child("operator"), t.Operator, "", corev1.TolerationOpEqual, corev1.TolerationOpExists)
	oneOf(r, path.Child("effect"), t.Effect, "", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	exists := t.Operator == corev1.TolerationOpExists
	if t.Key == "" && !exists {
		r.refuse(field.Required(path.Child("key"), "only the operator Exists needs no key"))
	}
	if t.Value != "" && exists {
		r.refuse(field.Invalid(path.Child("value"), t.Value, "the operator Exists takes no value"))
	}
	if t.TolerationSeconds != nil && t.Effect != "" && t.Effect != corev1.TaintEffectNoExecute {
		r.warn(path.Child("tolerationSeconds"), "has no effect unless effect is NoExecute")
	}
}

func (r *review) spreadConstraint(path *field.Path, c *SpreadConstraint) {
	oneOf(r, path.Child("spreadByField"), c.SpreadByField, "", FieldCluster, FieldRegion, FieldZone, FieldProvider)
	if c.SpreadByLabel != "" {
		r.refuse(metav1validation.ValidateLabelName(c.SpreadByLabel, path.Child("spreadByLabel"))...)
		if c.SpreadByField != "" {
			r.refuse(field.Forbidden(path.Child("spreadByLabel"), "cannot be set beside spreadByField"))
		}
	}
	if c.MinGroups < 0 {
		r.refuse(field.Invalid(path.Child("minGroups"), c.MinGroups, "cannot be negative"))
	}
	if c.MaxGroups != 0 && c.MaxGroups < max(c.MinGroups, 1) {
		r.refuse(field.Invalid(path.Child("maxGroups"), c.MaxGroups, "cannot be less than minGroups"))
	}
}

func (r *review) replicaScheduling(path *field.Path, s *ReplicaScheduling) {
	if s == nil {
		return
	}
	oneOf(r, path.Child("replicaSchedulingType"), s.ReplicaSchedulingType, "", Duplicated, Divided)
	oneOf(r, path.Child("replicaDivisionPreference"), s.ReplicaDivisionPreference, "", Aggregated, Weighted)
	if !s.Divides() && s.ReplicaDivisionPreference != "" {
		r.warn(path.Child("replicaDivisionPreference"), "has no effect on Duplicated replicas")
	}
	weights, path := s.WeightPreference, path.Child("weightPreference")
	if weights == nil {
		return
	}
	oneOf(r, path.Child("dynamicWeight"), weights.DynamicWeight, "", AvailableReplicas)
	switch {
	case !s.Divides() || s.ReplicaDivisionPreference == Aggregated:
		r.warn(path, "has no effect unless replicas are Divided and Weighted")
	case weights.DynamicWeight != "" && len(weights.StaticWeightList) > 0:
		r.warn(path.Child("staticWeightList"), "has no effect beside dynamicWeight")
	}
	each(r, path.Child("staticWeightList"), weights.StaticWeightList, MaxEntries, func(path *field.Path, entry *StaticWeight) {
		r.affinity(path.Child("targetCluster"), &entry.TargetCluster)
		if entry.Weight < 1 || entry.Weight > MaxWeight {
			r.refuse(field.Invalid(path.Child("weight"), entry.Weight, fmt.Sprintf("must be from 1 to %d; a cluster with no entry gets no replicas", MaxWeight)))
		}
	})
}
