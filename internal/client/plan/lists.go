package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/kube"
)

const pageSize = 500

type query struct {
	resource                  schema.GroupVersionResource
	namespace, labels, fields string
}

// lists reads each list from the hub once, so that the hub with the files and the hub without differ in nothing else.
type lists struct {
	client     *kube.Client
	namespaced sets.Set[schema.GroupResource]
	// own are the namespaces that the user is asking about. With only, no others are read.
	own  []string
	only bool
	// fail ends the preview: a mirror would go on trying.
	fail func(error)

	answers sync.Map // query to func() ([]json.RawMessage, error)

	mu sync.Mutex
	// refused has the namespaces in which a list was forbidden. "" stands for all but own.
	refused map[schema.GroupResource]sets.Set[string]
}

func (l *lists) read(ctx context.Context, q query) ([]json.RawMessage, error) {
	answer, _ := l.answers.LoadOrStore(q, sync.OnceValues(func() ([]json.RawMessage, error) {
		items, err := l.readPermitted(ctx, q)
		if err != nil {
			l.fail(fmt.Errorf("list %s on the hub: %w", q.resource.GroupResource(), err))
		}
		return items, err
	}))
	return answer.(func() ([]json.RawMessage, error))()
}

// readPermitted reads as much of a list as is needed and allowed.
func (l *lists) readPermitted(ctx context.Context, q query) ([]json.RawMessage, error) {
	resource := q.resource.GroupResource()
	divisible := q.namespace == "" && l.namespaced.Has(resource)
	if !divisible || !l.only || describesFleet(resource.Group) {
		items, err := l.readPages(ctx, q)
		if !apierrors.IsForbidden(err) {
			return items, err
		}
		l.mu.Lock()
		l.refused[resource] = l.refused[resource].Union(sets.New(q.namespace))
		l.mu.Unlock()
	}
	if !divisible {
		return nil, nil
	}
	var all []json.RawMessage
	for _, q.namespace = range l.own {
		items, err := l.readPermitted(ctx, q)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

// describesFleet reports whether a group's objects, though namespaced, bear on every namespace.
func describesFleet(group string) bool { return group == kubefed.Clusters.Group }

func (l *lists) readPages(ctx context.Context, q query) (items []json.RawMessage, err error) {
	options := metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields, Limit: pageSize}
	for {
		page, err := l.client.Resource(q.resource, q.namespace).List(ctx, options)
		if apierrors.IsNotFound(err) {
			return nil, nil // its definition may be among the files
		}
		if items, options.Continue = append(items, page.Items...), page.Continue; err != nil || page.Continue == "" {
			return items, err
		}
	}
}

// hides reports whether the user was refused a resource's objects in a namespace; "" is the cluster scope.
func (l *lists) hides(resource schema.GroupVersionResource, namespace string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	refused := l.refused[resource.GroupResource()]
	if l.namespaced.Has(resource.GroupResource()) && slices.Contains(l.own, namespace) {
		return refused.Has(namespace)
	}
	return refused.HasAny("", namespace)
}

// notes say what was refused.
func (l *lists) notes() (notes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	whole, elsewhere := sets.New[string](), sets.New[string]()
	for resource, namespaces := range l.refused {
		if l.namespaced.Has(resource) && namespaces.Has("") && !namespaces.HasAny(l.own...) {
			elsewhere.Insert(resource.Resource)
		} else {
			whole.Insert(resource.Resource)
		}
	}
	if len(whole) > 0 {
		notes = append(notes, fmt.Sprintf("You may not list %s, so their effects are left out.", strings.Join(sets.List(whole), ", ")))
	}
	if len(elsewhere) > 0 {
		notes = append(notes, fmt.Sprintf("You may not list %s in every namespace, so they were read only in %s.",
			strings.Join(sets.List(elsewhere), ", "), strings.Join(l.own, ", ")))
	}
	return notes
}
