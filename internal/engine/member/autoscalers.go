package member

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// autoscalers follows what a member's HorizontalPodAutoscalers scale, whoever made them.
type autoscalers struct {
	mirror *mirror.Mirror[workload.Key]

	mu      sync.RWMutex
	targets map[workload.Key]int
}

// watchAutoscalers starts the watch at first use: a member that holds nothing scalable needs none.
func (s *session) watchAutoscalers() *autoscalers {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.autoscalers != nil {
		return s.autoscalers
	}
	a := &autoscalers{targets: map[workload.Key]int{}}
	a.mirror = mirror.Start(s.ctx, s.client, mirror.Options[workload.Key]{
		Resource:   autoscalingv1.SchemeGroupVersion.WithResource("horizontalpodautoscalers"),
		Namespaces: s.namespaces,
		Digest:     scaleTarget,
		Changed: func(change mirror.Change[workload.Key]) {
			if change.Old != nil && change.New != nil && *change.Old == *change.New {
				return
			}
			for target, delta := range map[*workload.Key]int{change.Old: -1, change.New: 1} {
				if target != nil {
					a.count(*target, delta)
					s.announce(*target)
				}
			}
		},
	})
	s.autoscalers = a
	return a
}

func scaleTarget(answer json.RawMessage) (*workload.Key, error) {
	hpa, err := kube.Decode[autoscalingv1.HorizontalPodAutoscaler](answer, nil)
	if err != nil {
		return nil, err
	}
	ref := hpa.Spec.ScaleTargetRef
	return &workload.Key{GroupKind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: hpa.Namespace, Name: ref.Name}, nil
}

func (a *autoscalers) count(target workload.Key, delta int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.targets[target] += delta; a.targets[target] == 0 {
		delete(a.targets, target)
	}
}

// announce tells the engine of the copy with that key, if there is one.
func (s *session) announce(key workload.Key) {
	for _, w := range s.allWatches() {
		if c := w.copies.Get(key.Namespace, key.Name); c != nil && w.served.GroupKind() == key.GroupKind {
			s.member.options.Host.CopyChanged(c.Marks.Owner.Binding)
		}
	}
}

func (s *session) autoscaled(slot Slot) bool {
	a := s.watchAutoscalers()
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.targets[workload.Key{GroupKind: slot.GroupKind(), Namespace: slot.Namespace, Name: slot.Name}] > 0
}

// knowsAutoscalers waits a moment for their list, since a write before it could undo an autoscaler's choice.
// A member that does not show them is taken to have none.
func (s *session) knowsAutoscalers(ctx context.Context) bool {
	a := s.watchAutoscalers()
	if err := a.mirror.Health().Err; apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return a.mirror.Wait(ctx) == nil
}
