package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/client/federate"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

func newEnableCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub, member kubeconfigFlags
	var group string
	var output yamlFlag
	cmd := &cobra.Command{
		Use:   "enable TYPE",
		Short: "Serve the Federated form of a type",
		Long: `Serve the Federated form of a type, by storing a FederatedTypeConfig.

TYPE is any name that kubectl knows the type by. For a type that only members
serve, name one of them with --cluster-context or --cluster-kubeconfig.`,
		Example:           "  muster enable cronjobs\n  muster enable certificates.cert-manager.io --cluster-context east",
		Args:              oneType,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, target, err := findTarget(hub, member, args[0])
			if err != nil {
				return err
			}
			config := kubefed.NewTypeConfig(target, group)
			if _, errs := config.Validate(); len(errs) > 0 {
				return errs.ToAggregate()
			}
			if output {
				return printYAML(streams.Out, config)
			}
			if config, err = host.Enable(cmd.Context(), config); err != nil {
				return err
			}
			_, err = fmt.Fprintln(streams.Out, text.Plain(fmt.Sprintf("%s is enabled as %s, and present in %s clusters", config.Name, config.Spec.FederatedType.Kind, config.Status.Present)))
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	member.add(cmd, "cluster-", "a member that serves the type")
	cmd.Flags().StringVar(&group, "federated-group", kubefed.TypesGroupVersion.Group, "API `GROUP` of the federated type, for when two types have one name")
	cmd.Flags().VarP(&output, "output", "o", "with yaml, print the FederatedTypeConfig and store nothing")
	return cmd
}

// findTarget connects to the hub, and looks a type up there or in the member.
func findTarget(hub, member kubeconfigFlags, name string) (host *federate.Cluster, target kubefed.APIResource, err error) {
	hubConfig, memberConfig, err := hubAndMember(hub, member)
	if err != nil {
		return nil, target, err
	}
	host, err = federate.Dial(hubConfig)
	source := host
	if err == nil && memberConfig != nil {
		source, err = federate.Dial(memberConfig)
	}
	if err == nil {
		target, err = source.Find(name)
	}
	if errors.Is(err, federate.ErrNoSuchType) && memberConfig == nil {
		return nil, target, fmt.Errorf("%w on the hub; apply its CRD there, or name a member that has it with --cluster-context", err)
	}
	if ok, why := render.Propagates(workload.Key{GroupKind: target.GroupVersionKind().GroupKind()}, &metav1.ObjectMeta{}); !ok {
		err = fmt.Errorf("%s cannot be federated: %s", target.Name(), why)
	}
	return host, target, err
}

func newDisableCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub kubeconfigFlags
	var deleteDefinition bool
	cmd := &cobra.Command{
		Use:   "disable TYPE",
		Short: "Stop delivering the Federated form of a type",
		Long: `Stop delivering the Federated form of a type, by deleting its FederatedTypeConfig.

The federated objects and every copy stay as they are.`,
		Example:           "  muster disable cronjobs\n  muster disable cronjobs --delete-crd",
		Args:              oneType,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := dialHost(&hub)
			if err != nil {
				return err
			}
			config, err := host.Disable(cmd.Context(), args[0], deleteDefinition)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(streams.Out, config.Name, "is disabled; no copy was deleted")
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	cmd.Flags().BoolVar(&deleteDefinition, "delete-crd", false, "also stop serving the federated type, which must have no objects left")
	return cmd
}

func dialHost(hub *kubeconfigFlags) (*federate.Cluster, error) {
	config, err := hub.restConfig()
	if err != nil {
		return nil, err
	}
	return federate.Dial(config)
}

func oneType(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("name one type, as in `%s cronjobs`", cmd.CommandPath())
	}
	return nil
}
