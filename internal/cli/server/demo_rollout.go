package server

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"

	"muster.dev/muster/examples"
	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/sandbox"
)

// playRollout shows a bad image stop at the canary and be rolled back, and its fix reach every member.
func (d *demo) playRollout(ctx context.Context, fleet *sandbox.Fleet) error {
	fmt.Fprintln(d.ErrOut, "\nApplying the Deployment shop, and a RolloutPolicy that sends it to east first")
	files, err := fs.Sub(examples.Rollout, "rollout")
	if err == nil {
		err = fleet.Apply(ctx, files)
	}
	if err == nil {
		err = awaitRollout(ctx, fleet)
	}
	if err != nil {
		return err
	}

	for _, image := range []string{"nginx:typo", "nginx:1.30"} {
		fmt.Fprintf(d.Out, "\n$ kubectl set image deploy/shop nginx=%s\n", image)
		if err := setImage(ctx, fleet, image); err != nil {
			return err
		}
		if err := awaitRollout(ctx, fleet); err != nil && (image != "nginx:typo" || !cli.IsNotHealthy(err)) {
			return err
		}
		if err := d.show(ctx, fleet, "status", "deploy/shop"); err != nil {
			return err
		}
	}
	fmt.Fprintln(d.Out)
	return d.show(ctx, fleet, "rollout", "history", "deploy/shop")
}

// awaitRollout draws nothing, since a live drawing would clear the story off the screen.
func awaitRollout(ctx context.Context, fleet *sandbox.Fleet) error {
	return runAgainst(ctx, fleet, genericiooptions.IOStreams{Out: io.Discard, ErrOut: io.Discard}, "rollout", "status", "deploy/shop", "--timeout=3m")
}

// show prints a command, and runs it.
func (d *demo) show(ctx context.Context, fleet *sandbox.Fleet, args ...string) error {
	fmt.Fprintf(d.Out, "$ muster %s\n", strings.Join(args, " "))
	return runAgainst(ctx, fleet, d.IOStreams, args...)
}

func runAgainst(ctx context.Context, fleet *sandbox.Fleet, streams genericiooptions.IOStreams, args ...string) error {
	root := cli.NewRootCommand(streams, cli.Servers{})
	root.PersistentPreRunE = nil // logging is set up already
	root.SetArgs(append(args, "--kubeconfig", fleet.Kubeconfig()))
	return root.ExecuteContext(ctx)
}

func setImage(ctx context.Context, fleet *sandbox.Fleet, image string) error {
	config, err := fleet.Config(sandbox.Hub)
	if err != nil {
		return err
	}
	client, err := appsv1.NewForConfig(config)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image)
	_, err = client.Deployments(metav1.NamespaceDefault).Patch(ctx, "shop", types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: "kubectl"})
	return err
}
