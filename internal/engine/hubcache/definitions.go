package hubcache

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// CRDs is the resource that serves CustomResourceDefinitions.
var CRDs = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Definition is a CustomResourceDefinition. Its schemas stay encoded until they are asked for, since most never are.
type Definition struct {
	kind       schema.GroupKind
	generation int64
	// served is empty until the definition is established, and has the storage version first.
	served  []kube.Type
	summary map[string]*kinds.Schema
	schemas map[string]func() *apiextensionsv1.JSONSchemaProps
}

func digestDefinition(answer json.RawMessage) (*Definition, error) {
	crd, err := kube.Decode[apiextensionsv1.CustomResourceDefinition](answer, nil)
	if err != nil {
		return nil, err
	}
	d := &Definition{
		kind:       schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind},
		generation: crd.Generation,
		summary:    map[string]*kinds.Schema{},
		schemas:    map[string]func() *apiextensionsv1.JSONSchemaProps{},
	}
	// A conversion webhook runs in the members, and the hub then serves the storage version alone.
	converts := crd.Spec.Conversion == nil || crd.Spec.Conversion.Strategy != apiextensionsv1.WebhookConverter
	for _, version := range crd.Spec.Versions {
		if !version.Served || !converts && !version.Storage || version.Schema == nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			continue
		}
		served := kube.Type{
			GroupVersionKind: d.kind.WithVersion(version.Name),
			Plural:           crd.Spec.Names.Plural,
			Namespaced:       crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
			HasStatus:        version.Subresources != nil && version.Subresources.Status != nil,
		}
		if version.Storage {
			d.served = slices.Insert(d.served, 0, served)
		} else {
			d.served = append(d.served, served)
		}
		encoded, err := json.Marshal(version.Schema.OpenAPIV3Schema)
		if err != nil {
			return nil, err
		}
		d.summary[version.Name] = kinds.SchemaOf(crd, version.Name)
		d.schemas[version.Name] = sync.OnceValue(func() *apiextensionsv1.JSONSchemaProps {
			decoded, _ := kube.Decode[apiextensionsv1.JSONSchemaProps](encoded, nil) // encoded just above
			return decoded
		})
	}
	return d, nil
}

func (h *Hub) watchDefinitions() {
	inForce := func(d *Definition) *Definition {
		if d == nil || len(d.served) == 0 {
			return nil
		}
		return d
	}
	StartMirror(h, &h.crds, mirror.Options[Definition]{Resource: CRDs, Digest: digestDefinition, Changed: func(change mirror.Change[Definition]) {
		if old, now := inForce(change.Old), inForce(change.New); old != now && (old == nil || now == nil || old.generation != now.generation) {
			h.definitionChanged(old, now)
		}
	}})
}

// definitionChanged takes in a change to what the hub serves.
func (h *Hub) definitionChanged(old, now *Definition) {
	changed := cmp.Or(now, old)
	h.mu.Lock()
	if h.definitions[changed.kind] = now; now == nil {
		delete(h.definitions, changed.kind)
	}
	for gvk := range h.kinds {
		if gvk.GroupKind() == changed.kind {
			delete(h.kinds, gvk)
		}
	}
	h.rewatch(changed.kind)
	if now != nil && h.followsEvery.has(now.served[0]) {
		h.watchSomeVersion(now.served[0].GroupVersionKind)
	}
	h.mu.Unlock()
	h.options.KindChanged(changed.kind)
}

// Type returns how the hub serves a kind: in that version if it can, and else in the one it prefers.
func (h *Hub) Type(gvk schema.GroupVersionKind) (kube.Type, bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.servedType(gvk)
}

func (h *Hub) servedType(gvk schema.GroupVersionKind) (kube.Type, bool) {
	versions := h.builtIn[gvk.GroupKind()]
	if d := h.definitions[gvk.GroupKind()]; d != nil {
		versions = d.served
	}
	if len(versions) == 0 {
		return kube.Type{}, false
	}
	return versions[max(slices.IndexFunc(versions, func(t kube.Type) bool { return t.Version == gvk.Version }), 0)], true
}

// CustomKinds returns each kind that a definition serves, in the version that the hub prefers.
func (h *Hub) CustomKinds() []schema.GroupVersionKind {
	h.mu.RLock()
	defer h.mu.RUnlock()
	all := make([]schema.GroupVersionKind, 0, len(h.definitions))
	for _, d := range h.definitions {
		all = append(all, d.served[0].GroupVersionKind)
	}
	return all
}

// Schema returns a custom kind's schema, and nil for any other kind.
func (h *Hub) Schema(gvk schema.GroupVersionKind) *apiextensionsv1.JSONSchemaProps {
	h.mu.RLock()
	d := h.definitions[gvk.GroupKind()]
	h.mu.RUnlock()
	if d == nil || d.schemas[gvk.Version] == nil {
		return nil
	}
	return d.schemas[gvk.Version]()
}

// DefaultCustom fills in the defaults of a custom resource's schema. It reports false for any other kind.
func (h *Hub) DefaultCustom(object *unstructured.Unstructured) (bool, error) {
	external := h.Schema(object.GroupVersionKind())
	if external == nil {
		return false, nil
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, &internal, nil); err != nil {
		return true, err
	}
	shape, err := structural.NewStructural(&internal)
	if err == nil {
		defaulting.Default(object.Object, shape)
	}
	return true, err
}
