package causes

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Clock tells the time by a member's API server, since the times in its objects mean little by any other clock.
type Clock struct {
	ahead atomic.Int64
}

// Now returns the member's time. Until the member has answered, that is the local time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Wrap sets the clock by the answers that pass through a transport.
func (c *Clock) Wrap(next http.RoundTripper) http.RoundTripper { return clockSetter{c, next} }

type clockSetter struct {
	clock *Clock
	next  http.RoundTripper
}

func (s clockSetter) RoundTrip(request *http.Request) (*http.Response, error) {
	earliest := s.clock.Now()
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// The header has whole seconds, and was written at some moment of the round trip.
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err == nil && (date.Before(earliest.Add(-2*time.Second)) || date.After(s.clock.Now().Add(time.Second))) {
		s.clock.ahead.Store(int64(time.Until(date)))
	}
	return response, nil
}
