package member

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

// The rhythm of probes and watches follows from SilenceAfter, so that a silence is always declared within it.
func (o Options) probePeriod() time.Duration  { return o.SilenceAfter / 5 }
func (o Options) probeTimeout() time.Duration { return o.SilenceAfter / 3 }
func (o Options) retryPeriod() time.Duration  { return o.SilenceAfter / 15 }
func (o Options) patience() time.Duration     { return o.SilenceAfter * 3 / 4 }

// stayConnected probes the member, and keeps a session open for as long as it answers.
func (m *Member) stayConnected(ctx context.Context, access Access) {
	if access.Problem != nil {
		m.fallSilent(*access.Problem, time.Time{})
		return
	}
	for failures := 0; ctx.Err() == nil; pause(ctx, m.options.retryPeriod(), nil) {
		heardAt, err := m.holdSession(ctx, access)
		failures++
		// One lost probe changes nothing, not even the first.
		if ctx.Err() == nil && (!heardAt.IsZero() || failures > 1) {
			m.fallSilent(explain(err), heardAt)
		}
	}
}

// holdSession returns when the member stops answering, with the time of its last answer.
func (m *Member) holdSession(ctx context.Context, access Access) (heardAt time.Time, err error) {
	s, err := openSession(ctx, m, access)
	if err != nil {
		return heardAt, err
	}
	defer s.close()
	if heardAt, err = s.probe(m.options.probeTimeout()); err != nil {
		return heardAt, err
	}
	s.start()
	m.session.Store(s)
	defer m.session.Store(nil)
	m.update(func(status *Status) { status.Trying, status.Ready, status.Silence = false, true, nil })

	for wait := m.options.probePeriod(); pause(ctx, wait, s.doubt); {
		left := m.options.patience() - time.Since(heardAt)
		// A hub that was itself held up gives the member a fair try.
		var answeredAt time.Time
		if answeredAt, err = s.probe(max(min(m.options.probeTimeout(), left), m.options.retryPeriod())); err == nil {
			heardAt, wait = answeredAt, m.options.probePeriod()
			s.checkWatches()
			continue
		}
		if wait == m.options.retryPeriod() && time.Since(heardAt) >= m.options.patience() {
			break
		}
		wait = m.options.retryPeriod()
	}
	return heardAt, err
}

func (m *Member) fallSilent(silence workload.Silence, heardAt time.Time) {
	// Only a new reason is news: the details of one failure differ from try to try.
	if old := m.Status(); !old.Trying && old.Silence != nil && old.Silence.Reason == silence.Reason {
		return
	}
	m.update(func(status *Status) {
		switch {
		case !heardAt.IsZero():
			silence.LastSeen = heardAt
		case status.Silence != nil:
			silence.LastSeen = status.Silence.LastSeen
		case status.Ready:
			silence.LastSeen = time.Now()
		}
		status.Trying, status.Ready, status.Silence = false, false, &silence
	})
}

// pause waits for the duration or a nudge, and reports whether to go on.
func pause(ctx context.Context, duration time.Duration, nudge <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-nudge:
	case <-time.After(duration):
	}
	return true
}

// probe checks that the member is ready and accepts the credential, and reads its types if they have changed.
// It returns when the member gave that proof, which a slow API group does not put off.
func (s *session) probe(timeout time.Duration) (heardAt time.Time, err error) {
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	// A server that is still starting lists too few types.
	if err := s.discovery.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil && !apierrors.IsForbidden(err) {
		return time.Time{}, err
	}
	tag, err := s.discoveryTag(ctx)
	if err != nil {
		return time.Time{}, err
	}
	heardAt = time.Now()
	if tag == s.knownTag {
		return heardAt, nil
	}
	// Once the session has started, the last good list of types stands.
	if err := s.discoverTypes(ctx, tag); err != nil && s.member.session.Load() != s {
		return time.Time{}, fmt.Errorf("discover its types: %w", err)
	}
	return heardAt, nil
}

// CredentialError says that no request was sent, for want of a credential.
type CredentialError struct{ Reason, Message string }

func (e CredentialError) Error() string { return e.Message }

// explain names the cause of a failed request, and what to do about it.
func explain(err error) workload.Silence {
	var (
		request     *url.Error
		certificate *tls.CertificateVerificationError
		network     net.Error
		status      apierrors.APIStatus
		credential  CredentialError
	)
	if errors.As(err, &request) {
		err = request.Err
	}
	because := func(reason, format string) workload.Silence {
		return workload.Silence{Reason: reason, Message: fmt.Sprintf(format, text.Excerpt(err.Error()))}
	}
	switch {
	case errors.As(err, &credential):
		return workload.Silence{Reason: credential.Reason, Message: credential.Message}
	case errors.As(err, &certificate):
		return because("CertificateInvalid", "its certificate is not trusted (%s); check apiEndpoint, or give its CA with `muster trust`")
	case errors.Is(err, syscall.ECONNREFUSED):
		return because("ConnectionRefused", "it refuses connections (%s); check that it runs, and apiEndpoint")
	case apierrors.IsUnauthorized(err):
		return workload.Silence{Reason: "Unauthorized", Message: "it rejects the hub's credential; put a valid token in its Secret, or join it again"}
	case apierrors.IsForbidden(err):
		return because(forbidden, "the hub's credential lacks a right there: %s")
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &network) && network.Timeout():
		return workload.Silence{Reason: "NoAnswer", Message: "it does not answer in time"}
	case errors.As(err, &status):
		return because("ServerUnhealthy", "its API server is not ready: %s")
	}
	return because("Unreachable", "it cannot be reached: %s")
}

const forbidden = "Forbidden"
