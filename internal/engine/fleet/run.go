package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/metrics"
	"muster.dev/muster/internal/kube"
)

const (
	reporters = 4
	// Copies that no binding names are looked for this often, and less often in a member that has thousands.
	unclaimedPeriod  = 10 * time.Second
	unclaimedPerCopy = 10 * time.Millisecond
)

// Run connects the members and keeps their registrations' status, until ctx ends.
func (f *Fleet) Run(ctx context.Context) {
	context.AfterFunc(ctx, f.queue.ShutDown)
	var workers sync.WaitGroup
	for range reporters {
		workers.Go(func() {
			for name, closed := f.queue.Get(); !closed; name, closed = f.queue.Get() {
				if err := f.reconcile(ctx, name); err == nil {
					f.queue.Forget(name)
				} else if f.queue.AddRateLimited(name); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
					slog.Warn("cannot write a member's status", "cluster", name, "error", err)
				}
				f.queue.Done(name)
			}
		})
	}
	workers.Wait()
	for _, m := range f.Snapshot().entries {
		m.Link.Close()
	}
}

func (f *Fleet) reconcile(ctx context.Context, name string) error {
	m := f.Snapshot().Member(name)
	if m == nil {
		labels := map[string]string{"cluster": name}
		metrics.MemberReady.Delete(labels)
		metrics.CredentialExpiry.Delete(labels)
		metrics.RenewalFailing.Delete(labels)
		return nil
	}
	f.queue.AddAfter(name, max(unclaimedPeriod, time.Duration(m.Link.Copies())*unclaimedPerCopy))
	m.Link.WantCapacity(f.wantsCapacity.Load())
	errs := f.reportClashes(ctx, name)
	current := f.connect(ctx, m)
	if current == nil || m.Status.Trying || m.Status != m.Link.Status() {
		return errs // the member's news will bring it here again
	}

	f.renewIfDue(ctx, m, current)
	status := statusOf(m, current.describe(m.holder.Stored.Credential))
	exportCredential(name, status.Credential)
	if m.Status.Capacity == nil && f.wantsCapacity.Load() {
		status.Nodes, status.Resources = m.holder.Stored.Nodes, m.holder.Stored.Resources
	}
	if err := m.holder.Report(ctx, status); err != nil {
		return errors.Join(errs, err)
	}
	ready, was := status.Ready, m.holder.Stored.Ready
	switch {
	case m.Status.Ready && was.Status != metav1.ConditionTrue:
		slog.Info("member is ready", "cluster", name, "version", status.KubernetesVersion)
	case !m.Status.Ready && was.Reason != ready.Reason:
		slog.Warn("member is not ready", "cluster", name, "reason", ready.Reason, "message", ready.Message)
	}
	metrics.MemberReady.WithLabelValues(name).Set(map[bool]float64{true: 1}[m.Status.Ready])
	return errs
}

func (f *Fleet) reportClashes(ctx context.Context, name string) error {
	f.mu.Lock()
	kinds := f.registeredKinds(name)
	var losers []*Registration
	for _, kind := range kinds[min(1, len(kinds)):] {
		losers = append(losers, f.registrations[name][kind])
	}
	f.mu.Unlock()

	var errs error
	for _, loser := range losers {
		message := fmt.Sprintf("an older %s has the name %s; delete one of the two", kinds[0], name)
		errs = errors.Join(errs, loser.Report(ctx, MemberStatus{Ready: readyCondition(loser.Stored.Ready, false, muster.ReasonNameClash, message)}))
	}
	return errs
}

// statusOf is a member's status. What a silent member cannot say stays as it was stored.
func statusOf(m *Member, credential *cluster.Credential) MemberStatus {
	stored := m.holder.Stored
	status := MemberStatus{Facts: stored.Facts}
	status.LastSeen, status.Credential = nil, credential
	if silence := m.Status.Silence; silence == nil {
		status.Ready = readyCondition(stored.Ready, true, "ClusterReady", "it answers, and accepts the hub's credential")
	} else {
		silence = explainExpiry(m.Name, silence, credential)
		status.Ready = readyCondition(stored.Ready, false, silence.Reason, silence.Message)
		if !m.LastSeen.IsZero() {
			status.LastSeen = &metav1.Time{Time: m.LastSeen}
		}
	}
	status.PodsReadable = podsReadable(stored.PodsReadable, m.Status.Forbidden)
	if m.Status.Types != nil {
		status.KubernetesVersion, status.APIEnablements = m.Status.Version, enablements(m.Status.Types)
		status.Undiscovered = nil
		for _, failed := range m.Status.Undiscovered {
			status.Undiscovered = append(status.Undiscovered, failed.String())
		}
	}
	if capacity := m.Status.Capacity; capacity != nil {
		status.Nodes, status.Resources = &capacity.Nodes, &capacity.Resources
	}
	if names, known := m.Link.Unclaimed(); known && len(names) == 0 {
		status.Unclaimed = nil
	} else if known {
		const examples = 20
		status.Unclaimed = &cluster.Unclaimed{Count: int32(len(names)), Examples: names[:min(len(names), examples)]}
	}
	return status
}

func readyCondition(stored metav1.Condition, ready bool, reason, message string) metav1.Condition {
	condition := metav1.Condition{
		Type: cluster.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message,
		LastTransitionTime: stored.LastTransitionTime,
	}
	if ready {
		condition.Status = metav1.ConditionTrue
	}
	if condition.Status != stored.Status {
		condition.LastTransitionTime = metav1.Now().Rfc3339Copy()
	}
	return condition
}

// podsReadable keeps the stored condition until the reads have been tried.
func podsReadable(stored *metav1.Condition, forbidden []string) *metav1.Condition {
	if forbidden == nil {
		return stored
	}
	if len(forbidden) == 0 {
		return nil
	}
	effect := "copies that run pods read Unknown where they would read Healthy"
	if slices.Equal(forbidden, []string{"events"}) {
		effect = "causes are plainer"
	}
	condition := &metav1.Condition{
		Type: cluster.ConditionPodsReadable, Status: metav1.ConditionFalse, Reason: "Forbidden", LastTransitionTime: metav1.Now().Rfc3339Copy(),
		Message: fmt.Sprintf("the hub's credential may not list %s there, so %s; grant it list and watch",
			strings.Join(forbidden, " or "), effect),
	}
	if stored != nil {
		condition.LastTransitionTime = stored.LastTransitionTime
	}
	return condition
}

func enablements(types kube.Types) []cluster.APIEnablement {
	var groups []cluster.APIEnablement
	for _, served := range types.Sorted() {
		if version := served.GroupVersion().String(); len(groups) == 0 || groups[len(groups)-1].GroupVersion != version {
			groups = append(groups, cluster.APIEnablement{GroupVersion: version})
		}
		last := &groups[len(groups)-1]
		last.Resources = append(last.Resources, cluster.APIResource{Name: served.Plural, Kind: served.Kind})
	}
	return groups
}
