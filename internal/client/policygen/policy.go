// Package policygen writes the one propagation policy that selects a Helm release, or the objects in some files.
package policygen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/manifest"
)

// Options say what the policy is for.
type Options struct {
	// Name is the policy's. That of a cluster-wide one gets the namespace in front, unless ExactName is set.
	Name      string
	ExactName bool
	// Release is the Helm release that the objects are, or are to be installed as. It is empty for other files.
	Release string
	// Namespace is the release's, and that of the objects which name none.
	Namespace string
	Objects   []manifest.Object
	// Types are those that the hub serves.
	Types kube.Types
	// Clusters are the targets. None stands for every member.
	Clusters []string
	// ListKinds has a selector for each kind, in place of one for all.
	ListKinds bool
}

// For returns the policy, and a note for each object that it leaves out.
func For(o Options) (p *policy.PropagationPolicy, notes []string, err error) {
	p, defined := &policy.PropagationPolicy{}, kube.Types{}
	for _, object := range o.Objects {
		for _, served := range kube.TypesDefinedBy(object.Unstructured) {
			defined[served.GroupKind()] = []kube.Type{served}
		}
	}
	var namespaces []string
	for _, object := range o.Objects {
		if object.GroupVersionKind().Group == "kustomize.config.k8s.io" {
			notes = append(notes, object.Source.File+" is not built; for what it builds, give the output of `kubectl kustomize`")
			continue
		}
		key, err := o.keyOf(object, defined)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", object.Source, err)
		}
		if travels, why := render.PropagatesIfNamed(key, object); !travels {
			notes = append(notes, fmt.Sprintf("%s stays on the hub: %s", key, why))
			continue
		}
		namespaces = append(namespaces, key.Namespace)
		p.Spec.ResourceSelectors = append(p.Spec.ResourceSelectors, o.selectorFor(key, object))
	}
	if len(namespaces) == 0 {
		return nil, notes, errors.New("there is no object to deliver")
	}

	slices.Sort(namespaces)
	o.scope(p, slices.Compact(namespaces))
	slices.SortFunc(p.Spec.ResourceSelectors, func(a, b policy.ResourceSelector) int {
		return cmp.Or(cmp.Compare(b.Application, a.Application), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Name, b.Name))
	})
	p.Spec.ResourceSelectors = slices.Compact(p.Spec.ResourceSelectors)
	if len(o.Clusters) > 0 {
		p.Spec.Placement.ClusterAffinity = &policy.ClusterAffinity{ClusterNames: o.Clusters}
	}
	_, invalid := p.Spec.Validate(p.Namespace)
	return p, notes, invalid.ToAggregate()
}

// scope makes the policy a namespaced one if that reaches all the namespaces, of which "" is the cluster scope.
func (o *Options) scope(p *policy.PropagationPolicy, namespaces []string) {
	p.APIVersion, p.Name = policy.GroupVersion.String(), o.Name
	p.Spec.AllowKubeSystem = slices.Contains(namespaces, metav1.NamespaceSystem)
	if len(namespaces) == 1 && namespaces[0] != "" && !p.Spec.AllowKubeSystem {
		p.Kind, p.Namespace = "PropagationPolicy", namespaces[0]
		for i := range p.Spec.ResourceSelectors {
			p.Spec.ResourceSelectors[i].Namespace = ""
		}
		return
	}
	p.Kind = "ClusterPropagationPolicy"
	if !o.ExactName && o.Name != o.Namespace {
		p.Name = o.Namespace + "-" + o.Name
	}
}

// keyOf gives an object the namespace that it will have on the hub.
func (o *Options) keyOf(object manifest.Object, defined kube.Types) (workload.Key, error) {
	key := workload.KeyOf(object.Unstructured)
	served := slices.Concat(o.Types[key.GroupKind], defined[key.GroupKind])
	switch {
	case key.Name == "":
		return key, errors.New("it has no metadata.name")
	case len(served) == 0:
		return key, fmt.Errorf("the hub does not serve %s; give its CustomResourceDefinition too, as `helm template --include-crds` does",
			key.GroupKind)
	case served[0].Namespaced:
		key.Namespace = cmp.Or(key.Namespace, o.Namespace)
	default:
		key.Namespace = ""
	}
	return key, nil
}

// selectorFor selects an object as part of its application if it can, and else by name.
func (o *Options) selectorFor(key workload.Key, object manifest.Object) policy.ResourceSelector {
	app := application.ID{Namespace: o.Namespace, Name: o.Release}
	if o.Release == "" {
		placed := object.DeepCopy()
		placed.SetNamespace(key.Namespace)
		mark, _ := application.Of(placed)
		app = mark.ID
	}
	selector := policy.ResourceSelector{APIVersion: object.GetAPIVersion(), Kind: key.Kind}
	// Helm marks nothing that comes from crds/, and its record vouches only for the hooks in its own namespace.
	unmarked := key.Kind == "CustomResourceDefinition" || application.IsHelmHook(object) && key.Namespace != app.Namespace
	// An application without a namespace could be any of its name.
	if unmarked || key.Namespace == metav1.NamespaceSystem || app.Namespace == "" {
		selector.Namespace, selector.Name = key.Namespace, key.Name
		return selector
	}
	if !o.ListKinds {
		selector = policy.ResourceSelector{}
	}
	selector.Namespace, selector.Application = app.Namespace, app.Name
	return selector
}
