package kubefed

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// seededMark is the ConfigMap that says that the default types have had their turn, so that a deleted one stays deleted.
const seededMark = "muster-kubefed"

// defaultTypes are KubeFed's ten, StatefulSet and DaemonSet.
var defaultTypes = []kubefed.APIResource{
	{Version: "v1", Kind: "Namespace", PluralName: "namespaces", Scope: kubefed.ClusterScoped},
	{Version: "v1", Kind: "ConfigMap", PluralName: "configmaps", Scope: kubefed.Namespaced},
	{Version: "v1", Kind: "Secret", PluralName: "secrets", Scope: kubefed.Namespaced},
	{Version: "v1", Kind: "Service", PluralName: "services", Scope: kubefed.Namespaced},
	{Version: "v1", Kind: "ServiceAccount", PluralName: "serviceaccounts", Scope: kubefed.Namespaced},
	{Group: "apps", Version: "v1", Kind: "Deployment", PluralName: "deployments", Scope: kubefed.Namespaced},
	{Group: "apps", Version: "v1", Kind: "ReplicaSet", PluralName: "replicasets", Scope: kubefed.Namespaced},
	{Group: "apps", Version: "v1", Kind: "StatefulSet", PluralName: "statefulsets", Scope: kubefed.Namespaced},
	{Group: "apps", Version: "v1", Kind: "DaemonSet", PluralName: "daemonsets", Scope: kubefed.Namespaced},
	{Group: "batch", Version: "v1", Kind: "Job", PluralName: "jobs", Scope: kubefed.Namespaced},
	{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress", PluralName: "ingresses", Scope: kubefed.Namespaced},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole", PluralName: "clusterroles", Scope: kubefed.ClusterScoped},
}

// Seed implements dialect.Seeder. A new hub gets the default types; KubeFed's former host keeps those that it has.
func (*Dialect) Seed(ctx context.Context, clients hubcache.Clients) error {
	marks := clients.Typed.CoreV1().ConfigMaps(muster.SystemNamespace)
	if _, err := marks.Get(ctx, seededMark, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	inherited, err := inheritedTypes(ctx, clients)
	if err != nil {
		return fmt.Errorf("list the FederatedTypeConfigs: %w", err)
	}
	if len(inherited) == 0 {
		if err := enableDefaults(ctx, clients); err != nil {
			return fmt.Errorf("enable the default federated types: %w", err)
		}
	}
	// KubeFed's definitions would prune the first statuses. Run tries again, and reports in the config's status.
	for _, config := range inherited {
		if config.problem != nil {
			continue
		}
		if err := define(ctx, clients, &config.Spec); err != nil {
			slog.Warn("cannot upgrade a federated type", "type", config.Name, "error", err)
		}
	}
	_, err = hubcache.Ensure(ctx, marks, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: seededMark},
		Data:       map[string]string{"note": "While this exists, a start of muster adds no default FederatedTypeConfig."},
	})
	return err
}

// inheritedTypes returns the configs on the hub, unless they are just what an interrupted Seed left.
func inheritedTypes(ctx context.Context, clients hubcache.Clients) ([]*typeConfig, error) {
	// A list of a type that was just established is put off for a second, which a new hub is spared.
	if _, err := clients.Typed.CoreV1().Namespaces().Get(ctx, kubefed.SystemNamespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil, nil
	}
	page, err := clients.JSON.Resource(kubefed.TypeConfigs, kubefed.SystemNamespace).List(ctx, metav1.ListOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	var configs []*typeConfig
	inherited := false
	for _, item := range page.Items {
		stored, err := kube.Decode[kubefed.FederatedTypeConfig](item, nil)
		if err != nil {
			return nil, err
		}
		inherited = inherited || !slices.ContainsFunc(stored.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
			return m.Manager == muster.FieldManager && m.Operation == metav1.ManagedFieldsOperationApply
		})
		configs = append(configs, newTypeConfig(stored))
	}
	if !inherited {
		return nil, nil
	}
	return configs, nil
}

func enableDefaults(ctx context.Context, clients hubcache.Clients) error {
	if _, err := hubcache.Ensure(ctx, clients.Typed.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: kubefed.SystemNamespace}}); err != nil {
		return err
	}
	// The configs' own definition is being installed meanwhile.
	untilServed := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.2, Steps: 36}
	group, ctx := errgroup.WithContext(ctx)
	for _, target := range defaultTypes {
		config := kubefed.NewTypeConfig(target, kubefed.TypesGroupVersion.Group)
		group.Go(func() error {
			if err := define(ctx, clients, &config.Spec); err != nil {
				return err
			}
			return retry.OnError(untilServed, apierrors.IsNotFound, func() error {
				// The server would hold a POST back for 2 s, so soon after the type is established.
				_, err := clients.JSON.Resource(kubefed.TypeConfigs, config.Namespace).Patch(ctx, config.Name, types.ApplyPatchType, config)
				return err
			})
		})
	}
	return group.Wait()
}
