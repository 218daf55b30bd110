package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/hub/backup"
)

// OneBackupFile checks the arguments of a command that takes a backup.
func OneBackupFile(cmd *cobra.Command, args []string) error {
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
		Args: OneBackupFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := hub.restConfig()
			if err != nil {
				return err
			}
			ProgressTo(streams.ErrOut)("reading the hub at " + config.Host)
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
