package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const contextLines = 3

// folder gathers one workload's diffs, and keeps each once.
type folder struct {
	diffs []Diff
	// first is the first new copy, which is shown whole, and firstIn its cluster.
	first   *unstructured.Unstructured
	firstIn string
}

func (f *folder) add(cluster string, before, after *unstructured.Unstructured) {
	f.fold(cluster, Diff{Hunks: hunks(before, after)})
}

// addNew shows a new copy by what sets it apart from the first.
func (f *folder) addNew(cluster string, object *unstructured.Unstructured) {
	if f.first == nil {
		f.first, f.firstIn = object, cluster
	}
	if reflect.DeepEqual(f.first, object) {
		f.add(cluster, nil, object)
	} else {
		f.fold(cluster, Diff{Base: f.firstIn, Hunks: hunks(f.first, object)})
	}
}

func (f *folder) fold(cluster string, diff Diff) {
	at := slices.IndexFunc(f.diffs, func(d Diff) bool { return d.Base == diff.Base && d.Hunks == diff.Hunks })
	if at < 0 {
		at, f.diffs = len(f.diffs), append(f.diffs, diff)
	}
	f.diffs[at].Clusters = append(f.diffs[at].Clusters, cluster)
}

// hunks compares two manifests as YAML, with a Secret's values masked. Before may be nil.
func hunks(before, after *unstructured.Unstructured) string {
	if after.GroupVersionKind().GroupKind() == secretKind {
		before, after = masked(before, after, "*** (before)"), masked(after, before, "*** (after)")
	}
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(before), B: lines(after), Context: contextLines}) // it writes to memory
	return diff
}

func lines(object *unstructured.Unstructured) []string {
	if object == nil {
		return nil
	}
	encoded, _ := yaml.Marshal(object.Object) // decoded JSON always encodes
	return slices.Collect(strings.Lines(string(encoded)))
}

// masked returns a Secret with each value hidden, and marked if the other Secret has a different one.
func masked(secret, other *unstructured.Unstructured, mark string) *unstructured.Unstructured {
	if secret == nil {
		return nil
	}
	hidden := secret.DeepCopy()
	hide := func(path ...string) {
		value, found, _ := unstructured.NestedFieldNoCopy(secret.Object, path...)
		if !found {
			return
		}
		mask := "***"
		if other != nil {
			if theirs, found, _ := unstructured.NestedFieldNoCopy(other.Object, path...); found && !reflect.DeepEqual(value, theirs) {
				mask = mark
			}
		}
		_ = unstructured.SetNestedField(hidden.Object, mask, path...) // the path was just read
	}
	// Nothing has validated what a template or an override put here, so all is hidden that is not known to be harmless.
	for field, value := range secret.Object {
		switch values, isMap := value.(map[string]any); {
		case slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, field):
		case isMap:
			for key := range values {
				hide(field, key)
			}
		default:
			hide(field)
		}
	}
	hide("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return hidden
}
