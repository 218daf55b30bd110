package page

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"muster.dev/muster/internal/client/view"
)

// feed holds the latest frame of one watch, which all open pages share.
type feed struct {
	latest atomic.Pointer[frame]
}

// startFeed returns once the feed has its first frame, and keeps it current until ctx ends.
func startFeed(ctx context.Context, opts Options) (*feed, error) {
	query := view.Query{Parts: view.Workloads | view.Clusters | view.Types, Namespace: opts.Namespace, Targets: opts.Targets}
	next, stop := iter.Pull2(opts.Source.Watch(ctx, query))
	first, err, ok := next()
	if !ok || err != nil {
		stop()
		return nil, errors.Join(err, ctx.Err())
	}
	f := &feed{}
	f.latest.Store(new(frame).updated(first, opts))
	go func() {
		defer stop()
		for snapshot, _, ok := next(); ok; snapshot, _, ok = next() {
			last := f.latest.Load()
			f.latest.Store(last.updated(snapshot, opts))
			close(last.outdated)
		}
	}()
	return f, nil
}
