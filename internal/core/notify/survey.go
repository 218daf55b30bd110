package notify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

const namesPerAlert = 5

// Facts are what the engine knows at one moment.
type Facts struct {
	Now time.Time
	// Bindings are those in the policy's reach.
	Bindings []*work.ResourceBinding
	// Checked reports whether this leader has compared a binding with the members. Until then it may tell of the past.
	Checked func(workload.Key) bool
	// Object returns a hub object's metadata, which is empty if the object is unknown.
	Object func(workload.Key) metav1.Object
	// Member says how a cluster stands in the fleet.
	Member func(name string) (joined, ready bool)
	// Stale is true while the engine's view of the hub may be out of date. No alert ends then.
	Stale bool
}

// key identifies an alert. A workload's bad states share one, so that a worse one replaces it and one recovery ends it.
type key struct {
	workload workload.Key
	member   string
	event    muster.Event
	revision int64
	stage    string
}

func keyOf(a *muster.Alert) key {
	k := key{member: a.Member, revision: a.Revision, stage: a.Stage}
	if w := a.Workload; w != nil {
		k.workload = workload.Key{GroupKind: schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind(), Namespace: w.Namespace, Name: w.Name}
	}
	if !isState(a.Event) {
		k.event = a.Event
	}
	return k
}

// survey is what is wrong now, as far as a policy cares.
type survey struct {
	Facts
	policy *Policy
	found  map[key]muster.Alert
	// bindings are those of the selected workloads that have an alert or may need one.
	bindings map[workload.Key]*work.ResourceBinding
	// awaited has the members whose copies may be Unknown, whatever found says.
	awaited map[string]bool
}

func newSurvey(p *Policy, tracked []muster.TrackedAlert, facts Facts) *survey {
	s := &survey{
		Facts: facts, policy: p,
		found: map[key]muster.Alert{}, bindings: map[workload.Key]*work.ResourceBinding{}, awaited: map[string]bool{},
	}
	names := map[string]bool{}
	for _, t := range tracked {
		if t.Workload != nil {
			names[t.Workload.Name] = true
		}
	}
	for _, b := range facts.Bindings {
		rolling := b.Spec.Rollout != nil && b.Spec.Rollout.Phase != work.RolloutComplete
		if (isBad(b.Status.State) || rolling || len(b.Spec.Retained) > 0 || names[b.Spec.Resource.Name]) && p.selects(b, facts.Object) {
			s.look(b)
		}
	}
	return s
}

func isBad(state muster.State) bool { return isState(muster.Event(state)) }

func (s *survey) look(b *work.ResourceBinding) {
	key := workload.KeyOfBinding(b)
	s.bindings[key] = b
	checked, silent := s.Checked(key), false
	var troubled []*work.ClusterStatus
	for i := range b.Status.AggregatedStatus {
		switch entry := &b.Status.AggregatedStatus[i]; {
		case s.isSilent(entry):
			silent, s.awaited[entry.ClusterName] = true, true
			if checked && entry.Reason != workload.ReasonConnecting {
				s.addMember(entry)
			}
		case isBad(entry.State):
			troubled = append(troubled, entry)
		}
	}
	if !checked {
		return
	}
	for _, alert := range []*muster.Alert{s.stateAlert(b, troubled, silent), rolloutAlert(b.Spec.Rollout), retainedAlert(b.Spec.Retained)} {
		if alert != nil && s.policy.tracks(alert.Event) {
			ref := b.Spec.Resource
			alert.Workload = &muster.WorkloadReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: b.Namespace, Name: ref.Name}
			s.found[keyOf(alert)] = *alert
		}
	}
}

// memberReasons are those for Unknown that lie with the member. A binding keeps one for a moment after the member is back.
var memberReasons = []string{
	workload.ReasonConnecting, "NoAnswer", "ConnectionRefused", "Unreachable", "ServerUnhealthy", "CertificateInvalid", "Unauthorized",
	"Forbidden", "EndpointInvalid", "SecretMissing", "SecretInvalid", "PullUnsupported", "WatchFailed", "DiscoveryFailed", "PodsUnreadable",
	"ExecPluginFailed", "ExecPluginNotAllowed",
}

func (s *survey) isSilent(entry *work.ClusterStatus) bool {
	if entry.State != muster.Unknown {
		return false
	}
	joined, ready := s.Member(entry.ClusterName)
	return joined && !ready || entry.LastSeen != nil || slices.Contains(memberReasons, entry.Reason)
}

// addMember makes one alert of all the copies in a silent member.
func (s *survey) addMember(entry *work.ClusterStatus) {
	alert := muster.Alert{Event: muster.EventUnknown, Member: entry.ClusterName, Reason: entry.Reason, Message: entry.Message}
	if entry.Since != nil {
		alert.Since = *entry.Since
	}
	if known, found := s.found[keyOf(&alert)]; s.policy.tracks(alert.Event) && (!found || alert.Since.Before(&known.Since)) {
		s.found[keyOf(&alert)] = alert
	}
}

// stateAlert tells the worst of a workload's own trouble that the policy cares for. What a silent member explains is not its own.
func (s *survey) stateAlert(b *work.ResourceBinding, troubled []*work.ClusterStatus, silent bool) *muster.Alert {
	for _, state := range []muster.State{muster.Degraded, muster.Missing, muster.Unknown} {
		alert, first := &muster.Alert{Event: muster.Event(state)}, true
		// The workload's own time also covers trouble that has moved from one cluster to the next.
		whole := b.Status.State == state && (state == muster.Degraded || !silent)
		var clusters []string
		for _, entry := range troubled {
			if entry.State != state {
				continue
			}
			if since := cmp.Or(entry.Since, &metav1.Time{}); first || since.Before(&alert.Since) {
				alert.Reason, alert.Message, alert.Since = entry.Reason, entry.ClusterName+": "+cmp.Or(entry.Message, entry.Reason), *since
			}
			clusters, first = append(clusters, entry.ClusterName), false
		}
		if whole && (first || state != muster.Unknown) {
			alert.Reason, alert.Message, alert.Since = b.Status.Reason, b.Status.Message, *cmp.Or(b.Status.Since, &metav1.Time{})
		}
		if (whole || !first) && s.policy.tracks(alert.Event) {
			return in(alert, clusters)
		}
	}
	return nil
}

func rolloutAlert(r *work.Rollout) *muster.Alert {
	if r == nil {
		return nil
	}
	// A revision that a user has undone has failed in no cluster.
	if failure := r.Failure; r.Phase.Failed() && failure != nil && failure.Reason != "Undone" {
		alert := &muster.Alert{
			Event: muster.EventRolloutFailed, Revision: r.Number, Stage: failure.Stage, Reason: failure.Reason,
			Message: fmt.Sprintf("revision %d is %s: %s", r.Number, r.Phase, cmp.Or(failure.Message, failure.Reason)),
		}
		if failure.Cluster != "" {
			alert.Clusters = []string{failure.Cluster}
		}
		return alert
	}
	if stage := r.Current(); r.Phase == work.RolloutProgressing && stage != nil && stage.State == work.StageAwaitingApproval {
		return in(&muster.Alert{
			Event: muster.EventRolloutAwaitingApproval, Revision: r.Number, Stage: stage.Name, Reason: string(stage.State),
			Message: fmt.Sprintf("revision %d waits before the stage %s; `muster rollout approve` lets it in", r.Number, stage.Name),
		}, stage.Clusters)
	}
	return nil
}

func retainedAlert(retained []work.RetainedCopy) *muster.Alert {
	if len(retained) == 0 {
		return nil
	}
	clusters := make([]string, len(retained))
	for i, c := range retained {
		clusters[i] = c.Cluster
	}
	first := retained[0]
	return in(&muster.Alert{
		Event: muster.EventCopyRetained, Reason: first.Reason, Message: first.Cluster + ": " + first.Message + "; `muster prune` deletes it",
	}, clusters)
}

func in(alert *muster.Alert, clusters []string) *muster.Alert {
	alert.Clusters = clusters[:min(len(clusters), namesPerAlert)]
	alert.More = int32(len(clusters) - len(alert.Clusters))
	return alert
}

// ending is how an alert is over.
type ending struct {
	event muster.Event
	why   string
}

// endOf returns nil while an alert that was not found may still hold. Only evidence ends one with a recovery.
func (s *survey) endOf(alert *muster.Alert) *ending {
	closed := func(why string) *ending { return &ending{muster.EventClosed, why} }
	key := keyOf(alert)
	b := s.bindings[key.workload]
	switch {
	case s.Stale:
		return nil
	case !s.policy.tracks(alert.Event):
		return closed("the policy no longer asks for it")
	case alert.Member != "":
		joined, ready := s.Member(alert.Member)
		if !joined {
			return closed("it has left the fleet")
		} else if ready && !s.awaited[alert.Member] {
			return &ending{muster.EventRecovered, "it answers again"}
		}
		return nil
	case alert.Workload != nil && b == nil:
		return closed("it is gone, or no longer selected")
	case alert.Workload != nil && !s.Checked(key.workload):
		return nil
	case !isState(alert.Event):
		return closed("it no longer applies")
	case b.Status.State == muster.Suspended:
		return closed("it is Suspended")
	case b.Status.State == muster.Healthy && s.allAnswer(b):
		return &ending{muster.EventRecovered, "Healthy in every cluster"}
	}
	return nil
}

// allAnswer covers the moment between a member's falling silent and the binding's saying so.
func (s *survey) allAnswer(b *work.ResourceBinding) bool {
	return !slices.ContainsFunc(b.Status.AggregatedStatus, func(entry work.ClusterStatus) bool {
		_, ready := s.Member(entry.ClusterName)
		return !ready && !entry.Finished
	})
}
