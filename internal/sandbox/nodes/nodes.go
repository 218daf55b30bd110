// Package nodes simulates what a cluster has below its API server and controllers: nodes, their kubelets,
// the scheduler and a storage provisioner. Statuses and events are worded as the real ones word them.
package nodes

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"

	"muster.dev/muster/internal/version"
)

// Register creates count nodes and a default storage class. Those that exist keep whatever was changed in them.
func Register(ctx context.Context, client kubernetes.Interface, cluster string, count int, capacity corev1.ResourceList) error {
	for i := range count {
		node := newNode(fmt.Sprintf("%s-%d", cluster, i+1), capacity)
		if _, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	_, err := client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{storageutil.IsDefaultStorageClassAnnotation: "true"}},
		Provisioner: provisionerName,
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func newNode(name string, capacity corev1.ResourceList) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH},
		},
		Status: corev1.NodeStatus{
			Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
			Capacity:    capacity,
			Allocatable: capacity,
			NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: version.Get().Kubernetes + "-simulated", OperatingSystem: "linux", Architecture: runtime.GOARCH},
			Conditions:  []corev1.NodeCondition{readyCondition(false)},
		},
	}
}

// Simulator plays the scheduler, the kubelets, the node controller and the provisioner of one cluster.
type Simulator struct {
	client      kubernetes.Interface
	events      record.EventBroadcaster
	scheduler   *scheduler
	kubelet     *kubelet
	provisioner *provisioner
	lifecycle   *lifecycle
}

// NewSimulator registers its informers with factory, which the caller starts and syncs before Run.
func NewSimulator(client kubernetes.Interface, factory informers.SharedInformerFactory) (_ *Simulator, err error) {
	s := &Simulator{client: client, events: record.NewBroadcaster()}
	recorder := func(component string) record.EventRecorder {
		return s.events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: component})
	}
	if s.scheduler, err = newScheduler(client, factory, recorder(corev1.DefaultSchedulerName)); err != nil {
		return nil, err
	}
	if s.kubelet, err = newKubelet(client, factory, recorder("kubelet")); err != nil {
		return nil, err
	}
	if s.lifecycle, err = newLifecycle(client, factory); err != nil {
		return nil, err
	}
	s.provisioner, err = newProvisioner(client, factory, recorder("persistentvolume-controller"))
	return s, err
}

// Run simulates until ctx ends.
func (s *Simulator) Run(ctx context.Context, workers int) {
	s.events.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: s.client.CoreV1().Events("")})
	defer s.events.Shutdown()
	var running sync.WaitGroup
	running.Go(func() { s.scheduler.queue.run(ctx, 1, s.scheduler.pass) })
	running.Go(func() { s.provisioner.queue.run(ctx, 1, s.provisioner.pass) })
	running.Go(func() { s.kubelet.queue.run(ctx, workers, s.kubelet.sync) })
	running.Go(func() { s.lifecycle.queue.run(ctx, 1, s.lifecycle.sync) })
	running.Wait()
}
