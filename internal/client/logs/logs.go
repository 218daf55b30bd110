// Package logs prints a workload's logs from all of its clusters at once, each line marked with its origin.
package logs

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/core/text"
)

// Options are those of kubectl logs. What they leave open is chosen so as to explain each pod's fault.
type Options struct {
	Container     string
	AllContainers bool
	// Previous, unless nil, asks for the previous run or for the current one.
	Previous           *bool
	Follow, Timestamps bool
	// Tail is negative for all lines.
	Tail      int64
	Since     time.Duration
	SinceTime time.Time
	// MaxFollowed is how many logs may be followed at a time.
	MaxFollowed int
	// Timeout is how long a server has to answer a small request.
	Timeout time.Duration
}

// Source is a cluster that may hold a copy.
type Source struct {
	Cluster string
	// Locate returns the way to the cluster, and the copy's name there. It is called until it succeeds.
	Locate func(context.Context) (*rest.Config, pods.Copy, error)
}

// Reader reads each of its clusters in a goroutine of its own.
type Reader struct {
	Options
	// Out gets the logs, and ErrOut what muster has to say of them.
	Out, ErrOut io.Writer

	started  map[string]bool
	running  sync.WaitGroup
	active   atomic.Int32
	followed atomic.Int32
	// read is set once any log has been opened, and failed once a cluster or a log could not be read.
	read, failed atomic.Bool

	printing sync.Mutex
}

// Start begins to read a cluster, unless it has done so before. Only one goroutine may call it.
func (r *Reader) Start(ctx context.Context, source Source) {
	if r.started[source.Cluster] {
		return
	}
	if r.started == nil {
		r.started = map[string]bool{}
	}
	r.started[source.Cluster] = true
	r.active.Add(1)
	r.running.Go(func() {
		defer r.active.Add(-1)
		newCluster(r, source).run(ctx)
	})
}

// Done reports whether clusters were started, and nothing more will come from any.
func (r *Reader) Done() bool { return len(r.started) > 0 && r.active.Load() == 0 }

// Wait returns when every cluster is done. It reports whether any log was read, and whether any failure was printed.
func (r *Reader) Wait() (read, failed bool) {
	r.running.Wait()
	return r.read.Load(), r.failed.Load()
}

func (r *Reader) write(to io.Writer, lines []byte) error {
	r.printing.Lock()
	defer r.printing.Unlock()
	_, err := to.Write(lines)
	return err
}

// remarks says things of one cluster or container, and does not say the same twice in a row.
type remarks struct {
	reader        *Reader
	subject, last string
}

func (m *remarks) say(level, words string) {
	if words != m.last {
		m.last = words
		_ = m.reader.write(m.reader.ErrOut, fmt.Appendf(nil, "%s: %s\n", level, text.Plain(m.subject+": "+words)))
	}
}

func (m *remarks) note(format string, args ...any) { m.say("note", fmt.Sprintf(format, args...)) }

func (m *remarks) fail(words string) {
	m.reader.failed.Store(true)
	m.say("error", words)
}
