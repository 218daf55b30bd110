package member

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// evidenceGroups has the resources that are read to judge a copy by its pods.
var evidenceGroups = map[string]schema.GroupVersion{
	"pods": corev1.SchemeGroupVersion, "events": corev1.SchemeGroupVersion,
	"replicasets": appsv1.SchemeGroupVersion, "jobs": batchv1.SchemeGroupVersion,
}

// refusal is a list that the member has forbidden.
type refusal struct{ resource, namespace string }

// checkRefusal has a read that was forbidden show in the member's status.
func (s *session) checkRefusal(err error, namespace string) {
	var status apierrors.APIStatus
	if !apierrors.IsForbidden(err) || !errors.As(err, &status) || status.Status().Details == nil {
		return
	}
	resource := status.Status().Details.Kind
	if _, known := evidenceGroups[resource]; known && !slices.Contains(s.member.Status().Forbidden, resource) {
		select {
		case s.refusals <- refusal{resource, namespace}:
		default:
		}
	}
}

// keepCheckingRefusals tries pods and events once, and after that only what has been refused, until it is allowed.
func (s *session) keepCheckingRefusals(namespace string) {
	doubted := map[string]string{"pods": namespace, "events": namespace}
	for {
		if s.tryLists(doubted) {
			forbidden := append([]string{}, slices.Sorted(maps.Keys(doubted))...)
			if known := s.member.Status().Forbidden; known == nil || !slices.Equal(known, forbidden) {
				s.member.update(func(status *Status) { status.Forbidden = forbidden })
			}
		}
		var retry <-chan time.Time
		if len(doubted) > 0 {
			retry = time.After(pollPeriod)
		}
		select {
		case <-s.ctx.Done():
			return
		case <-retry:
		case refused := <-s.refusals:
			doubted[refused.resource] = refused.namespace
		}
	}
}

// tryLists drops the resources that may be listed, and reports whether all the others are forbidden.
func (s *session) tryLists(doubted map[string]string) (conclusive bool) {
	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	conclusive = true
	for resource, namespace := range doubted {
		_, err := s.client.Resource(evidenceGroups[resource].WithResource(resource), namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil {
			delete(doubted, resource)
		}
		conclusive = conclusive && (err == nil || apierrors.IsForbidden(err))
	}
	return conclusive
}
