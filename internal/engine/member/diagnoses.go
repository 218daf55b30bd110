package member

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// A copy that is well again within settleTime costs no look for its cause.
const settleTime = time.Second

// diagnoses holds what is known of the pods of each copy that runs some, and the cause of each copy that is not Healthy.
//
// No pod is kept. A copy's pods are listed once, and again when the pod watch has seen one of them restart or end,
// or for as long as the copy is in trouble.
type diagnoses struct {
	session *session
	// urgent calls for a look at the copies that wait for one to be Healthy.
	urgent chan struct{}

	mu     sync.Mutex
	copies map[Slot]*diagnosis
}

// diagnosis is what is known of one copy.
type diagnosis struct {
	// copy is as the engine last saw it. It is nil until then.
	copy *Copy
	kind *kinds.Kind

	cause workload.Cause
	// eventful is true if some pod had restarted or ended at the last look.
	eventful bool
	// ended are the latest pods that the kubelet ended. Their controller may delete them before the next look.
	ended []*corev1.Pod

	// news counts the reasons for a new look, and newsRead is the count that the last look has covered.
	news, newsRead int
	// readAt is when the last good look began, and due when the next is wanted. Either may be zero.
	readAt, due time.Time
	looking     bool
	// failingSince is zero unless the last look failed. unreadable says why, once that has lasted.
	failingSince time.Time
	unreadable   error

	// healthy is true if the engine was last told nothing against a Healthy copy, and awaited if it was told to expect news.
	healthy, awaited bool
}

func (e *diagnosis) unread() bool { return e.news != e.newsRead }

func (e *diagnosis) isUrgent() bool {
	return e.unread() && e.failingSince.IsZero() && e.copy.Judge(e.kind).well()
}

// consider returns what is known of a copy's pods, and whether a look at them is still to come.
func (d *diagnoses) consider(slot Slot, c *Copy, kind *kinds.Kind) (found *workload.Cause, pending bool) {
	judged := c.Judge(kind)
	if c.deleting || judged.well() && (!judged.runsPods || judged.Reading.Finished) {
		d.forget(slot)
		return nil, false
	}
	if judged.runsPods {
		d.session.watchPods(slot.Namespace)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.entry(slot)
	d.update(slot, e, c, kind)
	if e.isUrgent() {
		d.hurry()
	}

	known, healthy := e.cause, judged.Reading.State == muster.Healthy
	switch {
	case e.unreadable != nil && healthy:
		known.Verdict, known.Overrules = cause.Unreadable(e.unreadable), true
	case e.unreadable != nil:
	case e.unread() && (healthy || c.inconclusive) && known.LastFailure.State == "":
		// A copy that is Healthy stays so for the moment that the look takes. No other becomes so before it.
		known.Pending = true
		if healthy && !e.healthy && !known.Overrules {
			known.Verdict, known.Overrules = muster.Progressing.Because("ReadingPods", "muster has yet to read its pods"), true
		}
	}
	e.healthy = healthy && (!known.Overrules || known.State == muster.Healthy)
	pending = known.Pending || e.unread() && e.readAt.IsZero() && e.unreadable == nil
	e.awaited = known.Pending || pending && time.Since(d.session.startedAt) < d.session.member.options.SilenceAfter
	if known == (workload.Cause{}) {
		return nil, pending
	}
	return &known, pending
}

func (d *diagnoses) entry(slot Slot) *diagnosis {
	if d.copies[slot] == nil {
		d.copies[slot] = &diagnosis{}
	}
	return d.copies[slot]
}

// update takes in the copy as it is now.
func (d *diagnoses) update(slot Slot, e *diagnosis, c *Copy, kind *kinds.Kind) {
	old, s, now := e.copy, d.session, time.Now()
	if old == c && e.kind == kind {
		return
	}
	switch {
	case old == nil || old.uid != c.uid:
		*e = diagnosis{news: e.news, newsRead: e.newsRead, ended: e.ended, looking: e.looking, due: now.Add(settleTime)}
		if entry := s.member.options.Host.Recorded(slot.Binding, s.member.name); entry != nil && entry.Revision == c.Marks.Revision.Content {
			e.cause = cause.Recall(entry.LastFailure, entry.Restarts)
		}
		isNew := old == nil && s.clock.Now().Sub(c.created) < time.Minute && e.cause == (workload.Cause{})
		if isNew && s.pods.vouchesFor(c) && !c.inconclusive {
			e.readAt = now
		} else {
			e.news++
		}
	case old.Marks.Revision.Content != c.Marks.Revision.Content:
		e.cause, e.ended, e.healthy, e.due = workload.Cause{}, nil, false, now.Add(settleTime)
		fallthrough
	default:
		// New rules may select other pods. What is known stands until the look, or the copy's state would flap.
		if e.eventful || c.inconclusive || e.kind != kind {
			e.news++
		}
	}
	e.copy, e.kind = c, kind
	if e.due.IsZero() && !c.Judge(kind).well() {
		e.due = now.Add(settleTime)
	}
}

// podChanged hears that one of a copy's pods has restarted or ended.
func (d *diagnoses) podChanged(slot Slot, pod *corev1.Pod) {
	const kept = 2 // the second is what makes a loop
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.entry(slot)
	e.news++
	if cause.EndedByKubelet(pod) {
		others := slices.DeleteFunc(slices.Clone(e.ended), func(known *corev1.Pod) bool { return known.UID == pod.UID })
		others = append(others, pod)
		e.ended = others[max(len(others)-kept, 0):]
	}
	d.hurry()
}

func (d *diagnoses) hurry() {
	select {
	case d.urgent <- struct{}{}:
	default:
	}
}

func (d *diagnoses) forget(slot Slot) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.copies, slot)
}
