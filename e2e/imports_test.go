//go:build !race

package e2e

// With these imports `go test ./...` compiles both programs before any test's time limit starts, since it starts packages
// in order. Under the race detector they would compile Kubernetes a second time.
import (
	_ "k8s.io/kubectl/pkg/cmd" // kubectl

	_ "muster.dev/muster/internal/cli/server" // muster
)
