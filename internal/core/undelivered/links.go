package undelivered

import (
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// Links are how an object's manifest ties it to others. The zero value is none.
type Links struct {
	// Required are the objects without which its pods cannot start, and PullSecrets those among them that fetch its images.
	Required, PullSecrets []workload.Key

	// uses are the objects that it names for its own sake, and serves those that it names for theirs.
	uses, serves []workload.Key
	podLabels    labels.Set
	// podSelector is nil for an object that selects no pods.
	podSelector labels.Selector
}

// LinksOf reads an object as the members are to hold it.
func LinksOf(object *unstructured.Unstructured) Links {
	namespace, pod := object.GetNamespace(), podOf(object)
	required := &unstructured.Unstructured{}
	required.Object, _ = withoutOptional(object.Object).(map[string]any)
	l := Links{uses: dependencies(object), Required: dependencies(required), podLabels: pod.Labels}
	for _, secret := range pod.Spec.ImagePullSecrets {
		l.PullSecrets = append(l.PullSecrets, coreKey("Secret", namespace, secret.Name))
	}
	switch object.GroupVersionKind().GroupKind().String() {
	case "Service":
		if selector := as[corev1.Service](object.Object).Spec.Selector; len(selector) > 0 {
			l.podSelector = labels.SelectorFromSet(selector)
		}
	case "PodDisruptionBudget.policy":
		l.podSelector, _ = metav1.LabelSelectorAsSelector(as[policyv1.PodDisruptionBudget](object.Object).Spec.Selector) // nil if invalid
	case "NetworkPolicy.networking.k8s.io":
		l.podSelector, _ = metav1.LabelSelectorAsSelector(&as[networkingv1.NetworkPolicy](object.Object).Spec.PodSelector)
	case "HorizontalPodAutoscaler.autoscaling":
		target := as[autoscalingv1.HorizontalPodAutoscaler](object.Object).Spec.ScaleTargetRef
		kind := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind()
		l.serves = []workload.Key{{GroupKind: kind, Namespace: namespace, Name: target.Name}}
	case "Ingress.networking.k8s.io":
		l.serves = backends(as[networkingv1.Ingress](object.Object))
	case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		l.addBinding(as[rbacv1.RoleBinding](object.Object))
	}
	return l
}

func (l *Links) addBinding(binding *rbacv1.RoleBinding) {
	role := workload.Key{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: binding.RoleRef.Kind}, Name: binding.RoleRef.Name}
	if role.Kind == "Role" {
		role.Namespace = binding.Namespace
	}
	l.uses = append(l.uses, role)
	for _, subject := range binding.Subjects {
		if subject.Namespace == "" {
			subject.Namespace = binding.Namespace
		}
		l.serves = append(l.serves, coreKey(subject.Kind, subject.Namespace, subject.Name))
	}
}

func backends(ingress *networkingv1.Ingress) []workload.Key {
	var services []workload.Key
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil {
			services = append(services, coreKey("Service", ingress.Namespace, backend.Service.Name))
		}
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(&path.Backend)
			}
		}
	}
	return services
}

// podOf returns the object's pod template, or an empty one.
func podOf(object *unstructured.Unstructured) *corev1.PodTemplateSpec {
	path := []string{"spec", "template"}
	switch object.GetKind() {
	case "Pod":
		path = nil
	case "CronJob":
		path = []string{"spec", "jobTemplate", "spec", "template"}
	}
	template, _, _ := unstructured.NestedMap(object.Object, path...) // any other shape is no template
	return as[corev1.PodTemplateSpec](template)
}

func dependencies(object *unstructured.Unstructured) []workload.Key {
	named, _ := kinds.Default().For(object.GroupVersionKind(), nil).Dependencies(object) // a rule that fails shows no link
	keys := make([]workload.Key, len(named))
	for i, d := range named {
		kind := schema.FromAPIVersionAndKind(d.APIVersion, d.Kind).GroupKind()
		keys[i] = workload.Key{GroupKind: kind, Namespace: object.GetNamespace(), Name: d.Name}
	}
	return keys
}

// withoutOptional copies a value, less every reference in it that says `optional: true`.
func withoutOptional(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if value["optional"] == true {
			return nil
		}
		kept := make(map[string]any, len(value))
		for name, field := range value {
			kept[name] = withoutOptional(field)
		}
		return kept
	case []any:
		kept := slices.Clone(value)
		for i, item := range value {
			kept[i] = withoutOptional(item)
		}
		return kept
	}
	return value
}

// as converts as much of the content as fits the type.
func as[T any](content map[string]any) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed) // what does not fit shows no link
	return typed
}

func coreKey(kind, namespace, name string) workload.Key {
	return workload.Key{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name}
}
