package join

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/workload"
)

// UnjoinOptions say which member leaves, and what goes with it.
type UnjoinOptions struct {
	Name string
	Hub  *rest.Config
	// Member, if set, is used to remove the hub's service account. Otherwise nothing is asked of the member.
	Member *rest.Config
	// DeleteCopies has the engine delete the member's copies first, for which it has Timeout.
	DeleteCopies bool
	Timeout      time.Duration
	Progress     Progress
}

// Departure says what Unjoin did and what it left in the member.
type Departure struct {
	// Registered is false when the member had left already, and only its service account remained.
	Registered bool
	// Copies may still be in the member.
	Copies []workload.Key
	// Account is the name of Join's service account. It is empty for a member that was registered otherwise.
	Account string
	// AccountRemoved is false while that account is still in the member.
	AccountRemoved bool
}

// Unjoin takes a member out of the fleet. Its copies keep running unless the options say to delete them.
func Unjoin(ctx context.Context, o UnjoinOptions) (Departure, error) {
	hub, err := connect(ctx, "hub", o.Hub)
	if err != nil {
		return Departure{}, err
	}
	fleet, err := hub.fleet(ctx)
	if err != nil {
		return Departure{}, err
	}
	registration := fleet.named(o.Name)
	leaving := account{name: hub.accountName(o.Name)}
	if o.Member != nil {
		if leaving.member, err = connect(ctx, "member", o.Member); err != nil {
			return Departure{}, fmt.Errorf("%w; without the member's kubeconfig, unjoin asks nothing of it", err)
		}
		if registration != nil && registration.Spec.ID != "" && registration.Spec.ID != leaving.member.id {
			return Departure{}, fmt.Errorf("the cluster at %s is not %s, which is at %s: check --cluster-kubeconfig and --cluster-context",
				leaving.member.host, o.Name, registration.Spec.APIEndpoint)
		}
	}

	departure := Departure{Registered: registration != nil}
	if registration != nil {
		if departure.Copies, err = hub.deregister(ctx, registration, o); err != nil {
			return departure, err
		}
	}
	//nolint:forbidigo // on the hub
	err = hub.CoreV1().Secrets(muster.SystemNamespace).Delete(ctx, leaving.name, metav1.DeleteOptions{})
	if ignore(err, apierrors.IsNotFound) != nil {
		return departure, fmt.Errorf("delete the member's token from the hub: %w", err)
	}
	hadSecret := err == nil
	if leaving.member != nil {
		if departure.AccountRemoved, err = leaving.remove(ctx); err != nil {
			return departure, fmt.Errorf("remove service account %s from the member: %w", leaving.name, err)
		}
	}
	if departure.AccountRemoved || hadSecret && leaving.member == nil {
		departure.Account = leaving.name
	}
	if !departure.Registered && !hadSecret && !departure.AccountRemoved {
		return departure, fmt.Errorf("the hub at %s has no member named %s: `muster clusters` lists them", hub.host, o.Name)
	}
	return departure, nil
}

// deregister deletes a Cluster or KubeFedCluster, and returns the copies that stay in its member.
func (hub *server) deregister(ctx context.Context, registration *cluster.Cluster, o UnjoinOptions) ([]workload.Key, error) {
	if o.DeleteCopies {
		if err := hub.evacuate(ctx, registration, o); err != nil {
			return nil, err
		}
	}
	// The bindings forget a member as soon as it is deleted, so they are read first.
	copies, err := hub.copiesIn(ctx, o.Name)
	if err != nil {
		return nil, err
	}
	//nolint:forbidigo // on the hub
	err = hub.clientFor(registration.Kind).Delete(ctx, o.Name, *metav1.NewPreconditionDeleteOptions(string(registration.UID)))
	if ignore(err, apierrors.IsNotFound) != nil {
		return nil, fmt.Errorf("delete %s %s: %w", registration.Kind, o.Name, err)
	}
	return copies, nil
}

// evacuate has the engine delete a member's copies, and waits for that while the member is ready.
func (hub *server) evacuate(ctx context.Context, registration *cluster.Cluster, o UnjoinOptions) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, muster.EvacuateAnnotation)
	if _, err := hub.clientFor(registration.Kind).Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("mark %s for evacuation: %w", o.Name, err)
	}
	const unfinished = "%s stays a member, marked to have its copies deleted: %s. Run this again, with or without --delete-copies, or join it again to keep it"
	why := "the hub has not answered"
	for member, err := range watchMember(ctx, o.Hub, o.Name, o.Timeout) {
		switch {
		case err != nil:
			return fmt.Errorf("wait for the copies in %s to be deleted: %w", o.Name, err)
		case member.Reason == view.ReasonStale:
			return fmt.Errorf(unfinished, o.Name, "it "+member.Message)
		case member.Ready != metav1.ConditionTrue && member.Reason != view.ReasonPending:
			o.Progress.say("%s is not ready, so its copies cannot be deleted: %s", o.Name, member.Message)
			return nil
		}
		remaining, err := hub.copiesIn(ctx, o.Name)
		if err != nil || len(remaining) == 0 {
			return err
		}
		before := why
		if why = fmt.Sprintf("%d to go, such as %s", len(remaining), remaining[0]); why != before {
			o.Progress.say("deleting the copies in %s: %s", o.Name, why)
		}
	}
	return fmt.Errorf(unfinished, o.Name, fmt.Sprintf("timed out after %s: %s", o.Timeout, why))
}

// copiesIn returns the objects that the bindings place in a member, or have yet to remove from it.
func (hub *server) copiesIn(ctx context.Context, member string) ([]workload.Key, error) {
	var copies []workload.Key
	for _, resource := range []schema.GroupVersionResource{work.ClusterResourceBindings, work.ResourceBindings} {
		bindings, err := list[work.ResourceBinding](ctx, hub.dynamic.Resource(resource))
		if ignore(err, apierrors.IsNotFound) != nil {
			return nil, fmt.Errorf("list the hub's %s: %w", resource.Resource, err)
		}
		for _, binding := range bindings {
			if !slices.Contains(binding.Spec.Named(), member) {
				continue
			}
			key := workload.KeyOfBinding(&binding)
			if binding.Spec.Copies != nil {
				key.GroupKind = binding.Spec.Copies.GroupVersionKind().GroupKind()
			}
			copies = append(copies, key)
		}
	}
	return copies, nil
}
