package engine

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/metrics"
)

// This file shows the engine's memory to the notifier and to scrapes. Neither can hold it up.

func (e *engine) notificationFacts(namespace string) notify.Facts {
	members := e.fleet.Snapshot()
	facts := notify.Facts{
		Now: time.Now(), Checked: e.checked, Stale: e.hub.Stale() != nil,
		Object: func(key workload.Key) metav1.Object {
			if object := e.lastKnown(key); object != nil {
				return object
			}
			return &metav1.ObjectMeta{}
		},
		Member: func(name string) (joined, ready bool) {
			m := members.Member(name)
			return m != nil, m != nil && m.Status.Ready
		},
	}
	if namespace == "" {
		facts.Bindings = e.bindings.all()
	} else {
		facts.Bindings = e.bindings.namespaced.In(namespace)
	}
	return facts
}

func (e *engine) copyFacts() metrics.CopyFacts {
	members, stale := e.fleet.Snapshot(), e.hub.Stale() != nil
	return metrics.CopyFacts{
		Limit: e.CopyMetrics, Bindings: e.bindings.all(),
		Vouched: func(key workload.Key, entry *work.ClusterStatus) bool {
			m := members.Member(entry.ClusterName)
			return !stale && e.checked(key) && (entry.Finished || m != nil && m.Status.Ready)
		},
	}
}

// checked reports whether this leader has compared a workload's binding with its members.
func (e *engine) checked(key workload.Key) bool {
	m := e.memoOf(key)
	return m != nil && m.checked.Load()
}
