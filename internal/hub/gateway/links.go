package gateway

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// reconnectGrace is how long agents have to find a new leader, before their members count as unreachable.
	reconnectGrace = 8 * time.Second
	// maxLinks leaves a member room for an agent that is being replaced, and for links that are dead but not yet known to be.
	maxLinks = 4
)

var errNoAgent = errors.New("its agent is not connected; check that `muster agent` runs there, and its log")

// link is one agent's tunnel.
type link struct {
	name    string
	cluster types.UID
	session *yamux.Session
	doubted chan struct{}
}

// links are the open tunnels.
type links struct {
	gathered time.Time

	mu    sync.Mutex
	open  map[string][]*link // by member, oldest first
	added chan struct{}      // closed and replaced for each new link
}

func newLinks() *links {
	return &links{gathered: time.Now().Add(reconnectGrace), open: map[string][]*link{}, added: make(chan struct{})}
}

func (ls *links) add(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	open := ls.open[l.name]
	if len(open) == maxLinks {
		go open[0].session.Close()
		open = open[1:]
	}
	ls.open[l.name] = append(open, l)
	close(ls.added)
	ls.added = make(chan struct{})
}

func (ls *links) remove(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.open[l.name] = slices.DeleteFunc(ls.open[l.name], func(other *link) bool { return other == l }); len(ls.open[l.name]) == 0 {
		delete(ls.open, l.name)
	}
}

// recheck has a member's links checked again.
func (ls *links) recheck(name string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.open[name] {
		select {
		case l.doubted <- struct{}{}:
		default:
		}
	}
}

// newest returns a Cluster's latest link or, failing that, a channel that closes when there may be one.
func (ls *links) newest(name string, cluster types.UID) (*link, <-chan struct{}) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range slices.Backward(ls.open[name]) {
		if l.cluster == cluster && !l.session.IsClosed() {
			return l, nil
		}
	}
	return nil, ls.added
}

func (ls *links) dial(ctx context.Context, name string, cluster types.UID) (net.Conn, error) {
	ctx, cancel := context.WithDeadline(ctx, ls.gathered)
	defer cancel()
	for {
		l, added := ls.newest(name, cluster)
		if l != nil {
			opened, err := l.session.Open()
			if err != nil {
				return nil, errNoAgent
			}
			return stream{opened}, nil
		}
		select {
		case <-added:
		case <-ctx.Done():
			return nil, errNoAgent
		}
	}
}

// stream ends its reads when it is closed, as a socket does. Those of yamux would wait for the agent to close too.
type stream struct{ net.Conn }

func (s stream) Close() error {
	_ = s.SetDeadline(time.Now()) // it never fails
	go s.Conn.Close()             // this waits for the network
	return nil
}
