package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// authored returns what the author of a running object said.
func authored(running *unstructured.Unstructured) *unstructured.Unstructured {
	object := render.Template(running)
	// A template leaves out these two, which only a hub object has a use for.
	for _, path := range [][]string{{"spec", "ttlSecondsAfterFinished"}, {"metadata", "annotations", corev1.LastAppliedConfigAnnotation}} {
		if value, found, _ := unstructured.NestedFieldNoCopy(running.Object, path...); found {
			_ = unstructured.SetNestedField(object.Object, value, path...) // the same path was just read
		}
	}
	return object
}

// addNamespace makes a missing namespace with the member's Pod Security labels, which the hub hands on to further members.
func (a *Adoption) addNamespace(ctx context.Context) error {
	name := a.Key.Namespace
	if name == "" {
		return nil
	}
	switch _, err := a.hub.Resource(namespaces).Get(ctx, name, metav1.GetOptions{}); {
	case err == nil, apierrors.IsForbidden(err): // a user who has rights in it alone may not see it
		return nil
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("look for the namespace %s on the hub: %w", name, err)
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	namespace.SetName(name)
	a.namespace = &step{namespace, namespaces}

	theirs, err := a.member.Resource(namespaces).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		a.Notes = append(a.Notes, fmt.Sprintf("the hub's new namespace gets no Pod Security labels, since those in %s cannot be read: %s", a.options.Cluster, err))
		return nil
	}
	labels := theirs.GetLabels()
	if maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, "pod-security.kubernetes.io/") }); len(labels) > 0 {
		namespace.SetLabels(labels)
	}
	return nil
}

// addPolicy makes the policy that keeps the object where it runs, unless an earlier attempt has left it.
func (a *Adoption) addPolicy(ctx context.Context, cluster *workload.Cluster) error {
	resource, kind := policy.PropagationPolicies, "PropagationPolicy"
	if a.Key.Namespace == "" {
		resource, kind = policy.ClusterPropagationPolicies, "ClusterPropagationPolicy"
	}
	wanted := policy.PropagationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: policy.GroupVersion.String(), Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Key.Namespace, Name: a.Key.BindingName()},
		Spec: policy.PropagationSpec{
			ResourceSelectors:  []policy.ResourceSelector{{APIVersion: a.object.GetAPIVersion(), Kind: a.Key.Kind, Name: a.Key.Name}},
			Placement:          policy.Placement{ClusterAffinity: &policy.ClusterAffinity{ClusterNames: []string{cluster.Name}}},
			ConflictResolution: policy.Overwrite,
		},
	}
	for _, taint := range cluster.Taints {
		toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
		wanted.Spec.Placement.ClusterTolerations = append(wanted.Spec.Placement.ClusterTolerations, toleration)
	}

	stored, err := kube.Decode[policy.PropagationPolicy](a.clients.JSON.Resource(resource, a.Key.Namespace).Get(ctx, wanted.Name))
	switch {
	case apierrors.IsNotFound(err):
		encoded, err := json.Marshal(wanted)
		a.policy = &step{delivery.Decode(encoded), resource}
		return err
	case err != nil:
		return fmt.Errorf("look for the %s %s: %w", kind, wanted.Name, err)
	case !wire.Equal(stored.Spec.ResourceSelectors, wanted.Spec.ResourceSelectors):
		return fmt.Errorf("the name of its policy is taken: the %s %s selects other objects", kind, wanted.Name)
	}
	return nil // checkOutcome finds whether it will do
}
