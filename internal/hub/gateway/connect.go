package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/hashicorp/yamux"
)

// recheckPeriod is for a revocation that no watch has reported.
const recheckPeriod = time.Minute

// connect turns a request into a tunnel, and returns when that ends.
func (t *leaderTerm) connect(w http.ResponseWriter, r *http.Request) error {
	c := claimOf(r)
	member, _, err := t.admit(r.Context(), c)
	if err != nil {
		return err
	}
	if r.Header.Get("Upgrade") != Protocol {
		return refusal("the request asks for no upgrade to " + Protocol)
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer conn.Close()

	var session *yamux.Session
	if err = switchProtocols(conn, Protocol); err == nil {
		session, err = yamux.Client(conn, Multiplexing())
	}
	if err == nil {
		defer session.Close()
		err = session.GoAway() // only the hub opens streams
	}
	if err == nil {
		slog.Info("an agent has connected", "cluster", c.name, "from", r.RemoteAddr)
		l := &link{name: c.name, cluster: member.UID, session: session, doubted: make(chan struct{}, 1)}
		t.links.add(l)
		defer t.links.remove(l)
		err = t.watchRevocation(context.WithoutCancel(r.Context()), l, c)
	}
	slog.Info("an agent has gone", "cluster", c.name, "from", r.RemoteAddr, "why", err)
	return nil
}

// watchRevocation checks a link's claim each time that it may have been revoked, and says why the link ends.
func (t *leaderTerm) watchRevocation(ctx context.Context, l *link, c claim) error {
	for {
		// The first check covers the moment between the agent's admission and its link being known.
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		_, _, err := t.admit(limited, c)
		cancel()
		next := recheckPeriod
		if _, refused := errors.AsType[refusal](err); refused {
			return err
		} else if err != nil {
			next = time.Second
		}
		select {
		case <-t.ended:
			return errors.New("this replica no longer leads")
		case <-l.session.CloseChan():
			return errors.New("the connection has ended")
		case <-l.doubted:
		case <-time.After(next):
		}
	}
}
