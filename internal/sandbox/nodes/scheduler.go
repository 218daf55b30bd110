package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// scheduler tries every waiting pod whenever a pod, a node or a claim changes.
type scheduler struct {
	client kubernetes.Interface
	events record.EventRecorder
	queue  queue
	pods   corelisters.PodLister
	nodes  corelisters.NodeLister
	claims corelisters.PersistentVolumeClaimLister
	// assumed holds the nodes of pods that were bound, until the cache shows it.
	assumed map[types.UID]string
}

func newScheduler(client kubernetes.Interface, factory informers.SharedInformerFactory, events record.EventRecorder) (*scheduler, error) {
	core := factory.Core().V1()
	s := &scheduler{
		client: client, events: events, queue: newQueue(),
		pods: core.Pods().Lister(), nodes: core.Nodes().Lister(), claims: core.PersistentVolumeClaims().Lister(),
	}
	return s, onChange(func(cache.ObjectName) { s.queue.Add(everything) },
		core.Pods().Informer(), core.Nodes().Informer(), core.PersistentVolumeClaims().Informer())
}

func (s *scheduler) pass(ctx context.Context, _ cache.ObjectName) error {
	waiting, placed, err := s.sortPods()
	if err != nil || len(waiting) == 0 {
		return err
	}
	hosts, err := s.hosts(placed)
	if err != nil {
		return err
	}
	for _, pod := range waiting {
		err = errors.Join(err, s.schedule(ctx, pod, hosts))
	}
	return err
}

// sortPods returns the pods that wait, in the order to try them, and the live pods of each node.
func (s *scheduler) sortPods() (waiting []*corev1.Pod, placed map[string][]*corev1.Pod, err error) {
	pods, err := s.pods.List(labels.Everything())
	if err != nil {
		return nil, nil, err
	}
	placed = map[string][]*corev1.Pod{}
	assumed := map[types.UID]string{}
	for _, pod := range pods {
		switch node := cmp.Or(pod.Spec.NodeName, s.assumed[pod.UID]); {
		case podutil.IsPodTerminal(pod):
		case node != "":
			placed[node] = append(placed[node], pod)
			if pod.Spec.NodeName == "" {
				assumed[pod.UID] = node
			}
		case pod.DeletionTimestamp == nil && pod.Spec.SchedulerName == corev1.DefaultSchedulerName && len(pod.Spec.SchedulingGates) == 0:
			waiting = append(waiting, pod)
		}
	}
	s.assumed = assumed
	slices.SortFunc(waiting, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(schedulinghelper.PodPriority(b), schedulinghelper.PodPriority(a)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return waiting, placed, nil
}

func (s *scheduler) hosts(placed map[string][]*corev1.Pod) ([]*host, error) {
	nodes, err := s.nodes.List(labels.Everything())
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	hosts := make([]*host, len(nodes))
	for i, node := range nodes {
		hosts[i] = &host{Node: node}
		for _, pod := range placed[node.Name] {
			hosts[i].take(pod)
		}
	}
	return hosts, err
}

func (s *scheduler) schedule(ctx context.Context, pod *corev1.Pod, hosts []*host) error {
	if reason := s.unusableClaim(pod); reason != "" {
		return s.refuse(ctx, pod, fitError(len(hosts), reason, tally{preemptionUseless: len(hosts)}))
	}
	chosen, refusal := choose(pod, hosts)
	if chosen == nil {
		return s.refuse(ctx, pod, refusal)
	}
	err := s.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: chosen.Name},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	chosen.take(pod)
	s.assumed[pod.UID] = chosen.Name
	return nil
}

func (s *scheduler) unusableClaim(pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		switch claim, err := s.claims.PersistentVolumeClaims(pod.Namespace).Get(volume.PersistentVolumeClaim.ClaimName); {
		case err != nil:
			return err.Error()
		case claim.DeletionTimestamp != nil:
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", claim.Name)
		case claim.Status.Phase != corev1.ClaimBound:
			return "pod has unbound immediate PersistentVolumeClaims"
		}
	}
	return ""
}

func (s *scheduler) refuse(ctx context.Context, pod *corev1.Pod, message string) error {
	pod = pod.DeepCopy()
	if !podutil.UpdatePodCondition(&pod.Status, &corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, ObservedGeneration: pod.Generation,
		Reason: corev1.PodReasonUnschedulable, Message: message,
	}) {
		return nil
	}
	if _, err := s.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
		return err
	}
	s.events.Event(pod, corev1.EventTypeWarning, "FailedScheduling", message)
	return nil
}
