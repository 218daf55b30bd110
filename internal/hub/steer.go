package hub

import (
	"context"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	genericserver "k8s.io/apiserver/pkg/server"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// allowSteering lets a patch of a binding through to admission for a user who may only steer its rollout.
// Admission, which asks the plain authorizer, then refuses all but a request. A role cannot grant the patch itself:
// on a server without that admission it would be the right to approve, and to rewrite the binding.
func allowSteering(config *genericserver.Config) {
	config.Authorization.Authorizer = steering{config.Authorization.Authorizer}
}

type steering struct{ authorizer.Authorizer }

func (s steering) Authorize(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	decision, reason, err := s.Authorizer.Authorize(ctx, request)
	patchesBinding := request.IsResourceRequest() && request.GetVerb() == "patch" &&
		request.GetAPIGroup() == work.GroupVersion.Group && request.GetSubresource() == ""
	if decision == authorizer.DecisionNoOpinion && patchesBinding {
		if steers, why, _ := s.Authorizer.Authorize(ctx, asSteering{request}); steers == authorizer.DecisionAllow {
			return steers, why, nil
		}
	}
	return decision, reason, err
}

type asSteering struct{ authorizer.Attributes }

func (asSteering) GetVerb() string { return muster.SteerVerb }
