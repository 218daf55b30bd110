package describe

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

// federatedOverrides is the source that a binding gives for a federated object's own overrides.
const federatedOverrides = "spec.overrides"

// Override is one rule that shapes some of the copies.
type Override struct {
	// Source is as in "OverridePolicy/west".
	Source   string   `json:"source"`
	Clusters []string `json:"clusters"`
	// Changes are empty if the user may not read the source. They hold no value that could be a credential.
	Changes []string `json:"changes,omitempty"`
}

// overrideSources lists the sources that the copies name, so that each copy's order is kept.
func overrideSources(w *view.Workload) (sources []string) {
	for _, c := range w.Copies {
		next := len(sources)
		for _, source := range slices.Backward(c.Overrides) {
			if at := slices.Index(sources, source); at >= 0 {
				next = at
			} else {
				sources = slices.Insert(sources, next, source)
			}
		}
	}
	return sources
}

// overridesOf returns those of a source's rules that reach a copy. The binding says only which sources do.
func overridesOf(source string, rules []policy.OverrideRule, w *view.Workload, fleet []view.Cluster) (found []Override) {
	var shaped []string
	for _, c := range w.Copies {
		if slices.Contains(c.Overrides, source) {
			shaped = append(shaped, c.Cluster)
		}
	}
	for _, rule := range rules {
		override := Override{Source: source, Changes: changesOf(&rule.Overriders, copyOf(w).Kind == "Secret")}
		isCertain := true
		for _, name := range shaped {
			matches, known := reaches(rule.TargetCluster, name, fleet)
			if matches {
				override.Clusters, isCertain = append(override.Clusters, name), isCertain && known
			}
		}
		if !isCertain && len(rules) > 1 {
			override.Changes = slices.Insert(override.Changes, 0, "only for "+chosenBy(rule.TargetCluster)+":")
		}
		if len(override.Clusters) > 0 {
			found = append(found, override)
		}
	}
	if len(found) == 0 {
		return []Override{{Source: source, Clusters: shaped}}
	}
	return found
}

// reaches goes by the cluster's name alone if the user may not list clusters, and then reports whether that settles it.
func reaches(a *policy.ClusterAffinity, cluster string, fleet []view.Cluster) (matches, known bool) {
	if at := slices.IndexFunc(fleet, func(c view.Cluster) bool { return c.Name == cluster }); at >= 0 {
		c := fleet[at]
		return placement.Matches(a, &workload.Cluster{Name: c.Name, Labels: c.Labels, Provider: c.Provider, Region: c.Region, Zones: c.Zones}), true
	}
	a = cmp.Or(a, &policy.ClusterAffinity{})
	byName := &policy.ClusterAffinity{ClusterNames: a.ClusterNames, Exclude: a.Exclude}
	return placement.Matches(byName, &workload.Cluster{Name: cluster}), a.LabelSelector == nil && a.FieldSelector == nil
}

func federatedRules(overrides []federated.Override) []policy.OverrideRule {
	rules := make([]policy.OverrideRule, len(overrides))
	for i, override := range overrides {
		rules[i].TargetCluster = &policy.ClusterAffinity{ClusterNames: []string{override.ClusterName}}
		for _, o := range override.ClusterOverrides {
			patch := policy.PlaintextOverrider{Path: o.Path, Operator: cmp.Or(policy.Operator(o.Op), policy.Replace), Value: o.Value}
			rules[i].Overriders.Plaintext = append(rules[i].Overriders.Plaintext, patch)
		}
	}
	return rules
}

// harmlessPath finds the fields whose values are never credentials. Variables, arguments and annotations may be.
var harmlessPath = regexp.MustCompile(`^/spec/(.*/)?(replicas|image|imagePullPolicy|storageClassName|suspend|schedule|resources(/.*)?)$`)

// changesOf says what a rule does, in the order in which it does it.
func changesOf(o *policy.Overriders, isSecret bool) (changes []string) {
	say := func(format string, args ...any) { changes = append(changes, fmt.Sprintf(format, args...)) }
	for _, image := range o.ImageOverrider {
		words := fmt.Sprintf("%s image %s", image.Operator, strings.ToLower(string(image.Component)))
		if image.Predicate != nil {
			words += " at " + image.Predicate.Path
		}
		if image.Operator != policy.Remove {
			words += ": " + image.Value
		}
		say("%s", words)
	}
	for _, list := range o.CommandOverrider {
		say("%s command words in container %s", list.Operator, list.ContainerName)
	}
	for _, list := range o.ArgsOverrider {
		say("%s args in container %s", list.Operator, list.ContainerName)
	}
	for _, labels := range o.LabelsOverrider {
		say("%s labels: %s", labels.Operator, listed(each(slices.Sorted(maps.Keys(labels.Value)), func(key string) string {
			if labels.Operator == policy.Remove {
				return key
			}
			return key + "=" + labels.Value[key]
		})))
	}
	for _, annotations := range o.AnnotationsOverrider {
		say("%s annotations: %s", annotations.Operator, listed(slices.Sorted(maps.Keys(annotations.Value))))
	}
	for _, field := range o.FieldOverrider {
		for _, operation := range slices.Concat(field.JSON, field.YAML) {
			say("%s %s in %s", operation.Operator, operation.SubPath, field.FieldPath)
		}
	}
	for _, patch := range o.Plaintext {
		if patch.Value != nil && patch.Operator != policy.Remove && !isSecret && harmlessPath.MatchString(patch.Path) {
			say("%s %s: %s", patch.Operator, patch.Path, patch.Value.Raw)
		} else {
			say("%s %s", patch.Operator, patch.Path)
		}
	}
	return changes
}
