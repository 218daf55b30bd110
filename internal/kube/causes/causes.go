// Package causes reads from a member what it takes to judge copies by their pods, in few requests and with no cache.
package causes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"muster.dev/muster/internal/core/cause"
)

// batch is the number of copies whose pods are in memory at once.
const batch = 500

// Reader reads from one member.
type Reader struct {
	Client kubernetes.Interface
	Clock  *Clock
	// PodsSince is a resource version of pods that what is read must not be older than. It may be empty.
	PodsSince string
	// NoNodes is true for a credential that is limited to namespaces.
	NoNodes bool
}

// Result is the outcome of the look at one copy.
type Result struct {
	cause.Finding
	// Err says why the copy's pods are unknown. The finding is then zero.
	Err error
	// EventsErr says why the cause may be plainer than it could be.
	EventsErr error
}

// Find returns a result for each subject, in their order.
func (r Reader) Find(ctx context.Context, subjects []cause.Subject) []Result {
	results := make([]Result, 0, len(subjects))
	for some := range slices.Chunk(subjects, batch) {
		l := &look{Reader: r, evidence: cause.NewEvidence()}
		results = append(results, l.run(ctx, some)...)
	}
	return results
}

// look fills the evidence for one batch.
type look struct {
	Reader
	mutex    sync.Mutex
	evidence *cause.Evidence
}

func (l *look) run(ctx context.Context, subjects []cause.Subject) []Result {
	unread := l.readPods(ctx, subjects)
	results := make([]Result, len(subjects))
	wanted := map[cause.EventQuery]bool{}
	for i, s := range subjects {
		if results[i].Err = unread[i]; unread[i] == nil {
			results[i].Finding = cause.Diagnose(s, l.evidence, l.Clock.Now())
		}
		for _, query := range results[i].Events {
			wanted[query] = true
		}
	}
	failed := read(ctx, "events", eventQueries(slices.Collect(maps.Keys(wanted))), l.events)
	for i, s := range subjects {
		if len(results[i].Events) > 0 {
			results[i].Finding, results[i].EventsErr = cause.Diagnose(s, l.evidence, l.Clock.Now()), failed[s.Object.GetNamespace()]
		}
	}
	return results
}

// readPods reads the subjects' pods, with the objects that stand between the two, and returns for each subject what failed.
func (l *look) readPods(ctx context.Context, subjects []cause.Subject) []error {
	var schedules []request
	for _, s := range subjects {
		for _, pod := range s.Ended {
			l.evidence.AddPod(pod)
		}
		if in := (request{namespace: s.Object.GetNamespace()}); cause.WantsJobs(s.Object) && !slices.Contains(schedules, in) {
			schedules = append(schedules, in)
		}
	}
	var jobQueries []query
	for _, in := range schedules {
		jobQueries = append(jobQueries, query{narrow: []request{in}})
	}
	noJobs := read(ctx, "Jobs", jobQueries, l.jobs)

	owners := slices.Clone(subjects)
	for _, s := range subjects {
		owners = append(owners, l.evidence.Runs(s)...)
	}
	noPods := read(ctx, "pods", labelQueries(owners), l.pods)
	withSets := slices.DeleteFunc(owners, func(s cause.Subject) bool { return !l.evidence.WantsReplicaSets(s) })
	noSets := read(ctx, "ReplicaSets", labelQueries(withSets), l.replicaSets)
	l.readNodes(ctx, subjects)

	failures := make([]error, len(subjects))
	for i, s := range subjects {
		switch namespace := s.Object.GetNamespace(); {
		case cause.WantsJobs(s.Object):
			failures[i] = cmp.Or(noJobs[namespace], noPods[namespace])
		case l.evidence.WantsReplicaSets(s):
			failures[i] = cmp.Or(noPods[namespace], noSets[namespace])
		case s.Pods != nil:
			failures[i] = noPods[namespace]
		}
	}
	return failures
}

// readNodes may fail without harm: a lost node also shows in the pods that it ran.
func (l *look) readNodes(ctx context.Context, subjects []cause.Subject) {
	asked := map[string]bool{}
	for _, s := range subjects {
		selector := cause.WantsNodes(s.Object)
		if selector == nil || l.NoNodes || asked[selector.String()] {
			continue
		}
		asked[selector.String()] = true
		if list, err := l.Client.CoreV1().Nodes().List(ctx, fromCache(selector.String())); err == nil {
			l.evidence.AddNodes(list.Items)
		}
	}
}

// read runs queries a few at a time, and returns by namespace what failed.
func read(ctx context.Context, what string, queries []query, list func(context.Context, request) error) map[string]error {
	const parallel = 4
	var group errgroup.Group
	group.SetLimit(parallel)
	var mutex sync.Mutex
	failed := map[string]error{}
	for _, q := range queries {
		group.Go(func() error {
			var wideErr error
			if q.wide != nil {
				wideErr = list(ctx, *q.wide)
			}
			for _, request := range q.narrow {
				err := wideErr
				// A credential may be good for some namespaces only.
				if q.wide == nil || apierrors.IsForbidden(wideErr) {
					err = list(ctx, request)
				}
				if err != nil {
					mutex.Lock()
					failed[request.namespace] = fmt.Errorf("listing %s: %w", what, err)
					mutex.Unlock()
				}
			}
			return nil
		})
	}
	_ = group.Wait() // no query returns an error
	return failed
}

// fromCache lets the API server answer from memory.
func fromCache(selector string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: selector, ResourceVersion: "0"}
}

func (l *look) pods(ctx context.Context, q request) error {
	options := fromCache(q.selector)
	if l.PodsSince != "" {
		options.ResourceVersion, options.ResourceVersionMatch = l.PodsSince, metav1.ResourceVersionMatchNotOlderThan
	}
	list, err := l.Client.CoreV1().Pods(q.namespace).List(ctx, options)
	if err == nil {
		l.add(func() { l.evidence.AddPods(list.Items) })
	}
	return err
}

func (l *look) replicaSets(ctx context.Context, q request) error {
	list, err := l.Client.AppsV1().ReplicaSets(q.namespace).List(ctx, fromCache(q.selector))
	if err == nil {
		l.add(func() { l.evidence.AddReplicaSets(list.Items) })
	}
	return err
}

func (l *look) jobs(ctx context.Context, q request) error {
	list, err := l.Client.BatchV1().Jobs(q.namespace).List(ctx, fromCache(q.selector))
	if err == nil {
		l.add(func() { l.evidence.AddJobs(list.Items) })
	}
	return err
}

// events come from etcd, since API servers keep no cache of them, so their number is bounded.
func (l *look) events(ctx context.Context, q request) error {
	const most = 5000
	list, err := l.Client.CoreV1().Events(q.namespace).List(ctx, metav1.ListOptions{FieldSelector: q.selector, Limit: most})
	if err == nil {
		l.add(func() { l.evidence.AddEvents(list.Items) })
	}
	return err
}

func (l *look) add(add func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	add()
}
