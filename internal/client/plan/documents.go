package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/manifest"
)

var (
	definitionKind = apiextensionsv1.Kind("CustomResourceDefinition")
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	secretKind     = schema.GroupKind{Kind: "Secret"}
)

// document is one object of the files.
type document struct {
	manifest.Object
	served kube.Type

	// stored is nil unless the hub has the object, and applied is the object as it would be stored.
	stored, applied *unstructured.Unstructured
	action          Action
	// unchecked says why the hub could not validate and default it.
	unchecked string
	warnings  []string
}

func (d *document) key() workload.Key { return workload.KeyOf(d.Unstructured) }

func (d *document) reference() Reference {
	return Reference{d.GetAPIVersion(), d.GetKind(), d.GetNamespace(), d.GetName()}
}

func (d *document) fault(err error) error {
	if d.Source.File == "" {
		return fmt.Errorf("%s: %w", d.key(), err)
	}
	return fmt.Errorf("%s: %s: %w", d.Source, strings.TrimSpace(d.key().String()), err)
}

// documentsOf finds each object's type and namespace. Of two with one name the later holds, as it does for kubectl.
func documentsOf(o Options, types kube.Types) ([]*document, error) {
	defined := kube.Types{}
	for _, object := range o.Objects {
		for _, served := range kube.TypesDefinedBy(object.Unstructured) {
			defined[served.GroupKind()] = append(defined[served.GroupKind()], served)
		}
	}
	var documents []*document
	position := map[workload.Key]int{}
	for _, object := range o.Objects {
		d := &document{Object: manifest.Object{Unstructured: object.DeepCopy(), Source: object.Source}}
		if err := d.locate(o, types, defined); err != nil {
			return nil, d.fault(err)
		}
		if at, repeated := position[d.key()]; repeated {
			d.warnings = []string{"it replaces the one in " + documents[at].Source.String()}
			documents[at] = d
		} else {
			position[d.key()], documents = len(documents), append(documents, d)
		}
	}
	return documents, nil
}

func (d *document) locate(o Options, types, defined kube.Types) error {
	var found bool
	if d.served, found = types.Find(d.GroupVersionKind()); !found {
		d.served, found = defined.Find(d.GroupVersionKind())
	}
	_, _, badAnnotations := unstructured.NestedNullCoercingStringMap(d.Object.Object, "metadata", "annotations")
	switch namespace := d.GetNamespace(); {
	case d.GetName() == "":
		return errors.New("it has no metadata.name")
	case badAnnotations != nil: // they would be dropped in silence
		return errors.New("metadata.annotations must map keys to strings; put numbers and booleans in quotes")
	case !found:
		return fmt.Errorf("the hub does not serve %s in %s; if it is a custom kind, give its CustomResourceDefinition too", d.GetKind(), d.GetAPIVersion())
	case !d.served.Namespaced:
		d.SetNamespace("")
	case o.NamespaceGiven && namespace != "" && namespace != o.Namespace:
		return fmt.Errorf("it is not in the namespace %s, which -n names", o.Namespace)
	default:
		d.SetNamespace(cmp.Or(namespace, o.Namespace))
	}
	return nil
}

// reach returns the namespaces that the user asks about, and whether nothing outside them can be affected.
func reach(o Options, documents []*document) (namespaces []string, only bool) {
	only = len(documents) > 0 || o.NamespaceGiven
	for _, d := range documents {
		if d.served.Namespaced && !describesFleet(d.served.Group) {
			namespaces = append(namespaces, d.GetNamespace())
		} else {
			only = false
		}
	}
	if len(namespaces) == 0 {
		namespaces = []string{o.Namespace}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces), only
}
