package rollout

import (
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// The resources that hold revisions.
var (
	ControllerRevisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")
	Secrets             = corev1.SchemeGroupVersion.WithResource("secrets")
)

const secretType corev1.SecretType = "muster.dev/revision" //nolint:gosec // the name of a type

const secretKey = "revision"

// Shelf is where one workload's revisions are kept.
type Shelf struct {
	Resource schema.GroupVersionResource
	// Namespace is the workload's, or muster's own for a cluster-scoped one.
	Namespace string
	// Label is the value of muster.RevisionOfLabel on each.
	Label string
}

// ShelfOf returns the shelf of a workload whose copies are of the given kind.
func ShelfOf(key workload.Key, copies schema.GroupKind) Shelf {
	shelf := Shelf{ControllerRevisions, key.Namespace, workload.Hash([]byte(key.GroupKind.String() + "/" + key.Namespace + "/" + key.Name))}
	if key.Namespace == "" {
		shelf.Namespace = muster.SystemNamespace
	}
	if copies == (schema.GroupKind{Kind: "Secret"}) {
		shelf.Resource = Secrets
	}
	return shelf
}

// Object returns the object that stores a revision. The hub object owns it, so that it goes with the workload.
func (s Shelf) Object(content *Content, number int64, owner work.ObjectReference) any {
	meta := metav1.ObjectMeta{
		Namespace: s.Namespace, Name: content.Name(), Labels: map[string]string{muster.RevisionOfLabel: s.Label},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}},
	}
	if s.Resource == Secrets {
		return &corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: meta,
			Type: secretType, Immutable: new(true), Data: map[string][]byte{secretKey: content.JSON()},
		}
	}
	return &appsv1.ControllerRevision{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ControllerRevision"}, ObjectMeta: meta,
		Revision: number, Data: runtime.RawExtension{Raw: content.JSON()},
	}
}

// Stored is a revision as it was read from the hub.
type Stored struct {
	metav1.ObjectMeta
	// Content is nil unless it is what the name vouches for.
	Content *Content
}

// ReadStored reads an object of one of the two resources.
func ReadStored(resource schema.GroupVersionResource, object json.RawMessage) (*Stored, error) {
	var outline struct {
		Metadata metav1.ObjectMeta
		Data     json.RawMessage
	}
	if err := json.Unmarshal(object, &outline); err != nil {
		return nil, fmt.Errorf("read a stored revision: %w", err)
	}
	stored, encoded := &Stored{ObjectMeta: outline.Metadata}, []byte(outline.Data)
	stored.ManagedFields = nil
	if resource == Secrets {
		var data map[string][]byte
		_ = json.Unmarshal(encoded, &data) // what is not as muster wrote it fails the test below
		encoded = data[secretKey]
	}
	if content := new(Content); json.Unmarshal(encoded, content) == nil && content.Name() == stored.Name {
		stored.Content = content
	}
	return stored, nil
}
