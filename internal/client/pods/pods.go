// Package pods reads the pods of a workload's copy, and their logs, from one member: through the hub's proxy, or directly.
package pods

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/causes"
)

// Through returns the way to a member by the hub's proxy, with the user's credential for the hub.
func Through(hub *rest.Config, member string) *rest.Config {
	config := rest.CopyConfig(hub)
	config.Host = strings.TrimSuffix(hub.Host, "/") + cluster.ProxyPath(member)
	return config
}

// Member is one cluster. Its calls take as long as their context allows.
type Member struct {
	// Typed is for what else a caller wants of the member, such as events.
	Typed kubernetes.Interface

	json  *kube.Client
	clock causes.Clock
}

// Connect sends no request.
func Connect(config *rest.Config) (*Member, error) {
	m := &Member{}
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	config.Wrap(m.clock.Wrap)
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if m.json, err = kube.NewClient(config, transport); err != nil {
		return nil, err
	}
	m.Typed, err = kubernetes.NewForConfigAndClient(config, transport)
	return m, err
}

// Now is the time by the member's clock.
func (m *Member) Now() time.Time { return m.clock.Now() }

// Copy names a workload's copy. For a federated object, the kind is the one that it delivers.
type Copy struct {
	schema.GroupVersionKind
	Namespace, Name string
}

// Pod is a pod, with the log that best explains its state. cause.LogOf and cause.LatestLog give its other logs.
type Pod struct {
	*corev1.Pod
	Log cause.Log
}

// Pods returns a copy's pods, of every revision: the failing ones first, and then the oldest.
// A kind that runs no pods has none. For a copy that the member lacks, the error is NotFound.
func (m *Member) Pods(ctx context.Context, of Copy) ([]Pod, error) {
	finder, err := m.Finder(ctx, of)
	if err != nil {
		return nil, err
	}
	return finder.Pods(ctx)
}

func (m *Member) withLogs(found []*corev1.Pod) []Pod {
	pods := make([]Pod, len(found))
	for i, pod := range found {
		pods[i] = Pod{pod, cause.ChooseLog(pod, m.Now())}
	}
	slices.SortFunc(pods, func(a, b Pod) int {
		return cmp.Or(cmp.Compare(b.Log.Trouble, a.Log.Trouble), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// Open streams one of a pod's logs. The log overrides the options' Container and Previous.
func (m *Member) Open(ctx context.Context, pod metav1.Object, log cause.Log, options corev1.PodLogOptions) (io.ReadCloser, error) {
	options.Container, options.Previous = log.Container, log.Previous
	return m.Typed.CoreV1().Pods(pod.GetNamespace()).GetLogs(pod.GetName(), &options).MaxRetries(0).Stream(ctx)
}
