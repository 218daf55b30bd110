package view

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// listTimeouts is how many timeouts a cluster that has just answered gets for its lists, which may be long.
const listTimeouts = 6

// contextState is what one context showed at one time.
type contextState struct {
	Cluster
	isHub bool
	// silence is set when the cluster does not answer. The rest is then as last seen.
	silence *workload.Silence
	// types are the query's types as this cluster serves them, by the name that asked for them.
	types      map[string]schema.GroupVersionKind
	unreadable map[schema.GroupKind]*workload.Silence
	copies     map[workload.Key]*judgedObject
	causesErr  error
	// podsReadAt is the time up to which every copy's pods have been read.
	podsReadAt time.Time
}

func (s *contextState) silenceOn(kind schema.GroupKind) *workload.Silence {
	if s.silence != nil {
		return s.silence
	}
	return s.unreadable[kind]
}

// contextWatch watches one context.
type contextWatch struct {
	Contexts
	name  string
	query Query

	*session
	typed     kubernetes.Interface
	kinds     map[schema.GroupVersionKind]*kinds.Kind
	diagnoses diagnoses
	// last is the last good state, read at heardAt.
	last    contextState
	heardAt time.Time
}

// run reports at least once, and then until ctx ends.
func (w *contextWatch) run(ctx context.Context, report func(*contextState)) {
	w.last.Cluster = Cluster{Name: w.name, Kind: "Context"}
	if err := w.connect(); err != nil {
		report(w.silent("BadKubeconfig", err.Error()))
		return
	}
	for {
		seen, err := w.read(ctx)
		if err == nil {
			w.last, w.heardAt = *seen, time.Now()
		} else {
			failure := Explain(err)
			seen = w.silent(failure.Reason, w.host+" "+failure.Message)
		}
		report(seen)
		if seen.isHub || !w.changed.next(ctx) {
			return
		}
	}
}

func (w *contextWatch) connect() error {
	config, err := w.Configs[w.name]()
	if err != nil {
		return err
	}
	if w.session, err = newSession(config, w.Timeout); err != nil {
		return err
	}
	w.last.Endpoint, w.kinds = w.host, map[schema.GroupVersionKind]*kinds.Kind{}
	timed := rest.CopyConfig(w.config)
	timed.Wrap(w.diagnoses.clock.Wrap)
	w.typed, err = kubernetes.NewForConfig(timed)
	return err
}

func (w *contextWatch) silent(reason, message string) *contextState {
	seen := w.last
	seen.silence = &workload.Silence{Reason: reason, Message: message, LastSeen: w.heardAt}
	seen.Ready, seen.Reason, seen.Message, seen.LastSeen = metav1.ConditionFalse, reason, message, lastSeen(seen.silence)
	return &seen
}

// read reads the cluster once. Mirrors that it starts live as long as ctx.
func (w *contextWatch) read(ctx context.Context) (*contextState, error) {
	short, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	version, err := w.discovery.ServerVersionWithContext(short)
	if err != nil {
		return nil, err
	}
	seen := &contextState{Cluster: w.last.Cluster}
	seen.Ready, seen.Version = metav1.ConditionTrue, version.GitVersion
	if seen.isHub = !w.Chosen && w.heardAt.IsZero() && w.isHub(short); seen.isHub || w.query.Parts == Clusters {
		return seen, nil
	}

	long, cancel := context.WithTimeout(ctx, listTimeouts*w.Timeout)
	defer cancel()
	if w.query.Parts&Types != 0 {
		if seen.serves, seen.undiscovered, err = w.served(long); err != nil {
			return nil, err
		}
	}
	mappings, err := w.resolveTypes(long)
	if err != nil {
		return nil, err
	}
	seen.types = map[string]schema.GroupVersionKind{}
	for name, mapping := range mappings {
		seen.types[name] = mapping.GroupVersionKind
	}
	if w.query.Parts&Workloads == 0 {
		return seen, nil
	}
	return seen, w.readCopies(long, seen, w.watchTypes(ctx, mappings))
}

// isHub reports whether an engine has run here and nothing else can. A host cluster with nodes has workloads of its own.
func (w *contextWatch) isHub(ctx context.Context) bool {
	if _, err := w.engineLease(ctx); err != nil {
		return false
	}
	nodes, err := w.client.Resource(corev1.SchemeGroupVersion.WithResource("nodes"), "").List(ctx, metav1.ListOptions{Limit: 1})
	return err != nil || len(nodes.Items) == 0
}

func (w *contextWatch) served(ctx context.Context) (served []cluster.APIEnablement, undiscovered []string, err error) {
	w.rediscover(ctx)
	_, lists, err := w.discovery.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, nil, err
	}
	for groupVersion := range failed {
		undiscovered = append(undiscovered, groupVersion.String())
	}
	served = make([]cluster.APIEnablement, len(lists))
	for i, list := range lists {
		served[i].GroupVersion = list.GroupVersion
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				served[i].Resources = append(served[i].Resources, cluster.APIResource{Name: resource.Name, Kind: resource.Kind})
			}
		}
	}
	return served, undiscovered, nil
}

// resolveTypes finds those of the query's types that the cluster serves, or else of the default ones.
func (w *contextWatch) resolveTypes(ctx context.Context) (map[string]*meta.RESTMapping, error) {
	mappings := map[string]*meta.RESTMapping{}
	var failure error
	add := func(name string, mapping *meta.RESTMapping, err error) {
		if err == nil {
			mappings[name] = mapping
		} else if !meta.IsNoMatchError(err) {
			failure = err
		}
	}
	for _, target := range w.query.Targets {
		mapping, err := w.resolve(ctx, target.Type)
		add(target.Type, mapping, err)
	}
	if len(w.query.Targets) == 0 {
		for _, kind := range defaultKinds {
			mapping, err := w.mapping(ctx, kind.WithVersion(""))
			add(kind.String(), mapping, err)
		}
	}
	return mappings, failure
}
