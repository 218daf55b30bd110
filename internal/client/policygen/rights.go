package policygen

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
)

// MustListKinds reports whether the hub is known to refuse the user a policy for every kind in a namespace.
func MustListKinds(ctx context.Context, hub authorizationclient.SelfSubjectAccessReviewsGetter, namespace string) bool {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "update", Group: "*", Resource: "*"}
	review, err := hub.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	return err == nil && !review.Status.Allowed
}
