package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/internal/client/view"
)

// workloadFlags choose workloads as kubectl chooses objects.
type workloadFlags struct {
	from sourceFlags

	namespace, selector string
	allNamespaces       bool

	query view.Query
}

func (c *workloadFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&c.namespace, "namespace", "n", "", "the namespace, if not the context's")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "every namespace, and cluster-scoped objects")
	flags.StringVarP(&c.selector, "selector", "l", "", "only objects with these labels, as in app=web,tier!=db")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("namespace", c.completeNamespace))
}

// parse sets the query.
func (c *workloadFlags) parse(args []string) (err error) {
	c.query = view.Query{Parts: view.Workloads, Namespace: c.namespace}
	if c.query.Targets, err = view.ParseTargets(args); err != nil {
		return err
	}
	switch {
	case c.query.Named() && c.allNamespaces:
		return errors.New("a name is looked up in one namespace: give -n instead of -A")
	case c.query.Named() && c.selector != "":
		return errors.New("give either a name or -l")
	case c.allNamespaces:
		c.query.Namespace = ""
	case c.namespace == "":
		c.query.Namespace = c.from.defaultNamespace()
	}
	if c.selector != "" {
		if c.query.Selector, err = labels.Parse(c.selector); err != nil {
			return fmt.Errorf("-l: %w", err)
		}
	}
	return nil
}
