package nodes

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// queue holds the names of the objects that need a look.
type queue struct {
	workqueue.TypedRateLimitingInterface[cache.ObjectName]
}

// everything is the one key of a loop that looks at the whole cluster at once.
var everything cache.ObjectName

func newQueue() queue {
	return queue{workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second))}
}

// run calls handle for each name until ctx ends, and again after an error.
func (q queue) run(ctx context.Context, workers int, handle func(context.Context, cache.ObjectName) error) {
	context.AfterFunc(ctx, q.ShutDown)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for name, closed := q.Get(); !closed; name, closed = q.Get() {
				if err := handle(ctx, name); err != nil {
					klog.FromContext(ctx).V(1).Info("Simulation will retry", "object", name, "err", err)
					q.AddRateLimited(name)
				} else {
					q.Forget(name)
				}
				q.Done(name)
			}
		})
	}
	running.Wait()
}

// onChange calls changed with the name of each object that the informers see come, change or go.
func onChange(changed func(cache.ObjectName), informers ...cache.SharedIndexInformer) error {
	handle := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			changed(name)
		}
	}
	for _, informer := range informers {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    handle,
			UpdateFunc: func(_, object any) { handle(object) },
			DeleteFunc: handle,
		})
		if err != nil {
			return err
		}
	}
	return nil
}
