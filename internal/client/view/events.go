package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/kube"
)

// eventsKept is the most events that are returned for one workload.
const eventsKept = 20

// Event is something that was reported about a workload.
type Event struct {
	// Cluster is empty for an event on the hub.
	Cluster string    `json:"cluster,omitempty"`
	Type    string    `json:"type"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int32     `json:"count"`
	Time    time.Time `json:"time"`
}

// Events implements Fleet.
func (h Hub) Events(ctx context.Context, w *Workload) ([]Event, error) {
	events, err := readEvents(ctx, h.Config, h.Timeout, w, "")
	return latest(events), err
}

// Events implements Fleet.
func (c Contexts) Events(ctx context.Context, w *Workload) ([]Event, error) {
	lists, errs := forEachContext(c, func(name string, config *rest.Config) ([]Event, error) {
		if !w.isIn(name) {
			return nil, nil
		}
		return readEvents(ctx, config, c.Timeout, w, name)
	})
	return latest(slices.Concat(lists...)), errors.Join(errs...)
}

func (w *Workload) isIn(cluster string) bool {
	return slices.ContainsFunc(w.Copies, func(c Copy) bool { return c.Cluster == cluster })
}

func readEvents(ctx context.Context, config *rest.Config, timeout time.Duration, w *Workload, cluster string) ([]Event, error) {
	// The events of a cluster-scoped object are kept in the default namespace.
	in := scope{
		resource: corev1.SchemeGroupVersion.WithResource("events"), namespace: cmp.Or(w.Namespace, metav1.NamespaceDefault),
		fields: fields.Set{"involvedObject.kind": w.Kind, "involvedObject.name": w.Name}.String(),
	}
	page, err := listOnce(ctx, config, timeout, in, 0)
	if err != nil {
		return nil, fmt.Errorf("%s %w", cmp.Or(cluster, "the hub"), Explain(err))
	}
	group := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).Group
	var events []Event
	for _, item := range page.Items {
		e, err := kube.Decode[corev1.Event](item, nil)
		if err != nil {
			return events, err
		}
		if e.InvolvedObject.GroupVersionKind().Group != group {
			continue
		}
		series := cmp.Or(e.Series, &corev1.EventSeries{})
		events = append(events, Event{
			Cluster: cluster, Type: e.Type, Reason: e.Reason, Message: e.Message, Count: max(series.Count, e.Count, 1),
			Time: cmp.Or(series.LastObservedTime.Time, e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time),
		})
	}
	return events, nil
}

func latest(events []Event) []Event {
	// Times are in whole seconds. Within one, a server lists the earlier event first.
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return events[:min(len(events), eventsKept)]
}
