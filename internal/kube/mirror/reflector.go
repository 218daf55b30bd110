package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/kube"
)

const (
	pageSize     = 500
	largestEvent = 16 << 20
	pageTimeout  = time.Minute
	firstRetry   = 100 * time.Millisecond
	lastRetry    = 3 * time.Second
)

// reflector is the list and watch of one namespace, or of all. The mirror's lock guards it.
type reflector struct {
	namespace string
	resource  kube.Resource
	version   string // how far the watch has come; "" calls for a list
	delivered string // how far Changed has heard
	synced    bool
	heardAt   time.Time
	err       error
	hung      bool
	// abort ends the present watch.
	abort context.CancelCauseFunc
}

type arrival int

const (
	listed arrival = iota
	watched
	deleted
)

func (m *Mirror[T]) listAndWatch(ctx context.Context, reflector *reflector) {
	retry, mustList := firstRetry, true
	for ctx.Err() == nil {
		var err error
		if mustList {
			err = m.list(ctx, reflector)
		}
		started, hasListed := time.Now(), err == nil
		if hasListed {
			err = m.watch(ctx, reflector)
		}
		if ctx.Err() != nil {
			return
		}
		// After any failure the server may be another one, restored from a backup, whose versions say nothing of ours.
		// One that asks for fewer requests is not helped by a list.
		mustList = err != nil && (!hasListed || !apierrors.IsTooManyRequests(err))
		if err != nil {
			m.failed(reflector, err)
		} else {
			m.heard(reflector, watched)
		}
		if time.Since(started) >= min(m.options.Heartbeat, lastRetry) {
			retry = firstRetry
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(retry):
			retry = min(2*retry, lastRetry)
		}
	}
}

func (m *Mirror[T]) listOptions() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: m.options.LabelSelector, FieldSelector: m.options.FieldSelector}
}

func (m *Mirror[T]) list(ctx context.Context, reflector *reflector) error {
	unseen := m.beginList(reflector)
	options := m.listOptions()
	options.Limit = pageSize
	for {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := reflector.resource.List(pageCtx, options)
		cancel()
		if err != nil {
			return err
		}
		if page.ResourceVersion == "" {
			return errors.New("the answer is not a list")
		}
		for _, object := range page.Items {
			head, err := headerOf(object)
			if err != nil {
				return err
			}
			delete(unseen, head.name())
			m.observe(reflector, head, object, listed)
		}
		if options.Continue = page.Continue; options.Continue == "" {
			m.endList(reflector, page.ResourceVersion, unseen)
			return nil
		}
		m.mu.Lock()
		reflector.heardAt = time.Now()
		m.mu.Unlock()
	}
}

// beginList returns the objects that the list must confirm.
func (m *Mirror[T]) beginList(reflector *reflector) map[types.NamespacedName]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	reflector.version = ""
	known := map[types.NamespacedName]bool{}
	for namespace, named := range m.objects {
		if reflector.namespace != "" && reflector.namespace != namespace {
			continue
		}
		for name, e := range named {
			known[types.NamespacedName{Namespace: namespace, Name: name}] = true
			named[name] = entry[T]{value: e.value, version: e.version}
		}
	}
	return known
}

// endList drops what the list did not show, except for writes that came after it.
func (m *Mirror[T]) endList(reflector *reflector, version string, unseen map[types.NamespacedName]bool) {
	var gone []Change[T]
	m.mu.Lock()
	for namespace, named := range m.objects {
		if reflector.namespace != "" && reflector.namespace != namespace {
			continue
		}
		for name, e := range named {
			key := types.NamespacedName{Namespace: namespace, Name: name}
			if e.ahead && !newer(e.version, version) || !e.ahead && unseen[key] {
				m.store(key, entry[T]{})
				gone = append(gone, Change[T]{Name: key, Old: e.value, Listed: true})
			}
		}
	}
	reflector.version = version
	m.mu.Unlock()
	for _, change := range gone {
		m.notify(change)
	}
	m.heard(reflector, listed)
}

// watch follows the server for one heartbeat. The server must end the watch on time: one that hangs is dead.
func (m *Mirror[T]) watch(ctx context.Context, reflector *reflector) error {
	options := m.listOptions()
	options.AllowWatchBookmarks = true
	options.TimeoutSeconds = new(max(int64(m.options.Heartbeat.Seconds()), 1))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	m.mu.Lock()
	options.ResourceVersion, reflector.abort = reflector.version, cancel
	m.mu.Unlock()

	started, timeout := time.Now(), time.Duration(*options.TimeoutSeconds)*time.Second
	patience := timeout * 3 / 2
	hung := time.AfterFunc(patience, func() { cancel(ErrHung) })
	defer hung.Stop()

	stream, err := reflector.resource.Watch(ctx, options)
	if err == nil {
		defer stream.Close()
		err = m.consume(stream, reflector, func() { hung.Reset(patience) })
	}
	switch {
	case errors.Is(context.Cause(ctx), ErrHung):
		return ErrHung
	case err == nil && time.Since(started) < timeout/2:
		return errClosed
	}
	return err
}

// ErrHung is the error of a watch that neither ends on time nor delivers.
var ErrHung = errors.New("the watch has stopped answering")

var (
	errClosed   = errors.New("the watch was closed early")
	errTooLarge = fmt.Errorf("the watch sent an object of more than %d MiB", largestEvent>>20)
)

type event struct {
	Type   watch.EventType `json:"type"`
	Object jsontext.Value  `json:"object"`
}

// header returns that of the event's object, or the error that the event reports.
func (e *event) header() (*header, error) {
	if e.Type != watch.Error {
		return headerOf(json.RawMessage(e.Object))
	}
	status, err := kube.Decode[metav1.Status](json.RawMessage(e.Object), nil)
	if err != nil {
		return nil, err
	}
	return nil, apierrors.FromObject(status)
}

func (m *Mirror[T]) consume(body io.Reader, reflector *reflector, alive func()) error {
	limited := &io.LimitedReader{R: body}
	stream := jsontext.NewDecoder(limited, wire.Lenient)
	for {
		limited.N = largestEvent
		var event event
		switch err := jsonv2.UnmarshalDecode(stream, &event); {
		case err != nil && limited.N == 0:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		object := json.RawMessage(event.Object)
		head, err := event.header()
		if err != nil {
			return err
		}
		switch event.Type {
		case watch.Added, watch.Modified:
			m.observe(reflector, head, object, watched)
		case watch.Deleted:
			m.observe(reflector, head, object, deleted)
		case watch.Bookmark:
			m.mu.Lock()
			reflector.version = head.ResourceVersion
			m.mu.Unlock()
		default:
			return fmt.Errorf("the watch sent an event of type %q", event.Type)
		}
		alive()
		m.heard(reflector, watched)
	}
}
