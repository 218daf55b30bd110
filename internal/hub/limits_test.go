package hub_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/hub/admission"
)

// No engine runs here, so a thousand members cost only their writes.
func TestMemberPastTheLimitIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, reader := t.Context(), &admission.Reader{}
	rules := admission.Rules{Engine: hub.EngineUser, Hub: reader, Checks: admission.Checks()}
	running, err := hub.Start(ctx, hub.Options{DataDir: t.TempDir(), Listen: "127.0.0.1:0", Admit: rules.Admit})
	must(err)
	defer running.Stop()
	must(reader.Connect(running.Config()))
	engine, err := hubcache.Dial(running.Config())
	must(err)
	config := running.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "operator", Groups: []string{user.SystemPrivilegedGroup}}
	operator, err := hubcache.Dial(config)
	must(err)
	definitions, err := hubcache.Generated(cluster.GroupVersion.Group)
	must(err)
	must(engine.Install(ctx, definitions...))

	register := func(as hubcache.Clients, name string) error {
		_, err := as.JSON.Resource(cluster.Clusters, "").Create(ctx, cluster.Cluster{
			TypeMeta:   metav1.TypeMeta{APIVersion: cluster.GroupVersion.String(), Kind: "Cluster"},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       cluster.Spec{SyncMode: cluster.Pull},
		})
		return err
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range admission.MaxMembers - 1 {
		group.Go(func() error { return register(engine, fmt.Sprint("m", i)) })
	}
	must(group.Wait())
	must(register(operator, "last"))
	if err := register(operator, "too-many"); err == nil || !strings.Contains(err.Error(), "the hub has 1000 members, which is its limit") {
		t.Errorf("got %v, want a refusal that names the limit", err)
	}
}
