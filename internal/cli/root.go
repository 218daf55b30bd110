// Package cli is muster's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/version"
)

// Main runs the command that args name, args[0] being the program, and returns its exit code.
func Main(args []string, servers Servers) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean stop; a second one kills.
	context.AfterFunc(ctx, stop)

	// Kubernetes' packages register flags of their own here, which cobra would add to every command.
	pflag.CommandLine = pflag.NewFlagSet(args[0], pflag.ContinueOnError)

	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	root, program := NewRootCommand(streams, servers), filepath.Base(args[0])
	root.SetArgs(args[1:])
	if servers.Commands == nil || strings.HasPrefix(program, "kubectl") {
		asKubectlPlugin(root)
	}
	// kubectl runs a program of this name to complete a plugin's arguments.
	if program == "kubectl_complete-muster" {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	return reportError(streams.ErrOut, root.ExecuteContext(ctx))
}

// NewRootCommand returns muster's commands. With no servers, those only say where they are to be had.
func NewRootCommand(streams genericiooptions.IOStreams, servers Servers) *cobra.Command {
	root := &cobra.Command{
		Use:           "muster",
		Short:         "Run Kubernetes workloads on many clusters, and know their true status",
		Version:       version.Get().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	addLogging(root, streams.ErrOut)

	addCommands(root, streams, servers)
	return root
}

// exitError ends the program with code, printing err unless it is nil.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// IsNotHealthy reports whether a command ended so because a workload is not Healthy.
func IsNotHealthy(err error) bool {
	var exit exitError
	return errors.As(err, &exit) && exit.code == exitNotHealthy
}

// reportError prints err as one line and returns the exit code that it stands for.
func reportError(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	exit := exitError{code: 1, err: err}
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintln(w, "error:", oneLine(err.Error()))
	}
	return exit.code
}

// oneLine folds text onto a line and drops control characters: an error may quote a server or a file.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return r == ' ' || unicode.IsControl(r)
	}), " ")
}

// UnlessInterrupted drops the error that a signal causes in a command for which a signal is the normal end.
func UnlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return err
}
