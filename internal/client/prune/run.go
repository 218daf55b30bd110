package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/kube"
)

const (
	pollInterval = 500 * time.Millisecond
	// eventDelay is how long the engine has to say that it left a copy in place, once the binding no longer names it.
	eventDelay = 2 * time.Second
	// sparedPatience is how long a copy that is in use is waited for, after the last other deletion that might free it.
	sparedPatience = 5 * time.Second
)

// Run asks for the copies' deletion, and waits until nothing more can be expected or ctx ends. It sets each one's outcome.
// With an error, it has asked for nothing.
func Run(ctx context.Context, hub view.Hub, copies []*Copy, progress func(string)) error {
	config := rest.CopyConfig(hub.Config)
	config.QPS, config.Timeout = -1, hub.Timeout
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	r := &run{hub: hub, progress: progress}
	if r.client, err = kube.NewClient(config, transport); err != nil {
		return err
	}
	if r.began, err = awaitEngine(ctx, hub, progress); err != nil {
		return fmt.Errorf("nothing was deleted: %w", err)
	}
	for _, c := range copies {
		c.Outcome, c.Detail = Refused, "its turn had not come, so nothing was asked"
		r.open = append(r.open, &task{Copy: c})
	}

	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for r.step(ctx); len(r.open) > 0; r.step(ctx) {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
	return nil
}

// awaitEngine waits until the engine has seen every change up to now, such as one that wants a copy again. It returns the hub's time.
func awaitEngine(ctx context.Context, hub view.Hub, progress func(string)) (time.Time, error) {
	progress("checking that the engine is up to date")
	for snapshot, err := range hub.Watch(ctx, view.Query{}) {
		switch {
		case err != nil:
			return time.Time{}, err
		case snapshot.Stale != "":
			return time.Time{}, errors.New(snapshot.Stale)
		case snapshot.Confirmed:
			return snapshot.Time, nil
		}
	}
	return time.Time{}, errors.New("the engine did not catch up with the hub in time")
}

type run struct {
	hub      view.Hub
	client   *kube.Client
	progress func(string)
	began    time.Time
	// open are the copies whose outcome may still change, and lastDone is when one last left them.
	open     []*task
	lastDone time.Time
}

// task is the work on one copy. Its outcome is always what would be true if the run ended now.
type task struct {
	*Copy
	asked, done bool
	// standing has held since then.
	standing standing
	since    time.Time
	// silent is true when its cluster was not answering at the last look at its binding.
	silent bool
	// said is its last line of progress.
	said string
}

// step looks once at each binding that has open copies.
func (r *run) step(ctx context.Context) {
	busy := map[string]bool{}
	for _, t := range r.open {
		busy[t.Cluster] = busy[t.Cluster] || !t.isContainer()
	}
	byWorkload, order := map[*view.Workload][]*task{}, []*view.Workload{}
	for _, t := range r.open {
		if t.isContainer() && busy[t.Cluster] {
			continue
		}
		if byWorkload[t.workload] == nil {
			order = append(order, t.workload)
		}
		byWorkload[t.workload] = append(byWorkload[t.workload], t)
	}
	for _, w := range order {
		if ctx.Err() == nil {
			r.advance(ctx, w, byWorkload[w])
		}
	}
	r.open = slices.DeleteFunc(r.open, func(t *task) bool { return t.done })
}

// advance reads a workload's binding afresh, and asks for those of its copies that have not been asked for.
func (r *run) advance(ctx context.Context, w *view.Workload, tasks []*task) {
	resource, _ := work.BindingsIn(w.Namespace)
	bindings := r.client.Resource(resource, w.Namespace)
	b, err := kube.Decode[work.ResourceBinding](bindings.Get(ctx, w.Binding()))
	if err != nil && !kube.IsAbsent(err, w.Binding()) {
		r.failed(ctx, tasks, fmt.Errorf("cannot read its binding: %w", err))
		return
	}
	var due, unnamedTasks []*task
	for _, t := range tasks {
		now, why := standingOf(b, t.Cluster)
		if now != t.standing || t.since.IsZero() {
			t.standing, t.since = now, time.Now()
		}
		if b != nil {
			entry := binding.Entry(b, t.Cluster)
			t.silent = entry != nil && entry.State == muster.Unknown
		}
		switch {
		case now == retained && !t.asked:
			due = append(due, t)
		case now == unnamed && t.asked && time.Since(t.since) >= eventDelay:
			unnamedTasks = append(unnamedTasks, t)
		default:
			r.noteState(t, why)
		}
	}
	if len(due) > 0 {
		r.ask(ctx, bindings, b, due)
	}
	if len(unnamedTasks) > 0 {
		r.conclude(ctx, w, unnamedTasks)
	}
}

// ask puts the request on the binding as it was just read. If that has changed since, the next step looks again.
func (r *run) ask(ctx context.Context, bindings kube.Resource, b *work.ResourceBinding, tasks []*task) {
	clusters := requested(b)
	for _, t := range tasks {
		clusters = append(clusters, t.Cluster)
	}
	_, err := bindings.Patch(ctx, b.Name, types.MergePatchType, map[string]any{"metadata": map[string]any{
		"resourceVersion": b.ResourceVersion,
		"annotations":     map[string]string{muster.PruneAnnotation: strings.Join(clusters, ",")},
	}})
	for _, t := range tasks {
		switch {
		case err == nil:
			t.asked, t.Outcome, t.Detail = true, Pending, "the engine has yet to take the request"
			r.progress("deleting " + t.String())
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
			t.Detail = "its binding kept changing, so nothing was asked"
		case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
			r.finish(t, Refused, err.Error())
		default:
			t.Outcome, t.Detail = Pending, "the request may or may not have reached the hub: "+err.Error()
		}
	}
}

// noteState notes how a copy stands that needs no request.
func (r *run) noteState(t *task, why string) {
	switch t.standing {
	case unnamed:
		if t.Outcome, t.Detail = Gone, "muster no longer holds it"; !t.asked {
			r.finish(t, Gone, "muster had stopped holding it before anything was asked")
		}
	case wanted:
		if t.asked {
			r.finish(t, Refused, "it has become wanted again, which ends the request; if its deletion had begun, it is made anew")
		} else {
			r.finish(t, Refused, "it has become wanted again")
		}
	case retained:
		r.finish(t, Refused, "the engine dropped the request, as it does when a copy is wanted meanwhile; it is retained again")
	case underWay:
		t.asked, t.Outcome, t.Detail = true, Pending, why
		r.sayWaiting(t, why)
	case spared:
		t.asked, t.Outcome, t.Detail = true, Pending, "it stays for as long as "+why
		if min(time.Since(t.since), time.Since(r.lastDone)) >= sparedPatience {
			t.done = true
		}
	}
}

// failed takes a binding that cannot be read. The next step tries again.
func (r *run) failed(ctx context.Context, tasks []*task, err error) {
	for _, t := range tasks {
		if ctx.Err() == nil {
			t.Detail = err.Error()
			r.sayWaiting(t, t.Detail)
		}
	}
}

// sayWaiting keeps quiet about what passes in a moment.
func (r *run) sayWaiting(t *task, why string) {
	if why != t.said && time.Since(t.since) >= eventDelay {
		t.said = why
		r.progress(fmt.Sprintf("waiting for %s: %s", t, why))
	}
}

func (r *run) finish(t *task, outcome Outcome, detail string) {
	t.done, t.Outcome, t.Detail, r.lastDone = true, outcome, detail, time.Now()
	r.progress(fmt.Sprintf("%s: %s", t, cmp.Or(detail, "deleted")))
}
