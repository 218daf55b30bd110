package nodes

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
)

// repeatPeriod is how often the event for a lasting fault recurs, as with a probe's default period.
const repeatPeriod = 10 * time.Second

// kubelet plays the kubelet of every node.
type kubelet struct {
	client kubernetes.Interface
	events record.EventRecorder
	queue  queue
	core   coreinformers.Interface
	// recent holds the events of the last repeatPeriod.
	recent *utilcache.Expiring
}

func newKubelet(client kubernetes.Interface, factory informers.SharedInformerFactory, events record.EventRecorder) (*kubelet, error) {
	core := factory.Core().V1()
	k := &kubelet{client: client, events: events, queue: newQueue(), core: core, recent: utilcache.NewExpiring()}
	return k, errors.Join(
		onChange(k.queue.Add, core.Pods().Informer()),
		onChange(func(name cache.ObjectName) { k.wake(name.Namespace) }, core.ConfigMaps().Informer(), core.Secrets().Informer()),
		onChange(func(name cache.ObjectName) { k.wake(name.Name) }, core.Namespaces().Informer()),
		onChange(func(cache.ObjectName) { k.wake(metav1.NamespaceAll) }, core.Nodes().Informer()),
	)
}

func (k *kubelet) wake(namespace string) {
	pods, _ := k.core.Pods().Lister().Pods(namespace).List(labels.Everything()) // a cache's list cannot fail
	for _, pod := range pods {
		k.queue.Add(cache.MetaObjectToName(pod))
	}
}

func (k *kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.core.Pods().Lister().Pods(name.Namespace).Get(name.Name)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil || pod.Spec.NodeName == "" {
		return err
	}
	node, err := k.core.Nodes().Lister().Get(pod.Spec.NodeName)
	if err != nil {
		return k.remove(ctx, pod) // as the pod garbage collector does, though at once
	}
	step, err := k.newStep(pod.DeepCopy(), node)
	if err != nil {
		return err
	}
	step.take()
	if !step.next.IsZero() {
		k.queue.AddAfter(name, time.Until(step.next))
	}

	if !equality.Semantic.DeepEqual(pod.Status, step.pod.Status) {
		if _, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, step.pod, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	k.record(step)
	if !step.stopped {
		return nil
	}
	return k.remove(ctx, pod)
}

func (k *kubelet) record(step *step) {
	due := slices.DeleteFunc(step.recurring, func(e event) bool {
		_, seen := k.recent.Get(e)
		return seen
	})
	for _, event := range append(due, step.events...) {
		k.recent.Set(event, nil, repeatPeriod)
		k.events.Event(&event.about, event.eventType, event.reason, event.message)
	}
}

func (k *kubelet) remove(ctx context.Context, pod *corev1.Pod) error {
	return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name,
		metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
}

func (k *kubelet) newStep(pod *corev1.Pod, node *corev1.Node) (*step, error) {
	namespace, err := k.core.Namespaces().Lister().Get(pod.Namespace)
	if err != nil {
		return nil, err
	}
	return &step{
		pod:      pod,
		steering: steeringOf(pod, namespace, node),
		nodeLost: isUnreachable(node),
		configs:  configs{k.core.ConfigMaps().Lister().ConfigMaps(pod.Namespace), k.core.Secrets().Lister().Secrets(pod.Namespace)},
		now:      metav1.Now().Rfc3339Copy(),
	}, nil
}
