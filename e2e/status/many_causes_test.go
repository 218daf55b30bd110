//go:build long

package status

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/kube/causes"
)

type countingTransport struct {
	http.RoundTripper
	requests *atomic.Int32
}

func (c countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.RoundTripper.RoundTrip(request)
}

func TestCausesInManyNamespacesTakeTwoRequests(t *testing.T) {
	config, err := harness.Shared(t).Config("north")
	if err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return countingTransport{next, &requests} })
	client := kubernetes.NewForConfigOrDie(config)
	suspects := make([]cause.Subject, 9)
	for i := range suspects {
		suspects[i] = deployTypo(t, client, fmt.Sprint("causes-", i))
	}

	err = wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 90*time.Second, true, func(ctx context.Context) (bool, error) {
		requests.Store(0)
		found := causes.Reader{Client: client, Clock: &causes.Clock{}}.Find(ctx, suspects)
		for i, s := range suspects {
			// All have the same labels, and each must still get its own pod.
			if !strings.HasSuffix(found[i].Message, `cannot pull image "typo:`+s.Object.GetNamespace()+`"`) {
				return false, found[i].Err
			}
		}
		return true, nil
	})
	if err != nil || requests.Load() != 2 {
		t.Errorf("got %d requests and error %v; want one for pods and one for ReplicaSets", requests.Load(), err)
	}
}

// deployTypo makes a namespace with a Deployment whose image cannot be pulled.
func deployTypo(t *testing.T, client kubernetes.Interface, namespace string) cause.Subject {
	t.Helper()
	if _, err := client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := client.CoreV1().Namespaces().Delete(context.WithoutCancel(t.Context()), namespace, metav1.DeleteOptions{}); err != nil {
			t.Error(err)
		}
	})
	app := labels.Set{"app": "many-namespaces"}
	deployment, err := client.AppsV1().Deployments(namespace).Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{Selector: metav1.SetAsLabelSelector(app), Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: app},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "typo:" + namespace}}},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	deployment.APIVersion, deployment.Kind = "apps/v1", "Deployment"
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(deployment)
	if err != nil {
		t.Fatal(err)
	}
	return cause.Subject{Object: &unstructured.Unstructured{Object: fields}, Pods: app.AsSelector()}
}
