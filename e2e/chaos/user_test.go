//go:build long

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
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

func newUser(w *world, random *rand.Rand) *user {
	return &user{world: w, random: random, strangers: map[string]string{}, apps: newApps()}
}

func (u *user) begin() {
	stranger := &app{name: contested, appType: deploymentType, image: "stranger"}
	for _, m := range u.members {
		answer, err := m.JSON.Resource(deployments, namespace).Create(u.t.Context(), stranger.manifest())
		created, err := kube.Decode[metav1.PartialObjectMetadata](answer, err)
		u.must(err)
		u.strangers[m.name] = created.ResourceVersion
	}
	u.federate()
	for _, a := range u.apps {
		if a.staged {
			u.stage(a)
		}
		if a.mounts != "" {
			u.apply(claims, a.mounts, (&app{name: a.mounts, appType: claimType, image: "good"}).manifest())
		}
		u.place(a)
		u.edit(a)
	}
}

// federate enables federated claims, and federates the namespace.
func (u *user) federate() {
	const config = `{"apiVersion": "core.kubefed.io/v1beta1", "kind": "FederatedTypeConfig", "metadata": {"name": "persistentvolumeclaims"},
		"spec": {"propagation": "Enabled",
		"targetType": {"version": "v1", "kind": "PersistentVolumeClaim", "pluralName": "persistentvolumeclaims", "scope": "Namespaced"},
		"federatedType": {"group": "types.kubefed.io", "version": "v1beta1", "kind": "FederatedPersistentVolumeClaim",
			"pluralName": "federatedpersistentvolumeclaims", "scope": "Namespaced"}}}`
	_, err := u.hub.JSON.Resource(kubefed.TypeConfigs, kubefed.SystemNamespace).Create(u.t.Context(), json.RawMessage(config))
	u.must(err)
	for _, plural := range []string{"federatednamespaces", "federateddeployments", "federatedpersistentvolumeclaims"} {
		u.eventually(func() error {
			_, err := u.hub.JSON.Resource(kubefed.TypesGroupVersion.WithResource(plural), namespace).List(u.t.Context(), metav1.ListOptions{})
			return err
		})
	}
	u.apply(kubefed.TypesGroupVersion.WithResource("federatednamespaces"), namespace, json.RawMessage(`{
		"apiVersion": "types.kubefed.io/v1beta1", "kind": "FederatedNamespace",
		"metadata": {"name": "`+namespace+`"}, "spec": {"placement": {"clusterSelector": {}}}}`))
}

func (u *user) stage(a *app) {
	u.apply(muster.RolloutPolicies, a.name, muster.RolloutPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: muster.GroupVersion.String(), Kind: "RolloutPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: a.name},
		Spec: muster.RolloutPolicySpec{
			ResourceSelectors: []policy.ResourceSelector{a.selector()},
			Stages: []muster.RolloutStage{
				{Name: "canary", Clusters: &policy.ClusterAffinity{ClusterNames: []string{canary}}},
				{Name: "rest"},
			},
		},
	})
	u.ledger.stage(a.name)
}

func (u *user) apply(resource schema.GroupVersionResource, name string, object any) *metav1.PartialObjectMetadata {
	answer, err := u.hub.JSON.Resource(resource, namespace).Patch(u.t.Context(), name, types.ApplyPatchType, object)
	stored, err := kube.Decode[metav1.PartialObjectMetadata](answer, err)
	u.must(err)
	return stored
}

func (u *user) act() {
	u.changes++
	switch a, choice := u.apps[u.random.IntN(len(u.apps))], u.random.IntN(10); {
	case choice < 4 || a.pinned && choice < 9 || a.image == "" && choice < 8:
		u.edit(a)
	case choice == 9:
		u.deleteBinding(a)
	case choice < 7 || a.image == "" || a.permanent:
		u.place(a)
	default:
		u.remove(a)
	}
}

func (u *user) edit(a *app) {
	quality := []string{"good", "good", "bad"}[u.random.IntN(3)]
	if a.image == "" && a.federated {
		// Its finalizer holds a deleted one until the copies are gone, and the name is taken until then.
		if _, err := u.hub.JSON.Resource(a.hubType().resource, namespace).Get(u.t.Context(), a.name); !kube.IsAbsent(err, a.name) {
			return
		}
	}
	a.image = fmt.Sprintf("%s-%s-%d", quality, a.name, u.changes)
	u.store(a)
}

func (u *user) store(a *app) {
	stored := u.apply(a.hubType().resource, a.name, a.manifest())
	u.ledger.stored(version{stored.UID, stored.Generation}, a.image)
}

func (u *user) place(a *app) {
	var clusters []string
	chosen := 1 + u.random.IntN(1<<len(u.members)-1)
	for i, m := range u.members {
		if chosen&(1<<i) != 0 || a.staged && m.name == canary {
			clusters = append(clusters, m.name)
		} else if slices.Contains(a.clusters, m.name) && a.appType != claimType {
			// The removal is implied, so it may stop what runs, and must take no data.
			u.ledger.permitDeletion(a.name, m.name)
		}
	}
	a.clusters = clusters
	if !a.federated {
		u.apply(policy.PropagationPolicies, a.name, a.policy())
	} else if a.image != "" {
		u.store(a)
	}
}

// remove asks for every copy, retained ones too, and never for the claim that the app mounts.
func (u *user) remove(a *app) {
	for _, m := range u.members {
		u.ledger.permitDeletion(a.name, m.name)
	}
	a.image = ""
	u.must(u.hub.JSON.Resource(a.hubType().resource, namespace).Delete(u.t.Context(), a.name, metav1.DeleteOptions{}))
}

// deleteBinding gives muster no leave to delete anything.
func (u *user) deleteBinding(a *app) {
	err := u.hub.JSON.Resource(work.ResourceBindings, namespace).Delete(u.t.Context(), a.binding(), metav1.DeleteOptions{})
	if !kube.IsAbsent(err, a.binding()) {
		u.must(err)
	}
}
