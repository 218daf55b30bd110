package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"time"

	"muster.dev/muster/internal/core/text"
)

// longestLine is where a line is broken, so that a log without line ends takes no more memory than this.
const longestLine = 1 << 20

// cursor is how far a container's log has been printed: up to so many lines with this time.
type cursor struct {
	at    time.Time
	lines int
}

// resume returns a function that is told each line's time, and says whether the line is yet to be printed.
func (c *cursor) resume() func(time.Time) bool {
	printed, caughtUp := *c, false
	return func(at time.Time) bool {
		switch {
		case caughtUp: // standard output and error are not quite in order, so an earlier time proves nothing now
		case at.Before(printed.at):
			return false
		case at.Equal(printed.at) && printed.lines > 0:
			printed.lines--
			return false
		}
		if caughtUp = true; at.After(c.at) {
			*c = cursor{at: at}
		}
		if at.Equal(c.at) {
			c.lines++
		}
		return true
	}
}

// printer copies one stream of a log, in which each line starts with its time.
type printer struct {
	prefix     string
	timestamps bool
	isNew      func(time.Time) bool
	// write gets all the lines that came together, so that those of two logs mix no more than they must.
	write func([]byte) error

	at      time.Time
	pending bytes.Buffer
}

func (p *printer) copy(from io.Reader) error {
	in := bufio.NewReaderSize(readerFunc(func(into []byte) (int, error) {
		if err := p.flush(); err != nil {
			return 0, err
		}
		return from.Read(into)
	}), 32<<10)
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		switch full := errors.Is(err, bufio.ErrBufferFull); {
		case full && len(line) < longestLine:
		case full || err == nil:
			p.add(string(line))
			line = line[:0]
		case errors.Is(err, io.EOF):
			if len(line) > 0 {
				p.add(string(line))
			}
			return p.flush()
		default:
			return errors.Join(err, p.flush()) // half a line is left out, and comes whole if the log is opened again
		}
	}
}

func (p *printer) add(line string) {
	stamp, rest, _ := strings.Cut(line, " ")
	if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		if p.at = at; !p.timestamps {
			line = rest
		}
	}
	if p.isNew(p.at) {
		p.pending.WriteString(p.prefix + text.LogLine(line) + "\n")
	}
}

func (p *printer) flush() error {
	defer p.pending.Reset()
	return p.write(p.pending.Bytes())
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }
