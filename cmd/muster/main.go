// Muster runs Kubernetes workloads on many clusters and tells the truth about them.
package main

import (
	"os"

	"muster.dev/muster/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
