//go:build long

package nodes

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// sighting is a verdict on a copy, and when it was first seen.
type sighting struct {
	muster.Verdict
	at time.Time
}

// timeline is every verdict that a copy has had.
type timeline []sighting

func (l timeline) last() sighting {
	if len(l) == 0 {
		return sighting{}
	}
	return l[len(l)-1]
}

func (l timeline) String() string {
	var text strings.Builder
	for _, s := range l {
		fmt.Fprintf(&text, "  %4.0fs %s %s: %s\n", s.at.Sub(l[0].at).Seconds(), s.State, s.Reason, s.Message)
	}
	return text.String()
}

// copyName is a workload's name and a member's.
type copyName struct{ workload, cluster string }

// history holds the timelines of a namespace's copies. It comes from a watch, so that no verdict is too brief to count.
type history struct {
	mutex     sync.Mutex
	timelines map[copyName]timeline
}

func (f *fleet) record(t *testing.T, namespace string) *history {
	t.Helper()
	client, err := dynamic.NewForConfig(f.hub)
	succeed(t, err)
	h := &history{timelines: map[copyName]timeline{}}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, work.ResourceBindings, namespace, 0, nil, nil).Informer()
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: h.add, UpdateFunc: func(_, object any) { h.add(object) }})
	succeed(t, err)
	go informer.RunWithContext(t.Context())
	return h
}

func (h *history) add(object any) {
	var binding work.ResourceBinding
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &binding); err != nil {
		panic(err)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, entry := range binding.Status.AggregatedStatus {
		name := copyName{binding.Spec.Resource.Name, entry.ClusterName}
		if h.timelines[name].last().Verdict != entry.Verdict {
			h.timelines[name] = append(h.timelines[name], sighting{entry.Verdict, time.Now()})
		}
	}
}

func (h *history) of(workload, cluster string) timeline {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.timelines[copyName{workload, cluster}])
}
