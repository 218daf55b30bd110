//go:build long

package chaos

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

// awaitConvergence returns how long it took until every member and binding was as the user wants it.
func (u *user) awaitConvergence() time.Duration {
	u.t.Helper()
	// A cluster that is being left keeps its copy until the others are Healthy, and a rollout waits for its canary.
	for _, a := range u.apps {
		for (!a.pinned || a.staged) && a.image != "" && !isGood(a.image) {
			u.edit(a)
		}
	}
	took := u.eventually(func() error {
		for _, a := range u.apps {
			if err := u.checkApp(a); err != nil {
				return err
			}
		}
		return nil
	})
	u.ledger.converged()
	return took
}

func (u *user) checkApp(a *app) error {
	answer, err := u.hub.JSON.Resource(work.ResourceBindings, namespace).Get(u.t.Context(), a.binding())
	if a.image == "" && kube.IsAbsent(err, a.binding()) {
		return u.checkCopies(a, &work.ResourceBinding{})
	}
	b, err := kube.Decode[work.ResourceBinding](answer, err)
	if err == nil {
		err = errors.Join(checkBinding(a, b), u.checkCopies(a, b), u.checkMounted(a))
	}
	if err != nil {
		return fmt.Errorf("%w\nits binding: %s", err, answer)
	}
	return nil
}

// memberCopy is what the checks read of an object in a member.
type memberCopy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas int `json:"replicas"`
	} `json:"spec"`
}

func (u *user) checkCopies(a *app, b *work.ResourceBinding) error {
	for _, m := range u.members {
		c, err := kube.Decode[memberCopy](m.JSON.Resource(a.resource, namespace).Get(u.t.Context(), a.name))
		absent := kube.IsAbsent(err, a.name)
		if err != nil && !absent {
			return err
		}
		wanted, retained := a.image != "" && slices.Contains(a.clusters, m.name), b.Spec.RetainedIn(m.name) != nil
		switch {
		case a.name == contested:
			if absent || c.ResourceVersion != u.strangers[m.name] {
				u.t.Fatalf("the stranger's object in %s has been touched", m.name)
			}
		case retained && (absent || wanted || a.appType != claimType):
			return fmt.Errorf("%s is listed as retained in %s, and should not be", a.name, m.name)
		case retained:
			u.ledger.sawRetained(c.UID)
		case !wanted && !absent:
			return fmt.Errorf("%s is left over in %s: %+v", a.name, m.name, c)
		case !wanted:
		case absent || c.Labels["image"] != a.image:
			return fmt.Errorf("%s in %s does not have %s", a.name, m.name, a.image)
		case a.divided && c.Spec.Replicas != replicas/len(a.clusters):
			return fmt.Errorf("%s has %d of its %d replicas in %s, one of %d clusters", a.name, c.Spec.Replicas, replicas, m.name, len(a.clusters))
		}
	}
	return nil
}

// checkMounted finds the app's claim in each of its clusters.
func (u *user) checkMounted(a *app) error {
	for _, m := range u.members {
		if a.mounts == "" || !slices.Contains(a.clusters, m.name) {
			continue
		}
		if _, err := m.JSON.Resource(claims, namespace).Get(u.t.Context(), a.mounts); err != nil {
			return fmt.Errorf("%s in %s: %w", a.name, m.name, err)
		}
	}
	return nil
}

func checkBinding(a *app, b *work.ResourceBinding) error {
	want := muster.Healthy
	if a.name == contested {
		want = muster.Degraded
	} else if a.appType == deploymentType && !isGood(a.image) {
		want = muster.Progressing
	}
	var targets []string
	for _, target := range b.Spec.Clusters {
		targets = append(targets, target.Name)
	}
	// The contested app is Healthy nowhere, so it never finishes a move.
	moving := len(b.Spec.Leaving)+len(b.Spec.GracefulEvictionTasks) > 0 && (a.name != contested || len(b.Spec.GracefulEvictionTasks) == 0)
	if a.image == "" || b.DeletionTimestamp != nil || b.Status.State != want || !slices.Equal(targets, a.clusters) || moving {
		return fmt.Errorf("%s should be %s with %q in %v", a.binding(), want, a.image, a.clusters)
	}
	return nil
}
