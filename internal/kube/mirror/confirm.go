package mirror

import (
	"context"
	"errors"
	"io"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"muster.dev/muster/internal/core/wire"
)

const (
	// versionTimeout is shorter than the 3 s after which a server whose cache lags answers from its store instead.
	versionTimeout = 2500 * time.Millisecond
	versionTries   = 4
	// probeLength is the shortest watch that a server can be asked for.
	probeLength  = time.Second
	probeTimeout = 10 * time.Second
	// stallLimit is how long a watch may withhold an event before it counts as hung.
	stallLimit   = 10 * time.Second
	progressPoll = 100 * time.Millisecond
)

// Confirm returns once Changed has heard of every change that the server had stored when Confirm was called.
// It returns the server's version at that time. A watch that withholds a change is given up, and the objects listed again.
// Whatever the number of objects, it takes two small requests and about a second for each watched namespace.
func (m *Mirror[T]) Confirm(ctx context.Context) (version string, err error) {
	for _, reflector := range m.reflectors {
		if version, err = m.confirm(ctx, reflector); err != nil {
			return "", err
		}
		m.mu.Lock()
		reflector.hung = false
		m.mu.Unlock()
	}
	return version, nil
}

func (m *Mirror[T]) confirm(ctx context.Context, reflector *reflector) (string, error) {
	target, err := m.serverVersion(ctx, reflector)
	if err != nil {
		return "", err
	}
	for {
		delivered, err := m.delivered(reflector)
		if err != nil {
			return "", err
		}
		if delivered == target || newer(delivered, target) {
			return target, nil
		}
		next, err := m.nextChange(ctx, reflector, delivered)
		if err != nil {
			return "", err
		}
		if next == "" || newer(next, target) {
			return target, nil
		}
		if err := m.awaitProgress(ctx, reflector, delivered); err != nil {
			return "", err
		}
	}
}

// serverVersion also brings the server's cache, which watches are served from, up to that version. A late answer is no proof of that.
func (m *Mirror[T]) serverVersion(ctx context.Context, reflector *reflector) (version string, err error) {
	for range versionTries {
		reading, cancel := context.WithTimeout(ctx, versionTimeout)
		version, err = reflector.resource.Version(reading, m.options.FieldSelector)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return version, err
}

func (m *Mirror[T]) delivered(reflector *reflector) (version string, err error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if reflector.err == nil && !reflector.synced {
		return "", errUnread
	}
	return reflector.delivered, reflector.err
}

var errUnread = errors.New("the first list has not ended")

// nextChange returns the version of the first change after since, or "". A second watch is sent it at once if there is one.
func (m *Mirror[T]) nextChange(ctx context.Context, reflector *reflector, since string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, ErrHung)
	defer cancel()
	options := m.listOptions()
	options.ResourceVersion, options.TimeoutSeconds = since, new(int64(probeLength.Seconds()))
	started := time.Now()
	stream, err := reflector.resource.Watch(ctx, options)
	if err != nil {
		return "", err
	}
	defer stream.Close()

	var first event
	err = jsonv2.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(stream, largestEvent), wire.Lenient), &first)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, io.EOF) && time.Since(started) < probeLength/2:
		return "", errClosed
	case errors.Is(err, io.EOF):
		return "", nil
	case err != nil:
		return "", err
	}
	head, err := first.header()
	if err != nil {
		return "", err
	}
	return head.ResourceVersion, nil
}

// awaitProgress waits for a watch that is known to owe an event.
func (m *Mirror[T]) awaitProgress(ctx context.Context, reflector *reflector, from string) error {
	ticker := time.NewTicker(progressPoll)
	defer ticker.Stop()
	for overdue, stalled := time.After(probeLength), time.After(stallLimit); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-overdue:
			m.mu.Lock()
			reflector.hung = reflector.hung || reflector.delivered == from
			m.mu.Unlock()
		case <-stalled:
			m.mu.RLock()
			defer m.mu.RUnlock()
			if reflector.abort != nil {
				reflector.abort(ErrHung)
			}
			return ErrHung
		case <-ticker.C:
		}
		if delivered, err := m.delivered(reflector); err != nil || delivered != from {
			return err
		}
	}
}
