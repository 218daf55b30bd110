package server

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/hub"
)

func newRestoreCommand(streams genericiooptions.IOStreams) *cobra.Command {
	options := hub.RestoreOptions{Progress: cli.ProgressTo(streams.ErrOut)}
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a hub from a backup",
		Long: `Make a hub's store and keys from a backup. It overwrites nothing: the data
folder, or the external etcd, must hold no hub.

The restored hub starts with delivery suspended.`,
		Example: `  muster restore hub.backup --data-dir /var/lib/muster
  muster restore hub.backup --etcd-servers https://etcd:2379 --pki-dir /etc/muster/pki`,
		Args: cli.OneBackupFile,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.DataDir, err = dirOrDefault(options.DataDir, "hub", "--data-dir"); err != nil {
				return err
			}
			restored, err := hub.Restore(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(streams.Out, `Restored %d objects and the hub's keys. Make sure that the old hub is not running. Then:
  muster serve    with the same flags, starts the hub with delivery suspended
  muster plan     shows what it would change in the members
  muster resume   lets it go on
`, restored.Objects)
			return err
		},
	}
	addStorageFlags(cmd.Flags(), &options.DataDir, &options.Storage)
	return cmd
}
