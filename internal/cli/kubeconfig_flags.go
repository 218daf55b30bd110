package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeconfigFlags choose a cluster as kubectl's --kubeconfig and --context do.
type kubeconfigFlags struct {
	file, context string
}

// add registers the two flags under a prefix. What names the cluster in their help.
func (k *kubeconfigFlags) add(cmd *cobra.Command, prefix, what string) {
	cmd.Flags().StringVar(&k.file, prefix+"kubeconfig", "", "kubeconfig `FILE` of "+what)
	cmd.Flags().StringVar(&k.context, prefix+"context", "", "kubeconfig context `NAME` of "+what)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(prefix+"context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		names, _ := k.contexts()
		return names, cobra.ShellCompDirectiveNoFileComp
	}))
}

// AddKubeconfigFlags gives a command --kubeconfig and --context, and returns the function that reads them.
func AddKubeconfigFlags(cmd *cobra.Command, what string) func() (*rest.Config, error) {
	var flags kubeconfigFlags
	flags.add(cmd, "", what)
	return flags.restConfig
}

func (k *kubeconfigFlags) given() bool { return k.file != "" || k.context != "" }

func (k *kubeconfigFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.file
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: k.context})
}

func (k *kubeconfigFlags) contexts() ([]string, error) {
	raw, err := k.loader().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("not a readable kubeconfig: %w", err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

func (k *kubeconfigFlags) restConfig() (*rest.Config, error) {
	names, err := k.contexts()
	if err != nil {
		return nil, err
	}
	config, err := k.loader().ClientConfig()
	if !clientcmd.IsEmptyConfig(err) {
		return config, err
	}
	if len(names) > 0 {
		return nil, fmt.Errorf("the kubeconfig has no current context with a server: choose one of %q", names)
	}
	if k.file != "" {
		return nil, fmt.Errorf("%s names no cluster", k.file)
	}
	return nil, errors.New("no kubeconfig names a cluster: set KUBECONFIG or give --kubeconfig")
}

// hubAndMember loads both connections. The member's is nil unless a flag asks for it, and its file is by default the hub's.
func hubAndMember(hub, member kubeconfigFlags) (hubConfig, memberConfig *rest.Config, err error) {
	if hubConfig, err = hub.restConfig(); err != nil {
		return nil, nil, fmt.Errorf("the hub's kubeconfig: %w", err)
	}
	if !member.given() {
		return hubConfig, nil, nil
	}
	if member.file == "" {
		member.file = hub.file
	}
	if memberConfig, err = member.restConfig(); err != nil {
		return nil, nil, fmt.Errorf("the member's kubeconfig: %w", err)
	}
	return hubConfig, memberConfig, nil
}
