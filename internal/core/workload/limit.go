package workload

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/muster"
)

// ClusterLimit says which members a namespace may use. The zero value allows all.
type ClusterLimit struct {
	selector labels.Selector
	// Err is set when the selector cannot be read. It then allows none.
	Err error
}

// ClusterLimitOf reads the annotations of a hub namespace.
func ClusterLimitOf(annotations map[string]string) ClusterLimit {
	written := annotations[muster.ClusterSelectorAnnotation]
	if written == "" {
		return ClusterLimit{}
	}
	selector, err := labels.Parse(written)
	if err != nil {
		return ClusterLimit{labels.Nothing(), fmt.Errorf("%s is no label selector, such as env=dev: %w", muster.ClusterSelectorAnnotation, err)}
	}
	return ClusterLimit{selector: selector}
}

// IsSet reports whether there is a limit.
func (l ClusterLimit) IsSet() bool { return l.selector != nil }

// Allows reports whether a member may be used. Its name counts as the label kubernetes.io/metadata.name.
func (l ClusterLimit) Allows(c *Cluster) bool {
	return l.selector == nil || l.selector.Matches(labels.Merge(c.Labels, labels.Set{corev1.LabelMetadataName: c.Name}))
}
