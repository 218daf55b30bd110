package nodes

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

const (
	// lostAnnotation, on a node, silences its kubelet.
	lostAnnotation = "sandbox.muster.dev/lost"
	// markedAnnotation says that the node's taints and condition are the simulation's to undo, and not a user's.
	markedAnnotation = "sandbox.muster.dev/marked-unreachable"
)

func isLost(node *corev1.Node) bool { return node.Annotations[lostAnnotation] == "true" }

// isUnreachable reports whether a lost node has its taints. Its pods turn unready only then, since the DaemonSet
// controller counts its nodes again when a pod changes, and not when a taint that the pod outlasts is added.
func isUnreachable(node *corev1.Node) bool {
	return metav1.HasAnnotation(node.ObjectMeta, markedAnnotation)
}

// lifecycle plays the node lifecycle controller, without its grace period.
type lifecycle struct {
	client kubernetes.Interface
	nodes  corelisters.NodeLister
	queue  queue
}

func newLifecycle(client kubernetes.Interface, factory informers.SharedInformerFactory) (*lifecycle, error) {
	nodes := factory.Core().V1().Nodes()
	l := &lifecycle{client: client, nodes: nodes.Lister(), queue: newQueue()}
	return l, onChange(l.queue.Add, nodes.Informer())
}

func (l *lifecycle) sync(ctx context.Context, name cache.ObjectName) error {
	node, err := l.nodes.Get(name.Name)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	lost := isLost(node)
	if lost == isUnreachable(node) {
		return nil
	}
	node = node.DeepCopy()
	node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	node.Status.Conditions = append(node.Status.Conditions, readyCondition(lost))
	if node, err = l.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
		return err
	}
	markUnreachable(node, lost)
	_, err = l.client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	return err
}

func markUnreachable(node *corev1.Node, lost bool) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	delete(node.Annotations, markedAnnotation)
	if !lost {
		return
	}
	node.Annotations[markedAnnotation] = "true"
	for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: effect, TimeAdded: new(metav1.Now())})
	}
}

func readyCondition(lost bool) corev1.NodeCondition {
	now := metav1.Now()
	condition := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: now, LastTransitionTime: now,
		Reason: "KubeletReady", Message: "kubelet is posting ready status",
	}
	if lost {
		condition.Status = corev1.ConditionUnknown
		condition.Reason, condition.Message = "NodeStatusUnknown", "Kubelet stopped posting node status."
	}
	return condition
}

// markNotReady is all that happens to a pod on a lost node: its containers still read as they last did.
func (s *step) markNotReady() {
	if podutil.IsPodReady(s.pod) {
		s.setCondition(corev1.PodReady, false, "", "")
		s.notify("", corev1.EventTypeWarning, "NodeNotReady", "Node is not ready")
	}
}
