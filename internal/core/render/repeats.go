package render

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// podPaths lead to the pod, or pod template, of each built-in kind that has one.
var podPaths = map[string][]string{
	"Pod":                   {},
	"PodTemplate":           {"template"},
	"ReplicationController": {"spec", "template"},
	"DaemonSet.apps":        {"spec", "template"},
	"Deployment.apps":       {"spec", "template"},
	"ReplicaSet.apps":       {"spec", "template"},
	"StatefulSet.apps":      {"spec", "template"},
	"Job.batch":             {"spec", "template"},
	"CronJob.batch":         {"spec", "jobTemplate", "spec", "template"},
}

// Sets are lists in which a repeated item says nothing more. A path runs through every item of the lists on its way.
var (
	podSets = []string{
		"metadata.finalizers", "spec.imagePullSecrets",
		"spec.containers.restartPolicyRules.exitCodes.values", "spec.initContainers.restartPolicyRules.exitCodes.values",
	}
	otherSets = map[string][]string{
		"CSIDriver.storage.k8s.io":       {"spec.volumeLifecycleModes"},
		"EndpointSlice.discovery.k8s.io": {"endpoints.addresses"},
		"StatefulSet.apps":               {"spec.volumeClaimTemplates.metadata.finalizers"},
		"FlowSchema.flowcontrol.apiserver.k8s.io": {
			"spec.rules.resourceRules.verbs", "spec.rules.resourceRules.apiGroups", "spec.rules.resourceRules.resources",
			"spec.rules.resourceRules.namespaces", "spec.rules.nonResourceRules.verbs", "spec.rules.nonResourceRules.nonResourceURLs",
		},
	}
)

// FoldRepeats rewrites the lists that repeat a key, which Kubernetes accepts and server-side apply refuses, so that they
// mean the same without. A repeat that cannot be said another way stays, for the member to refuse.
//
// A custom kind needs none of this: the hub refuses a repeat in exactly the lists in which an apply does.
func FoldRepeats(object *unstructured.Unstructured) {
	kind := object.GroupVersionKind().GroupKind().String()
	dropRepeatsAt(object.Object, otherSets[kind])
	if kind == "ServiceAccount" {
		fold(object.Object, "secrets", func(earlier, later fields) bool { return earlier["name"] == later["name"] })
	}
	path, runsPods := podPaths[kind]
	if !runsPods {
		return
	}
	pod := at(object.Object, path...)
	dropRepeatsAt(pod, podSets)
	spec := at(pod, "spec")
	fold(spec, "hostAliases", mergeHostAliases)
	for _, container := range slices.Concat(items(spec, "initContainers"), items(spec, "containers")) {
		foldEnv(container)
		foldPorts(container)
	}
}

func dropRepeatsAt(object fields, paths []string) {
	for _, path := range paths {
		name, rest, nested := strings.Cut(path, ".")
		switch list, _ := object[name].([]any); {
		case nested:
			for _, child := range append(items(object, name), at(object, name)) {
				dropRepeatsAt(child, []string{rest})
			}
		case len(list) > 1:
			var kept []any
			for _, item := range list {
				if !slices.ContainsFunc(kept, func(earlier any) bool { return reflect.DeepEqual(earlier, item) }) {
					kept = append(kept, item)
				}
			}
			object[name] = kept
		}
	}
}

// fold drops each item of a list that an earlier one absorbs.
func fold(object fields, name string, absorbs func(earlier, later fields) bool) {
	var kept []fields
	dropItems(object, name, func(item fields) bool {
		if slices.ContainsFunc(kept, func(earlier fields) bool { return absorbs(earlier, item) }) {
			return true
		}
		kept = append(kept, item)
		return false
	})
}

func mergeHostAliases(earlier, later fields) bool {
	if text(earlier, "ip") != text(later, "ip") {
		return false
	}
	if more, _ := later["hostnames"].([]any); len(more) > 0 && earlier != nil {
		names, _ := earlier["hostnames"].([]any)
		earlier["hostnames"] = append(names, more...)
	}
	return true
}

// foldEnv keeps the last of a variable's values. Those that come between two still read the earlier one through $(NAME).
func foldEnv(container fields) {
	env, position := items(container, "env"), -1
	if list, _ := container["env"].([]any); len(list) != len(env) {
		return // the member says what is wrong with it
	}
	dropItems(container, "env", func(variable fields) bool {
		position++
		name, later := text(variable, "name"), env[position+1:]
		next := slices.IndexFunc(later, func(other fields) bool { return text(other, "name") == name })
		if next < 0 || isOptional(later[next]) && !reflect.DeepEqual(variable, later[next]) {
			return false // where an optional source is absent, the earlier value stands
		}
		readers := later[:next+1]
		if value := text(variable, "value"); variable["valueFrom"] == nil && !strings.Contains(value, "$") {
			replaceReferences(readers, name, value)
			return true
		}
		// Only the kubelet knows this value, so it stays under another name for as long as something reads it.
		alias := fmt.Sprintf("%s_SHADOWED_%d", name, position)
		variable["name"] = alias
		return !replaceReferences(readers, name, "$("+alias+")")
	})
}

func isOptional(variable fields) bool {
	for source := range at(variable, "valueFrom") {
		if at(variable, "valueFrom", source)["optional"] == true {
			return true
		}
	}
	return false
}

// reference matches what the kubelet expands: an escaped dollar sign, or $(NAME).
var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

func replaceReferences(env []fields, name, replacement string) (found bool) {
	for _, variable := range env {
		if value := text(variable, "value"); value != "" {
			variable["value"] = reference.ReplaceAllStringFunc(value, func(match string) string {
				if match != "$("+name+")" {
					return match
				}
				found = true
				return replacement
			})
		}
	}
	return found
}

// foldPorts merges the entries of a port that agree. One with a second name or host port has to stay, since a Service or a
// probe may use it. It is sent with an empty protocol, which is another key to an apply, and TCP to the API server.
func foldPorts(container fields) {
	const tcp = string(corev1.ProtocolTCP)
	protocol := func(port fields) string {
		if given := text(port, "protocol"); given != "" {
			return given
		}
		return tcp
	}
	fold(container, "ports", func(earlier, later fields) bool {
		if earlier == nil || !reflect.DeepEqual(earlier["containerPort"], later["containerPort"]) || protocol(earlier) != protocol(later) {
			return false
		}
		if mergePorts(earlier, later) {
			return true
		}
		if protocol(earlier) == tcp && later != nil {
			earlier["protocol"], later["protocol"] = tcp, ""
		}
		return false
	})
}

// mergePorts adds one entry's details to another's, unless they differ in one that both have.
func mergePorts(into, from fields) bool {
	details := []string{"name", "hostPort", "hostIP"}
	for _, name := range details {
		if into[name] != nil && from[name] != nil && !reflect.DeepEqual(into[name], from[name]) {
			return false
		}
	}
	// A host port without an address is open on all of them.
	if into["hostPort"] != nil && from["hostPort"] != nil && text(into, "hostIP") != text(from, "hostIP") {
		return false
	}
	for _, name := range details {
		if from[name] != nil {
			into[name] = from[name]
		}
	}
	return true
}
