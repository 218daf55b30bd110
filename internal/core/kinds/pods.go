package kinds

import (
	"errors"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
)

// podSpec returns nil when the kind or the object has no pod template.
func (k *Kind) podSpec(object fields) fields {
	if path := k.first(func(r *Rule) bool { return r.podSpecPath != nil }).podSpecPath; path != nil {
		return object.at(path...)
	}
	return nil
}

// podRequests is what the scheduler would reserve for a pod.
func podRequests(spec fields) (corev1.ResourceList, error) {
	if spec == nil {
		return nil, nil
	}
	var faults []error
	requestsOf := func(resources fields) corev1.ResourceRequirements {
		// The API server defaults requests to limits in pods, but not in templates.
		requests, err := quantities(resources.at("limits"), resources.at("requests"))
		faults = append(faults, err)
		return corev1.ResourceRequirements{Requests: requests}
	}
	containers := func(name string) (all []corev1.Container) {
		for _, container := range spec.list(name) {
			restart := corev1.ContainerRestartPolicy(container.text("restartPolicy"))
			all = append(all, corev1.Container{Resources: requestsOf(container.at("resources")), RestartPolicy: &restart})
		}
		return all
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Containers: containers("containers"), InitContainers: containers("initContainers"), Resources: new(requestsOf(spec.at("resources"))),
	}}
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), errors.Join(faults...)
}

// quantities reads lists of resources, of which the later outrank the earlier.
func quantities(lists ...fields) (corev1.ResourceList, error) {
	all := corev1.ResourceList{}
	for _, list := range lists {
		for name, value := range list {
			amount, err := quantity(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			all[corev1.ResourceName(name)] = amount
		}
	}
	return all, nil
}

// vastQuantity finds the exponents and lengths with which exact arithmetic would never end.
var vastQuantity = regexp.MustCompile(`[eE][-+]?\d{3}|.{64}`)

// quantity reads a string or a number, and takes nil for zero.
func quantity(value any) (resource.Quantity, error) {
	if value == nil || value == "" {
		return resource.Quantity{}, nil
	}
	text := fmt.Sprint(value)
	if !vastQuantity.MatchString(text) {
		if amount, err := resource.ParseQuantity(text); err == nil {
			return amount, nil
		}
	}
	return resource.Quantity{}, fmt.Errorf("%.40q is not a quantity", text)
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
