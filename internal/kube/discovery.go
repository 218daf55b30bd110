package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// Discovery is what a server said of its types.
type Discovery struct {
	Types Types
	// Failed are the group versions that the server lists and did not describe. It may serve more of them than Types has.
	Failed map[schema.GroupVersion]error
}

// Undiscovered returns the group versions that failed, in order.
func (d Discovery) Undiscovered() []schema.GroupVersion {
	return slices.SortedFunc(maps.Keys(d.Failed), func(a, b schema.GroupVersion) int { return strings.Compare(a.String(), b.String()) })
}

// Discover asks a server for its types, for a caller that can do without a group that is broken. Running out of time is an error.
func Discover(ctx context.Context, client *discovery.DiscoveryClient) (Types, error) {
	found, err := DiscoverGroups(ctx, client, nil)
	if err == nil && len(found.Failed) > 0 {
		err = ctx.Err()
	}
	return found.Types, err
}

// DiscoverGroups asks a server for its types. A group that fails, or has not answered when ctx ends, keeps what it had in last.
func DiscoverGroups(ctx context.Context, client *discovery.DiscoveryClient, last Types) (Discovery, error) {
	// The client's method of this name drops every list at its deadline, and still reports only some groups as failed.
	groups, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, client)
	found := Discovery{Types: Types{}}
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		found.Failed = partial.Groups
	} else if err != nil {
		return Discovery{}, err
	}
	for _, list := range lists {
		found.Types.addList(list)
	}
	for _, known := range last.Sorted() {
		if found.Failed[known.GroupVersion()] != nil {
			found.Types.add(known)
		}
	}
	// client-go takes a 404 for the core group, or an empty list of groups, for an answer. Only a proxy in between gives those.
	if _, hasCore := found.Types.Find(corev1.SchemeGroupVersion.WithKind("Namespace")); !hasCore || len(groups) < 2 {
		return Discovery{}, errors.Join(errors.New("the answer lacks Kubernetes' own API groups"), found.Failed[corev1.SchemeGroupVersion])
	}
	found.Types.putPreferredFirst(groups)
	return found, nil
}

func (t Types) addList(list *metav1.APIResourceList) {
	groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
	if err != nil {
		return
	}
	names := make([]string, len(list.APIResources))
	for i, resource := range list.APIResources {
		names[i] = resource.Name
	}
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") && slices.Contains(resource.Verbs, "watch") {
			t.add(Type{groupVersion.WithKind(resource.Kind), resource.Name, resource.Namespaced, slices.Contains(names, resource.Name+"/status")})
		}
	}
}

// putPreferredFirst also sorts the other versions, which client-go lists in no order, so that equal answers give equal Types.
func (t Types) putPreferredFirst(groups []*metav1.APIGroup) {
	preferred := map[string]string{}
	for _, group := range groups {
		preferred[group.Name] = group.PreferredVersion.Version
	}
	for kind, versions := range t {
		slices.SortFunc(versions, func(a, b Type) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
		if i := slices.IndexFunc(versions, func(t Type) bool { return t.Version == preferred[kind.Group] }); i > 0 {
			versions[0], versions[i] = versions[i], versions[0]
		}
	}
}
