package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/join"
	"muster.dev/muster/internal/kube/manifest"
)

func newTrustCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub kubeconfigFlags
	var file string
	cmd := &cobra.Command{
		Use:   "trust NAME --certificate-authority FILE",
		Short: "Replace the certificate authority by which the hub knows a member",
		Long: `Replace the certificate authority by which the hub knows a member.
It asks nothing of the member. While a CA is being rotated, give a file with both.`,
		Example:           "  muster trust west --certificate-authority old-and-new.crt",
		Args:              oneMemberName,
		ValidArgsFunction: completeMembers(&hub),
		RunE: func(cmd *cobra.Command, args []string) error {
			if file == "" {
				return errors.New("name the certificates to trust, with --certificate-authority")
			}
			bundle, err := readCertificates(file, streams)
			if err != nil {
				return err
			}
			config, err := hub.restConfig()
			if err != nil {
				return err
			}
			if err := join.Trust(cmd.Context(), config, args[0], bundle); err != nil {
				return err
			}
			_, err = fmt.Fprintf(streams.Out, "The hub reconnects to %s with these certificates; `muster clusters` shows the result.\n", args[0])
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	cmd.Flags().StringVar(&file, "certificate-authority", "", "`FILE` of one or more certificates in PEM")
	return cmd
}

func readCertificates(file string, streams genericiooptions.IOStreams) ([]byte, error) {
	text, err := manifest.ReadText(file, streams.In)
	if err != nil {
		return nil, err
	}
	bundle, err := join.Certificates(text)
	if err != nil {
		return nil, fmt.Errorf("%s holds no certificate in PEM: %w", file, err)
	}
	return bundle, nil
}
