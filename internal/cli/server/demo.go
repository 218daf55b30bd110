package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/examples"
	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/client/page"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/sandbox"
	"muster.dev/muster/internal/sandbox/cluster"
)

// maxDemoMembers keeps a slip of the finger from filling the machine: each member is an API server.
const maxDemoMembers = 20

type demo struct {
	genericiooptions.IOStreams
	// dirFlag is empty for the default folder.
	dirFlag string
	members int
	once    bool
	rollout bool
	crash   bool
}

func newDemoCommand(streams genericiooptions.IOStreams) *cobra.Command {
	d := &demo{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try muster on a hub and members that run on this machine",
		Long: `Start a hub and members on this machine, deliver an example, and print its status.

The API servers and workload controllers are Kubernetes' own. The nodes are simulated: no container runs.
Each demo starts afresh.` + steeringHelp,
		Example: "  muster demo\n  muster demo --rollout --once",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return d.run(cmd.Context()) },
	}
	cmd.PersistentFlags().StringVar(&d.dirFlag, "dir", "", "folder for the demo's kubeconfig, data and logs (default ~/.muster/demo)")
	cmd.Flags().IntVar(&d.members, "members", 3, "number of members, from 1 to 20")
	cmd.Flags().BoolVar(&d.once, "once", false, "stop after printing the status")
	cmd.Flags().BoolVar(&d.rollout, "rollout", false, "go on to show a bad image stop at a canary and be rolled back")
	cmd.Flags().BoolVar(&d.crash, "crash", false, "go on to show a crash in one member, from its status to its log")
	cmd.AddCommand(
		d.linkCommand("cut", "Take a member of the running demo off the network", "is cut off", sandbox.Cut),
		d.linkCommand("restore", "Put a member of the running demo back on the network", "is back", sandbox.Restore),
	)
	return cmd
}

func (d *demo) dir() (string, error) { return dirOrDefault(d.dirFlag, "demo", "--dir") }

func (d *demo) run(ctx context.Context) error {
	fleet, err := d.start(ctx)
	if err == nil {
		defer fleet.Close()
		err = d.deliver(ctx, fleet)
	}
	if err == nil && d.rollout {
		err = d.playRollout(ctx, fleet)
	}
	if err == nil && d.crash {
		err = d.playCrash(ctx, fleet)
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; the demo has stopped")
	case err != nil || d.once:
		return err
	}
	served, err := servePage(ctx, fleet)
	if err != nil {
		return cli.UnlessInterrupted(ctx, err)
	}
	d.suggest(fleet)
	fmt.Fprintf(d.Out, "\nWatch it all live at %s\n", served.URL)
	return fleet.Wait(ctx)
}

func servePage(ctx context.Context, fleet *sandbox.Fleet) (*page.Server, error) {
	config, err := fleet.Config(sandbox.Hub)
	if err != nil {
		return nil, err
	}
	return page.Start(ctx, page.Options{Source: view.Hub{Config: config, Timeout: cli.DefaultRequestTimeout}, Title: "demo"})
}

func (d *demo) start(ctx context.Context) (*sandbox.Fleet, error) {
	if d.members < 1 || d.members > maxDemoMembers {
		return nil, fmt.Errorf("--members must be from 1 to %d", maxDemoMembers)
	}
	dir, err := d.dir()
	if err != nil {
		return nil, err
	}
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return sandbox.Start(ctx, sandbox.Options{
		Binary: binary, Dir: dir, Members: sandbox.Members(d.members), HubArgs: []string{"--revision-history"}, Progress: d.ErrOut,
	})
}

func (d *demo) deliver(ctx context.Context, fleet *sandbox.Fleet) error {
	fmt.Fprintf(d.ErrOut, "Joining %s\n", strings.Join(fleet.Members(), ", "))
	if err := fleet.Join(ctx, fleet.Members()...); err != nil {
		return err
	}
	fmt.Fprintln(d.ErrOut, "Applying the example: the Deployment nginx and a policy that runs it everywhere")
	if err := fleet.Apply(ctx, examples.Demo); err != nil {
		return err
	}
	fmt.Fprint(d.Out, "\n$ muster status deploy/nginx --wait\n")
	return runAgainst(ctx, fleet, d.IOStreams, "status", "deploy/nginx", "--wait", "--timeout=2m")
}

func (d *demo) suggest(fleet *sandbox.Fleet) {
	dirFlag := ""
	if d.dirFlag != "" {
		dirFlag = " --dir " + shellQuote(fleet.Dir())
	}
	fmt.Fprintf(d.Out, `
The demo runs until Ctrl-C. In another terminal, try:

  export KUBECONFIG=%[1]s
  kubectl get rb
  kubectl --context %[2]s get pods

  # Break the image, read the cause, and mend it.
  kubectl set image deploy/nginx nginx=nginx:typo
  muster status deploy/nginx --wait
  kubectl set image deploy/nginx nginx=nginx:1.29

  # Make it crash in one member, see that turn red, read what it printed, and mend it.
  %[4]s
  muster status deploy/nginx
  muster logs deploy/nginx
  kubectl rollout restart deploy/nginx

  # Take a member away, see it turn Unknown within 15 s, and bring it back.
  muster demo cut %[2]s%[3]s
  muster status deploy/nginx
  muster demo restore %[2]s%[3]s

To see a bad image stop at a canary and be rolled back, start the demo with --rollout.
`, shellQuote(fleet.Kubeconfig()), fleet.Members()[0], dirFlag, crashCommand(fleet.Members()[0]))
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (d *demo) linkCommand(verb, short, outcome string, act func(ctx context.Context, dir, name string) error) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Example: "  muster demo " + verb + " west",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := d.dir()
			if err != nil {
				return err
			}
			if err := act(cmd.Context(), dir, args[0]); err != nil {
				return err
			}
			_, err = fmt.Fprintln(d.Out, args[0], outcome)
			return err
		},
	}
}

// newSandboxMemberCommand is how a sandbox runs each member, since a process can hold only one API server.
func newSandboxMemberCommand() *cobra.Command {
	return &cobra.Command{
		Use:    sandbox.MemberCommand + " DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return cli.UnlessInterrupted(cmd.Context(), cluster.Run(cmd.Context(), args[0]))
		},
	}
}
