package proxy

import (
	"io"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/kubernetes/scheme"
)

// The member would answer `kubectl auth whoami`, `kubectl auth can-i` and k9s for the hub's credential, so the proxy does.
const (
	selfReviewPath   = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
	accessReviewPath = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
)

func (c call) isReview() bool {
	return c.Method == http.MethodPost && (c.URL.Path == selfReviewPath || c.URL.Path == accessReviewPath)
}

func answerReview(w http.ResponseWriter, c call, member string, allowed func(right) bool) error {
	user := c.asked.User
	var answer runtime.Object = &authenticationv1.SelfSubjectReview{Status: authenticationv1.SelfSubjectReviewStatus{
		UserInfo: authenticationv1.UserInfo{Username: user.GetName(), UID: user.GetUID(), Groups: user.GetGroups()},
	}}
	version := authenticationv1.SchemeGroupVersion
	if c.URL.Path == accessReviewPath {
		const largestReview = 64 << 10
		review := &authorizationv1.SelfSubjectAccessReview{}
		body, err := io.ReadAll(http.MaxBytesReader(w, c.Body, largestReview))
		if err == nil {
			err = runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), body, review)
		}
		if err != nil {
			return apierrors.NewBadRequest("the body is not a SelfSubjectAccessReview: " + err.Error())
		}
		asked := rightOf(review.Spec)
		asked.User = user
		review.Status = authorizationv1.SubjectAccessReviewStatus{Allowed: true}
		if err := decide(member, asked, allowed); err != nil {
			review.Status = authorizationv1.SubjectAccessReviewStatus{Reason: err.Error()}
		}
		answer, version = review, authorizationv1.SchemeGroupVersion
	}
	responsewriters.WriteObjectNegotiated(scheme.Codecs.WithoutConversion(), negotiation.DefaultEndpointRestrictions, version,
		w, c.Request, http.StatusCreated, answer, false)
	return nil
}

func rightOf(spec authorizationv1.SelfSubjectAccessReviewSpec) right {
	if r := spec.ResourceAttributes; r != nil {
		return right{
			Verb: r.Verb, ResourceRequest: true, APIGroup: r.Group, APIVersion: r.Version,
			Resource: r.Resource, Subresource: r.Subresource, Namespace: r.Namespace, Name: r.Name,
		}
	}
	if r := spec.NonResourceAttributes; r != nil {
		return right{Verb: r.Verb, Path: r.Path}
	}
	return right{}
}
