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

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// listPatience is how many timeouts a cluster that has just answered gets for its lists, which may be long.
const listPatience = 6

// sighting is what one context showed at one time.
type sighting struct {
	Cluster
	isHub bool
	// silence is set when the cluster does not answer. The rest is then as last seen.
	silence *workload.Silence
	// types are the query's types as this cluster serves them, by the name that asked for them.
	types      map[string]schema.GroupVersionKind
	unreadable map[schema.GroupKind]*workload.Silence
	copies     map[workload.Key]*sighted
	causesErr  error
}

func (s *sighting) silenceOn(kind schema.GroupKind) *workload.Silence {
	if s.silence != nil {
		return s.silence
	}
	return s.unreadable[kind]
}

// lookout follows one context.
type lookout struct {
	Contexts
	name  string
	query Query

	*session
	typed     kubernetes.Interface
	kinds     map[schema.GroupVersionKind]*kinds.Kind
	diagnosis diagnosis
	// last is the last good sighting, made at heardAt.
	last    sighting
	heardAt time.Time
}

// run reports at least once, and then until ctx ends.
func (l *lookout) run(ctx context.Context, report func(*sighting)) {
	l.last.Cluster = Cluster{Name: l.name, Kind: "Context"}
	if err := l.connect(); err != nil {
		report(l.silent("BadKubeconfig", err.Error()))
		return
	}
	for {
		seen, err := l.look(ctx)
		if err == nil {
			l.last, l.heardAt = *seen, time.Now()
		} else {
			failure := Explain(err)
			seen = l.silent(failure.Reason, l.host+" "+failure.Message)
		}
		report(seen)
		if seen.isHub || !l.changed.next(ctx) {
			return
		}
	}
}

func (l *lookout) connect() error {
	config, err := l.Configs[l.name]()
	if err != nil {
		return err
	}
	if l.session, err = newSession(config, l.Timeout); err != nil {
		return err
	}
	l.last.Endpoint, l.kinds = l.host, map[schema.GroupVersionKind]*kinds.Kind{}
	l.typed, err = kubernetes.NewForConfig(l.config)
	return err
}

func (l *lookout) silent(reason, message string) *sighting {
	seen := l.last
	seen.silence = &workload.Silence{Reason: reason, Message: message, LastSeen: l.heardAt}
	seen.Ready, seen.Reason, seen.Message, seen.LastSeen = metav1.ConditionFalse, reason, message, lastSeen(seen.silence)
	return &seen
}

// look reads the cluster once. Mirrors that it starts live as long as ctx.
func (l *lookout) look(ctx context.Context) (*sighting, error) {
	short, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	version, err := l.discovery.ServerVersionWithContext(short)
	if err != nil {
		return nil, err
	}
	seen := &sighting{Cluster: l.last.Cluster}
	seen.Ready, seen.Version = metav1.ConditionTrue, version.GitVersion
	if seen.isHub = !l.Chosen && l.heardAt.IsZero() && l.isHub(short); seen.isHub || l.query.Parts == Clusters {
		return seen, nil
	}

	long, cancel := context.WithTimeout(ctx, listPatience*l.Timeout)
	defer cancel()
	if l.query.Parts&Types != 0 {
		if seen.serves, err = l.served(long); err != nil {
			return nil, err
		}
	}
	mappings, err := l.resolveTypes(long)
	if err != nil {
		return nil, err
	}
	seen.types = map[string]schema.GroupVersionKind{}
	for name, mapping := range mappings {
		seen.types[name] = mapping.GroupVersionKind
	}
	if l.query.Parts&Workloads == 0 {
		return seen, nil
	}
	return seen, l.readCopies(long, seen, l.followTypes(ctx, mappings))
}

// isHub reports whether an engine has run here and nothing else can. A host cluster with nodes has workloads of its own.
func (l *lookout) isHub(ctx context.Context) bool {
	if _, err := l.engineLease(ctx); err != nil {
		return false
	}
	nodes, err := l.client.Resource(corev1.SchemeGroupVersion.WithResource("nodes"), "").List(ctx, metav1.ListOptions{Limit: 1})
	return err != nil || len(nodes.Items) == 0
}

func (l *lookout) served(ctx context.Context) ([]cluster.APIEnablement, error) {
	l.rediscover(ctx)
	_, lists, err := l.discovery.ServerGroupsAndResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	served := make([]cluster.APIEnablement, len(lists))
	for i, list := range lists {
		served[i].GroupVersion = list.GroupVersion
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				served[i].Resources = append(served[i].Resources, cluster.APIResource{Name: resource.Name, Kind: resource.Kind})
			}
		}
	}
	return served, nil
}

// resolveTypes finds those of the query's types that the cluster serves, or else of the default ones.
func (l *lookout) resolveTypes(ctx context.Context) (map[string]*meta.RESTMapping, error) {
	mappings := map[string]*meta.RESTMapping{}
	var failure error
	add := func(name string, mapping *meta.RESTMapping, err error) {
		if err == nil {
			mappings[name] = mapping
		} else if !meta.IsNoMatchError(err) {
			failure = err
		}
	}
	for _, target := range l.query.Targets {
		mapping, err := l.resolve(ctx, target.Type)
		add(target.Type, mapping, err)
	}
	if len(l.query.Targets) == 0 {
		for _, kind := range defaultKinds {
			mapping, err := l.mapping(ctx, kind.WithVersion(""))
			add(kind.String(), mapping, err)
		}
	}
	return mappings, failure
}
