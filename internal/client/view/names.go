package view

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// TypeNames lists the types that a server can watch, as a Target takes them.
func TypeNames(ctx context.Context, config *rest.Config, timeout time.Duration) ([]string, error) {
	s, err := newSession(config, timeout)
	if err != nil {
		return nil, err
	}
	lists, err := s.discovery.ServerPreferredResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	var names []string
	for _, list := range lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, resource := range list.APIResources {
			if slices.Contains(resource.Verbs, "watch") {
				names = append(names, strings.TrimSuffix(resource.Name+"."+group, "."))
			}
		}
	}
	slices.Sort(names)
	return names, nil
}
