package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/kinds"
)

// DefaultRequestTimeout is how long a server has to answer, unless a flag says otherwise.
const DefaultRequestTimeout = 5 * time.Second

// sourceFlags choose where a view of the fleet comes from: a hub, or a kubeconfig's contexts.
type sourceFlags struct {
	kubeconfig  kubeconfigFlags
	contexts    []string
	allContexts bool
	timeout     time.Duration
}

func (f *sourceFlags) add(cmd *cobra.Command) {
	f.kubeconfig.add(cmd, "", "the hub")
	flags := cmd.Flags()
	flags.StringSliceVar(&f.contexts, "contexts", nil, "read these kubeconfig contexts directly, with no hub")
	flags.BoolVar(&f.allContexts, "all-contexts", false, "read every kubeconfig context directly, with no hub")
	flags.DurationVar(&f.timeout, "request-timeout", DefaultRequestTimeout, "how long a server has to answer")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("contexts", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := f.kubeconfig.contexts()
		return afterLastComma(typed, names), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}))
}

func (f *sourceFlags) direct() bool { return f.allContexts || f.contexts != nil }

// source returns the source that the flags choose. The rules judge only what is read directly.
func (f *sourceFlags) source(rules ...*kinds.Rule) (view.Fleet, error) {
	switch {
	case f.timeout <= 0:
		return nil, errors.New("--request-timeout must be positive")
	case f.direct() && f.kubeconfig.context != "", f.allContexts && f.contexts != nil:
		return nil, errors.New("give only one of --context, --contexts and --all-contexts")
	case !f.direct():
		config, err := f.kubeconfig.restConfig()
		return view.Hub{Config: config, Timeout: f.timeout}, err
	}
	names, err := f.contextNames()
	if err != nil {
		return nil, err
	}
	configs := map[string]func() (*rest.Config, error){}
	for _, name := range names {
		configs[name] = (&kubeconfigFlags{f.kubeconfig.file, name}).restConfig
	}
	return view.Contexts{Configs: configs, Chosen: !f.allContexts, Rules: kinds.Default().With(rules...), Timeout: f.timeout}, nil
}

// judgedBy is source for a command that takes --rules.
func (f *sourceFlags) judgedBy(flag *rulesFlag) (view.Fleet, error) {
	rules, err := flag.load()
	if err != nil {
		return nil, err
	}
	if len(rules) > 0 && !f.direct() {
		return nil, errors.New("a hub's workloads are judged by its engine: give --rules to `muster serve`, or use it here with --contexts")
	}
	return f.source(rules...)
}

// contextNames returns the contexts to read. Of those that --all-contexts finds for one server, one stands for all.
func (f *sourceFlags) contextNames() ([]string, error) {
	known, err := f.kubeconfig.contexts()
	if err != nil {
		return nil, err
	}
	if len(known) == 0 {
		return nil, errors.New("the kubeconfig has no contexts: set KUBECONFIG or give --kubeconfig")
	}
	if !f.allContexts {
		if len(f.contexts) == 0 {
			return nil, errors.New("--contexts names no context")
		}
		for _, name := range f.contexts {
			if !slices.Contains(known, name) {
				return nil, fmt.Errorf("the kubeconfig has no context %q, only %s", name, strings.Join(known, ", "))
			}
		}
		return f.contexts, nil
	}
	raw, err := f.kubeconfig.loader().RawConfig()
	if err != nil {
		return nil, err
	}
	if i := slices.Index(known, raw.CurrentContext); i > 0 {
		known = slices.Insert(slices.Delete(known, i, i+1), 0, raw.CurrentContext)
	}
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(known, func(name string) bool {
		cluster := raw.Clusters[raw.Contexts[name].Cluster]
		if cluster == nil {
			return false
		}
		route := [2]string{cluster.Server, cluster.ProxyURL}
		repeated := seen[route]
		seen[route] = true
		return repeated
	}), nil
}

// first is the context that stands for the source, for its namespace and its types: the hub's, or the first one named.
func (f *sourceFlags) first() *kubeconfigFlags {
	if len(f.contexts) > 0 {
		return &kubeconfigFlags{f.kubeconfig.file, f.contexts[0]}
	}
	return &f.kubeconfig
}

// defaultNamespace is the first context's. What is wrong with the kubeconfig is reported when it is connected to.
func (f *sourceFlags) defaultNamespace() string {
	if namespace, _, err := f.first().loader().Namespace(); err == nil {
		return namespace
	}
	return "default"
}
