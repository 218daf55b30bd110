// kubectl-muster is muster without its servers, as a kubectl plugin.
package main

import (
	"os"

	"muster.dev/muster/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args, cli.Servers{}))
}
