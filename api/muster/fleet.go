package muster

import "strings"

// CordonAnnotation on a Cluster or KubeFedCluster keeps it from gaining workloads. Any value but "" does; muster's own are those of Cordon.
const CordonAnnotation = "muster.dev/cordon"

// Cordon says how far a member has been taken out of service.
type Cordon string

// The values of Cordon.
const (
	// Cordoned members keep what they run.
	Cordoned Cordon = "Cordoned"
	// Draining means that `muster drain` has begun and has not ended.
	Draining Cordon = "Draining"
	// Drained means that it left nothing there that runs pods or holds data.
	Drained Cordon = "Drained"
)

// DrainAnnotation on a binding lists with commas the clusters that its workload is to leave if it can, and then to stay out of.
// `muster drain` adds a name. When `muster rebalance` takes it off, the workload is placed afresh.
const DrainAnnotation = "muster.dev/drain"

// DrainedFrom returns the clusters in a binding's DrainAnnotation.
func DrainedFrom(annotations map[string]string) []string {
	return strings.FieldsFunc(annotations[DrainAnnotation], func(r rune) bool { return r == ',' || r == ' ' })
}

// ClusterSelectorAnnotation on a hub namespace is a label selector for the only members that its objects may go to.
const ClusterSelectorAnnotation = "muster.dev/cluster-selector"

// The annotations on a member's Secret by which the hub renews its token.
const (
	// TokenLifetimeAnnotation is the life to ask for, as a duration. Without it, or with zero, the token is never renewed.
	TokenLifetimeAnnotation = "muster.dev/token-lifetime" //nolint:gosec // a name
	// RenewAfterAnnotation is when, in RFC 3339. Without it the token is renewed at once.
	RenewAfterAnnotation = "muster.dev/renew-after"
)
