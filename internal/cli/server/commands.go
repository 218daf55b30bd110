// Package server holds the commands that embed Kubernetes' API server or etcd, which kubectl-muster leaves out.
package server

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/hub"
)

// All returns what the full binary adds to the client.
func All() cli.Servers { return cli.Servers{Commands: commands, Default: hub.Default} }

func commands(streams genericiooptions.IOStreams) []*cobra.Command {
	return []*cobra.Command{newServeCommand(), newControllerCommand(), newRestoreCommand(streams), newDemoCommand(streams), newSandboxMemberCommand()}
}
