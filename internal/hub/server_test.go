package hub_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"muster.dev/muster/internal/hub"
)

func TestAdmit(t *testing.T) {
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	ctx := t.Context()
	server, err := hub.Start(ctx, hub.Options{
		DataDir: t.TempDir(), Listen: "127.0.0.1:0",
		Admit: func(ctx context.Context, request admission.Attributes, _ authorizer.Authorizer) error {
			warning.AddWarning(ctx, "", fmt.Sprintf("%s by %s", request.GetOperation(), request.GetUserInfo().GetName()))
			if request.GetName() == "kept" && request.GetOperation() == admission.Delete {
				return errors.New("this one stays")
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()

	var warnings strings.Builder
	config := server.Config()
	config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	client := kubernetes.NewForConfigOrDie(config)
	if err := client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err == nil {
		t.Error("the hub is ready before its engine is")
	}

	namespaces, kept := client.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}
	if _, err := namespaces.Create(ctx, kept, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if _, err := namespaces.Update(ctx, kept, metav1.UpdateOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := namespaces.Delete(ctx, kept.Name, metav1.DeleteOptions{}); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "this one stays") {
		t.Errorf("deleting: got %v, want the hook's refusal", err)
	}
	want := "Warning: CREATE by system:muster\nWarning: UPDATE by system:muster\nWarning: DELETE by system:muster\n"
	if warnings.String() != want {
		t.Errorf("got:\n%swant:\n%s", &warnings, want)
	}
}

func TestDefault(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind string
		field            []string
		want             any
	}{
		{"apps/v1", "Deployment", []string{"spec", "revisionHistoryLimit"}, int64(10)},
		{"v1", "Secret", []string{"type"}, "Opaque"},
		{"apiextensions.k8s.io/v1", "CustomResourceDefinition", []string{"spec", "conversion", "strategy"}, "None"},
		{"example.com/v1", "Deployment", []string{"spec"}, nil},
	} {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": test.apiVersion, "kind": test.kind}}
		if err := hub.Default(object); err != nil {
			t.Fatal(err)
		}
		if got, _, _ := unstructured.NestedFieldNoCopy(object.Object, test.field...); got != test.want {
			t.Errorf("%s %s %v: got %v, want %v", test.apiVersion, test.kind, test.field, got, test.want)
		}
	}
}
