// Package causes reads from a member what it takes to say why copies are not Healthy, in few requests and with no cache.
package causes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/workload"
)

// Suspect is a copy that is not Healthy.
type Suspect struct {
	Object *unstructured.Unstructured
	// Pods selects the copy's pods. It is nil for a kind that has none.
	Pods labels.Selector
}

// Find returns the cause for each suspect that has one, by UID. With an error, it returns those that it could find.
func Find(ctx context.Context, client kubernetes.Interface, suspects []Suspect) (map[types.UID]workload.Cause, error) {
	r := &reader{client: client, evidence: cause.NewEvidence()}
	withSets := slices.DeleteFunc(slices.Clone(suspects), func(s Suspect) bool { return !cause.UsesReplicaSets(s.Object) })
	err := errors.Join(read(ctx, "pods", labelQueries(suspects), r.pods), read(ctx, "ReplicaSets", labelQueries(withSets), r.replicaSets))

	now := time.Now()
	found := map[types.UID]workload.Cause{}
	diagnose := func(s Suspect) []cause.EventQuery {
		result, asked := cause.Diagnose(s.Object, s.Pods, r.evidence, now)
		if result != (workload.Cause{}) {
			found[s.Object.GetUID()] = result
		}
		return asked
	}
	var unexplained []Suspect
	wanted := map[cause.EventQuery]bool{}
	for _, s := range suspects {
		asked := diagnose(s)
		// Without all the pods, an old refusal would seem to explain why they are missing.
		if len(asked) > 0 && (err == nil || s.Pods == nil) {
			unexplained = append(unexplained, s)
			for _, query := range asked {
				wanted[query] = true
			}
		}
	}
	err = errors.Join(err, read(ctx, "events", eventQueries(slices.Collect(maps.Keys(wanted))), r.events))
	for _, s := range unexplained {
		diagnose(s)
	}
	return found, err
}

// read runs queries a few at a time, and returns the first error.
func read(ctx context.Context, what string, queries []query, list func(context.Context, request) error) error {
	const parallel = 4
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, q := range queries {
		group.Go(func() error {
			if q.wide != nil {
				// A credential may be good for some namespaces only.
				if err := list(ctx, *q.wide); !apierrors.IsForbidden(err) {
					return err
				}
			}
			var first error
			for _, request := range q.narrow {
				if err := list(ctx, request); first == nil {
					first = err
				}
			}
			return first
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}

// reader fills the evidence from one member.
type reader struct {
	client   kubernetes.Interface
	mutex    sync.Mutex
	evidence *cause.Evidence
}

// fromCache lets the API server answer from memory.
func fromCache(selector string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: selector, ResourceVersion: "0"}
}

func (r *reader) pods(ctx context.Context, q request) error {
	list, err := r.client.CoreV1().Pods(q.namespace).List(ctx, fromCache(q.selector))
	if err == nil {
		r.add(func() { r.evidence.AddPods(list.Items) })
	}
	return err
}

func (r *reader) replicaSets(ctx context.Context, q request) error {
	list, err := r.client.AppsV1().ReplicaSets(q.namespace).List(ctx, fromCache(q.selector))
	if err == nil {
		r.add(func() { r.evidence.AddReplicaSets(list.Items) })
	}
	return err
}

// events come from etcd, since API servers keep no cache of them, so their number is bounded.
func (r *reader) events(ctx context.Context, q request) error {
	const most = 5000
	list, err := r.client.CoreV1().Events(q.namespace).List(ctx, metav1.ListOptions{FieldSelector: q.selector, Limit: most})
	if err == nil {
		r.add(func() { r.evidence.AddEvents(list.Items) })
	}
	return err
}

func (r *reader) add(add func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	add()
}
