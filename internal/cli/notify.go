package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

type notifyTestCommand struct {
	genericiooptions.IOStreams
	hub       kubeconfigFlags
	namespace string
	timeout   time.Duration
}

func newNotifyCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &notifyTestCommand{IOStreams: streams}
	test := &cobra.Command{
		Use:   "test [policy/|receiver/]NAME",
		Short: "Have the hub send a test message, and say whether it arrived",
		Long: `Have the hub send a test message, and say whether it arrived.

NAME is a NotificationPolicy, or failing that a NotificationReceiver. It takes
the right to patch that object. The message is tried once.`,
		Example: "  muster notify test team -n shop\n  muster notify test receiver/ops",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	c.hub.add(test, "", "the hub")
	test.Flags().StringVarP(&c.namespace, "namespace", "n", "", "the policy's `NAMESPACE` (default the context's)")
	test.Flags().DurationVar(&c.timeout, "timeout", time.Minute, "how long to wait for the result")
	cmd := &cobra.Command{
		Use: "notify", Short: "Try out notifications", Example: test.Example, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(test)
	return cmd
}

// testable is a policy or a receiver.
type testable struct {
	kube.Resource
	name, description string
}

func (c *notifyTestCommand) run(ctx context.Context, arg string) error {
	if c.timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	candidates, err := c.candidates(arg)
	if err != nil {
		return err
	}
	request := strings.ToLower(rand.Text())
	patch := struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}{metav1.ObjectMeta{Annotations: map[string]string{muster.TestAnnotation: request}}}
	var absent []string
	for _, object := range candidates {
		switch _, err := object.Patch(ctx, object.name, types.MergePatchType, patch); {
		case err == nil:
			return c.await(ctx, object, request)
		case kube.IsAbsent(err, object.name):
			absent = append(absent, "the "+object.description+" does not exist")
		default:
			return fmt.Errorf("%s: %w", strings.Join(append(absent, "cannot test the "+object.description), ", and "), err)
		}
	}
	return errors.New(strings.Join(absent, ", and "))
}

func (c *notifyTestCommand) candidates(arg string) ([]testable, error) {
	config, err := c.hub.restConfig()
	if err != nil {
		return nil, err
	}
	clients, err := hubcache.Dial(config)
	if err == nil && c.namespace == "" {
		c.namespace, _, err = c.hub.loader().Namespace()
	}
	if err != nil {
		return nil, err
	}
	kind, name, typed := strings.Cut(arg, "/")
	if !typed {
		kind, name = "", arg
	}
	policy := testable{clients.JSON.Resource(muster.NotificationPolicies, c.namespace), name, "NotificationPolicy " + c.namespace + "/" + name}
	receiver := testable{clients.JSON.Resource(muster.NotificationReceivers, ""), name, "NotificationReceiver " + name}
	switch strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(kind), "notification"), "."+muster.GroupVersion.Group) {
	case "":
		return []testable{policy, receiver}, nil
	case "policy", "policies":
		return []testable{policy}, nil
	case "receiver", "receivers":
		return []testable{receiver}, nil
	}
	return nil, fmt.Errorf("cannot test a %q; give policy/NAME or receiver/NAME", kind)
}

func (c *notifyTestCommand) await(ctx context.Context, object testable, request string) error {
	var result *muster.TestResult
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		stored, err := kube.Decode[struct {
			Metadata metav1.ObjectMeta     `json:"metadata"`
			Status   muster.DeliveryStatus `json:"status"`
		}](object.Get(ctx, object.name))
		if err != nil {
			return false, err
		}
		result = stored.Status.Test
		answered := result != nil && result.Request == request
		if !answered && stored.Metadata.Annotations[muster.TestAnnotation] != request {
			return false, errors.New("another test has taken this one's place; try again")
		}
		return answered, nil
	})
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the hub has not tested the %s within %s; check that its engine runs", object.description, c.timeout)
	case err != nil:
		return err
	case !result.Delivered:
		return fmt.Errorf("the test of the %s failed: %s", object.description, result.Message)
	}
	_, err = fmt.Fprintln(c.Out, text.Plain("The test message of the "+object.description+" was delivered."))
	return err
}
