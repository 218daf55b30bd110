package page

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"muster.dev/muster/internal/client/view"
)

// feed holds the latest frame of one watch, which all open pages share.
type feed struct {
	latest atomic.Pointer[frame]
}

// startFeed returns once the feed has its first frame, and keeps it current until ctx ends.
func startFeed(ctx context.Context, opts Options, extra view.Parts) (*feed, error) {
	query := view.Query{Parts: view.Workloads | view.Clusters | view.Types | extra, Namespace: opts.Namespace, Targets: opts.Targets}
	next, stop := iter.Pull2(opts.Source.Watch(ctx, query))
	first, err, ok := next()
	if !ok || err != nil {
		stop()
		return nil, errors.Join(err, ctx.Err())
	}
	f, settler := &feed{}, &view.Settler{}
	f.latest.Store(new(frame).updated(settler.Settle(first), opts))
	go func() {
		defer stop()
		for snapshot, _, ok := next(); ok; snapshot, _, ok = next() {
			last := f.latest.Load()
			f.latest.Store(last.updated(settler.Settle(snapshot), opts))
			close(last.outdated)
		}
	}()
	return f, nil
}

// feedOnDemand starts a feed at the first call that can, for a part that takes many more watches than the rest.
func feedOnDemand(ctx context.Context, opts Options, extra view.Parts) func() *feed {
	var mu sync.Mutex
	var started *feed
	return func() *feed {
		mu.Lock()
		defer mu.Unlock()
		if started == nil {
			started, _ = startFeed(ctx, opts, extra) // the page says that the part is missing, and the plain feed says why
		}
		return started
	}
}
