package server

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/sandbox"
)

// lastWords are what the example's containers print before they crash.
const lastWords = "fatal: cannot reach the database at db:5432"

// crashCommand is how a user does what crash does.
func crashCommand(member string) string {
	return fmt.Sprintf("kubectl --context %s annotate pods -l app=nginx sandbox.muster.dev/exit-code=1 sandbox.muster.dev/log=%s",
		member, shellQuote(lastWords))
}

// playCrash goes from a Degraded copy to the line that its container printed.
func (d *demo) playCrash(ctx context.Context, fleet *sandbox.Fleet) error {
	member := fleet.Members()[0]
	fmt.Fprintf(d.Out, "\n$ %s\n", crashCommand(member))
	if err := crash(ctx, fleet, member); err != nil {
		return err
	}
	if err := awaitDegraded(ctx, fleet); err != nil {
		return err
	}
	if err := d.show(ctx, fleet, "status", "deploy/nginx"); err != nil {
		return err
	}
	fmt.Fprintln(d.Out)
	return d.show(ctx, fleet, "logs", "deploy/nginx")
}

func crash(ctx context.Context, fleet *sandbox.Fleet, member string) error {
	config, err := fleet.Config(member)
	if err != nil {
		return err
	}
	client, err := corev1.NewForConfig(config)
	if err != nil {
		return err
	}
	pods := client.Pods(metav1.NamespaceDefault)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=nginx"})
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"sandbox.muster.dev/exit-code": "1", "sandbox.muster.dev/log": %q}}}`, lastWords)
	for _, pod := range list.Items {
		if _, err := pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func awaitDegraded(ctx context.Context, fleet *sandbox.Fleet) error {
	config, err := fleet.Config(sandbox.Hub)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	query := view.Query{Parts: view.Workloads, Namespace: metav1.NamespaceDefault, Targets: []view.Target{{Type: "deploy", Name: "nginx"}}}
	for snapshot, err := range (view.Hub{Config: config, Timeout: cli.DefaultRequestTimeout}).Watch(ctx, query) {
		if err != nil || len(snapshot.Workloads) == 1 && snapshot.Workloads[0].State == muster.Degraded {
			return err
		}
	}
	return fmt.Errorf("the example has not turned Degraded: %w", ctx.Err())
}
