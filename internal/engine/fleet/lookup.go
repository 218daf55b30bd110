package fleet

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// Lookup reads one dialect's registration from the hub, for those who run no fleet.
type Lookup func(ctx context.Context, hub *kube.Client, name string) (*Registration, error)

// Find returns the registration that holds a name, or nil. Of two that are equally old, that of the earlier lookup holds.
func Find(ctx context.Context, hub *kube.Client, name string, lookups []Lookup) (holder *Registration, err error) {
	for _, lookup := range lookups {
		switch r, err := lookup(ctx, hub, name); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("read its registration: %w", err)
		case holder == nil || r.Created.Before(holder.Created):
			holder = r
		}
	}
	return holder, nil
}

// Route is a member's address and credential. Connections can be shared by routes that are deeply equal.
type Route struct{ to route }

// Route reads the member's credential.
func (r *Registration) Route(ctx context.Context, clients hubcache.Clients) (Route, error) {
	to := route{Endpoint: r.Endpoint}
	if name := to.Secret; name.Name != "" {
		answer, err := clients.JSON.Resource(corev1.SchemeGroupVersion.WithResource("secrets"), name.Namespace).Get(ctx, name.Name)
		if err == nil {
			to.Credential, err = digestCredential(answer)
		}
		if err != nil && !kube.IsAbsent(err, name.Name) {
			return Route{}, fmt.Errorf("read its Secret: %w", err)
		}
	}
	return Route{to}, nil
}

// Config returns the hub's own way to the member.
func (r Route) Config(means Means) (*rest.Config, error) {
	access := r.to.access(means)
	if access.Problem != nil {
		return nil, errors.New(access.Problem.Message)
	}
	return access.Config, nil
}
