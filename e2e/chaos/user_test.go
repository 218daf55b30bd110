package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

// user makes random changes on the hub, and knows what the fleet should come to.
type user struct {
	*world
	random  *rand.Rand
	apps    []*app
	changes int
	// strangers has the version of each member's own object, which shares its name with a workload.
	strangers map[string]string
}

// app is one name, with a policy of its own.
type app struct {
	name string
	// anchored apps are only ever edited, so that any deletion of theirs is a fault.
	anchored bool
	// image is empty while the hub object does not exist.
	image    string
	clusters []string
}

const contested = "deployment-contested"

func newUser(w *world, random *rand.Rand) *user {
	u := &user{world: w, random: random, strangers: map[string]string{}, apps: []*app{{name: contested}}}
	for i := range 8 {
		u.apps = append(u.apps, &app{name: fmt.Sprintf("deployment-%d", i), anchored: i < 3}, &app{name: fmt.Sprintf("note-%d", i), anchored: i < 3})
	}
	return u
}

func (a *app) isNote() bool { return strings.HasPrefix(a.name, "note") }

func (a *app) in(client *kube.Client) kube.Resource {
	if a.isNote() {
		return client.Resource(notes, namespace)
	}
	return client.Resource(deployments, namespace)
}

func (a *app) manifest(image string) json.RawMessage {
	if a.isNote() {
		return fmt.Appendf(nil, `{"apiVersion":"example.com/v1","kind":"Note","metadata":{"name":%q},"spec":{"image":%q}}`, a.name, image)
	}
	return fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":%[1]q},"spec":{"replicas":2,"selector":{"matchLabels":{"app":%[1]q}},
		"template":{"metadata":{"labels":{"app":%[1]q}},"spec":{"containers":[{"name":"app","image":%[2]q}]}}}}`, a.name, image)
}

func (u *user) begin() {
	for _, m := range u.members {
		created, err := kube.Decode[metav1.PartialObjectMetadata](u.apps[0].in(m.JSON).Create(u.t.Context(), u.apps[0].manifest("stranger")))
		u.must(err)
		u.strangers[m.name] = created.ResourceVersion
	}
	for _, a := range u.apps {
		u.place(a)
		u.edit(a)
	}
}

func (u *user) act() {
	u.changes++
	switch a, choice := u.apps[u.random.IntN(len(u.apps))], u.random.IntN(10); {
	case choice < 5 || a.anchored && choice < 9 || a.image == "" && choice < 8:
		u.edit(a)
	case choice == 9:
		u.deleteBinding(a)
	case choice < 7 || a.image == "":
		u.place(a)
	default:
		u.remove(a)
	}
}

func (u *user) edit(a *app) {
	a.image = fmt.Sprintf("%s:%s-%d", []string{"good", "good", "bad"}[u.random.IntN(3)], a.name, u.changes)
	_, err := a.in(u.hub.JSON).Patch(u.t.Context(), a.name, types.ApplyPatchType, a.manifest(a.image))
	u.must(err)
}

func (u *user) place(a *app) {
	var clusters []string
	chosen := 1 + u.random.IntN(1<<len(u.members)-1)
	for i, m := range u.members {
		if chosen&(1<<i) != 0 {
			clusters = append(clusters, m.name)
		} else if slices.Contains(a.clusters, m.name) {
			u.ledger.release(a.name, m.name)
		}
	}
	a.clusters = clusters
	selector := policy.ResourceSelector{APIVersion: "apps/v1", Kind: "Deployment", Name: a.name}
	if a.isNote() {
		selector.APIVersion, selector.Kind = "example.com/v1", "Note"
	}
	_, err := u.hub.JSON.Resource(policy.PropagationPolicies, namespace).Patch(u.t.Context(), a.name, types.ApplyPatchType, policy.PropagationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: policy.GroupVersion.String(), Kind: "PropagationPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: a.name},
		Spec: policy.PropagationSpec{
			ResourceSelectors: []policy.ResourceSelector{selector},
			Placement:         policy.Placement{ClusterAffinity: &policy.ClusterAffinity{ClusterNames: clusters}},
		},
	})
	u.must(err)
}

func (u *user) remove(a *app) {
	for _, name := range a.clusters {
		u.ledger.release(a.name, name)
	}
	a.image = ""
	u.must(a.in(u.hub.JSON).Delete(u.t.Context(), a.name, metav1.Preconditions{}))
}

func (a *app) binding() string { return a.name + "-" + strings.Split(a.name, "-")[0] }

// deleteBinding gives muster no leave to delete anything.
func (u *user) deleteBinding(a *app) {
	if err := u.hub.JSON.Resource(work.ResourceBindings, namespace).Delete(u.t.Context(), a.binding(), metav1.Preconditions{}); !kube.IsAbsent(err, a.binding()) {
		u.must(err)
	}
}

// awaitConvergence returns how long it took until every member and binding was as the user wants it.
func (u *user) awaitConvergence() time.Duration {
	u.t.Helper()
	// A cluster that is being left keeps its copy until the others are Healthy, so all that is to move gets a good image.
	for _, a := range u.apps {
		for !a.anchored && a.image != "" && !isGood(a.image) {
			u.edit(a)
		}
	}
	took := u.eventually(func() error {
		for _, a := range u.apps {
			if err := errors.Join(u.checkCopies(a), u.checkBinding(a)); err != nil {
				return err
			}
		}
		return nil
	})
	u.ledger.with(func() { clear(u.ledger.released) })
	return took
}

func (u *user) checkCopies(a *app) error {
	for _, m := range u.members {
		answer, err := a.in(m.JSON).Get(u.t.Context(), a.name)
		wanted := a.image != "" && slices.Contains(a.clusters, m.name)
		switch {
		case a.name == contested:
			if stranger, err := kube.Decode[metav1.PartialObjectMetadata](answer, err); err != nil || stranger.ResourceVersion != u.strangers[m.name] {
				u.t.Fatalf("the stranger's object in %s has been touched: %v", m.name, err)
			}
		case !wanted && !kube.IsAbsent(err, a.name):
			return fmt.Errorf("%s is left over in %s: %s (%w)", a.name, m.name, answer, err)
		case wanted && !strings.Contains(string(answer), `"`+a.image+`"`):
			return fmt.Errorf("%s in %s does not have %s (%w)", a.name, m.name, a.image, err)
		}
	}
	return nil
}

func (u *user) checkBinding(a *app) error {
	answer, err := u.hub.JSON.Resource(work.ResourceBindings, namespace).Get(u.t.Context(), a.binding())
	if a.image == "" && kube.IsAbsent(err, a.binding()) {
		return nil
	}
	b, err := kube.Decode[work.ResourceBinding](answer, err)
	if err != nil {
		return err
	}
	want := muster.Healthy
	if a.name == contested {
		want = muster.Degraded
	} else if !a.isNote() && !isGood(a.image) {
		want = muster.Progressing
	}
	var targets []string
	for _, target := range b.Spec.Clusters {
		targets = append(targets, target.Name)
	}
	drains := a.name == contested && len(b.Spec.GracefulEvictionTasks) > 0
	if a.image == "" || b.DeletionTimestamp != nil || b.Status.State != want || !slices.Equal(targets, a.clusters) || !drains && !slices.Equal(b.Spec.Named(), a.clusters) {
		return fmt.Errorf("%s should be %s with %q in %v: %s", a.binding(), want, a.image, a.clusters, answer)
	}
	return nil
}
