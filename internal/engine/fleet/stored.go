package fleet

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// Stored is the status that the member's registration has on the hub, for those who do not connect to the member.
func (m *Member) Stored() MemberStatus { return m.holder.Stored }

// Config returns the hub's own way to the member, for a caller who may read its credential.
func (m *Member) Config(ctx context.Context, clients hubcache.Clients) (*rest.Config, error) {
	to := route{Endpoint: m.holder.Endpoint}
	if name := to.Secret; name.Name != "" {
		answer, err := clients.JSON.Resource(corev1.SchemeGroupVersion.WithResource("secrets"), name.Namespace).Get(ctx, name.Name)
		if err == nil {
			to.Credential, err = digestCredential(answer)
		}
		if err != nil && !kube.IsAbsent(err, name.Name) {
			return nil, fmt.Errorf("read its Secret: %w", err)
		}
	}
	access := to.access(nil)
	if access.Problem != nil {
		return nil, errors.New(access.Problem.Message)
	}
	return access.Config, nil
}
