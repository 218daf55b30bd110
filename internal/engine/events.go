package engine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/hubcache"
)

func newRecorder(ctx context.Context, clients hubcache.Clients) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: clients.Typed.CoreV1().Events("")})
	return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "muster"})
}

func isBad(state muster.State) bool { return state != "" && state.WorseThan(muster.Progressing) }

// announce emits an event on the user's object when its state turns bad or recovers, or a copy is retained, and for nothing routine.
func (e *engine) announce(s snapshot, written *work.ResourceBinding) {
	for _, retained := range written.Spec.Retained {
		if s.stored.Spec.RetainedIn(retained.Cluster) == nil {
			e.event(written, corev1.EventTypeWarning, "CopyRetained", retained.Cluster+": "+retained.Message+"; `muster prune` deletes it")
		}
	}
	m, verdict := s.memo, written.Status.Verdict
	switch {
	case isBad(verdict.State) && (!m.alarmed || verdict.State != m.state && isBad(m.state)):
		m.alarmed = true
		e.event(written, corev1.EventTypeWarning, verdict.Reason, string(verdict.State)+": "+verdict.Message)
	case verdict.State == muster.Healthy && m.alarmed:
		m.alarmed = false
		e.event(written, corev1.EventTypeNormal, "Recovered", "Healthy in every cluster")
	}
	m.show(written, &e.load)
}

func (e *engine) event(b *work.ResourceBinding, severity, reason, message string) {
	ref := b.Spec.Resource
	about := &corev1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, UID: ref.UID}
	e.events.Event(about, severity, reason, message)
}
