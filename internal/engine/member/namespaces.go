package member

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

var namespacesResource = corev1.SchemeGroupVersion.WithResource("namespaces")

// madeNamespaces are those that muster made on demand in a member. Their labels and annotations follow the hub's.
type madeNamespaces struct {
	// all keeps nothing of the member's other namespaces.
	all *mirror.Mirror[madeNamespace]
	due workqueue.TypedRateLimitingInterface[string]
}

type madeNamespace struct {
	name string
	*delivery.MadeNamespace
}

// makeNamespace creates the namespace that the order's copy needs.
func (a attempt) makeNamespace(ctx context.Context) error {
	name, options := a.order.Namespace, a.member.options
	want, _ := options.Host.Namespace(name, a.member.name)
	if want.Skip {
		return apierrors.NewBadRequest(fmt.Sprintf("it has no namespace %s, and the hub's is labelled %s; create it there, or remove the label",
			name, muster.SkipNamespaceLabel))
	}
	_, err := a.typed.CoreV1().Namespaces().Create(ctx, want.New(name, options.Hub), metav1.CreateOptions{FieldManager: muster.FieldManager})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	return nil
}

// NamespacesChanged has the named namespaces compared with the hub's again, or with no name all of them.
func (m *Member) NamespacesChanged(names ...string) {
	s := m.session.Load()
	if s == nil {
		return // the next session starts with all
	}
	if len(names) == 0 {
		for _, made := range s.made.all.All() {
			names = append(names, made.name)
		}
	}
	for _, name := range names {
		s.made.due.Add(name)
	}
}

func (s *session) startFollowingNamespaces() {
	due := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, slowestRecheck))
	context.AfterFunc(s.ctx, due.ShutDown)
	s.made = madeNamespaces{due: due, all: mirror.New(mirror.Options[madeNamespace]{
		Resource: namespacesResource,
		Digest:   s.digestNamespace,
		// The limiter slows a fight with another controller over one label.
		Changed: func(change mirror.Change[madeNamespace]) {
			if change.New == nil {
				due.Forget(change.Name.Name)
			} else {
				due.AddRateLimited(change.Name.Name)
			}
		},
	})}
	if !s.reaches("") {
		return
	}
	s.made.all.Start(s.ctx, s.client)
	go func() {
		for name, closed := due.Get(); !closed; name, closed = due.Get() {
			s.followNamespace(name)
			due.Done(name)
		}
	}()
}

func (s *session) digestNamespace(answer json.RawMessage) (*madeNamespace, error) {
	head, err := kube.Decode[metav1.PartialObjectMetadata](answer, nil)
	if err != nil {
		return nil, err
	}
	if made := delivery.ReadMadeNamespace(&head.ObjectMeta, s.member.options.Hub); made != nil {
		return &madeNamespace{head.Name, made}, nil
	}
	return nil, nil
}

func (s *session) followNamespace(name string) {
	host, made := s.member.options.Host, s.made.all.Get("", name)
	if made == nil || host.Suspended() {
		return
	}
	want, onHub := host.Namespace(name, s.member.name)
	if !onHub {
		return
	}
	err := want.Err
	if patch := made.Patch(want); patch != nil {
		ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
		defer cancel()
		if _, err = s.made.all.Wrote(s.client.Resource(namespacesResource, "").Patch(ctx, name, types.MergePatchType, patch)); err != nil {
			defer s.made.due.AddRateLimited(name)
		}
	} else {
		s.made.due.Forget(name)
	}
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && s.ctx.Err() == nil {
		slog.Warn("a namespace's labels and annotations do not follow the hub's", "namespace", name, "cluster", s.member.name, "error", err)
	}
}
