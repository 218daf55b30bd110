package desired

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/kinds/script"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
)

var (
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	secretKind      = schema.GroupKind{Kind: "Secret"}

	// singleKinds count as one replica, as in Karmada.
	singleKinds = []schema.GroupKind{{Kind: "Pod"}, {Group: "argoproj.io", Kind: "Workflow"}}
)

// renderer makes each distinct manifest of a workload once, however many clusters get it.
type renderer struct {
	workload *workload.Workload
	kind     *kinds.Kind
	template *unstructured.Unstructured
	demand   *kinds.Demand
	divided  bool
	made     map[variant]rendered
}

// variant is all that sets one cluster's manifest apart. A count of -1 is the template's own.
type variant struct {
	replicas, completions int32
	overrides             string
	// keepsClaims is true for a StatefulSet that drains.
	keepsClaims bool
}

type rendered struct {
	manifest *delivery.Manifest
	err      error
}

func newRenderer(in Input, template *unstructured.Unstructured, demand *kinds.Demand, divided bool) *renderer {
	return &renderer{in.Workload, in.Kind, template, demand, divided, map[variant]rendered{}}
}

func (r *renderer) copyFor(holder placement.Holder, cluster *workload.Cluster) Copy {
	wanted, v := Copy{Cluster: holder.Cluster, Target: holder.Target}, variant{replicas: -1, completions: -1}
	shared := r.divided || !holder.Target // a cluster that drains keeps the share that it had
	if shared && r.demand != nil && holder.Replicas != nil {
		v.replicas = *holder.Replicas
	}
	if shared && holder.Completions != nil {
		v.completions = *holder.Completions
	}
	v.keepsClaims = !holder.Target && r.workload.Type.GroupKind() == statefulSetKind && !r.workload.PruneRetained
	var overrides []workload.Override
	for i, override := range r.workload.Overrides {
		if placement.Matches(override.Clusters, cluster) {
			overrides, wanted.Overrides = append(overrides, override), append(wanted.Overrides, override.Source)
			v.overrides += strconv.Itoa(i) + " "
		}
	}
	wanted.Overrides = slices.Compact(wanted.Overrides)

	result, made := r.made[v]
	if !made {
		result.manifest, result.err = r.render(v, overrides)
		r.made[v] = result
	}
	wanted.Manifest, wanted.Err = result.manifest, result.err
	return wanted
}

func (r *renderer) render(v variant, overrides []workload.Override) (*delivery.Manifest, error) {
	object, demand := r.template.DeepCopy(), r.demand
	conflictResolution, err := r.workload.ConflictResolution, r.setShare(object, v)
	if err == nil && len(overrides) > 0 {
		object, conflictResolution, err = r.override(object, overrides)
	}
	// A policy's share gives way to an override, but a preference replaces whatever the federated object says.
	if err == nil && r.workload.Preference != nil {
		err = r.setShare(object, v)
	}
	if err == nil && (len(overrides) > 0 || v.replicas >= 0) {
		demand, err = r.kind.Demand(object)
	}
	if err != nil {
		return nil, err
	}
	foldStringData(object)
	render.FoldRepeats(object)
	if v.keepsClaims {
		retainClaimsWhenScaled(object)
	}

	manifest := &delivery.Manifest{JSON: delivery.Encode(object), KeepReplicas: r.keepsReplicas(object, overrides), ConflictResolution: conflictResolution}
	content := manifest.JSON
	if demand != nil {
		manifest.Replicas = &demand.Replicas
		switch err := r.kind.SetReplicas(object, 0); {
		case err == nil:
			content, manifest.Revision.Replicas = delivery.Encode(object), strconv.Itoa(int(demand.Replicas))
		case errors.Is(err, script.ErrLimit):
			return nil, err // the same manifest must not get another revision because the machine was busy
		}
	}
	manifest.Revision.Content = workload.Hash(content)
	return manifest, nil
}

func (r *renderer) setShare(object *unstructured.Unstructured, v variant) error {
	if v.replicas >= 0 {
		if err := r.kind.SetReplicas(object, v.replicas); err != nil {
			return fmt.Errorf("set its share of the replicas: %w", err)
		}
	}
	if v.completions >= 0 {
		return unstructured.SetNestedField(object.Object, int64(v.completions), "spec", "completions")
	}
	return nil
}

// foldStringData moves a Secret's stringData into its data. Owning the one would not show a change to the other.
func foldStringData(object *unstructured.Unstructured) {
	plain, found, _ := unstructured.NestedStringMap(object.Object, "stringData")
	if !found || object.GroupVersionKind().GroupKind() != secretKind {
		return
	}
	data, _ := object.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range plain {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	object.Object["data"] = data
	delete(object.Object, "stringData")
}

// retainClaimsWhenScaled keeps a move, which scales the old copy down, from deleting that copy's claims.
func retainClaimsWhenScaled(statefulSet *unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(statefulSet.Object, "spec", "persistentVolumeClaimRetentionPolicy")
	if policy, set := field.(map[string]any); set && policy["whenScaled"] == "Delete" {
		policy["whenScaled"] = "Retain"
	}
}
