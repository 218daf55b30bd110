package federate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// patience bounds each request, and the wait for the engine to start a type.
const patience = 30 * time.Second

// ErrNoSuchType says that a cluster serves no type of some name.
var ErrNoSuchType = errors.New("no type is served under the name")

// Cluster is the hub, or a member that is asked about its types.
type Cluster struct {
	client    *kube.Client
	discovery *discovery.DiscoveryClient
}

// Dial prepares a connection. It sends nothing.
func Dial(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = -1, patience, rest.NoWarnings{}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{}
	if c.client, err = kube.NewClient(config, transport); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, transport)
	return c, err
}

// Find returns the type that kubectl would take a name for.
func (c *Cluster) Find(name string) (kubefed.APIResource, error) {
	cached := memory.NewMemCacheClient(c.discovery)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	versioned, plain := schema.ParseResourceArg(name)
	kind, err := mapper.KindFor(plain.WithVersion(""))
	if err != nil && versioned != nil {
		kind, err = mapper.KindFor(*versioned)
	}
	if meta.IsNoMatchError(err) {
		return kubefed.APIResource{}, fmt.Errorf("%w %q", ErrNoSuchType, name)
	} else if err != nil {
		return kubefed.APIResource{}, err
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return kubefed.APIResource{}, err
	}
	return resourceOf(kube.Type{GroupVersionKind: kind, Plural: mapping.Resource.Resource, Namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace}), nil
}

func resourceOf(t kube.Type) kubefed.APIResource {
	r := kubefed.APIResource{Group: t.Group, Version: t.Version, Kind: t.Kind, PluralName: t.Plural, Scope: kubefed.ClusterScoped}
	if t.Namespaced {
		r.Scope = kubefed.Namespaced
	}
	return r
}

func (c *Cluster) configs() kube.Resource {
	return c.client.Resource(kubefed.TypeConfigs, kubefed.SystemNamespace)
}

// config returns the config of that name with its defaults, or nil if there is none.
func (c *Cluster) config(ctx context.Context, name string) (*kubefed.FederatedTypeConfig, error) {
	config, err := kube.Decode[kubefed.FederatedTypeConfig](c.configs().Get(ctx, name))
	switch {
	case kube.IsAbsent(err, name):
		return nil, nil
	case apierrors.IsNotFound(err):
		return nil, errors.New("this cluster serves no FederatedTypeConfig; choose the hub with --context, or run muster with --apis kubefed")
	case err != nil:
		return nil, err
	}
	config.Default()
	return config, nil
}

// Enable stores a config, or turns on the one of that name, and returns it once its type runs.
func (c *Cluster) Enable(ctx context.Context, wanted *kubefed.FederatedTypeConfig) (*kubefed.FederatedTypeConfig, error) {
	config, err := c.config(ctx, wanted.Name)
	switch {
	case err != nil:
	case config == nil:
		_, err = c.configs().Create(ctx, wanted)
	case config.Spec.Propagation != kubefed.Enabled:
		_, err = c.configs().Patch(ctx, wanted.Name, types.MergePatchType, map[string]any{"spec": map[string]any{"propagation": kubefed.Enabled}})
	}
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		if config, err = c.config(ctx, wanted.Name); err != nil || config == nil || config.Status.ObservedGeneration != config.Generation {
			return false, err
		}
		if config.Status.PropagationController != kubefed.Running {
			return false, fmt.Errorf("the FederatedTypeConfig %s is stored, but does not run: %s", config.Name, config.Status.Message)
		}
		// kubectl finds the type only once discovery lists it, which is a moment after it is served.
		served, _ := kube.Discover(ctx, c.discovery)
		_, listed := served.Find(config.Spec.FederatedType.GroupVersionKind())
		return listed, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("the FederatedTypeConfig %s is stored, but no engine has started its type within %s; check that muster runs", wanted.Name, patience)
	}
	return config, err
}

// Disable deletes a type's config, and returns it. The name is the config's, or any that kubectl knows either of its types by.
func (c *Cluster) Disable(ctx context.Context, name string, deleteDefinition bool) (*kubefed.FederatedTypeConfig, error) {
	config, err := c.configNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	own := config.Spec.FederatedType
	if deleteDefinition {
		if _, errs := config.Validate(); len(errs) > 0 || config.Status.Message != "" {
			return nil, fmt.Errorf("%s may not be the FederatedTypeConfig's own, since that does not run; leave out --delete-crd", own.Name())
		}
		page, err := c.client.Resource(own.Resource(), "").List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if len(page.Items) > 0 {
			return nil, fmt.Errorf("--delete-crd would delete every %s; delete them first (see `kubectl get %s -A`), or leave it out", own.Kind, own.Name())
		}
	}
	err = c.configs().Delete(ctx, config.Name, *metav1.NewPreconditionDeleteOptions(string(config.UID))) //nolint:forbidigo // on the hub
	if err == nil && deleteDefinition {
		err = c.client.Resource(hubcache.CRDs, "").Delete(ctx, own.Name(), metav1.DeleteOptions{}) //nolint:forbidigo // on the hub
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return config, nil
}

func (c *Cluster) configNamed(ctx context.Context, name string) (*kubefed.FederatedTypeConfig, error) {
	all, err := c.allConfigs(ctx)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(config *kubefed.FederatedTypeConfig) bool {
		return config.Name == name || config.Spec.TargetType.Kind == name
	})
	if at < 0 {
		served, err := c.Find(name)
		if err != nil && !errors.Is(err, ErrNoSuchType) {
			return nil, err
		}
		at = slices.IndexFunc(all, func(config *kubefed.FederatedTypeConfig) bool {
			return config.Name == served.Name() || config.Spec.FederatedType.Name() == served.Name()
		})
	}
	if at < 0 {
		return nil, fmt.Errorf("no FederatedTypeConfig is for %q; `kubectl get ftc -n %s` lists them", name, kubefed.SystemNamespace)
	}
	return all[at], nil
}

func (c *Cluster) allConfigs(ctx context.Context) ([]*kubefed.FederatedTypeConfig, error) {
	page, err := c.configs().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the hub's FederatedTypeConfigs: %w", err)
	}
	all := make([]*kubefed.FederatedTypeConfig, len(page.Items))
	for i, item := range page.Items {
		if all[i], err = kube.Decode[kubefed.FederatedTypeConfig](item, nil); err != nil {
			return nil, err
		}
		all[i].Default()
	}
	return all, nil
}
