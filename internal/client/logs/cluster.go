package logs

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/kube"
)

const (
	// pollPeriod passes between two looks for new pods and new runs.
	pollPeriod = 2 * time.Second
	// parallelReads is how many logs of one cluster are read at a time, beside those that are followed.
	parallelReads = 4
	// slowRequests is how many times longer than a small request a list or a log may take.
	slowRequests = 3
)

// cluster reads one copy's logs.
type cluster struct {
	*Reader
	source  Source
	remarks remarks

	of     pods.Copy
	member *pods.Member
	finder *pods.Finder
	// containers is nil until the pods have been listed.
	containers map[containerKey]*container
	reading    sync.WaitGroup
	turns      chan struct{}
}

type containerKey struct {
	pod  types.UID
	name string
}

func newCluster(r *Reader, source Source) *cluster {
	return &cluster{Reader: r, source: source, remarks: remarks{reader: r, subject: source.Cluster}, turns: make(chan struct{}, parallelReads)}
}

func (c *cluster) run(ctx context.Context) {
	defer c.reading.Wait()
	for {
		found, ended, err := c.list(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			ended = c.report(err)
		} else {
			if ended {
				c.reading.Wait() // a container that is being read would be passed over
			}
			c.readAll(ctx, found)
		}
		if ended || !c.Follow {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollPeriod):
		}
	}
}

// list returns the copy's pods, and whether they are its last.
func (c *cluster) list(ctx context.Context) (found []pods.Pod, ended bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, slowRequests*c.Timeout)
	defer cancel()
	if c.finder == nil {
		if err := c.connect(ctx); err != nil {
			return nil, false, err
		}
	}
	if c.Follow {
		ended, err = c.finder.Ended(ctx) // any other failure will show in the list
		ended = ended || kube.IsAbsent(err, c.of.Name)
	}
	found, err = c.finder.Pods(ctx)
	return found, ended, err
}

func (c *cluster) connect(ctx context.Context) error {
	if c.member == nil {
		config, of, err := c.source.Locate(ctx)
		if err != nil {
			return err
		}
		if c.member, err = pods.Connect(config); err != nil {
			return err
		}
		c.of = of
	}
	var err error
	c.finder, err = c.member.Finder(ctx, c.of)
	return err
}

// report says why the pods cannot be listed, and returns whether trying again is pointless.
func (c *cluster) report(err error) (final bool) {
	switch {
	case errors.Is(err, view.ErrIsHub):
		c.remarks.note("%v", err)
		return true
	case meta.IsNoMatchError(err):
		c.remarks.note("serves no such type")
		return true
	case kube.IsAbsent(err, c.of.Name), kube.IsAbsent(err, c.of.Kind):
		c.remarks.note("has no %s/%s in namespace %s", strings.ToLower(c.of.Kind), c.of.Name, c.of.Namespace)
		return false
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err), kube.IsAbsent(err, c.source.Cluster):
		c.remarks.fail("it does not serve the type, or the hub has no cluster proxy, as under `muster controller`; try --contexts")
		return true
	}
	c.remarks.fail(explain(err))
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func explain(err error) string {
	if _, sent := errors.AsType[*url.Error](err); sent || errors.Is(err, context.DeadlineExceeded) || apierrors.IsUnauthorized(err) {
		return view.Explain(err).Message
	}
	return err.Error()
}

// readAll starts to read what is new in each container that is not being read.
func (c *cluster) readAll(ctx context.Context, found []pods.Pod) {
	first := c.containers == nil
	if first {
		c.containers = map[containerKey]*container{}
	}
	c.remarkOn(found)
	listed := map[types.UID]bool{}
	for _, pod := range found {
		listed[pod.UID] = true
		for _, name := range cause.ContainerNames(pod.Pod) {
			key := containerKey{pod.UID, name}
			if c.containers[key] == nil && c.wants(pod, name) {
				c.containers[key] = newContainer(c, pod.Pod, name, first)
			}
			if k := c.containers[key]; k != nil && k.busy.TryLock() {
				c.reading.Go(func() {
					defer k.busy.Unlock()
					k.read(ctx, pod.Pod)
				})
			}
		}
	}
	maps.DeleteFunc(c.containers, func(key containerKey, _ *container) bool { return !listed[key.pod] })
}

func (c *cluster) wants(pod pods.Pod, container string) bool {
	return c.AllContainers || container == c.Container || c.Container == "" && container == pod.Log.Container
}

func (c *cluster) remarkOn(found []pods.Pod) {
	hasContainer := func(pod pods.Pod) bool { return slices.Contains(cause.ContainerNames(pod.Pod), c.Container) }
	switch {
	case len(found) == 0:
		c.remarks.note("%s/%s has no pods", strings.ToLower(c.of.Kind), c.of.Name)
	case c.Container != "" && !slices.ContainsFunc(found, hasContainer):
		c.remarks.note("no pod has a container %q; choose from %s", c.Container, strings.Join(cause.ContainerNames(found[0].Pod), ", "))
	default:
		c.remarks.last = "" // a fault that comes back is news
	}
}
