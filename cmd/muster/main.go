// Muster runs Kubernetes workloads on many clusters and tells the truth about them.
package main

import (
	"os"

	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/cli/server"
)

func main() {
	os.Exit(cli.Main(os.Args, server.All()))
}
