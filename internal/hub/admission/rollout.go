package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/rollout"
)

func checkRolloutPolicy(_ context.Context, _ Request, object *muster.RolloutPolicy) ([]string, error) {
	p := rollout.NewPolicy(object)
	return p.Warnings, p.Invalid.ToAggregate()
}

// checkApproval lets an approval onto a binding only from a user who may approve for the policy that the binding names.
func checkApproval(ctx context.Context, request Request) error {
	approval := request.Object.GetAnnotations()[muster.ApproveAnnotation]
	if approval == "" || approval == request.Old.GetAnnotations()[muster.ApproveAnnotation] {
		return nil
	}
	policy, _, _ := unstructured.NestedString(request.Old.Object, "spec", "rollout", "policy")
	namespace, name := binding.SplitID(policy)
	return request.Require(ctx, muster.ApproveVerb, muster.RolloutPolicies.GroupResource(), namespace, name, "approving a rollout")
}
