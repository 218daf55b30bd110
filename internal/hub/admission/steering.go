package admission

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/rollout"
)

// checkSteering lets a user who may only steer a rollout change nothing but the requests on its binding.
// It refuses a request to an object that follows another, since the engine would not hear it there.
func checkSteering(ctx context.Context, request Request) error {
	if !equality.Semantic.DeepEqual(besidesRequests(request.Old), besidesRequests(request.Object)) {
		require := func(verb string) error {
			return request.Require(ctx, verb, request.GetResource().GroupResource(), request.GetNamespace(), request.GetName(),
				"changing more of a binding than the requests to its rollout")
		}
		if err := require("patch"); err != nil && require("update") != nil {
			return err
		}
	}

	before, now := request.Old.GetAnnotations(), request.Object.GetAnnotations()
	if !slices.ContainsFunc(muster.RolloutRequests, func(key string) bool { return now[key] != "" && now[key] != before[key] }) {
		return nil
	}
	var binding work.ResourceBinding
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(request.Old.Object, &binding); err != nil {
		return fmt.Errorf("read the binding: %w", err)
	}
	if r := binding.Spec.Rollout; r != nil && len(r.Follows) > 0 {
		return fmt.Errorf("it is staged with %s; put the request on that binding, as `muster rollout` does", rollout.Leads(r))
	}
	return nil
}

// besidesRequests returns a binding's metadata without the requests, and without what the server keeps up to date.
func besidesRequests(binding *unstructured.Unstructured) any {
	rest := &unstructured.Unstructured{Object: map[string]any{"metadata": runtime.DeepCopyJSONValue(binding.Object["metadata"])}}
	annotations := rest.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return slices.Contains(muster.RolloutRequests, key) })
	if len(annotations) == 0 {
		annotations = nil
	}
	rest.SetAnnotations(annotations)
	rest.SetManagedFields(nil)
	rest.SetResourceVersion("")
	rest.SetGeneration(0)
	return rest.Object
}
