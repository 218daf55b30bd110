package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Cluster is a member as decisions see it, whichever dialect registered it.
type Cluster struct {
	Name     string
	Labels   map[string]string
	Provider string
	Region   string
	Zones    []string
	// Taints are the user's. Those of a member that is not ready follow from NotReadySince.
	Taints []corev1.Taint
	// NotReadySince is zero while the member is ready, or has not yet had the time to answer.
	NotReadySince time.Time
	// Evacuating members are to hold no copy, whatever a policy says.
	Evacuating bool
	// Cordoned members gain nothing that runs pods.
	Cordoned bool
	// Free is allocatable less requested, pods included. It is nil until it has been gathered.
	Free corev1.ResourceList
}

// Ready reports whether the member can be counted on.
func (c *Cluster) Ready() bool { return c.NotReadySince.IsZero() }
