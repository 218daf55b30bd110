package decide_test

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/workload"
)

// This file turns a view into facts, as the two dialects do.

var (
	typeRules = kinds.Default().With(must(kinds.FromTypeRule(&muster.TypeRule{
		ObjectMeta: metav1.ObjectMeta{Name: "buckets"},
		Spec:       muster.TypeRuleSpec{Targets: []muster.TypeTarget{{Group: "example.com", Kinds: []string{bucket}}}, HoldsData: true},
	})))
	westLast = rollout.NewPolicy(&muster.RolloutPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "west-last"},
		Spec: muster.RolloutPolicySpec{
			ResourceSelectors: []policy.ResourceSelector{{APIVersion: "apps/v1", Kind: deployment}},
			Stages:            []muster.RolloutStage{{Name: "first", Clusters: &policy.ClusterAffinity{Exclude: []string{"west"}}}, {Name: "last"}},
		},
	})
	prod       = map[string]string{"tier": "prod"}
	namesToken = workload.Override{
		Source: "OverridePolicy/token", Clusters: &policy.ClusterAffinity{ClusterNames: []string{"west"}},
		Overriders: policy.Overriders{Plaintext: []policy.PlaintextOverrider{{
			Path: "/spec/template/spec/imagePullSecrets", Operator: "add", Value: &apiextensionsv1.JSON{Raw: []byte(`[{"name":"token"}]`)},
		}}},
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r role) copyType() schema.GroupVersionKind {
	gvk := schema.GroupVersionKind{Version: "v1", Kind: r.kind}
	if r.runsPods() {
		gvk.Group = "apps"
	} else if r.isCustom() {
		gvk.Group = "example.com"
	}
	return gvk
}

func (r role) key() workload.Key {
	key := workload.Key{GroupKind: r.copyType().GroupKind(), Namespace: "shop", Name: r.name}
	if r.federated {
		key.GroupKind = schema.GroupKind{Group: "types.kubefed.io", Kind: "Federated" + r.kind}
	} else if r.kind == namespace {
		key.Namespace = ""
	}
	return key
}

func (r role) template(o object) []byte {
	spec := "{}"
	if r.runsPods() {
		volumes := fmt.Sprintf(`{"name":"a","configMap":{"name":%q}}`, o.config)
		if o.config == "blue" {
			volumes += `,{"name":"b","persistentVolumeClaim":{"claimName":"data"}}`
		}
		spec = fmt.Sprintf(`{"replicas":%d,"template":{"spec":{"volumes":[%s]}}}`, o.replicas, volumes)
	}
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":%q},"image":"%d","spec":%s}`,
		r.copyType().GroupVersion().String(), r.kind, r.name, o.image, spec)
}

func imageOf(manifest *delivery.Manifest) int {
	_, rest, _ := bytes.Cut(manifest.JSON, []byte(`"image":"`))
	image, _, _ := bytes.Cut(rest, []byte(`"`))
	return must(strconv.Atoi(string(image)))
}

func fleetOf(sites [fleetSize]site) (fleet []*workload.Cluster) {
	for c, s := range sites {
		cluster := &workload.Cluster{Name: clusterNames[c], NotReadySince: s.silentSince, Evacuating: s.evacuating}
		if !s.mislabelled {
			cluster.Labels = prod
		}
		if s.tainted {
			cluster.Taints = []corev1.Taint{{Key: "drain", Effect: corev1.TaintEffectNoExecute}}
		}
		fleet = append(fleet, cluster)
	}
	return fleet
}

// facts returns those that follow from the view alone.
func (r role) facts(v view, stored *work.ResourceBinding, now time.Time) decide.Facts {
	f := decide.Facts{Key: r.key(), Kind: typeRules.For(r.copyType(), nil), Binding: stored, Fleet: fleetOf(v.sites), Now: now}
	f.Presence = func(cluster string) muster.Presence {
		if r.isCustom() && v.sites[indexOf(cluster)].dropsVersion {
			return muster.NotPresent
		}
		return muster.Present
	}
	o := v.object
	if o.life == nil {
		return f
	}
	source := f.Key.WithVersion("v1")
	f.Object = &decide.Object{Terminating: o.terminating, HeldByDialect: r.federated, ObjectReference: work.ObjectReference{
		APIVersion: source.GroupVersion().String(), Kind: source.Kind, Namespace: f.Key.Namespace, Name: r.name,
		UID: o.life.uid, Created: o.life.created, Generation: o.generation, Digest: fmt.Sprint(o.life.uid, "/", o.generation),
	}}
	f.Workload = workload.Workload{
		Source: source, Type: r.copyType(), Template: r.template(o),
		Adopt: v.rules.adopt, Preserve: v.rules.preserve, PruneRetained: v.rules.prune,
	}
	if v.rules.overridden {
		f.Workload.Overrides = []workload.Override{namesToken}
	}
	if v.rules.staged {
		f.Rollout.Policy = westLast
	}
	if r.federated {
		r.federate(&f.Workload, v)
	} else {
		applyPolicy(&f.Workload, v.rules)
	}
	return f
}

func applyPolicy(w *workload.Workload, r rules) {
	if !r.exist() {
		w.Freeze = workload.Unselected.Because(muster.Suspended.Because("NoPolicy", "no policy selects it"))
		return
	}
	w.Policy, w.PropagateDeps = &work.PolicyReference{Kind: "PropagationPolicy", Name: r.name, Generation: r.generation}, r.propagateDeps
	w.Placement.ClusterAffinity = &policy.ClusterAffinity{ClusterNames: r.clusters}
	if r.clusters == nil {
		w.Placement.ClusterAffinity.LabelSelector = &metav1.LabelSelector{MatchLabels: prod}
	}
	if r.divided {
		w.Placement.ReplicaScheduling = &policy.ReplicaScheduling{
			ReplicaSchedulingType: policy.Divided, ReplicaDivisionPreference: policy.Weighted,
		}
	}
	if r.purge != "" {
		w.Failover = &policy.Failover{Cluster: &policy.ClusterFailover{PurgeMode: r.purge}}
	}
	if r.suspendedIn != "" {
		w.Suspension = &policy.Suspension{DispatchingOnClusters: &policy.SuspendedClusters{ClusterNames: []string{r.suspendedIn}}}
	}
}

func (r role) federate(w *workload.Workload, v view) {
	w.Cascade = r.kind == namespace
	if option := v.object.life.annotated; option != "" {
		w.DeleteOptions = &work.DeleteOptions{PropagationPolicy: option}
	}
	limit := v.limit
	if w.Cascade {
		limit, w.Listed = v.rules, v.rules.clusters
	}
	if !limit.exist() {
		w.Freeze = workload.Undecided.Because(muster.Missing.Because("NamespaceNotFederated", "its namespace has no FederatedNamespace"))
		return
	}
	w.Selects = func(c *workload.Cluster) bool {
		return v.rules.choose(indexOf(c.Name), v.sites) && limit.choose(indexOf(c.Name), v.sites)
	}
	for _, placement := range []rules{limit, v.rules} {
		if !anyCluster(func(c int) bool { return placement.choose(c, v.sites) }) {
			w.Named, w.Unmatched = placement.clusters, placement.clusters == nil
		}
	}
}
