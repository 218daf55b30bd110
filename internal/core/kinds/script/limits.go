package script

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// ErrLimit is wrapped by the error of a run that went past a limit.
var ErrLimit = errors.New("stopped at a limit")

var (
	errTime = fmt.Errorf("%w: the script runs too long", ErrLimit)
	// errClock reads the same, but may be the machine's fault.
	errClock  = fmt.Errorf("%w", errTime)
	errMemory = fmt.Errorf("%w: the script allocates more than %d MiB of memory", ErrLimit, maxMemory>>20)
)

// meter counts a run's steps and bytes. It is a Context because the interpreter calls Done before each instruction.
type meter struct {
	context.Context //nolint:containedctx // it is one
	steps, bytes    int
	exceeded        error
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (m *meter) Done() <-chan struct{} {
	if m.step() != nil {
		return closed
	}
	return nil
}

func (m *meter) Err() error { return m.exceeded }

func (m *meter) step() error {
	m.steps++
	switch {
	case m.exceeded != nil:
	case m.steps > maxSteps:
		m.exceeded = errTime
	case m.Context.Err() != nil:
		m.exceeded = errClock
	}
	return m.exceeded
}

// allocate accounts for count things of a size.
func (m *meter) allocate(count, size int) error {
	switch {
	case count <= 0 || size <= 0 || m.exceeded != nil:
	case count > (maxMemory-m.bytes)/size:
		m.exceeded = errMemory
	default:
		m.bytes += count * size
	}
	return m.exceeded
}

// must stops the script on an error.
func (r *run) must(err error) {
	if err != nil {
		r.state.RaiseError("%s", err.Error())
	}
}

// What the interpreter spends on a table with its first entries, and on each slot of a list.
const (
	tableSize = 1024
	slotSize  = 32
)

func (r *run) charge(value lua.LValue) {
	switch value := value.(type) {
	case lua.LString:
		r.must(r.meter.allocate(len(value), 1))
	case *lua.LTable:
		r.must(r.meter.allocate(tableSize+value.Len()*slotSize, 1))
	}
}

// reserve charges for table[key] = value, which for a large index fills every slot below it.
func (r *run) reserve(table, key lua.LValue) {
	index, isNumber := key.(lua.LNumber)
	if !isNumber || index < 1 || index >= lua.LNumber(lua.MaxArrayIndex) {
		return
	}
	filled := 0
	// A metatable may send the write to another table.
	if t, ok := table.(*lua.LTable); ok && t.Metatable == lua.LNil {
		filled = t.Len()
	}
	r.must(r.meter.allocate(int(index)-filled, slotSize))
}

// Breaker keeps a rule that often runs into its limits from taking the time of others. The zero value is ready for use.
type Breaker struct {
	mu sync.Mutex
	// repaid is when the time that overruns have wasted will have been made up for.
	repaid time.Time
	last   error
}

// A rule may waste a twentieth of the time, and run ahead of that by half a second.
const (
	restPerWaste = 20
	grace        = restPerWaste * time.Second / 2
	// longestRest bounds what one stall of the machine costs a good rule: every run that it caught seems to have wasted all of it.
	longestRest = 30 * time.Second
)

// Do runs work, unless it has wasted too much time of late: then it returns the last error that wrapped ErrLimit.
func (b *Breaker) Do(work func() error) error {
	start := time.Now()
	b.mu.Lock()
	resting, last := b.repaid.Sub(start) > grace, b.last
	b.mu.Unlock()
	if resting {
		return last
	}
	err := work()
	if errors.Is(err, ErrLimit) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.charge(start, time.Now())
		b.last = err
	}
	return err
}

// charge accounts for a run that was wasted. The caller holds the lock.
func (b *Breaker) charge(start, end time.Time) {
	owed := max(b.repaid.Sub(start), 0) + restPerWaste*end.Sub(start)
	b.repaid = start.Add(min(owed, end.Sub(start)+grace+longestRest))
}
