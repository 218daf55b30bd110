package hub

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/namespace"
	serviceaccountcontroller "k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/ttlafterfinished"
	"k8s.io/kubernetes/pkg/serviceaccount"
)

const (
	housekeepingWorkers = 8
	// discoveryPeriod is how soon the garbage collector learns of a new CRD.
	discoveryPeriod = 10 * time.Second
)

// housekeeping is what the controllers that every API server needs have in common.
type housekeeping struct {
	client   kubernetes.Interface
	metadata metadata.Interface
	objects  informers.SharedInformerFactory
	// metadataInformers cache every object there is, so they keep only what trimMetadata leaves.
	metadataInformers metadatainformer.SharedInformerFactory
	running           sync.WaitGroup
}

// runHousekeeping runs the housekeeping controllers until ctx ends.
func runHousekeeping(ctx context.Context, config *rest.Config, role Role, keys *keys) (err error) {
	config.ContentType = runtime.ContentTypeProtobuf
	h := &housekeeping{}
	if h.client, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	if h.metadata, err = metadata.NewForConfig(config); err != nil {
		return err
	}
	h.objects = informers.NewSharedInformerFactory(h.client, 0)
	h.metadataInformers = metadatainformer.NewSharedInformerFactoryWithOptions(h.metadata, 0, metadatainformer.WithTransform(trimMetadata))

	namespaces := namespace.NewNamespaceController(ctx, h.client, h.metadata, h.client.Discovery().ServerPreferredNamespacedResources,
		h.objects.Core().V1().Namespaces(), 5*time.Minute, corev1.FinalizerKubernetes)
	h.start(ctx, namespaces.Run)
	h.start(ctx, ttlafterfinished.New(ctx, h.objects.Batch().V1().Jobs(), h.client).Run)
	h.start(ctx, clusterroleaggregation.NewClusterRoleAggregation(h.objects.Rbac().V1().ClusterRoles(), h.client.RbacV1()).Run)
	if err := h.issueTokens(ctx, keys); err != nil {
		return err
	}
	if role == Hub {
		if err := h.finishDeletions(ctx); err != nil {
			return err
		}
	}
	if role != BareMember {
		if err := h.collectGarbage(ctx); err != nil {
			return err
		}
	}
	h.objects.Start(ctx.Done())
	h.running.Wait()
	return nil
}

func (h *housekeeping) start(ctx context.Context, run func(ctx context.Context, workers int)) {
	h.running.Go(func() { run(ctx, housekeepingWorkers) })
}

func (h *housekeeping) issueTokens(ctx context.Context, keys *keys) error {
	generator, err := serviceaccount.JWTTokenGenerator(serviceaccount.LegacyIssuer, keys.tokenKey)
	if err != nil {
		return err
	}
	tokenSecrets := informers.NewSharedInformerFactoryWithOptions(h.client, 0, informers.WithTweakListOptions(func(list *metav1.ListOptions) {
		list.FieldSelector = "type=" + string(corev1.SecretTypeServiceAccountToken)
	}))
	controller, err := serviceaccountcontroller.NewTokensController(klog.FromContext(ctx),
		h.objects.Core().V1().ServiceAccounts(), tokenSecrets.Core().V1().Secrets(), h.client,
		serviceaccountcontroller.TokensControllerOptions{TokenGenerator: generator, RootCA: keys.caPEM})
	if err != nil {
		return err
	}
	tokenSecrets.Start(ctx.Done())
	h.start(ctx, controller.Run)
	return nil
}

func (h *housekeeping) collectGarbage(ctx context.Context) error {
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(h.client.Discovery()))
	started := make(chan struct{})
	close(started)
	collector, err := garbagecollector.NewGarbageCollector(ctx, h.client, h.metadata, mapper,
		gcIgnoredResources(), gcInformers{h.metadataInformers}, started)
	if err != nil {
		return err
	}
	h.running.Go(func() { collector.Run(ctx, housekeepingWorkers, 30*time.Second) })
	h.running.Go(func() { collector.Sync(ctx, h.client.Discovery(), discoveryPeriod) })
	return nil
}

// trimMetadata drops the bulk of an object's metadata, none of which bears on its deletion.
func trimMetadata(object any) (any, error) {
	if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
		partial.Labels, partial.Annotations, partial.ManagedFields = nil, nil, nil
	}
	return object, nil
}

// gcInformers fits a metadata informer factory to the garbage collector's interface.
type gcInformers struct {
	metadatainformer.SharedInformerFactory
}

func (f gcInformers) ForResource(resource schema.GroupVersionResource) (informers.GenericInformer, error) {
	return f.SharedInformerFactory.ForResource(resource), nil
}
