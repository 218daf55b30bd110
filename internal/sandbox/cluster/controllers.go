package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/certificates/rootcacertpublisher"
	"k8s.io/kubernetes/pkg/controller/cronjob"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/replication"
	"k8s.io/kubernetes/pkg/controller/resourcequota"
	"k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/tainteviction"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"

	"muster.dev/muster/internal/sandbox/nodes"
)

const workers = 4

// controllers are those of kube-controller-manager that a member needs beyond its server's housekeeping.
type controllers struct {
	client    kubernetes.Interface
	config    *rest.Config
	informers informers.SharedInformerFactory
	// synced is closed when the informers have started and synced.
	synced chan struct{}
	loops  []func(ctx context.Context, workers int)
}

func newControllers(ctx context.Context, client kubernetes.Interface, config *rest.Config, caCert []byte) (*controllers, error) {
	c := &controllers{client: client, config: config, informers: informers.NewSharedInformerFactory(client, 0), synced: make(chan struct{})}
	core := c.informers.Core().V1()
	err := errors.Join(
		c.add(serviceaccount.NewServiceAccountsController(klog.FromContext(ctx), core.ServiceAccounts(), core.Namespaces(), client,
			serviceaccount.DefaultServiceAccountsControllerOptions())),
		c.add(rootcacertpublisher.NewPublisher(core.ConfigMaps(), core.Namespaces(), client, caCert)),
		c.add(nodes.NewSimulator(client, c.informers)),
		c.addWorkloads(ctx),
		c.addDisruption(ctx),
		c.addQuota(ctx),
		c.addTaintEviction(ctx),
	)
	if err != nil {
		return nil, err
	}
	c.informers.Start(ctx.Done())
	c.informers.WaitForCacheSync(ctx.Done())
	close(c.synced)
	return c, ctx.Err()
}

func (c *controllers) run(ctx context.Context) {
	var running sync.WaitGroup
	for _, loop := range c.loops {
		running.Go(func() { loop(ctx, workers) })
	}
	running.Wait()
}

// add takes what a controller's constructor returns.
func (c *controllers) add(controller interface{ Run(context.Context, int) }, err error) error {
	if err == nil {
		c.loops = append(c.loops, controller.Run)
	}
	return err
}

func (c *controllers) addWorkloads(ctx context.Context) error {
	core, apps, batch := c.informers.Core().V1(), c.informers.Apps().V1(), c.informers.Batch().V1()
	pods := core.Pods()
	c.loops = append(c.loops,
		replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), pods, c.client, replicaset.BurstReplicas).Run,
		replication.NewReplicationManager(ctx, pods, core.ReplicationControllers(), c.client, replication.BurstReplicas).Run,
		statefulset.NewStatefulSetController(ctx, pods, apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), c.client).Run,
	)
	return errors.Join(
		c.add(deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), pods, c.client)),
		c.add(daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(), pods, core.Nodes(), c.client,
			flowcontrol.NewBackOff(time.Second, 15*time.Minute))),
		c.add(job.NewController(ctx, c.client, pods, batch.Jobs(), nil, nil)),
		c.add(cronjob.NewControllerV2(ctx, batch.Jobs(), batch.CronJobs(), c.client)),
	)
}

func (c *controllers) addTaintEviction(ctx context.Context) error {
	core := c.informers.Core().V1()
	if err := controller.AddPodNodeNameIndexer(core.Pods().Informer()); err != nil {
		return err
	}
	eviction, err := tainteviction.New(ctx, c.client, core.Pods(), core.Nodes(), "taint-eviction-controller")
	if err != nil {
		return err
	}
	c.loops = append(c.loops, func(ctx context.Context, _ int) { eviction.Run(ctx) })
	return nil
}

func (c *controllers) addDisruption(ctx context.Context) error {
	discovery := c.client.Discovery()
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discovery))
	scales, err := scale.NewForConfig(rest.CopyConfig(c.config), mapper, dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(discovery))
	if err != nil {
		return err
	}
	core, apps := c.informers.Core().V1(), c.informers.Apps().V1()
	return c.add(disruption.NewDisruptionController(ctx, core.Pods(), c.informers.Policy().V1().PodDisruptionBudgets(), core.ReplicationControllers(),
		apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(), c.client, mapper, scales, discovery), nil)
}

func (c *controllers) addQuota(ctx context.Context) error {
	metadataClient, err := metadata.NewForConfig(c.config)
	if err != nil {
		return err
	}
	quotas, err := quotainstall.NewQuotaConfigurationForControllers(generic.ListerFuncForResourceFunc(c.informers.ForResource), c.informers)
	if err != nil {
		return err
	}
	discover := c.client.Discovery().ServerPreferredNamespacedResources
	quota, err := resourcequota.NewController(ctx, &resourcequota.ControllerOptions{
		QuotaClient:               c.client.CoreV1(),
		ResourceQuotaInformer:     c.informers.Core().V1().ResourceQuotas(),
		ResyncPeriod:              controller.StaticResyncPeriodFunc(5 * time.Minute),
		InformerFactory:           informerfactory.NewInformerFactory(c.informers, metadatainformer.NewSharedInformerFactory(metadataClient, 0)),
		ReplenishmentResyncPeriod: controller.NoResyncPeriodFunc,
		DiscoveryFunc:             discover,
		IgnoredResourcesFunc:      quotas.IgnoredResources,
		InformersStarted:          c.synced,
		Registry:                  generic.NewRegistry(quotas.Evaluators()),
		UpdateFilter:              quotainstall.DefaultUpdateFilter(),
	})
	if err != nil {
		return err
	}
	c.loops = append(c.loops, quota.Run, func(ctx context.Context, _ int) { quota.Sync(ctx, discover, 30*time.Second) })
	return nil
}
