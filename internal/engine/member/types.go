package member

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// Presence says whether the member serves exactly that version of a kind.
func (s *Status) Presence(kind schema.GroupVersionKind) muster.Presence {
	switch _, served := s.Types.Find(kind); {
	case served:
		return muster.Present
	case s.Types == nil || slices.Contains(s.Undiscovered, kind.GroupVersion()):
		return muster.PresenceUnknown
	}
	return muster.NotPresent
}

// Lacks reports whether the member is known to serve no version of a kind, and so to hold no object of it.
func (s *Status) Lacks(kind schema.GroupKind) bool {
	return s.Types != nil && len(s.Types[kind]) == 0 && s.DiscoveryFailure(kind.Group) == nil
}

// DiscoveryFailure says why the member's types in an API group are not all known. It is nil if they are.
func (s *Status) DiscoveryFailure(group string) *workload.Silence {
	for _, failed := range s.Undiscovered {
		if failed.Group == group {
			message := fmt.Sprintf("it does not say which types it serves in %s; check that APIService there", failed)
			return &workload.Silence{Reason: "DiscoveryFailed", Message: message}
		}
	}
	return nil
}

// discoverTypes reads the member's version and types, whose ETag is tag.
func (s *session) discoverTypes(ctx context.Context, tag string) error {
	version, err := s.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	found, err := kube.DiscoverGroups(ctx, s.discovery, s.member.Status().Types)
	if err != nil {
		return err
	}
	s.knownTag = tag
	for _, failure := range found.Failed {
		// The tag changes when a group that the server itself calls stale recovers, but not when a failed request would succeed.
		if _, stale := errors.AsType[discovery.StaleGroupVersionError](failure); !stale && !apierrors.IsServiceUnavailable(failure) {
			s.knownTag = ""
		}
	}
	s.learnTypes(version.GitVersion, found.Types, found.Undiscovered())
	return nil
}

// acceptV2Beta1 asks Kubernetes 1.27 to 1.29 for the aggregated discovery that has an ETag.
const acceptV2Beta1 = "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList"

// discoveryTag asks for the ETag of the member's types, which costs no transfer while they are unchanged.
func (s *session) discoveryTag(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.discovery.RESTClient().Get().AbsPath("/apis").URL().String(), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", discovery.AcceptV2+","+acceptV2Beta1+","+discovery.AcceptV1)
	request.Header.Set("If-None-Match", s.knownTag)
	response, err := s.transport.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		if tag := response.Header.Get("ETag"); tag != "" {
			return tag, nil
		}
		// The list of groups does not show a new type in an old group, so a tag that is made of it also expires.
		groups, err := io.ReadAll(io.LimitReader(response.Body, 8<<20))
		return fmt.Sprint(workload.Hash(groups), time.Now().Truncate(2*s.member.options.SilenceAfter).Unix()), err
	case http.StatusNotModified:
		return s.knownTag, nil
	}
	return "", apierrors.NewGenericServerResponse(response.StatusCode, "get", discoveryResource, "", "", 0, true)
}

// learnTypes records the member's types, and stops watching those that it no longer serves.
func (s *session) learnTypes(version string, types kube.Types, undiscovered []schema.GroupVersion) {
	known := s.member.Status()
	if known.Version == version && reflect.DeepEqual(known.Types, types) && slices.Equal(known.Undiscovered, undiscovered) {
		return
	}
	s.member.update(func(status *Status) { status.Version, status.Types, status.Undiscovered = version, types, undiscovered })
	s.mu.Lock()
	defer s.mu.Unlock()
	for kind, w := range s.watches {
		if served, _ := types.Find(kind); served.Resource() != w.served.Resource() {
			w.stop()
			delete(s.watches, kind)
		}
	}
}
