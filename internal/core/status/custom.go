package status

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/muster"
)

// customStatus starts from the status of the worst copy, whose fields muster cannot know. It then speaks for all
// copies in the fields that readers do know: generations, conditions and counters.
func customStatus(h *hub) any {
	lead := h.first(func(t *target) bool { return !t.current })
	if worst := h.first(func(*target) bool { return true }); lead == nil || worst.current && worst.Verdict.State == muster.Degraded {
		lead = worst
	}
	status := h.statusOf(lead)
	h.putCounters(status)

	failure := h.any(stalled)
	h.failed = h.failed || failure != nil || lead != nil && lead.current && lead.Verdict.State == muster.Degraded
	verdict := h.holdBack(unfinishedCustom)
	if failure != nil && h.Failed == nil {
		verdict = failure
	}
	h.putConditions(status, h.observe(false), verdict)
	fitted, ok := h.conform(status)
	if ok && verdict != nil && !holdsBack(fitted) {
		// The schema has no room for the condition, which leaves the generation to hold kstatus back.
		h.putConditions(status, h.observe(true), verdict)
		fitted, ok = h.conform(status)
	}
	if !ok || len(fitted) == 0 && h.Object.Object["status"] == nil {
		return nil
	}
	return fitted
}

// unfinishedCustom takes a copy's own word where it speaks kstatus's language. Where it does not, kstatus would take it
// for done whatever it said, so muster's verdict decides. Nobody waits for a status that nobody understands.
func unfinishedCustom(t *target) bool {
	if t.condition(reconciling).isTrue() {
		return true
	}
	if t.condition("Ready") != nil {
		return !t.says("Ready").isTrue()
	}
	return slices.Contains([]muster.State{muster.Degraded, muster.Missing, muster.Progressing}, t.Verdict.State)
}

func holdsBack(status map[string]any) bool {
	conditions, _ := status["conditions"].([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		c, _ := item.(map[string]any)
		return (c["type"] == reconciling || c["type"] == stalled) && c["status"] == "True"
	})
}

// verdictFields are those that people wait on with a JSONPath, which looks at no generation.
var verdictFields = []string{"phase", "state", "status", "ready", "health"}

// statusOf returns a copy's status, or the script's, in the hub's generations.
func (h *hub) statusOf(t *target) map[string]any {
	status := h.scripted
	if status == nil && (t == nil || json.Unmarshal(t.status, &status) != nil || status == nil) {
		return map[string]any{}
	}
	speaksForAll := h.scripted == nil && t.current && h.Failed == nil
	if !speaksForAll {
		for _, word := range verdictFields {
			delete(status, word)
		}
	}
	translateGenerations(status, func(own int64) int64 {
		if speaksForAll && own >= t.generation {
			return h.Object.GetGeneration()
		}
		return max(0, h.Object.GetGeneration()-1)
	})
	return status
}

// translateGenerations replaces the generations of the object itself, at any depth.
func translateGenerations(value any, translate func(int64) int64) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			translateGenerations(item, translate)
		}
	case map[string]any:
		for key, field := range value {
			name := strings.ToLower(key)
			if name != "generation" && !slices.ContainsFunc(ownGenerations, func(s string) bool { return strings.HasSuffix(name, s) }) {
				translateGenerations(field, translate)
			} else if number, ok := field.(int64); ok {
				value[key] = translate(number)
			} else if text, ok := field.(string); ok {
				if number, err := strconv.ParseInt(text, 10, 64); err == nil {
					value[key] = strconv.FormatInt(translate(number), 10)
				}
			}
		}
	}
}

// ownGenerations end the names of fields that hold a generation of the object itself.
var ownGenerations = []string{"observedgeneration", "attemptedgeneration", "appliedgeneration", "reconciledgeneration", "processedgeneration"}

// putCounters brings the usual counters into the unit of the hub's spec.replicas.
func (h *hub) putCounters(status map[string]any) {
	wanted, counted, _ := unstructured.NestedInt64(h.Object.Object, "spec", "replicas")
	if !counted || h.Report.Replicas == nil {
		return
	}
	r := h.counters(recast[int32](h, wanted))
	levels := map[string]int32{
		"replicas": r.Current, "readyReplicas": r.Ready, "availableReplicas": r.Available,
		"updatedReplicas": r.UpToDate, "upToDateReplicas": r.UpToDate, "unavailableReplicas": max(0, r.Desired-r.Available),
	}
	for _, t := range h.targets {
		for name := range lenient[map[string]generation](t.status) {
			if level, known := levels[name]; known {
				status[name] = int64(level)
			}
		}
	}
}

func (h *hub) putConditions(status map[string]any, observed int64, verdict []condition) {
	status["observedGeneration"] = observed
	if h.Schema.Properties["observedGeneration"].Type == "string" {
		status["observedGeneration"] = strconv.FormatInt(observed, 10)
	}
	if h.first(func(t *target) bool { return t.ObservedGeneration.isOpaque() }) != nil {
		delete(status, "observedGeneration") // a hash of the spec, which only the kind's own controller can compute
	}

	conditions := h.everyCondition()
	for _, kind := range []string{reconciling, stalled} {
		if verdict == nil && h.first(func(t *target) bool { return t.says(kind) == nil }) == nil {
			conditions = append(conditions, plain(h.targets[0].says(kind)))
		}
	}
	conditions = append(conditions, verdict...)
	// The kind may have its own meaning for the word.
	if !slices.ContainsFunc(conditions, func(c condition) bool { return c.Type == healthy }) {
		conditions = append(conditions, h.health())
	}
	for i := range h.stamp(conditions) {
		c := &conditions[i]
		c.Status = cmp.Or(c.Status, metav1.ConditionUnknown)
		if observed > 0 {
			c.ObservedGeneration = new(generation(observed))
		}
	}
	var list []any
	if encoded, err := json.Marshal(conditions); err == nil && json.Unmarshal(encoded, &list) == nil {
		status["conditions"] = list
	}
}
