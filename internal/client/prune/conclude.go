package prune

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/client/view"
)

// clockSlack allows for an engine whose clock is behind the hub's.
const clockSlack = 30 * time.Second

// conclude tells the copies that were deleted from those that muster let go.
func (r *run) conclude(ctx context.Context, w *view.Workload, tasks []*task) {
	events, err := r.hub.Events(ctx, w)
	events = slices.DeleteFunc(events, func(e view.Event) bool { return e.Reason != "CopyLeft" || e.Time.Before(r.began.Add(-clockSlack)) })
	for _, t := range tasks {
		outcome, detail := Deleted, ""
		for _, e := range events {
			// A recorder folds many events into one, which then names only the last cluster.
			if why, own := strings.CutPrefix(e.Message, t.Cluster+": "); own {
				outcome, detail = Left, why
				break
			} else if strings.HasPrefix(e.Message, "(combined") {
				outcome, detail = Gone, "muster no longer holds it, and has left some copies in place: "+e.Message
			}
		}
		switch {
		case err != nil:
			outcome, detail = Gone, "muster no longer holds it; the events that would say if it was left in place cannot be read: "+err.Error()
		case r.hasLeftTheFleet(ctx, t.Cluster):
			outcome, detail = Left, "its cluster has left the fleet, so the copy may still be there"
		case t.silent && outcome == Deleted:
			outcome, detail = Gone, "its binding went while its cluster was last seen silent; if someone deleted the binding, the copy is still there"
		}
		r.finish(t, outcome, detail)
	}
}

// hasLeftTheFleet is false for a user who may not read the registrations.
func (r *run) hasLeftTheFleet(ctx context.Context, name string) bool {
	_, karmada := r.client.Resource(cluster.Clusters, "").Get(ctx, name)
	if !apierrors.IsNotFound(karmada) {
		return false
	}
	_, federated := r.client.Resource(kubefed.Clusters, kubefed.SystemNamespace).Get(ctx, name)
	return apierrors.IsNotFound(federated)
}
