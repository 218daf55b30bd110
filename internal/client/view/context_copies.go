package view

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

var (
	capiCluster = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Cluster"}
	// defaultKinds are read from contexts when the query names no type.
	defaultKinds = slices.Concat(builtInWorkloads, []schema.GroupKind{
		capiCluster,
		{Group: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane"},
		{Group: "cluster.x-k8s.io", Kind: "MachineDeployment"},
		{Group: "cluster.x-k8s.io", Kind: "MachineSet"},
		{Group: "cluster.x-k8s.io", Kind: "MachinePool"},
	})
)

// judgedObject is one object, judged.
type judgedObject struct {
	apiVersion string
	created    metav1.Time
	reading    workload.Reading
	cause      *workload.Cause
}

// typeMirror is one type's objects in one cluster.
type typeMirror struct {
	*collection[unstructured.Unstructured]
	mapping *meta.RESTMapping
	// name is "" for every object.
	name string
}

func (w *contextWatch) watchTypes(ctx context.Context, mappings map[string]*meta.RESTMapping) []typeMirror {
	targets := w.query.Targets
	if len(targets) == 0 {
		for name := range mappings {
			targets = append(targets, Target{Type: name})
		}
	}
	var all []typeMirror
	for _, target := range targets {
		mapping := mappings[target.Type]
		if mapping == nil {
			continue
		}
		objects := mirrorOf(ctx, w.session, scopeOf(mapping, w.query), func(raw json.RawMessage) (*unstructured.Unstructured, error) {
			object, err := decodeItem(raw, mapping.GroupVersionKind)
			if err != nil || !w.query.selects(object.GetLabels()) || len(w.query.Targets) == 0 && partOfAnother(object) {
				return nil, err
			}
			if !cause.NeedsEditTime(object) {
				object.SetManagedFields(nil)
			}
			return object, nil
		})
		all = append(all, typeMirror{objects, mapping, target.Name})
	}
	return all
}

// partOfAnother reports whether a workload of a default kind speaks for the object.
// A Cluster API Cluster owns all its machines' groups, and does not show their counters.
func partOfAnother(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
		return kind != capiCluster && slices.Contains(defaultKinds, kind)
	})
}

func (w *contextWatch) readCopies(ctx context.Context, seen *contextState, all []typeMirror) error {
	seen.copies, seen.unreadable = map[workload.Key]*judgedObject{}, map[schema.GroupKind]*workload.Silence{}
	var subjects []cause.Subject
	for _, objects := range all {
		switch err := objects.await(ctx); {
		case ctx.Err() != nil:
			return fmt.Errorf("its list of %s took over %s", objects.resource, listTimeouts*w.Timeout)
		case apierrors.IsNotFound(err):
			continue
		case err != nil:
			seen.unreadable[objects.mapping.GroupVersionKind.GroupKind()] = &workload.Silence{Reason: "Unreadable", Message: err.Error()}
			continue
		}
		for _, object := range objects.All() {
			if objects.name != "" && objects.name != object.GetName() {
				continue
			}
			kind := w.kindOf(ctx, objects.mapping)
			reading := kind.Read(object, time.Now())
			seen.copies[workload.KeyOf(object)] = &judgedObject{apiVersion: object.GetAPIVersion(), created: object.GetCreationTimestamp(), reading: reading}
			pods, _ := kind.PodSelector(object)
			healthy := reading.State == muster.Healthy
			if !healthy || !reading.Finished && cause.RunsPods(object, pods) {
				subjects = append(subjects, cause.Subject{Object: object, Pods: pods, Well: healthy})
			}
		}
	}
	w.diagnose(ctx, seen, subjects)
	return nil
}

// kindOf returns a type's rules, informed by its CRD if it has one that the user may read.
func (w *contextWatch) kindOf(ctx context.Context, mapping *meta.RESTMapping) *kinds.Kind {
	kind := mapping.GroupVersionKind
	if w.kinds[kind] == nil {
		var facts *kinds.Schema
		if strings.Contains(kind.Group, ".") {
			definitions := w.client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), "")
			if crd, err := kube.Decode[apiextensionsv1.CustomResourceDefinition](definitions.Get(ctx, mapping.Resource.GroupResource().String())); err == nil {
				facts = kinds.SchemaOf(crd, kind.Version)
			}
		}
		w.kinds[kind] = w.Rules.For(kind, facts)
	}
	return w.kinds[kind]
}
