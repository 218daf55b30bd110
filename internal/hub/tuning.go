package hub

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"

	"muster.dev/muster/api/karmada/work"
)

// This file spares the hub work that a general cluster needs and it does not.

func (s *Server) tuningArgs() []string {
	// The first serves priority and fairness, which is off. The second starts a goroutine for every event.
	gates := "SizeBasedListCostEstimate=false,ConcurrentWatchObjectDecode=false"
	if s.store.embedded != nil {
		// This decodes the whole store every five minutes, in case a watch over the network has lost an event.
		gates += ",DetectCacheInconsistency=false"
	}
	return []string{"--feature-gates=" + gates}
}

// dropBindingManagedFields drops the managed fields of a new binding, which has one writer. A client can do that only in an update.
type dropBindingManagedFields struct{ *admission.Handler }

func (dropBindingManagedFields) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if object, ok := request.GetObject().(*unstructured.Unstructured); ok && request.GetResource().Group == work.GroupVersion.Group {
		object.SetManagedFields(nil)
	}
	return nil
}

// gcIgnoredResources are the resources that the garbage collector need not watch. A binding owns nothing, and has no owner.
func gcIgnoredResources() map[schema.GroupResource]struct{} {
	resources := maps.Clone(garbagecollector.DefaultIgnoredResources())
	resources[work.ResourceBindings.GroupResource()] = struct{}{}
	resources[work.ClusterResourceBindings.GroupResource()] = struct{}{}
	return resources
}
