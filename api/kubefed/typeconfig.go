package kubefed

import (
	"cmp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/muster"
)

// TypesGroupVersion is where federated types are served, unless their config says otherwise.
var TypesGroupVersion = schema.GroupVersion{Group: "types.kubefed.io", Version: "v1beta1"}

// KindPrefix makes a federated kind's name of its target's.
const KindPrefix = "Federated"

// TypeConfigFinalizer is what KubeFed held a FederatedTypeConfig with. muster only ever removes it.
const TypeConfigFinalizer = "core.kubefed.io/federated-type-config"

// FederatedTypeConfig has the hub serve a federated type, and deliver its objects. It counts only in kube-federation-system.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ftc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.federatedType.kind`
// +kubebuilder:printcolumn:name="Propagation",type=string,JSONPath=`.status.propagationController`
// +kubebuilder:printcolumn:name="Present",type=string,JSONPath=`.status.present`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type FederatedTypeConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TypeConfigSpec   `json:"spec"`
	Status TypeConfigStatus `json:"status,omitempty,omitzero"`
}

// TypeConfigSpec pairs a federated type with the type of its copies.
type TypeConfigSpec struct {
	// TargetType is the type of the copies. Its pluralName and group default to the two parts of this object's name.
	TargetType APIResource `json:"targetType"`
	// FederatedType is the type on the hub. Its group defaults to types.kubefed.io.
	FederatedType APIResource `json:"federatedType"`
	// Propagation, when Disabled, leaves every copy as it is.
	Propagation Switch `json:"propagation"`
	// StatusCollection, when Disabled, leaves remoteStatus out of the federated objects' status.
	StatusCollection Switch `json:"statusCollection,omitempty"`
	// StatusType is ignored: the status is on the federated object.
	StatusType *APIResource `json:"statusType,omitempty"`
}

// Scope says whether a type's objects live in namespaces.
// +kubebuilder:validation:Enum=Cluster;Namespaced
type Scope string

// The scopes of a type.
const (
	ClusterScoped Scope = "Cluster"
	Namespaced    Scope = "Namespaced"
)

// APIResource names one version of a type.
type APIResource struct {
	Group      string `json:"group,omitempty"`
	Version    string `json:"version"`
	Kind       string `json:"kind"`
	PluralName string `json:"pluralName,omitempty"`
	Scope      Scope  `json:"scope"`
}

// GroupVersionKind returns the type's kind.
func (r APIResource) GroupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}
}

// Resource returns where the type is served.
func (r APIResource) Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.PluralName}
}

// Name is the plural and the group, which is the name of the type's definition, and of a target type's config.
func (r APIResource) Name() string { return r.Resource().GroupResource().String() }

// IsNamespace reports whether the type is Namespace.
func (r APIResource) IsNamespace() bool { return r.Group == "" && r.Kind == "Namespace" }

// The values of a config's status fields.
const (
	Running    = "Running"
	NotRunning = "NotRunning"

	PresentInAllClusters    = "PresentInAllClusters"
	NotPresentInAllClusters = "NotPresentInAllClusters"
)

// TypeConfigStatus says whether the type runs, and which members serve its target.
// +structType=atomic
type TypeConfigStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// PropagationController is Running or NotRunning.
	PropagationController string `json:"propagationController,omitempty"`
	// StatusController is Running while remoteStatus is collected.
	StatusController string `json:"statusController,omitempty"`
	// Message says why an enabled type is not running.
	Message string `json:"message,omitempty"`
	// Present is the members that serve the target type over all members, as in "2/3".
	Present string `json:"present,omitempty"`
	// TargetTypeOverallStatus is PresentInAllClusters or NotPresentInAllClusters.
	TargetTypeOverallStatus string `json:"targetTypeOverallStatus,omitempty"`
	// TargetTypeClusterStatus has an entry per member, by name.
	TargetTypeClusterStatus []TargetTypeStatus `json:"targetTypeClusterStatus,omitempty"`
}

// TargetTypeStatus says whether one member serves the target type.
type TargetTypeStatus struct {
	ClusterName string `json:"clusterName"`
	// Status is Present, NotPresent, or Unknown while the member has never answered.
	Status muster.Presence `json:"status"`
}

// NewTypeConfig returns the config that enables a type, with its federated type in the given group.
func NewTypeConfig(target APIResource, group string) *FederatedTypeConfig {
	federated := APIResource{
		Group: group, Version: TypesGroupVersion.Version, Kind: KindPrefix + target.Kind,
		PluralName: strings.ToLower(KindPrefix) + target.PluralName, Scope: federatedScope(target),
	}
	return &FederatedTypeConfig{
		TypeMeta:   metav1.TypeMeta{APIVersion: CoreGroupVersion.String(), Kind: "FederatedTypeConfig"},
		ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: target.Name()},
		Spec:       TypeConfigSpec{TargetType: target, FederatedType: federated, Propagation: Enabled},
	}
}

func federatedScope(target APIResource) Scope {
	if target.IsNamespace() {
		return Namespaced // a FederatedNamespace lives in the namespace that it stands for
	}
	return target.Scope
}

// Default fills in the names that were left out.
func (c *FederatedTypeConfig) Default() {
	target, federated := &c.Spec.TargetType, &c.Spec.FederatedType
	plural, group, _ := strings.Cut(c.Name, ".")
	target.PluralName, target.Group = cmp.Or(target.PluralName, plural), cmp.Or(target.Group, group)
	guess, _ := meta.UnsafeGuessKindToResource(federated.GroupVersionKind())
	federated.PluralName, federated.Group = cmp.Or(federated.PluralName, guess.Resource), cmp.Or(federated.Group, TypesGroupVersion.Group)
}

// Validate judges a config whose defaults are filled in.
func (c *FederatedTypeConfig) Validate() (warnings []string, errs field.ErrorList) {
	target, federated, path := c.Spec.TargetType, c.Spec.FederatedType, field.NewPath("spec", "federatedType")
	errs = append(target.validate(field.NewPath("spec", "targetType")), federated.validate(path)...)
	if c.Name != target.Name() {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), c.Name, "must be the target type's plural and group, "+target.Name()))
	}
	// What a federated object may do is judged by its kind and scope, so they must not hide its target's.
	if kind := KindPrefix + target.Kind; federated.Kind != kind {
		errs = append(errs, field.Invalid(path.Child("kind"), federated.Kind, "must be "+kind))
	}
	if scope := federatedScope(target); federated.Scope != scope {
		errs = append(errs, field.Invalid(path.Child("scope"), federated.Scope, "must be "+string(scope)))
	}
	if (target.IsNamespace() || target.Group == rbacv1.GroupName) && federated.Group != TypesGroupVersion.Group {
		errs = append(errs, field.Invalid(path.Child("group"), federated.Group, "must be "+TypesGroupVersion.Group+" for a "+target.Kind))
	} else if !strings.Contains(federated.Group, ".") {
		errs = append(errs, field.Invalid(path.Child("group"), federated.Group, "must be a domain with at least one dot"))
	}
	if c.Spec.StatusType != nil {
		warnings = append(warnings, "spec.statusType is ignored: each copy's status is in the federated object's status.clusters")
	}
	return warnings, errs
}

func (r APIResource) validate(path *field.Path) (errs field.ErrorList) {
	check := func(name, value string, problems []string) {
		if len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child(name), value, problems[0]))
		}
	}
	if r.Group != "" {
		check("group", r.Group, validation.IsDNS1123Subdomain(r.Group))
	}
	check("version", r.Version, validation.IsDNS1035Label(r.Version))
	check("kind", r.Kind, validation.IsDNS1035Label(strings.ToLower(r.Kind)))
	check("pluralName", r.PluralName, validation.IsDNS1035Label(r.PluralName))
	return errs
}
