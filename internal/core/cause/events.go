package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
)

// eventLife is longer than any controller's back-off, so a fault that lasts has an event this young.
const eventLife = 20 * time.Minute

// unboundClaims are the scheduler's words for a pod that waits for its volumes.
const unboundClaims = "unbound immediate PersistentVolumeClaims"

// events asks for, and returns, the recent events about an object, in the order in which they last happened.
// The UID is empty where only the name is known.
func (c *inquiry) events(kind, name string, uid types.UID) []*corev1.Event {
	query := c.ask(kind)
	var events []*corev1.Event
	for _, event := range c.evidence.events[involved{query.Namespace, kind, name}] {
		if (uid == "" || event.InvolvedObject.UID == uid) && c.now.Sub(lastSeen(event)) < eventLife {
			events = append(events, event)
		}
	}
	slices.SortFunc(events, func(a, b *corev1.Event) int {
		return cmp.Or(lastSeen(a).Compare(lastSeen(b)), cmp.Compare(a.Name, b.Name))
	})
	return events
}

func (c *inquiry) ask(kind string) EventQuery {
	query := EventQuery{Namespace: c.Object.GetNamespace(), Kind: kind, WarningsOnly: kind != claim && kind != barePod}
	if !slices.Contains(c.found.Events, query) {
		c.found.Events = append(c.found.Events, query)
	}
	return query
}

// containerEvent returns the earliest recent event about a container whose message starts with the prefix, or nil.
func (c *inquiry) containerEvent(k container, reason, prefix string) *corev1.Event {
	events := slices.DeleteFunc(c.events(barePod, k.pod.Name, k.pod.UID), func(event *corev1.Event) bool {
		about := strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+k.spec.Name+"}")
		return !about || event.Reason != reason || !strings.HasPrefix(wordsOf(event), prefix)
	})
	if len(events) == 0 {
		return nil
	}
	return earliest(events)
}

func lastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

// earliest picks the same event each time from several that take turns to recur.
func earliest(events []*corev1.Event) *corev1.Event {
	return slices.MinFunc(events, func(a, b *corev1.Event) int { return byAge(a, b) })
}

func wordsOf(event *corev1.Event) string {
	return strings.TrimPrefix(event.Message, "(combined from similar events): ")
}

// What differs from one attempt to create a pod or a Job to the next: its name, and how much of a quota is in use.
var (
	attempt = regexp.MustCompile(`^(Error creating( job)?: |(?i:create) (Pod|Claim) .*? failed error: )?` +
		`((pods|Pod|jobs.batch|Job.batch) "[^"]*" is (forbidden|invalid): )?`)
	quotaUsed = regexp.MustCompile(`, used: \S+,`)
)

func refusalOf(words string) string {
	return quotaUsed.ReplaceAllString(attempt.ReplaceAllString(words, ""), ",")
}

// refusal is for pods that quota or admission does not let in.
func (c *inquiry) refusal() muster.Verdict {
	words := c.refusalWords()
	if words == "" {
		return muster.Verdict{}
	}
	words = refusalOf(words)
	severity := muster.Degraded
	newNamespace := strings.Contains(words, `serviceaccount "default" not found`) || strings.Contains(words, "status unknown for quota")
	if newNamespace || strings.Contains(words, "exceeded quota") && c.makingRoom() {
		severity = muster.Progressing
	}
	return severity.Because("FailedCreate", "pods are refused: %s", words)
}

func (c *inquiry) refusalWords() string {
	switch {
	case c.replicaSet != nil:
		for _, condition := range c.replicaSet.Status.Conditions {
			if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Reason == "FailedCreate" {
				return condition.Message
			}
		}
		return ""
	case !c.lacksPods():
		return ""
	}
	for _, event := range slices.Backward(c.events(c.Object.GetKind(), c.Object.GetName(), c.Object.GetUID())) {
		// A pod that was created since shows that the refusal has passed.
		passed := len(c.current) > 0 && c.current[len(c.current)-1].CreationTimestamp.After(lastSeen(event))
		if event.Reason == "FailedCreate" && !passed && !strings.Contains(event.Message, "already exists") {
			return wordsOf(event)
		}
	}
	return ""
}

// lacksPods reports whether the copy's controller should be creating a pod right now.
func (c *inquiry) lacksPods() bool {
	pods := slices.Concat(c.current, c.outdated)
	wanted, _ := c.number("spec", "replicas")
	switch c.kind {
	case deployment, barePod:
		return false
	case daemonSet:
		wanted = c.count("status", "desiredNumberScheduled")
	case job:
		suspended, _, _ := unstructured.NestedBool(c.Object.Object, "spec", "suspend")
		wanted = c.count("spec", "parallelism")
		if completions, set := c.number("spec", "completions"); set {
			wanted = min(wanted, completions-c.count("status", "succeeded"))
		}
		return !suspended && c.count("status", "active") < wanted
	case statefulSet:
		ordered := c.text("spec", "podManagementPolicy") != string(appsv1.ParallelPodManagement)
		if ordered && c.count("status", "readyReplicas") < int64(len(pods)) {
			return false
		}
	case replicaSet, controller:
	default:
		wanted = max(wanted, 1)
	}
	return !c.terminating && int64(len(pods)) < wanted
}

// volumeFault is for a pod that is held up before any container starts, of which its status says nothing.
func (c *inquiry) volumeFault(pod *corev1.Pod) muster.Verdict {
	if pod.Status.Phase != corev1.PodPending || !c.settled(pod) {
		return muster.Verdict{}
	}
	if pod.Spec.NodeName == "" {
		return c.claimFault(pod)
	}
	if sandbox := conditionOf(pod, corev1.PodReadyToStartContainers); sandbox != nil && sandbox.Status == corev1.ConditionTrue ||
		slices.ContainsFunc(containersOf(pod), func(k container) bool { return k.status.State.Waiting == nil }) {
		return muster.Verdict{}
	}
	var verdict muster.Verdict
	events := c.events(barePod, pod.Name, pod.UID)
	slices.SortFunc(events, func(a, b *corev1.Event) int { return byAge(a, b) })
	for _, event := range events {
		severity, words := muster.Progressing, wordsOf(event)
		if event.Reason == "FailedMount" && missingSource.MatchString(words) {
			severity = muster.Degraded
		}
		if event.Reason == "FailedMount" || event.Reason == "FailedAttachVolume" || event.Reason == "FailedCreatePodSandBox" {
			verdict = graver(verdict, severity.Because(event.Reason, "pod %s cannot start: %s", pod.Name, words))
		}
	}
	return verdict
}

var missingSource = regexp.MustCompile(`(?i)(configmap|secret)s? "[^"]*" not found|references non-existent`)

func (c *inquiry) claimFault(pod *corev1.Pod) muster.Verdict {
	var verdict muster.Verdict
	if refused := unschedulable(pod); refused == nil || strings.Contains(refused.Message, unboundClaims) {
		for _, name := range claimsOf(pod) {
			verdict = graver(verdict, c.unboundClaim(name))
		}
	}
	if verdict.State != "" {
		verdict.Message = "pod " + pod.Name + " waits: " + verdict.Message
	}
	return verdict
}

func claimsOf(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

func (c *inquiry) unboundClaim(name string) muster.Verdict {
	var uid types.UID
	if c.kind == claim {
		uid = c.Object.GetUID()
	}
	var failures, waits []*corev1.Event
	for _, event := range c.events(claim, name, uid) {
		switch event.Reason {
		case "ProvisioningFailed", "FailedBinding", "VolumeMismatch":
			failures = append(failures, event)
		case "WaitForFirstConsumer", "ExternalProvisioning":
			waits = append(waits, event)
		case "ProvisioningSucceeded":
			return muster.Verdict{}
		}
	}
	severity, events := muster.Degraded, failures
	if len(failures) == 0 {
		severity, events = muster.Progressing, waits
	}
	if len(events) == 0 {
		return muster.Verdict{}
	}
	return severity.Because("UnboundClaim", "claim %s is not bound: %s", name, wordsOf(earliest(events)))
}

// noLoadBalancer is Degraded only once the warnings repeat, since a cloud's first attempts often fail.
func (c *inquiry) noLoadBalancer() muster.Verdict {
	const persistent = 3
	addresses, _, _ := unstructured.NestedSlice(c.Object.Object, "status", "loadBalancer", "ingress")
	if len(addresses) > 0 || c.kind == service && c.text("spec", "type") != string(corev1.ServiceTypeLoadBalancer) {
		return muster.Verdict{}
	}
	warnings := c.events(c.Object.GetKind(), c.Object.GetName(), c.Object.GetUID())
	if len(warnings) == 0 {
		return muster.Verdict{}
	}
	severity := muster.Progressing
	if first := warnings[0]; len(warnings) >= persistent || first.Count >= persistent || first.Series != nil && first.Series.Count >= persistent {
		severity = muster.Degraded
	}
	return severity.Because("LoadBalancerFailed", "it gets no address: %s", wordsOf(earliest(warnings)))
}
