package member

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"muster.dev/muster/internal/core/cause"
)

// podWatch tells which copies need a new look at their pods. Pods do not carry the hub's label, so it sees all that
// have started. It never lists them and keeps none. While it is down, every copy is polled instead.
type podWatch struct {
	start sync.Once

	mu sync.Mutex
	// unbroken holds, for each namespace that is being watched, since when. "" is all of them.
	unbroken map[string]watchStart
	// newsVersion is the resource version of the last pod that was news.
	newsVersion string

	// troubled holds the namespaces in which a pod has lately restarted or ended.
	troubled *utilcache.Expiring
}

// watchStart is one moment by two clocks.
type watchStart struct{ local, member time.Time }

func (w *podWatch) since(namespace string) (watchStart, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if start, all := w.unbroken[metav1.NamespaceAll]; all {
		return start, true
	}
	start, watched := w.unbroken[namespace]
	return start, watched
}

func (w *podWatch) watchedSince(namespace string, t time.Time) bool {
	start, watched := w.since(namespace)
	return watched && !start.local.After(t)
}

// vouchesFor reports whether the watch would have told of any trouble among a new copy's pods.
// A copy may adopt pods that died before it was there, so it takes a quiet namespace.
func (w *podWatch) vouchesFor(c *Copy) bool {
	start, watched := w.since(c.Namespace)
	_, troubled := w.troubled.Get(c.Namespace)
	return watched && c.created.After(start.member) && !troubled
}

func (w *podWatch) latestNews() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.newsVersion
}

func (w *podWatch) change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// watchPods starts the watch at first use, with the namespace of that first copy.
func (s *session) watchPods(namespace string) {
	s.pods.start.Do(func() {
		go s.keepCheckingRefusals(namespace)
		if s.namespaces == nil {
			go s.keepWatchingPods(metav1.NamespaceAll)
		}
		for _, namespace := range s.namespaces {
			go s.keepWatchingPods(namespace)
		}
	})
}

func (s *session) keepWatchingPods(namespace string) {
	for wait := time.Duration(0); pause(s.ctx, wait, nil); {
		err := s.streamPods(namespace)
		slog.Debug("cannot watch pods", "cluster", s.member.name, "error", err)
		s.pods.change(func() {
			delete(s.pods.unbroken, namespace)
			s.pods.newsVersion = "" // the server may be another one now
		})
		wait = s.member.options.retryPeriod()
		if apierrors.IsForbidden(err) {
			wait = pollPeriod
		}
	}
}

// streamPods watches from the present on, until the watch breaks.
func (s *session) streamPods(namespace string) error {
	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	// No pod has that name, so this only asks for the resource version.
	none, err := s.typed.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=-", ResourceVersion: "0"})
	if err != nil {
		return err
	}
	start := watchStart{time.Now(), s.clock.Now()}
	for version := none.ResourceVersion; err == nil; {
		version, err = s.watchPodsOnce(namespace, version, start)
	}
	return err
}

// watchPodsOnce follows the server for one heartbeat, and returns how far it has come. A watch that is not ended on time is dead.
func (s *session) watchPodsOnce(namespace, version string, start watchStart) (string, error) {
	heartbeat := max(s.member.options.probeTimeout().Truncate(time.Second), time.Second)
	ctx, cancel := context.WithTimeout(s.ctx, 2*heartbeat)
	defer cancel()
	opened := time.Now()
	stream, err := s.typed.CoreV1().Pods(namespace).Watch(ctx, metav1.ListOptions{
		FieldSelector: "status.phase!=Pending", ResourceVersion: version,
		AllowWatchBookmarks: true, TimeoutSeconds: new(int64(heartbeat.Seconds())),
	})
	if err != nil {
		return "", err
	}
	defer stream.Stop()
	s.pods.change(func() { s.pods.unbroken[namespace] = start })
	for event := range stream.ResultChan() {
		pod, isPod := event.Object.(*corev1.Pod)
		if !isPod {
			return "", apierrors.FromObject(event.Object)
		}
		version = pod.ResourceVersion
		if event.Type != apiwatch.Bookmark && cause.Eventful(pod) {
			s.podChanged(pod)
		}
	}
	if ctx.Err() == nil && time.Since(opened) < heartbeat/2 {
		return "", errors.New("the watch was closed early")
	}
	return version, ctx.Err()
}

// podChanged tells the copies that may own a pod. The look that follows sorts out which does.
func (s *session) podChanged(pod *corev1.Pod) {
	pod.ManagedFields = nil
	s.pods.troubled.Set(pod.Namespace, nil, cause.LongestLoop)
	for _, w := range s.allWatches() {
		kind := s.member.options.Host.Kind(w.served.GroupVersionKind)
		if kind.Inert() {
			continue
		}
		for _, c := range w.copies.In(pod.Namespace) {
			judged := c.Judge(kind)
			selected := judged.pods != nil && judged.pods.Matches(labels.Set(pod.Labels))
			if selected || judged.runsPods && judged.pods == nil && (c.uid == pod.UID || cause.IsOfRun(pod, c.Name)) {
				s.pods.change(func() { s.pods.newsVersion = pod.ResourceVersion })
				s.diagnoses.podChanged(Slot{w.served.GroupVersionKind, c.Namespace, c.Name, c.Marks.Owner.Binding}, pod)
			}
		}
	}
}
