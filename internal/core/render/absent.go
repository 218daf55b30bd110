package render

import (
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/karmada/policy"
)

// strippedPaths match, by kind, the fields that a hub object has and its template may lack.
var strippedPaths = map[string]*regexp.Regexp{
	"Service":               regexp.MustCompile(`^/spec/(clusterIPs?|ipFamilies|ipFamilyPolicy|healthCheckNodePort|ports/\d+/nodePort)$`),
	"Job.batch":             regexp.MustCompile(`^/spec/(ttlSecondsAfterFinished|selector)$`),
	"Pod":                   regexp.MustCompile(`^/spec/(priority|preemptionPolicy|overhead)$`),
	"PersistentVolume":      regexp.MustCompile(`^/spec/claimRef(/uid|/resourceVersion)?$`),
	"PersistentVolumeClaim": regexp.MustCompile(`^/spec/volumeName$`),
}

// allowAbsent rewrites the operations that JSON Patch refuses for a key that is absent, and that the dialects carry out.
// KubeFed's replace sets any key. Karmada overrides before it strips, so its patches may count on a field that is gone here.
func allowAbsent(object *unstructured.Unstructured, operations []operation, federated bool) []operation {
	strippedPath := strippedPaths[object.GroupVersionKind().GroupKind().String()]
	allowed := make([]operation, 0, len(operations))
	for i, o := range operations {
		stripped := strippedPath != nil && strippedPath.MatchString(o.Path)
		switch {
		case o.Operator == policy.Replace && (stripped || federated && namesKey(object, o.Path, i > 0)):
			o.Operator = policy.Add // which replaces a key that is there
		case o.Operator == policy.Remove && stripped:
			allowed = append(allowed, operation{Operator: policy.Add, Path: o.Path})
		}
		allowed = append(allowed, o)
	}
	return allowed
}

// namesKey reports whether a pointer ends in the key of an object, and not in a position of a list.
func namesKey(object *unstructured.Unstructured, pointer string, afterOthers bool) bool {
	path := steps(pointer)
	if len(path) == 0 {
		return false
	}
	parent, last := valueAt(object, path[:len(path)-1]), path[len(path)-1]
	_, isObject := parent.(fields)
	_, err := strconv.Atoi(last)
	// An earlier operation may make the parent.
	return isObject || parent == nil && afterOthers && err != nil && last != "-"
}
