package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

const evicted = "Evicted"

// The kubelet's reasons for rejecting a pod, beside those that start with "OutOf". A replacement may get past the passing ones.
var (
	lastingRejections = []string{"SysctlForbidden", "AppArmor", "PodOSNotSupported", "PodOSSelectorNodeLabelDoesNotMatch"}
	passingRejections = []string{"UnexpectedAdmissionError", "TopologyAffinityError", "SMTAlignmentError", "NodeAffinity", "NodePorts"}
)

func endsPod(reason string) bool {
	return reason == evicted || strings.HasPrefix(reason, "OutOf") ||
		slices.Contains(lastingRejections, reason) || slices.Contains(passingRejections, reason)
}

// EndedByKubelet reports whether a pod that was meant to keep running has ended, and not because it was deleted.
// An evicted pod whose containers exit with 0 has Succeeded, and gives no reason.
func EndedByKubelet(pod *corev1.Pod) bool {
	return isOver(pod) && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways && (pod.DeletionTimestamp == nil || pod.Status.Reason != "")
}

// ending is an eviction or a rejection.
type ending struct {
	pod           types.UID
	reason, words string
	at            time.Time
	ran           time.Duration
}

// amounts starts the part of the kubelet's words that differs from one pod to the next.
var amounts = regexp.MustCompile(`(?s)(\. +(Threshold|Container)|, used:).*`)

// verdict names no pod, since each time it is another.
func (e ending) verdict(severity muster.State) muster.Verdict {
	words := quote(amounts.ReplaceAllString(strings.TrimPrefix(e.words, "Pod was rejected: "), ""))
	switch e.reason {
	case evicted:
		return severity.Because(evicted, "the kubelet evicts its pods%s", strings.TrimSuffix(words, "."))
	case "":
		return severity.Because(evicted, "the kubelet stops its pods, as it does to evict them")
	case "DeadlineExceeded", "Terminated", "NodeShutdown", "Preempting":
		return severity.Because("PodFailed", "the kubelet stops its pods (%s)%s", e.reason, words)
	}
	return severity.Because("PodRejected", "the kubelet rejects its pods (%s)%s", e.reason, words)
}

func (c *inquiry) endOf(pod *corev1.Pod) ending {
	e := ending{pod: pod.UID, reason: pod.Status.Reason, words: pod.Status.Message, at: pod.CreationTimestamp.Time}
	began := pod.CreationTimestamp.Time
	if pod.Status.StartTime != nil {
		began = c.memberTime(pod, pod.Status.StartTime.Time)
	}
	// The kubelet often loses the times of an evicted pod's containers. Its conditions keep theirs.
	var ended time.Time
	for _, condition := range pod.Status.Conditions {
		ended = later(ended, condition.LastTransitionTime.Time)
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue && e.reason == "" {
			e.reason, e.words = "Terminated", condition.Message
			if strings.Contains(condition.Message, "low on resource") {
				e.reason = evicted
			}
		}
	}
	for _, k := range containersOf(pod) {
		if exit := k.status.State.Terminated; exit != nil {
			ended = later(ended, exit.FinishedAt.Time)
		}
	}
	if !ended.IsZero() {
		e.at = c.memberTime(pod, ended)
	}
	e.ran = max(e.at.Sub(began), 0)
	return e
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// evictions returns the latest end of a copy whose pods the kubelet keeps evicting or rejecting.
func (c *inquiry) evictions() work.Failure {
	var endings []ending
	for _, pod := range c.ended {
		if e := c.endOf(pod); e.reason != "Terminated" && e.reason != "NodeShutdown" { // a node that goes away is not the copy's fault
			endings = append(endings, e)
		}
	}
	for _, e := range c.endingsInEvents() {
		if !slices.ContainsFunc(endings, func(known ending) bool { return known.pod == e.pod }) {
			endings = append(endings, e)
		}
	}
	endings = slices.DeleteFunc(endings, func(e ending) bool { return e.ran > LongestLoop })
	if len(endings) == 0 {
		return work.Failure{}
	}
	slices.SortFunc(endings, func(a, b ending) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.pod, a.pod)) })
	last := endings[0]
	past := c.LastFailure
	if len(endings) == 1 && past.State == "" && !slices.Contains(lastingRejections, last.reason) || last.at.Before(past.Time.Time) {
		return work.Failure{}
	}
	found := failure(muster.Verdict{}, last.pod, last.at, usualRun(endings))
	if c.recovered(found) {
		return work.Failure{}
	}
	if last.reason == "" {
		last = c.explainEnding(last)
	}
	found.Verdict = last.verdict(muster.Degraded)
	return found
}

// usualRun is how long the next pod can be expected to last, given the endings, latest first. The kubelet measures
// usage on a timer of its own, so one pod is caught at once and the next, with the same fault, a period later.
func usualRun(endings []ending) (ran time.Duration) {
	const recent, kubeletPeriod = 3, 10 * time.Second
	if endings[0].reason == evicted {
		ran = kubeletPeriod
	}
	for _, e := range endings[:min(len(endings), recent)] {
		ran = max(ran, e.ran)
	}
	return ran
}

// explainEnding takes the reason that a pod's status does not give from its events.
func (c *inquiry) explainEnding(e ending) ending {
	for _, event := range c.evidence.endings[c.ask(barePod).Namespace] {
		if event.InvolvedObject.UID == e.pod {
			e.reason, e.words = event.Reason, wordsOf(event)
		}
	}
	return e
}

// endingsInEvents is for StatefulSets and DaemonSets, which delete a failed pod, so that only its events are left.
func (c *inquiry) endingsInEvents() []ending {
	if c.kind != statefulSet && c.kind != daemonSet {
		return nil
	}
	since := later(c.EditedAt, c.Object.GetCreationTimestamp().Time)
	mayBeReplacement := func(pod *corev1.Pod) bool {
		return c.now.Sub(pod.CreationTimestamp.Time) < LongestLoop && pod.CreationTimestamp.Sub(since) > shortestRecovery
	}
	// The copy's counters are a moment behind its pods, so it can read well between one pod and the next.
	if c.Well && int64(len(c.current)) >= c.wanted() && !slices.ContainsFunc(c.current, mayBeReplacement) {
		return nil
	}
	events := slices.DeleteFunc(slices.Clone(c.evidence.endings[c.ask(barePod).Namespace]), func(event *corev1.Event) bool {
		return !c.namesOwnPod(event.InvolvedObject.Name) || !lastSeen(event).After(since)
	})
	slices.SortFunc(events, func(a, b *corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })

	// A run lasted at most from the previous end in its place. Of the first in each place only a second shows that it was short.
	var endings []ending
	previous := map[string]ending{}
	for _, event := range events {
		place := event.InvolvedObject.Name
		if c.kind == daemonSet {
			place = event.Source.Host
		}
		e := ending{pod: event.InvolvedObject.UID, reason: event.Reason, words: wordsOf(event), at: lastSeen(event)}
		before, again := previous[place]
		if again && before.pod == e.pod {
			continue
		}
		if again && e.reason == evicted {
			e.ran = e.at.Sub(before.at)
		}
		if previous[place] = e; again && e.at.Sub(before.at) <= LongestLoop {
			endings = append(endings, before, e)
		}
	}
	return endings
}

var (
	ordinalSuffix = regexp.MustCompile(`^-\d+$`)
	randomSuffix  = regexp.MustCompile(`^-[b-df-hj-np-tv-z0-9]{5}$`)
)

func (c *inquiry) namesOwnPod(name string) bool {
	suffix, ours := strings.CutPrefix(name, c.Object.GetName())
	if c.kind == statefulSet {
		return ours && ordinalSuffix.MatchString(suffix)
	}
	return ours && randomSuffix.MatchString(suffix)
}
