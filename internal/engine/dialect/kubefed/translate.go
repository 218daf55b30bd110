package kubefed

import (
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
)

const (
	reasonInvalid   = "InvalidObject"
	reasonPlacement = "ComputePlacementFailed"
)

// Facts are all that a federated object's workload depends on. Any pointer but Object may be nil.
type Facts struct {
	Kind   schema.GroupVersionKind
	Object *federated.Object
	// Type is the valid config of the object's type, with its defaults.
	Type     *kubefed.TypeConfigSpec
	Settings kubefed.ConfigSpec
	// Namespace is the FederatedNamespace of the object's namespace, and Preference the one of the object's name.
	Namespace  *federated.Object
	Preference *scheduling.Spec
	Binding    *work.ResourceBinding
	Fleet      []*workload.Cluster
}

// Translate says what a federated object asks for. Whatever is missing or invalid leaves its copies where they are.
func Translate(f Facts) workload.Workload {
	object := f.Object
	w := workload.Workload{
		Source: f.Kind, Type: f.target(), Overrides: overridesOf(object.Spec.Overrides),
		Adopt: f.Settings.Adopts(), RetainReplicas: object.Spec.RetainReplicas,
		Preserve:      object.Annotations[federated.OrphanAnnotation] == "true",
		PruneRetained: object.Annotations[muster.PruneRetainedAnnotation] == "true",
	}
	w.DeleteOptions, w.DeleteOptionsErr = DeleteOptions(object.Annotations)
	template, errs := templateOf(object, w.Type)
	w.Type, w.Template = template.GroupVersionKind(), delivery.Encode(template)
	isNamespace := w.Type.GroupKind() == coreNamespace
	// Every cluster has "default" and will not part with it, but it takes a FederatedNamespace like any other.
	isDefault := isNamespace && object.Name == metav1.NamespaceDefault
	w.Cascade = isNamespace && !isDefault

	if f.Type == nil || f.Type.Propagation != kubefed.Enabled {
		w = freeze(w, muster.Suspended.Because("TypeDisabled", "no FederatedTypeConfig enables %s, so its copies stay as they are", f.Kind.Kind))
		w.Preserve, w.Freeze.Cause = true, workload.Disabled
		return w
	}
	ok, why := render.Propagates(workload.KeyOf(template), template)
	switch {
	case isNamespace && object.Name != object.Namespace:
		ok, why = false, misnamedNamespace
	case application.HubOnly(object):
		ok, why = false, "it is marked "+application.HubOnlyMark
	case isDefault:
		ok = true
	}
	if !ok {
		w = freeze(w, muster.Degraded.Because("NeverPropagated", "%s", why))
		w.Freeze.Cause = workload.Barred
		return w
	}
	if len(errs) > 0 {
		return freeze(w, muster.Degraded.Because(reasonInvalid, "%s", errs.ToAggregate()))
	}
	if _, errs := f.Settings.Validate(); len(errs) > 0 {
		return freeze(w, muster.Degraded.Because("InvalidKubeFedConfig", "the KubeFedConfig: %s", errs.ToAggregate()))
	}
	return f.place(w, isNamespace)
}

// target is the type of the copies. Without a config the binding remembers it.
func (f Facts) target() schema.GroupVersionKind {
	switch {
	case f.Type != nil:
		return f.Type.TargetType.GroupVersionKind()
	case f.Binding != nil && f.Binding.Spec.Copies != nil:
		return f.Binding.Spec.Copies.GroupVersionKind()
	}
	return f.Kind
}

// freeze returns the workload with its copies left as they are.
func freeze(w workload.Workload, why muster.Verdict) workload.Workload {
	w.Freeze, w.Selects, w.Preference = workload.Undecided.Because(why), nil, nil
	return w
}

type selector = func(*workload.Cluster) bool

func everywhere(*workload.Cluster) bool { return true }

// place adds the choice of clusters: the object's own or its preference's, within its namespace's.
func (f Facts) place(w workload.Workload, isNamespace bool) workload.Workload {
	object, limit := f.Object, everywhere
	var err error
	if object.Namespace != "" && !isNamespace {
		if f.Namespace == nil || f.Namespace.DeletionTimestamp != nil {
			return freeze(w, muster.Missing.Because("NamespaceNotFederated",
				"its namespace has no FederatedNamespace; `muster federate namespace %s` makes one", object.Namespace))
		}
		if limit, err = selectorOf(f.Namespace.Spec.Placement); err != nil {
			return freeze(w, muster.Degraded.Because(reasonPlacement, "the FederatedNamespace's clusterSelector: %s", err))
		}
	}

	placement, preference := object.Spec.Placement, f.Preference
	if preference != nil && preference.TargetKind != f.Kind.Kind {
		preference = nil
	}
	if preference != nil {
		if _, errs := preference.Validate(); len(errs) > 0 {
			return freeze(w, muster.Degraded.Because(reasonPlacement, "its ReplicaSchedulingPreference: %s", errs.ToAggregate()))
		}
		w.Preference = preferenceOf(preference, object.Spec.Overrides)
		if !preference.IntersectWithClusterSelector {
			placement = federated.Placement{ClusterSelector: &metav1.LabelSelector{}}
		} else if placement.ClusterSelector != nil {
			placement.Clusters = nil // KubeFed wrote its outcome there
		}
	}
	own, err := selectorOf(placement)
	if err != nil {
		return freeze(w, muster.Degraded.Because(reasonPlacement, "spec.placement.clusterSelector: %s", err))
	}

	// A preference that comes or goes is no request to delete every copy.
	nowhere := !slices.ContainsFunc(f.Fleet, own)
	switch {
	case nowhere && preference != nil:
		return freeze(w, muster.Missing.Because("NoTarget", "its ReplicaSchedulingPreference has no cluster to choose from, so any copies stay as they are"))
	case nowhere && f.lostPreference():
		return freeze(w, muster.Suspended.Because("PreferenceDeleted",
			"its ReplicaSchedulingPreference is gone and its own placement chooses no cluster, so its copies stay until spec.placement is set"))
	}
	w.Selects = func(c *workload.Cluster) bool { return own(c) && limit(c) }
	if nowhere {
		w.Named, w.Unmatched = namesIn(placement), bySelector(placement)
	} else if f.Namespace != nil && !slices.ContainsFunc(f.Fleet, limit) {
		w.Named, w.Unmatched = namesIn(f.Namespace.Spec.Placement), bySelector(f.Namespace.Spec.Placement)
	}
	if w.Cascade && placement.Clusters != nil {
		w.Listed = append([]string{}, namesIn(placement)...)
	}
	return w
}

func bySelector(placement federated.Placement) bool {
	return placement.Clusters == nil && placement.ClusterSelector != nil
}

func namesIn(placement federated.Placement) (names []string) {
	for _, c := range placement.Clusters {
		names = append(names, c.Name)
	}
	return names
}

// lostPreference reports whether a preference placed the copies, and the user has given no placement since.
func (f Facts) lostPreference() bool {
	if f.Binding == nil || !f.Binding.Spec.Divided || f.Binding.Spec.Resource.UID != f.Object.UID {
		return false
	}
	return f.Object.Spec.Placement.Clusters == nil || f.Binding.Spec.Resource.Generation == f.Object.Generation
}

func selectorOf(placement federated.Placement) (selector, error) {
	if placement.Clusters != nil {
		names := sets.New(namesIn(placement)...)
		return func(c *workload.Cluster) bool { return names.Has(c.Name) }, nil
	}
	byLabel, err := metav1.LabelSelectorAsSelector(placement.ClusterSelector)
	if err != nil {
		return nil, err
	}
	return func(c *workload.Cluster) bool { return byLabel.Matches(labels.Set(c.Labels)) }, nil
}

func preferenceOf(spec *scheduling.Spec, overrides []federated.Override) *workload.Preference {
	p := &workload.Preference{Total: spec.TotalReplicas, Rebalance: spec.Rebalance, Clusters: map[string]workload.ClusterPreference{}}
	for name, c := range spec.Clusters {
		p.Clusters[name] = workload.ClusterPreference{Weight: c.Weight, Min: c.MinReplicas, Max: c.MaxReplicas}
	}
	// KubeFed kept its division in the overrides, and a take-over that starts from it moves no pod.
	shares, sum := map[string]int32{}, int64(0)
	for _, override := range overrides {
		for _, o := range override.ClusterOverrides {
			var share int32
			if o.Path == "/spec/replicas" && o.Value != nil && json.Unmarshal(o.Value.Raw, &share) == nil && share >= 0 {
				shares[override.ClusterName], sum = share, sum+int64(share)
			}
		}
	}
	if len(shares) > 0 && sum == int64(p.Total) {
		p.Inherited = shares
	}
	return p
}

func overridesOf(overrides []federated.Override) (rules []workload.Override) {
	const source = workload.FederatedSource
	var patched []string
	for _, override := range overrides {
		rule := workload.Override{Source: source, Clusters: &policy.ClusterAffinity{ClusterNames: []string{override.ClusterName}}}
		for _, o := range override.ClusterOverrides {
			rule.Overriders.Plaintext = append(rule.Overriders.Plaintext,
				policy.PlaintextOverrider{Path: o.Path, Operator: cmp.Or(policy.Operator(o.Op), policy.Replace), Value: o.Value})
		}
		rules, patched = append(rules, rule), append(patched, override.ClusterName)
	}
	if len(rules) == 0 {
		return nil
	}
	// A patch may replace all the labels.
	return append(rules, workload.Override{Source: source, Clusters: &policy.ClusterAffinity{ClusterNames: patched}, Overriders: policy.Overriders{
		LabelsOverrider: []policy.MapOverrider{{Operator: policy.Add, Value: map[string]string{federated.ManagedLabel: "true"}}},
	}})
}
