package kinds

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/muster"
)

const genericName = "generic"

// generic returns the rule for a kind that nobody has described. crd may be nil.
func generic(crd *Schema) *Rule {
	if crd == nil {
		crd = &Schema{HasStatus: true}
	}
	rule := &Rule{name: genericName, inert: !crd.HasStatus, replicasPath: crd.SpecReplicasPath, podSelector: crd.podSelector}
	if crd.HasStatus {
		rule.judge, rule.count = judgeGeneric, crd.count
	}
	if crd.HasPodTemplate {
		rule.podSpecPath = templateSpec
	}
	return rule
}

// podSelector takes spec.selector only beside a pod template, since it may otherwise select anything.
func (crd *Schema) podSelector(object fields) labels.Selector {
	if crd.LabelSelectorPath != nil && object.get(crd.LabelSelectorPath...) != nil {
		return selectorOf(object.get(crd.LabelSelectorPath...))
	}
	if len(object.at(templateSpec...).list("containers")) > 0 {
		return specSelector(object)
	}
	return nil
}

// judgeGeneric weighs all that a status says. Bad news outweighs good news.
func judgeGeneric(s *subject) muster.Verdict {
	n, pause := s.news(), pauseOf(s)
	switch {
	case n.failure.State != "" && s.failureIsCurrent():
		return n.failure
	case pause.State != "":
		return pause
	case len(s.status) == 0 || s.outdated():
		return notObserved(s)
	case n.halt.State != "":
		return n.halt
	case n.progress.State != "":
		return n.progress
	case n.doubt.State != "":
		return n.doubt
	}
	if r := s.replicas; r != nil && (!s.countsOnlyCurrent || r.Current != r.Desired || r.Desired == 0) {
		if verdict := judgeReplicas(s.replicas, heldByStrategy(s)); verdict.State != muster.Healthy || n.success.State == "" {
			return verdict
		}
	}
	switch {
	case n.success.State != "":
		return n.success
	case n.hint.State != "":
		return n.hint
	case isBlank(s.status):
		return noStatus
	}
	return notUnderstood
}

func pauseOf(s *subject) muster.Verdict {
	for _, name := range []string{"suspend", "suspended"} {
		if s.spec.flag(name) || s.spec.flag("runPolicy", name) {
			return suspended
		}
	}
	for _, name := range []string{"pause", "paused"} {
		if s.spec.flag(name) || s.spec.flag("updateStrategy", name) || s.spec.flag("updateStrategy", "rollingUpdate", name) {
			return paused
		}
	}
	annotations := s.object.at("metadata", "annotations")
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		if value := annotations[name]; (value == "true" || value == "") && (strings.HasSuffix(name, "/paused") || strings.HasSuffix(name, "/pause-reconciliation")) {
			return muster.Suspended.Because("Paused", "it is paused by the annotation %s", name)
		}
	}
	return muster.Verdict{}
}

// isBlank reports whether a status holds only zero values, as one that a client has serialised does.
func isBlank(value any) bool {
	switch value := value.(type) {
	case fields:
		return isBlank(map[string]any(value))
	case map[string]any:
		for _, child := range value {
			if !isBlank(child) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}
