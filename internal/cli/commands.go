package cli

import (
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// Servers is all that needs Kubernetes' own code. It is zero in kubectl-muster.
type Servers struct {
	Commands func(genericiooptions.IOStreams) []*cobra.Command
	// Default fills in a built-in object as a hub does.
	Default func(*unstructured.Unstructured) error
}

// addCommands groups the commands by job, in the order in which a user meets them.
func addCommands(root *cobra.Command, s genericiooptions.IOStreams, servers Servers) {
	cobra.EnableCommandSorting = false
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	if servers.Commands == nil {
		servers.Commands = absentServers
	}
	group("status", "See how things stand",
		newStatusCommand(s), newAppsCommand(s), newClustersCommand(s), newTypesCommand(s), newUICommand(s), newHealthCommand(s))
	group("debug", "Find out why",
		newDescribeCommand(s), newLogsCommand(s), newKubeconfigCommand(s), newNotifyCommand(s))
	group("ship", "Ship workloads",
		newPolicyCommand(s), newPlanCommand(s, servers), newRolloutCommand(s), newAdoptCommand(s), newPruneCommand(s))
	group("members", "Manage members",
		newJoinCommand(s), newEnrollCommand(s), newAgentCommand(), newTrustCommand(s), newUnjoinCommand(s),
		newCordonCommand(s), newDrainCommand(s), newUncordonCommand(s), newRebalanceCommand(s))
	group("hub", "Run a hub", append(servers.Commands(s), newBackupCommand(s), newSuspendCommand(s), newResumeCommand(s))...)
	group("kubefed", "Use KubeFed's API", newEnableCommand(s), newDisableCommand(s), newFederateCommand(s))
	root.AddCommand(newVersionCommand(s))
}

// absentServers stand in for the commands that only the full binary has.
func absentServers(genericiooptions.IOStreams) (commands []*cobra.Command) {
	for _, name := range []string{"serve", "controller", "restore", "demo"} {
		commands = append(commands, &cobra.Command{
			Use: name, Short: "Only in the binary muster, which embeds Kubernetes", DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return fmt.Errorf("kubectl-muster has no servers in it; run `muster %s`, with the binary muster from the same release", name)
			},
		})
	}
	return commands
}

var exampleCommand = regexp.MustCompile(`(?m)(^ *|[|&] )muster `)

// asKubectlPlugin has the help show commands as a plugin's user types them.
func asKubectlPlugin(cmd *cobra.Command) {
	if !cmd.HasParent() {
		cmd.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl muster"}
	}
	cmd.Example = exampleCommand.ReplaceAllString(cmd.Example, "${1}kubectl muster ")
	for _, child := range cmd.Commands() {
		asKubectlPlugin(child)
	}
}
