package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/engine/metrics"
	"muster.dev/muster/internal/engine/notifier"
	"muster.dev/muster/internal/kube/mirror"
)

// workers bounds the engine's requests to the hub. None of them ever waits for a member.
const workers = 8

// Options configure an engine.
type Options struct {
	// Dialects returns new ones for each term of leadership. They are asked in order whether a kind is theirs.
	Dialects func() []dialect.Dialect
	// Rules are those that do not come from the hub.
	Rules *kinds.Rules
	// Default fills in a built-in object as the hub does.
	Default func(*unstructured.Unstructured) error
	// Identity is what a new hub is to call itself. Empty, it picks a random name.
	Identity string
	// SilenceAfter is the longest that a member can stop answering before its copies read Unknown.
	SilenceAfter time.Duration
	// Limits are enforced by admission, which asks the Previewer.
	Limits Limits
	// CopyMetrics is the most copies that get metrics of their own. With zero none does.
	CopyMetrics int
	// ExecPlugins are the programs that may be run for a member's token.
	ExecPlugins fleet.ExecPlugins
	// Alone is true when no other engine can be running, so that there is no lease to wait for.
	Alone bool
	// RevisionHistory has the hub keep ReplicaSets and ControllerRevisions, except where a namespace's label says otherwise.
	RevisionHistory bool
	// Previewer, unless nil, is kept able to answer for as long as Run runs.
	Previewer *Previewer
	// Agents, unless nil, receives the agents of Pull members for one term of leadership.
	Agents func(term context.Context, clients hubcache.Clients) fleet.AgentDialer
}

// engine is one term of leadership.
type engine struct {
	Options
	dialects     []dialect.Dialect
	hub          *hubcache.Hub
	fleet        *fleet.Fleet
	bindings     bindings
	namespaces   *mirror.Mirror[corev1.Namespace]
	settings     *mirror.Mirror[corev1.ConfigMap]
	dependencies dependencies
	rollouts     rollouts
	events       record.EventRecorder

	// editedNamespaces has the names of those whose labels or annotations have been seen to change.
	editedNamespaces sync.Map
	revisionHistory  revisionHistory

	queue    priorityqueue.PriorityQueue[workload.Key]
	records  sync.Map // workload.Key to *memo
	backlog  *backlog
	fairness fairness
	load     load
	queued   atomic.Int64
	started  atomic.Bool
}

// newEngine returns one that has yet to read the hub. It writes nothing until it has workers.
func newEngine(ctx context.Context, clients hubcache.Clients, options Options, behind *backlog) *engine {
	e := &engine{Options: options, dialects: options.Dialects(), backlog: behind}
	e.queue = priorityqueue.New("", func(o *priorityqueue.Opts[workload.Key]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[workload.Key](10*time.Millisecond, 10*time.Second)
	})
	context.AfterFunc(ctx, e.queue.ShutDown)
	e.fleet = fleet.New(clients, member.Options{Hub: options.Identity, SilenceAfter: options.SilenceAfter, Host: e}, e.memberChanged)
	return e
}

// lead runs the engine until ctx ends. It calls ready once it has read the hub.
func lead(ctx context.Context, clients hubcache.Clients, options Options, lease *reportingLease, ready func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := newEngine(ctx, clients, options, lease.backlog)
	e.events = newRecorder(ctx, clients)
	lease.whyFull.Store(new(func() string { return options.Limits.whyFull(&e.load) }))
	e.fleet.UsePlugins(options.ExecPlugins)
	if options.Agents != nil {
		e.fleet.UseAgents(options.Agents(ctx, clients))
	}
	if err := e.watchHub(ctx, clients); err != nil {
		return err
	}
	if err := e.watchRevisionHistory(ctx); err != nil {
		return err
	}

	e.started.Store(true)
	e.announceSuspension()
	var running sync.WaitGroup
	running.Go(func() { e.fleet.Run(ctx) })
	running.Go(func() { e.keepCount(ctx) })
	for _, d := range e.dialects {
		running.Go(func() { d.Run(ctx) })
	}
	// The members connect meanwhile, so that an edit goes out as soon as the hub says that it is ready.
	e.hub.WaitForObjects(ctx)
	running.Go(func() { lease.confirm(ctx, e.hub) })
	for range workers {
		running.Go(func() { e.work(ctx) })
	}
	running.Go(func() {
		notifier.Run(ctx, notifier.Host{Clients: clients, Identity: options.Identity, Facts: e.notificationFacts})
	})
	if options.CopyMetrics > 0 {
		metrics.Copies.Use(e.copyFacts)
		defer metrics.Copies.Use(nil)
	}
	if options.Previewer != nil {
		options.Previewer.use(e)
		defer options.Previewer.use(nil)
	}
	ready()
	running.Wait()
	metrics.Workloads.Reset()
	metrics.RetainedCopies.Reset()
	metrics.MemberReady.Reset()
	metrics.CredentialExpiry.Reset()
	metrics.RenewalFailing.Reset()
	metrics.QueueDepth.Reset()
	metrics.Suspended.Set(0)
	return nil
}

// watchHub reads all that decisions rest on. No workload is looked at before that: half a fleet would move replicas.
func (e *engine) watchHub(ctx context.Context, clients hubcache.Clients) (err error) {
	e.hub, err = hubcache.Open(ctx, clients, hubcache.Options{Rules: e.Rules, ObjectChanged: e.objectChanged, KindChanged: e.kindChanged})
	if err != nil {
		return err
	}
	e.bindings.watch(e.hub, e.bindingChanged)
	e.rollouts.watch(e.hub, e.wakeWhere)
	hubcache.StartMirror(e.hub, &e.namespaces, mirror.Options[corev1.Namespace]{Resource: namespaceType.Resource(), Changed: e.namespaceChanged})
	hubcache.StartMirror(e.hub, &e.settings, mirror.Options[corev1.ConfigMap]{
		Resource:      corev1.SchemeGroupVersion.WithResource("configmaps"),
		Namespaces:    []string{muster.SystemNamespace},
		FieldSelector: "metadata.name=" + muster.HubConfigMap,
		Changed:       e.settingsChanged,
	})
	for _, d := range e.dialects {
		d.StartWatches(dialect.Host{Hub: e.hub, Fleet: e.fleet, Wake: e.wakeAll, Binding: e.bindings.of, NamespacesChanged: e.followNamespaces})
	}
	return e.hub.WaitForSync(ctx)
}

func (e *engine) dialectOf(kind schema.GroupKind) dialect.Dialect {
	return dialect.Owner(e.dialects, kind)
}

func (e *engine) settingsChanged(change mirror.Change[corev1.ConfigMap]) {
	if change.Old != nil && change.New != nil && change.Old.Data[hubcache.ResumedKey] != change.New.Data[hubcache.ResumedKey] {
		members := e.fleet.Snapshot()
		for _, c := range members.Clusters {
			members.Member(c.Name).Link.ForgetConflicts()
		}
	}
	if e.started.Load() {
		e.announceSuspension()
	}
	e.wakeWhere(func(*interest) bool { return true })
	e.followNamespaces()
}

func (e *engine) announceSuspension() {
	if e.Suspended() {
		metrics.Suspended.Set(1)
		slog.Warn(decide.HubSuspended + "; `muster plan` shows what it would change, and `muster resume` lets it go on")
	} else {
		metrics.Suspended.Set(0)
	}
}

func (e *engine) fillDefaults(object *unstructured.Unstructured) error {
	if custom, err := e.hub.DefaultCustom(object); custom {
		return err
	}
	return e.Default(object)
}

// keepCount measures the backlog, which widens the coalescing of status writes.
func (e *engine) keepCount(ctx context.Context) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		waiting, writes, snapshot := e.queue.Len(), 0, e.fleet.Snapshot()
		for _, c := range snapshot.Clusters {
			writes += snapshot.Member(c.Name).Link.Backlog()
		}
		e.queued.Store(int64(waiting + writes))
		metrics.QueueDepth.WithLabelValues("workloads").Set(float64(waiting))
		metrics.QueueDepth.WithLabelValues("members").Set(float64(writes))
	}
}
