package fleet

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/core/workload"
)

// Registration is the object that makes a cluster a member, in either dialect.
type Registration struct {
	// Cluster needs no more than the user said: the fleet adds readiness, evacuation and capacity.
	workload.Cluster
	Annotations map[string]string
	// Created decides between two registrations of one name: the older holds.
	Created time.Time
	Endpoint
	// Stored is the status as the object has it, from which a restarted hub picks up.
	Stored MemberStatus
	// Report writes a status to the object, unless it has that status already.
	Report func(context.Context, MemberStatus) error
}

// Endpoint says how to reach a member.
type Endpoint struct {
	Address string
	// Secret has the key "token", and "caBundle" unless CABundle is set.
	Secret      types.NamespacedName
	CABundle    []byte
	Insecure    bool
	ProxyURL    string
	ProxyHeader map[string]string
	// Agent is set for a Pull member, and then nothing else counts.
	Agent *Agent
}

// MemberStatus is a member's status, in the terms that both dialects share.
type MemberStatus struct {
	// Ready is the condition, without a generation. Its type is empty while the object has none.
	Ready metav1.Condition
	// PodsReadable is nil unless the member forbids a read that copies are judged by.
	PodsReadable *metav1.Condition
	cluster.Facts
	// Nodes and Resources are nil unless some policy places by capacity.
	Nodes     *cluster.NodeSummary
	Resources *cluster.ResourceSummary
}

// Unreachable reports whether a member that is not ready gave no answer at all.
func (s MemberStatus) Unreachable() bool {
	return s.Ready.Reason == "ConnectionRefused" || s.Ready.Reason == "NoAnswer" || s.Ready.Reason == "Unreachable"
}
