package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/text"
)

type kubeconfigCommand struct {
	genericiooptions.IOStreams
	from              sourceFlags
	prefix, namespace string
}

func newKubeconfigCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &kubeconfigCommand{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "kubeconfig [MEMBER...]",
		Short: "Print a kubeconfig that reaches each member through the hub",
		Long: `Print a kubeconfig with a context for each member, which goes through the hub's cluster proxy.

It holds your own credential for the hub, and none of a member's. Its current context is the hub's.`,
		Example: `  muster kubeconfig >fleet.kubeconfig
  kubectl --kubeconfig fleet.kubeconfig --context west get pods`,
		ValidArgsFunction: completeMembers(&c.from.kubeconfig),
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.from.kubeconfig.add(cmd, "", "the hub")
	flags := cmd.Flags()
	flags.StringVar(&c.prefix, "prefix", "", "`TEXT` to put before each member's name, to tell these contexts from others of yours")
	flags.StringVarP(&c.namespace, "namespace", "n", "", "the contexts' namespace, if not that of the hub's context")
	flags.DurationVar(&c.from.timeout, "request-timeout", DefaultRequestTimeout, "how long the hub has to answer")
	return cmd
}

func (c *kubeconfigCommand) run(ctx context.Context, named []string) error {
	source, err := c.from.source()
	if err != nil {
		return err
	}
	hub := source.(view.Hub)
	config, err := c.from.kubeconfig.loader().RawConfig()
	if err != nil {
		return err
	}
	config.CurrentContext = cmp.Or(c.from.kubeconfig.context, config.CurrentContext)
	if err := clientcmdapi.MinifyConfig(&config); err != nil {
		return fmt.Errorf("the hub's kubeconfig: %w", err)
	}
	members, err := c.members(ctx, hub, named)
	if err != nil {
		return err
	}
	if err := c.addMembers(&config, members); err != nil {
		return err
	}
	data, err := clientcmd.Write(config)
	if err != nil {
		return err
	}
	if err := checkProxy(ctx, hub, members[0]); err != nil {
		fmt.Fprintln(c.ErrOut, "warning: these contexts will not work yet:", text.Plain(err.Error()))
	}
	_, err = c.Out.Write(data)
	return err
}

// members returns at least one name. A user who may not list members gets those that the namespace's workloads are in.
func (c *kubeconfigCommand) members(ctx context.Context, hub view.Hub, named []string) (names []string, err error) {
	snapshot, err := view.Read(ctx, hub, view.Query{Parts: view.Clusters})
	listed := err == nil
	if apierrors.IsForbidden(err) && len(named) == 0 {
		snapshot, err = view.Read(ctx, hub, view.Query{Parts: view.Workloads, Namespace: cmp.Or(c.namespace, c.from.defaultNamespace())})
	} else if apierrors.IsForbidden(err) {
		snapshot, err = &view.Snapshot{}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, member := range snapshot.Clusters {
		names = append(names, member.Name)
	}
	for _, w := range snapshot.Workloads {
		for _, copied := range w.Copies {
			names = append(names, copied.Cluster)
		}
	}
	for _, name := range named {
		if listed && !slices.Contains(names, name) || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("the hub has no member %q; `muster clusters` lists them", name)
		}
	}
	switch {
	case len(named) > 0:
		return named, nil
	case len(names) > 0:
		return names, nil
	case listed:
		return nil, errors.New("the hub has no members; `muster join` adds one")
	}
	return nil, errors.New("you may not list the hub's members, and your namespace has a workload in none: name those that you want")
}

// addMembers adds to a kubeconfig that has only the hub's context.
func (c *kubeconfigCommand) addMembers(config *clientcmdapi.Config, members []string) error {
	hubContext := config.Contexts[config.CurrentContext]
	hub := config.Clusters[hubContext.Cluster]
	hubContext.Namespace = cmp.Or(c.namespace, hubContext.Namespace)
	for _, member := range members {
		name := c.prefix + member
		if name == config.CurrentContext {
			return fmt.Errorf("the hub's context is called %q, and so would a member's be: give --prefix", name)
		}
		through, memberContext := hub.DeepCopy(), hubContext.DeepCopy()
		through.Server = strings.TrimSuffix(hub.Server, "/") + cluster.ProxyPath(member)
		memberContext.Cluster = hubContext.Cluster + "/" + member
		config.Clusters[memberContext.Cluster], config.Contexts[name] = through, memberContext
	}
	return nil
}

// checkProxy asks what the proxy answers by itself, so that no member is waited for.
func checkProxy(ctx context.Context, hub view.Hub, member string) error {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	through, err := pods.Connect(pods.Through(hub.Config, member))
	if err == nil {
		_, err = through.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	}
	if apierrors.IsNotFound(err) {
		return errors.New("this server has no cluster proxy, which only `muster serve` provides")
	}
	return err
}
