package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/kubefed/scheduling"
)

// listed keeps a sentence short in a large fleet.
func listed(items []string) string {
	const shown = 10
	if len(items) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

func each[T any](items []T, words func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = words(item)
	}
	return all
}

// chosenBy names the clusters that an affinity chooses.
func chosenBy(a *policy.ClusterAffinity) string {
	a = cmp.Or(a, &policy.ClusterAffinity{})
	var tests []string
	if labels := metav1.FormatLabelSelector(a.LabelSelector); labels != "<none>" {
		tests = append(tests, "the labels "+labels)
	}
	for _, test := range cmp.Or(a.FieldSelector, &policy.FieldSelector{}).MatchExpressions {
		operator := "in"
		if test.Operator == corev1.NodeSelectorOpNotIn {
			operator = "not in"
		}
		tests = append(tests, fmt.Sprintf("a %s %s (%s)", test.Key, operator, listed(test.Values)))
	}
	words := "every cluster"
	if len(a.ClusterNames) > 0 {
		words = listed(a.ClusterNames) + " by name"
	}
	if len(tests) > 0 {
		words += " with " + strings.Join(tests, " and ")
	}
	if len(a.Exclude) > 0 {
		words += ", except " + listed(a.Exclude)
	}
	return words
}

// policySentences says what a propagation policy asks for.
func policySentences(p *policy.PropagationPolicy, binding *work.Spec) []string {
	var says []string
	say := func(format string, args ...any) { says = append(says, fmt.Sprintf(format, args...)) }
	switch {
	case binding.Policy.Deferred:
		say("the policy is Lazy, so what follows takes effect with the object's next change")
	case binding.Policy.Generation != p.Generation:
		say("the policy has been edited, and the engine has yet to act on what follows")
	}
	placement := &p.Spec.Placement
	if len(placement.ClusterAffinities) == 0 {
		say("selects %s", chosenBy(placement.ClusterAffinity))
	}
	for _, group := range placement.ClusterAffinities {
		if group.AffinityName != binding.AffinityName {
			say("group %s, not in use, selects %s", group.AffinityName, chosenBy(&group.ClusterAffinity))
			continue
		}
		say("group %s, in use, selects %s", group.AffinityName, chosenBy(&group.ClusterAffinity))
		for _, overflow := range group.OverflowAffinities {
			say("what has no room there goes to %s", chosenBy(&overflow.ClusterAffinity))
		}
	}
	for _, spread := range placement.SpreadConstraints {
		say("spreads by %s over %s", cmp.Or(spread.SpreadByLabel, string(spread.SpreadByField), string(policy.FieldCluster)), groupCount(spread))
	}
	if len(placement.ClusterTolerations) > 0 {
		say("tolerates %s", listed(each(placement.ClusterTolerations, func(t corev1.Toleration) string { return cmp.Or(t.Key, "every taint") })))
	}
	switch {
	case binding.Divided && placement.ReplicaScheduling.Divides():
		say("divides the replicas %s", division(placement.ReplicaScheduling))
	case binding.Replicas != nil && !binding.Divided:
		say("gives each cluster all the replicas")
	}
	if paused := suspendedIn(p.Spec.Suspension, binding); len(paused) > 0 {
		say("suspends delivery to %s", listed(paused))
	}
	return says
}

func groupCount(spread policy.SpreadConstraint) string {
	switch least := max(spread.MinGroups, 1); spread.MaxGroups {
	case 0:
		return fmt.Sprintf("at least %d", least)
	case least:
		return fmt.Sprintf("exactly %d", least)
	default:
		return fmt.Sprintf("%d to %d", least, spread.MaxGroups)
	}
}

func division(rule *policy.ReplicaScheduling) string {
	weights := cmp.Or(rule.WeightPreference, &policy.WeightPreference{})
	switch {
	case rule.ReplicaDivisionPreference == policy.Aggregated:
		return "among as few clusters as have room"
	case weights.DynamicWeight != "":
		return "by free capacity"
	case len(weights.StaticWeightList) == 0:
		return "evenly"
	}
	return "by weight: " + listed(each(weights.StaticWeightList, func(w policy.StaticWeight) string {
		return fmt.Sprintf("%d for %s", w.Weight, strings.TrimSuffix(chosenBy(&w.TargetCluster), " by name"))
	}))
}

func suspendedIn(suspension *policy.Suspension, binding *work.Spec) (clusters []string) {
	for _, target := range binding.Clusters {
		if suspension.Covers(target.Name) {
			clusters = append(clusters, target.Name)
		}
	}
	return clusters
}

// outcomeSentences says what placement came to, and what has moved the workload since.
func outcomeSentences(binding *work.Spec) []string {
	var says []string
	say := func(format string, args ...any) { says = append(says, fmt.Sprintf(format, args...)) }
	if binding.Divided && len(binding.Clusters) > 0 {
		say("the shares are %s", listed(each(binding.Clusters, func(target work.TargetCluster) string {
			return fmt.Sprintf("%s %d", target.Name, *cmp.Or(target.Replicas, new(int32)))
		})))
	}
	if len(binding.RequiredBy) > 0 {
		say("follows the workloads that need it: %s", listed(each(binding.RequiredBy, func(user work.RequiredBy) string { return user.Name })))
	}
	for _, task := range binding.GracefulEvictionTasks {
		say("is moving away from %s (%s)", task.FromCluster, task.Reason)
	}
	for _, limit := range binding.BackOffs {
		say("%s gets at most %d replicas for now (%s)", limit.Cluster, limit.Replicas, limit.Reason)
	}
	if binding.FailedOver {
		say("failover has moved replicas, which stay until the rules change or a WorkloadRebalancer asks")
	}
	if binding.FailoverPause != nil {
		say("failover is held back, since most members fell silent at once")
	}
	return says
}

// federatedSentences says what a federated object asks for. Its preference may be nil.
func federatedSentences(object *federated.Object, preference *scheduling.Spec) (says []string) {
	switch placement := object.Spec.Placement; {
	case preference != nil && !preference.IntersectWithClusterSelector:
	case len(placement.Clusters) > 0 && (preference == nil || placement.ClusterSelector == nil):
		names := each(placement.Clusters, func(c federated.ClusterReference) string { return c.Name })
		says = append(says, "spec.placement selects "+chosenBy(&policy.ClusterAffinity{ClusterNames: names}))
	case placement.ClusterSelector != nil && (preference != nil || placement.Clusters == nil):
		says = append(says, "spec.placement selects "+chosenBy(&policy.ClusterAffinity{LabelSelector: placement.ClusterSelector}))
	default:
		says = append(says, "spec.placement selects no cluster")
	}
	if preference != nil {
		how := "evenly"
		if len(preference.Clusters) > 0 {
			how = "by weight: " + listed(each(slices.Sorted(maps.Keys(preference.Clusters)), func(name string) string {
				return fmt.Sprintf("%d for %s", preference.Clusters[name].Weight, name)
			}))
		}
		says = append(says, fmt.Sprintf("ReplicaSchedulingPreference/%s divides %d replicas %s", object.Name, preference.TotalReplicas, how))
	}
	if object.Namespace != "" && object.Kind != "FederatedNamespace" {
		says = append(says, "keeps to the clusters of FederatedNamespace/"+object.Namespace)
	}
	return says
}
