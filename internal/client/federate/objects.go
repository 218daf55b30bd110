package federate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// Original is an ordinary object on the hub, and its type.
type Original struct {
	*unstructured.Unstructured
	Type kubefed.APIResource
}

// Get reads one object.
func (c *Cluster) Get(ctx context.Context, of kubefed.APIResource, namespace, name string) (Original, error) {
	if of.Scope != kubefed.Namespaced {
		namespace = ""
	}
	answer, err := c.client.Resource(of.Resource(), namespace).Get(ctx, name)
	if err != nil {
		return Original{}, err
	}
	return Original{delivery.Decode(answer), of}, nil
}

// Contents returns what users put in a namespace, but for the types named in skip as plural, plural.group or group.
func (c *Cluster) Contents(ctx context.Context, namespace string, skip []string) ([]Original, error) {
	served, err := kube.Discover(ctx, c.discovery)
	if err != nil {
		return nil, err
	}
	var all []Original
	for _, versions := range slices.SortedFunc(maps.Values(served), func(a, b []kube.Type) int { return strings.Compare(a[0].Plural+a[0].Group, b[0].Plural+b[0].Group) }) {
		of := resourceOf(versions[0])
		skipped := slices.ContainsFunc(skip, func(name string) bool {
			return name == of.PluralName || name == of.Name() || name == of.Group && name != ""
		})
		travels, _ := render.Propagates(workload.Key{GroupKind: versions[0].GroupKind()}, &metav1.ObjectMeta{})
		if skipped || !travels || of.Scope != kubefed.Namespaced || strings.HasPrefix(of.Kind, kubefed.KindPrefix) {
			continue
		}
		page, err := c.client.Resource(of.Resource(), namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list %s (--skip-api-resources passes over a type): %w", of.Name(), err)
		}
		for _, item := range page.Items {
			object := &unstructured.Unstructured{}
			if err := utiljson.Unmarshal(item, &object.Object); err != nil {
				return nil, err
			}
			if object.SetGroupVersionKind(of.GroupVersionKind()); isUsers(object) {
				all = append(all, Original{object, of})
			}
		}
	}
	return all, nil
}

// isUsers reports whether somebody wrote an object, as against a controller or muster.
func isUsers(object *unstructured.Unstructured) bool {
	travels, _ := render.Propagates(workload.KeyOf(object), object)
	kind, labels := object.GroupVersionKind().GroupKind().String(), object.GetLabels()
	return travels && metav1.GetControllerOf(object) == nil && object.GetDeletionTimestamp() == nil && labels[muster.HubLabel] == "" &&
		kind != "Endpoints" && kind != "Lease.coordination.k8s.io" &&
		(kind != "ServiceAccount" || object.GetName() != "default") &&
		(kind != "Secret" || object.Object["type"] != string(corev1.SecretTypeServiceAccountToken))
}

// FederatedTypes returns the federated type of each enabled target type, by the target's name.
func (c *Cluster) FederatedTypes(ctx context.Context) (map[string]kubefed.APIResource, error) {
	all, err := c.allConfigs(ctx)
	enabled := map[string]kubefed.APIResource{}
	if apierrors.IsForbidden(err) {
		return c.servedFederatedTypes(ctx)
	}
	for _, config := range all {
		if config.Spec.Propagation == kubefed.Enabled {
			enabled[config.Name] = config.Spec.FederatedType
		}
	}
	return enabled, err
}

// servedFederatedTypes goes by names, for a user who may not read the configs.
func (c *Cluster) servedFederatedTypes(ctx context.Context) (map[string]kubefed.APIResource, error) {
	served, err := kube.Discover(ctx, c.discovery)
	enabled := map[string]kubefed.APIResource{}
	for kind, versions := range served {
		if own := served[kubefed.TypesGroupVersion.WithKind(kubefed.KindPrefix+kind.Kind).GroupKind()]; len(own) > 0 {
			enabled[resourceOf(versions[0]).Name()] = resourceOf(own[0])
		}
	}
	return enabled, err
}

// Create stores a federated object. One that exists is left as it is, since its placement and overrides are the user's.
func (c *Cluster) Create(ctx context.Context, as kubefed.APIResource, object Converted) (created bool, err error) {
	_, err = c.client.Resource(as.Resource(), object.GetNamespace()).Create(ctx, object.Object)
	if apierrors.IsAlreadyExists(err) {
		return false, nil
	}
	return err == nil, err
}
