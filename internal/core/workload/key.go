// Package workload is the vocabulary that the dialects, the decisions and the members share.
package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"muster.dev/muster/api/karmada/work"
)

// Key identifies an object whatever its API version. A workload's key is that of its hub object.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns an object's key.
func KeyOf(object *unstructured.Unstructured) Key {
	return Key{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// KeyOfBinding returns the key of the workload that a binding records.
// The namespace is the binding's own, so that no binding reaches outside it.
func KeyOfBinding(binding *work.ResourceBinding) Key {
	ref := binding.Spec.Resource
	return Key{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), binding.Namespace, ref.Name}
}

// CompareKeys orders keys by namespace, name and kind.
func CompareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// BindingName is Karmada's name for the key's binding, such as "nginx-deployment", or HashedBindingName where that is no valid name.
func (k Key) BindingName() string {
	if name := k.plainBindingName(); len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	return k.HashedBindingName()
}

// HashedBindingName is the binding's name when another workload has taken the plain one.
func (k Key) HashedBindingName() string {
	const longestStem = 200
	stem := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, k.plainBindingName())
	stem = strings.TrimLeft(stem, "-")
	return stem[:min(len(stem), longestStem)] + "-" + Hash([]byte(k.GroupKind.String() + "/" + k.Name))[:10]
}

func (k Key) plainBindingName() string {
	return strings.ToLower(strings.ReplaceAll(k.Name, ":", ".") + "-" + k.Kind)
}

// Hash is a short digest of data.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}

// Digest changes whenever the user changes a hub object, and not when its status is written.
// A binding describes the object as it is now exactly when their digests agree.
func Digest(object *unstructured.Unstructured) string {
	if digest := DigestOfMetadata(object.GetKind(), object); digest != "" {
		return digest
	}
	fields := map[string]any{}
	for name, value := range object.Object {
		if name != "metadata" && name != "status" {
			fields[name] = value
		}
	}
	return digestWith(object, fields)
}

// DigestOfMetadata is Digest where the metadata is enough to tell it, and otherwise empty.
func DigestOfMetadata(kind string, object metav1.Object) string {
	switch {
	case object.GetGeneration() > 0:
		return digestWith(object, object.GetGeneration())
	case kind == "Secret":
		// A digest of the data would let anyone who reads bindings test guesses at it.
		return digestWith(object, object.GetResourceVersion())
	}
	return ""
}

func digestWith(object metav1.Object, content any) string {
	encoded, _ := json.Marshal([]any{object.GetUID(), object.GetLabels(), object.GetAnnotations(), content}) // decoded JSON always encodes
	return Hash(encoded)
}
