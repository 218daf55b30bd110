package logs

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/text"
)

// container reads the runs of one container, in order.
type container struct {
	cluster *cluster
	name    string
	remarks remarks

	// busy is held while it is being read.
	busy sync.Mutex
	// done is the last run that needs no more reading, and opened the last that was opened.
	done, opened int32
	// tailed is the last run that --tail cuts short. Later ones began after the command, and are shown whole.
	tailed int32
	cursor cursor
}

func newContainer(c *cluster, pod *corev1.Pod, name string, atStart bool) *container {
	k := &container{cluster: c, name: name, remarks: remarks{reader: c.Reader, subject: c.source.Cluster + "/" + pod.Name + "/" + name}}
	if atStart {
		k.done, k.tailed = max(k.chosen(pod).Run-1, 0), cause.LatestLog(pod, name, false, c.member.Now()).Run
	}
	return k
}

// chosen is the run that the options ask for or, if they do not say, that explains the container's state.
func (k *container) chosen(pod *corev1.Pod) cause.Log {
	if previous := k.cluster.Previous; previous != nil {
		return cause.LatestLog(pod, k.name, *previous, k.cluster.member.Now())
	}
	log, _ := cause.LogOf(pod, k.name, k.cluster.member.Now())
	return log
}

func (k *container) read(ctx context.Context, pod *corev1.Pod) {
	runs := []cause.Log{k.chosen(pod)}
	if runs[0].Run == 0 {
		k.remarks.note("no log: %s", runs[0].Note)
		return
	}
	if now := k.cluster.member.Now(); k.cluster.Follow {
		runs = []cause.Log{cause.LatestLog(pod, k.name, true, now), cause.LatestLog(pod, k.name, false, now)}
	}
	for _, run := range runs {
		if run.Run <= k.done {
			continue
		}
		err := k.readRun(ctx, pod, run)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			k.remarks.fail(explain(err))
		case run.Ended():
			k.done = run.Run
			k.remarks.note("run %d ended with %s", run.Run, run.Note)
		}
	}
}

func (k *container) readRun(ctx context.Context, pod *corev1.Pod, run cause.Log) error {
	c := k.cluster
	options := k.options(run)
	if options.Follow {
		defer c.followed.Add(-1)
		if int(c.followed.Add(1)) > c.MaxFollowed {
			return fmt.Errorf("not followed, since %d logs are; raise --max-log-requests, or choose fewer clusters", c.MaxFollowed)
		}
	} else {
		c.turns <- struct{}{}
		defer func() { <-c.turns }()
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience, began := slowRequests*c.Timeout, c.member.Now()
	silence := time.AfterFunc(patience, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()
	if options.Follow {
		silence.Stop() // a log that has nothing to say may send no header either
	}
	body, err := c.member.Open(ctx, pod, run, options)
	if err != nil {
		return causeOf(ctx, err)
	}
	defer body.Close()
	c.read.Store(true)
	if k.opened != run.Run && k.cursor.at.IsZero() {
		k.cursor = cursor{} // without times, a line has a place only within its run
	}
	k.opened = run.Run

	out := &printer{
		prefix: "[" + text.Plain(k.remarks.subject) + "] ", timestamps: c.Timestamps, isNew: k.cursor.resume(),
		write: func(lines []byte) error {
			silence.Stop() // a pager may take its time
			if !options.Follow {
				defer silence.Reset(patience)
			}
			return c.write(c.Out, lines)
		},
	}
	err = out.copy(body)
	if options.TailLines != nil && k.cursor == (cursor{}) {
		k.cursor.at = began
	}
	if options.Follow {
		return nil // the next look at the pods opens it again, or says why it cannot
	}
	return causeOf(ctx, err)
}

// options ask for times, by which a log that broke off is taken up again.
func (k *container) options(run cause.Log) corev1.PodLogOptions {
	c := k.cluster
	options := corev1.PodLogOptions{Timestamps: true, Follow: c.Follow && !run.Ended()}
	if c.Tail >= 0 && run.Run <= k.tailed && (run.Run != k.opened || k.cursor.at.IsZero()) {
		options.TailLines = new(c.Tail)
	}
	switch {
	case !k.cursor.at.IsZero():
		options.SinceTime = new(metav1.NewTime(k.cursor.at))
	case !c.SinceTime.IsZero():
		options.SinceTime = new(metav1.NewTime(c.SinceTime))
	case c.Since > 0:
		options.SinceSeconds = new(int64(math.Ceil(c.Since.Seconds())))
	}
	return options
}

func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
