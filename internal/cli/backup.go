package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/hub/backup"
)

func oneBackupFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one file, as in `%s hub.backup`", cmd.CommandPath())
	}
	return nil
}

func newBackupCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub kubeconfigFlags
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a running hub's objects and keys",
		Long: `Save a running hub's objects and keys, as they are at one moment.

Whoever has the file has every member. It is private to you, and replaces an
earlier one only once it is complete. With - it goes to standard output.`,
		Example: `  muster backup hub.backup
  muster backup - | age -r "$RECIPIENT" > hub.backup.age`,
		Args: oneBackupFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := hub.restConfig()
			if err != nil {
				return err
			}
			progressTo(streams.ErrOut)("reading the hub at " + config.Host)
			if args[0] == "-" {
				_, err := backup.Fetch(cmd.Context(), config, streams.Out)
				return err
			}
			saved, err := backup.Save(cmd.Context(), config, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(streams.Out, "Saved %d objects and the hub's keys in %s.\n", saved.Objects, args[0])
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	return cmd
}

func newRestoreCommand(streams genericiooptions.IOStreams) *cobra.Command {
	options := hub.RestoreOptions{Progress: progressTo(streams.ErrOut)}
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a hub from a backup",
		Long: `Make a hub's store and keys from a backup. It overwrites nothing: the data
folder, or the external etcd, must hold no hub.

The restored hub starts with delivery suspended.`,
		Example: `  muster restore hub.backup --data-dir /var/lib/muster
  muster restore hub.backup --etcd-servers https://etcd:2379 --pki-dir /etc/muster/pki`,
		Args: oneBackupFile,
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
