package view

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/kube"
)

// awaitsRequest reports whether a binding carries a request about its rollout that the engine has yet to hear.
func awaitsRequest(binding *work.ResourceBinding) bool {
	for _, key := range muster.RolloutRequests {
		if _, asked := binding.Annotations[key]; asked {
			return binding.Spec.Rollout != nil
		}
	}
	return false
}

// Steer puts a request on a workload's binding, and returns the rollout once the engine has heard it.
// The rollout is nil if the request has ended the staging. This is the package's one write.
func (h Hub) Steer(ctx context.Context, w *Workload, request rollout.Request) (*work.Rollout, error) {
	s, err := newSession(h.Config, h.Timeout)
	if err != nil {
		return nil, err
	}
	resource, _ := work.BindingsIn(w.Namespace)
	bindings := s.client.Resource(resource, w.Namespace)
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]string{request.Annotation: request.Value}}}
	binding, err := kube.Decode[work.ResourceBinding](bindings.Patch(ctx, w.binding, types.MergePatchType, patch))
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextCancel(ctx, 100*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		binding, err = kube.Decode[work.ResourceBinding](bindings.Get(ctx, w.binding))
		return err == nil && !awaitsRequest(binding), err
	})
	if err != nil {
		return nil, fmt.Errorf("the request is on the binding %s and takes effect once the engine hears it, which was not seen: %w", w.binding, err)
	}
	return binding.Spec.Rollout, nil
}
