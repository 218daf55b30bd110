package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

var (
	statefulSetKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}
	claimType       = kube.Type{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), Plural: "persistentvolumeclaims"}
	volumeType      = kube.Type{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("PersistentVolume"), Plural: "persistentvolumes"}
)

// ownedClaim is a claim or a volume that the garbage collector would delete with a copy.
type ownedClaim struct {
	*object
	served kube.Type
	// through are those of its owners that are the copy, or descend from it.
	through []metav1.OwnerReference
}

// ownedClaims finds the claims that a copy owns. An operator may own them by way of a StatefulSet, or another resource of its own.
func (a attempt) ownedClaims(ctx context.Context, c *Copy) (claims []ownedClaim, err error) {
	custom := !scheme.Scheme.Recognizes(a.watched.served.GroupVersionKind)
	descends := map[types.UID]bool{c.uid: true}
	var reaches func(owner metav1.OwnerReference, namespace string) bool
	reaches = func(owner metav1.OwnerReference, namespace string) bool {
		// What a pod owns is its scratch space.
		if _, known := descends[owner.UID]; known || !custom || owner.Kind == "Pod" || err != nil {
			return descends[owner.UID]
		}
		descends[owner.UID] = false // owner references can form a ring
		var o *object
		if o, err = a.getOwner(ctx, &owner, namespace); o != nil {
			descends[owner.UID] = slices.ContainsFunc(o.OwnerReferences, func(next metav1.OwnerReference) bool { return reaches(next, o.Namespace) })
		}
		return descends[owner.UID]
	}

	searched := []kube.Type{claimType}
	if c.Namespace == "" {
		searched = append(searched, volumeType)
	}
	for _, served := range searched {
		listErr := a.eachObject(ctx, served, c.Namespace, func(o *object, _ json.RawMessage) bool {
			through := slices.DeleteFunc(slices.Clone(o.OwnerReferences), func(owner metav1.OwnerReference) bool { return !reaches(owner, o.Namespace) })
			if len(through) > 0 && o.DeletionTimestamp == nil {
				claims = append(claims, ownedClaim{o, served, through})
			}
			return err == nil
		})
		if err := errors.Join(err, listErr); err != nil {
			return nil, err
		}
	}
	return claims, nil
}

// freeClaims cuts a copy's claims loose, so that they outlive it. It reports false while a controller could still tie them back.
func (a attempt) freeClaims(ctx context.Context, c *Copy) (freed bool, err error) {
	if a.order.GroupKind() == statefulSetKind {
		if settled, err := a.retainClaimsOf(ctx, c.Namespace, c.Name); !settled {
			return false, err
		}
	}
	claims, err := a.ownedClaims(ctx, c)
	if err != nil {
		return false, unverifiedError{err}
	}
	for _, claim := range claims {
		for _, owner := range claim.through {
			if kindOfOwner(&owner) != statefulSetKind || owner.UID == c.uid {
				continue
			}
			if settled, err := a.retainClaimsOf(ctx, claim.Namespace, owner.Name); !settled {
				return false, err
			}
		}
		others := slices.DeleteFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return slices.ContainsFunc(claim.through, func(tied metav1.OwnerReference) bool { return tied.UID == owner.UID })
		})
		patch := map[string]any{"metadata": map[string]any{"resourceVersion": claim.ResourceVersion, "ownerReferences": others}}
		if _, err := a.client.Resource(claim.served.Resource(), claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, patch); err != nil {
			return false, fmt.Errorf("free %s %s: %w", claim.served.Kind, claim.Name, err)
		}
	}
	return true, nil
}

// retainClaimsOf has a StatefulSet keep its claims when it is deleted, and reports whether its controller has taken that in.
func (s *session) retainClaimsOf(ctx context.Context, namespace, name string) (settled bool, err error) {
	sets := s.typed.AppsV1().StatefulSets(namespace)
	set, err := sets.Get(ctx, name, metav1.GetOptions{})
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return err == nil, err
	}
	if policy := set.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`, set.UID)
		_, err := sets.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: muster.FieldManager})
		return false, err
	}
	// One that no controller has ever seen has no claims either.
	return set.Status.ObservedGeneration == 0 || set.Status.ObservedGeneration >= set.Generation, nil
}
