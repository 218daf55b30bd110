//go:build !race

package harness

// With these imports `go test` compiles nearly all of both programs before its time limit starts, and forgets a cached
// result when one of them changes. Under the race detector they would compile Kubernetes a second time.
import (
	_ "k8s.io/kubectl/pkg/cmd" // kubectl

	_ "muster.dev/muster/internal/cli" // muster
)
