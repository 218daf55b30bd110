package status

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

// The conditions that muster adds to a hub object.
const (
	// healthy carries the workload's state and its cause.
	healthy = "Healthy"
	// reconciling makes kstatus wait.
	reconciling = "Reconciling"
	// stalled makes kstatus fail.
	stalled = "Stalled"
)

// condition has the fields that the conditions of all kinds share.
type condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	Severity           string                 `json:"severity,omitempty"`
	LastTransitionTime string                 `json:"lastTransitionTime,omitempty"`
	ObservedGeneration *generation            `json:"observedGeneration,omitempty"`
}

func (c *condition) isTrue() bool { return c != nil && c.Status == metav1.ConditionTrue }

// generation is a number that some kinds write as a string. Anything else, such as a hash, is negative.
type generation int64

func (g *generation) UnmarshalJSON(data []byte) error {
	number, err := strconv.ParseInt(strings.Trim(string(data), `"`), 10, 64)
	if *g = generation(number); err != nil {
		*g = -1
	}
	return nil
}

func (g *generation) before(other int64) bool { return g != nil && *g >= 0 && int64(*g) < other }

func (g *generation) isOpaque() bool { return g != nil && *g < 0 }

func (g *generation) value() int64 {
	if g == nil {
		return 0
	}
	return max(0, int64(*g))
}

// condition returns the last of a type, since some controllers append.
func (s *commonStatus) condition(kind string) *condition {
	for i := range slices.Backward(s.Conditions) {
		if s.Conditions[i].Type == kind {
			return &s.Conditions[i]
		}
	}
	return nil
}

// says returns a condition of the copy, if that is evidence about the wanted manifest.
func (t *target) says(kind string) *condition {
	if c := t.condition(kind); t.current && c != nil && !c.ObservedGeneration.before(t.generation) {
		return c
	}
	return nil
}

// quote returns a copy's condition for the hub, with the cluster's name and what is known of the cause.
func (t *target) quote(c *condition) condition {
	message := cmp.Or(text.Excerpt(c.Message), c.Reason, c.Type+" is "+string(c.Status))
	if t.Cause.Found() && t.Verdict.State != muster.Healthy && !strings.Contains(message, t.Verdict.Message) {
		message = strings.TrimSuffix(message, ".") + "; " + t.Verdict.Message
	}
	return condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Severity: c.Severity, Message: t.Cluster + ": " + message}
}

// plain returns a copy's condition for the hub, where all agree and no cluster is at fault.
func plain(c *condition) condition {
	return condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: text.Excerpt(c.Message)}
}

func because(kind string, status metav1.ConditionStatus, why muster.Verdict) condition {
	return condition{Type: kind, Status: status, Reason: cmp.Or(why.Reason, string(why.State)), Message: text.Excerpt(why.Message)}
}

// waitingFor says why the hub cannot speak for a target. Without one, it says what else is in the way.
func (h *hub) waitingFor(t *target) muster.Verdict {
	switch {
	case t == nil && h.Failed != nil:
		return *h.Failed
	case t == nil && h.Report.State != muster.Healthy:
		return h.Report.Verdict
	case t == nil:
		return noTarget()
	case t.Verdict.State == muster.Healthy:
		return muster.Progressing.Because("NotObserved", "%s: has not reported on the current revision yet", t.Cluster)
	}
	return named(t.Cluster, t.Verdict)
}

// all combines a condition that is good news. It has a status when every target agrees on it, and is False as soon as
// a target that is not Healthy says so.
func (h *hub) all(kind string) condition {
	read := func(t *target) *condition {
		if h.behind && !t.silent { // no reader takes this for the present generation, so an update need not look like an outage
			return t.condition(kind)
		}
		return t.says(kind)
	}
	if t := h.first(func(t *target) bool {
		c := read(t)
		return c != nil && c.Status == metav1.ConditionFalse && t.Verdict.State != muster.Healthy
	}); t != nil {
		return t.quote(read(t))
	}
	if h.Failed != nil {
		return because(kind, metav1.ConditionFalse, *h.Failed)
	}
	if t := h.first(func(t *target) bool { return read(t) == nil }); t != nil || len(h.targets) == 0 {
		return because(kind, metav1.ConditionUnknown, h.waitingFor(t))
	}
	lead := h.first(func(t *target) bool { return !read(t).isTrue() })
	if lead == nil {
		return plain(read(h.targets[0]))
	}
	combined := lead.quote(read(lead))
	if h.first(func(t *target) bool { return read(t).Status != combined.Status }) != nil {
		combined.Status = metav1.ConditionUnknown
	}
	return combined
}

// any combines a condition that is bad news: it is there as soon as one target says that it is True.
func (h *hub) any(kind string) []condition {
	if t := h.first(func(t *target) bool { return t.says(kind).isTrue() }); t != nil {
		return []condition{t.quote(t.says(kind))}
	}
	return nil
}

// badNews matches the types of condition that are True when something is wrong or unfinished.
var badNews = regexp.MustCompile(`(Fail(ed|ure|ing)|Error(ed|s)?|Stalled|Degraded|Reconciling|Invalid|Unhealthy|Unavailable|NotReady|Pressure)$`)

// everyCondition combines each type of condition that a target has, in the order of their names.
func (h *hub) everyCondition() []condition {
	const most = 32
	kinds := sets.New[string]()
	for _, t := range h.targets {
		for _, c := range t.Conditions {
			kinds.Insert(c.Type)
		}
	}
	var conditions []condition
	for _, kind := range sets.List(kinds.Delete("", reconciling, stalled)) {
		if !badNews.MatchString(kind) {
			conditions = append(conditions, h.all(kind))
		} else if raised := h.any(kind); raised != nil {
			conditions = append(conditions, raised...)
		} else if h.settled() && h.first(func(t *target) bool { return t.says(kind) == nil }) == nil {
			conditions = append(conditions, plain(h.targets[0].says(kind)))
		}
	}
	return conditions[:min(len(conditions), most)]
}

// health is the workload's state as a condition.
func (h *hub) health() condition {
	verdict := h.Report.Verdict
	if h.Failed != nil {
		verdict = *h.Failed
	}
	statuses := map[muster.State]metav1.ConditionStatus{muster.Healthy: metav1.ConditionTrue, muster.Unknown: metav1.ConditionUnknown}
	return because(healthy, cmp.Or(statuses[verdict.State], metav1.ConditionFalse), verdict)
}

// holdBack stops kstatus, which takes no news for good news, while a target is not current or is unfinished.
func (h *hub) holdBack(unfinished func(*target) bool) []condition {
	if h.Failed != nil {
		return []condition{because(stalled, metav1.ConditionTrue, *h.Failed)}
	}
	t := h.first(func(t *target) bool { return !t.current || unfinished != nil && unfinished(t) })
	if t == nil && len(h.targets) > 0 {
		return nil
	}
	return []condition{because(reconciling, metav1.ConditionTrue, h.waitingFor(t))}
}

// validReason is what metav1.Condition asks of a reason.
var validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]{0,254}[A-Za-z0-9_])?$`)

// stamp dates conditions: each keeps its time for as long as it keeps its status.
func (h *hub) stamp(conditions []condition) []condition {
	for i := range conditions {
		c := &conditions[i]
		c.LastTransitionTime = h.Now.UTC().Format(time.RFC3339)
		if old := h.before.condition(c.Type); old != nil && old.Status == c.Status && old.LastTransitionTime != "" {
			c.LastTransitionTime = old.LastTransitionTime
		}
		if c.Reason != "" && !validReason.MatchString(c.Reason) {
			c.Reason = c.Type
		}
	}
	return conditions
}

// conditionsAs returns the given conditions and the workload's health, dated, in a built-in kind's own type.
func conditionsAs[T any](h *hub, conditions ...[]condition) []T {
	others := slices.DeleteFunc(slices.Concat(conditions...), func(c condition) bool { return c.Type == healthy })
	return recast[[]T](h, h.stamp(append(others, h.health())))
}
