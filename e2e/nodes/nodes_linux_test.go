//go:build long

package nodes

import (
	"context"
	"errors"
	"maps"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/e2e/lab"
	"muster.dev/muster/internal/client/join"
	"muster.dev/muster/internal/sandbox"
)

// simulated is the member whose nodes are the sandbox's.
const simulated = "simulated"

const startTimeout = 4 * time.Minute

// errCannotRun is why the suite does not run.
var errCannotRun = errors.New("`make test-nodes` runs it")

func TestMain(m *testing.M) {
	if os.Getenv("MUSTER_REAL_NODES") != "" {
		errCannotRun = lab.Enter()
	}
	if errCannotRun != nil {
		os.Exit(m.Run())
	}
	harness.Main(m)
}

// fleet is a hub with three members: east and west are real, and the third is simulated.
type fleet struct {
	*harness.Fleet
	hub        *rest.Config
	east, west *lab.Cluster
}

func TestRealNodes(t *testing.T) {
	if errCannotRun != nil {
		t.Skip(errCannotRun)
	}
	f := startFleet(t)
	t.Run("together", func(t *testing.T) {
		t.Run("verdicts", f.verdicts)
		t.Run("packages", f.packages)
		t.Run("rollouts", func(t *testing.T) {
			t.Parallel()
			f.RunShared(t, "testdata/rollouts")
		})
	})
	// This one leaves east of no use.
	t.Run("lost-nodes", f.lostNodes)
}

func startFleet(t *testing.T) *fleet {
	t.Helper()
	began := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), startTimeout)
	defer cancel()
	images, err := lab.BuildImages(ctx, harness.Binary(t))
	succeed(t, err)

	f := &fleet{}
	var starting errgroup.Group
	for name, cluster := range map[string]**lab.Cluster{"east": &f.east, "west": &f.west} {
		starting.Go(func() (err error) {
			*cluster, err = lab.Start(ctx, name, images...)
			return err
		})
	}
	f.Fleet = harness.New(t, sandbox.Options{Members: []sandbox.Member{{Name: simulated, Nodes: 1}}})
	succeed(t, starting.Wait())
	f.hub, err = f.Config(sandbox.Hub)
	succeed(t, err)
	f.join(t, f.east)
	f.join(t, f.west)
	t.Logf("the clusters started in %s", time.Since(began).Round(time.Second))
	return f
}

// join makes the cluster a member, and gives the scripts a context for it.
func (f *fleet) join(t *testing.T, cluster *lab.Cluster) {
	t.Helper()
	_, err := join.Join(t.Context(), join.Options{Name: cluster.Name, Hub: f.hub, Member: cluster.Config, Wait: startTimeout})
	succeed(t, err)
	config, err := clientcmd.LoadFromFile(f.Kubeconfig())
	succeed(t, err)
	maps.Copy(config.Contexts, cluster.Kubeconfig.Contexts)
	maps.Copy(config.Clusters, cluster.Kubeconfig.Clusters)
	maps.Copy(config.AuthInfos, cluster.Kubeconfig.AuthInfos)
	succeed(t, clientcmd.WriteToFile(*config, f.Kubeconfig()))
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
