package kinds

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
)

// podSpec returns nil when the kind or the object has no pod template.
func (k *Kind) podSpec(object fields) (*corev1.PodSpec, error) {
	path := k.first(func(r *Rule) bool { return r.podSpecPath != nil }).podSpecPath
	if path == nil || object.at(path...) == nil {
		return nil, nil
	}
	var pod corev1.PodSpec
	if err := object.at(path...).decode(&pod); err != nil {
		return nil, fmt.Errorf("%s is not a pod's spec: %w", strings.Join(path, "."), err)
	}
	return &pod, nil
}

// podRequests is what the scheduler would reserve for the pod. It changes the pod.
func podRequests(pod *corev1.PodSpec) corev1.ResourceList {
	// The API server defaults requests to limits in pods, but not in templates.
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			resources := &containers[i].Resources
			for name, limit := range resources.Limits {
				if resources.Requests == nil {
					resources.Requests = corev1.ResourceList{}
				}
				if _, set := resources.Requests[name]; !set {
					resources.Requests[name] = limit
				}
			}
		}
	}
	return resourcehelper.PodRequests(&corev1.Pod{Spec: *pod}, resourcehelper.PodResourcesOptions{})
}

func specSelector(object fields) labels.Selector { return selectorOf(object.get("spec", "selector")) }

// selectorOf reads a selector string, a LabelSelector or a map of labels. It returns nil for anything else.
func selectorOf(value any) labels.Selector {
	var selector labels.Selector
	var err error
	switch value := value.(type) {
	case string:
		selector, err = labels.Parse(value)
	case map[string]any:
		if value["matchLabels"] == nil && value["matchExpressions"] == nil {
			value = map[string]any{"matchLabels": value}
		}
		var typed metav1.LabelSelector
		if err = fields(value).decode(&typed); err == nil {
			selector, err = metav1.LabelSelectorAsSelector(&typed)
		}
	}
	if err != nil {
		return nil
	}
	return selector
}
