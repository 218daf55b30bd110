// Package view is the fleet as people and pipelines read it, from a hub or straight from a kubeconfig's contexts.
//
// The JSON form of its values is public: fields may be added, and none may change.
package view

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/undelivered"
)

// Source is where snapshots come from. A watch only ever reads.
type Source interface {
	// Watch yields a snapshot at once, after each change, and about once a second, until ctx ends.
	// An error means that there is no first snapshot, and ends the sequence; later trouble shows in the snapshots.
	Watch(ctx context.Context, query Query) iter.Seq2[*Snapshot, error]
}

// Fleet is a source that also answers single questions. Hub and Contexts are fleets.
type Fleet interface {
	Source
	// Events returns a workload's latest events, newest first. With an error, they are those that could be read.
	Events(ctx context.Context, w *Workload) ([]Event, error)
	// Confined reports whether the user is refused a list of all namespaces' workloads.
	Confined(ctx context.Context) bool
}

// Read returns a source's first snapshot.
func Read(ctx context.Context, source Source, query Query) (*Snapshot, error) {
	for snapshot, err := range source.Watch(ctx, query) {
		return snapshot, err
	}
	return nil, errors.Join(errors.New("interrupted"), ctx.Err())
}

// Parts is a set of the lists in a snapshot.
type Parts int

// The lists that a query can ask for.
const (
	Workloads Parts = 1 << iota
	Clusters
	Types
	// Applications need a hub. With Workloads too, their objects are among the workloads.
	Applications
)

// Query says what to read.
type Query struct {
	Parts Parts
	// Targets narrow the workloads and the types. With none, all are read.
	Targets []Target
	// Namespace is "" for every namespace and the cluster scope.
	Namespace string
	// Selector matches the labels of workloads. It may be nil.
	Selector labels.Selector
	// WarnOfUndelivered has a hub look for objects of any kind that match the Selector and are not delivered.
	WarnOfUndelivered bool
	// Application, if it has a name, or else Files narrow the applications to one, and the workloads to its objects.
	Application application.ID
	Files       *Files
}

// Named reports whether the query lists its objects by name.
func (q Query) Named() bool {
	return len(q.Targets) > 0 && !slices.ContainsFunc(q.Targets, func(t Target) bool { return t.Name == "" })
}

// OneApplication reports whether the query is for an application's objects alone.
func (q Query) OneApplication() bool { return q.Application.Name != "" || q.Files != nil }

func (q Query) selects(set labels.Set) bool { return q.Selector == nil || q.Selector.Matches(set) }

// fieldSelector lets the server find the object of a query for one.
func (q Query) fieldSelector() string {
	if len(q.Targets) == 1 && q.Named() {
		return nameIs(q.Targets[0].Name)
	}
	return ""
}

// Snapshot is the answer to a query at one moment. A list that was not asked for is nil. Callers must not change it.
type Snapshot struct {
	Applications []Application `json:"applications,omitzero"`
	Workloads    []Workload    `json:"workloads,omitzero"`
	Clusters     []Cluster     `json:"clusters,omitzero"`
	Types        []Type        `json:"types,omitzero"`
	// NotFound lists the objects that the query names and that do not exist.
	NotFound []string `json:"notFound,omitempty"`
	// NearNames are the applications that may have been meant by a name that is not found.
	NearNames []string `json:"nearNames,omitempty"`
	// Stale says why nothing vouches for the snapshot. What would read Healthy or ready then reads Unknown.
	Stale string `json:"stale,omitempty"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`

	// Time is the present, by the clock that dated the snapshot's contents.
	Time time.Time `json:"-"`
	// Confirmed is true once whatever judges the workloads has acted on every change to them from before the watch began.
	Confirmed bool `json:"-"`
	// memberships are the applications, in order, before they are judged.
	memberships []membership
	// blindSpot says why workloads that match the query may be missing from the list.
	blindSpot string
	// progress is how far the engine has come with these workloads. It is nil without an engine.
	progress *progress
	// stuck says of a workload that is not Healthy why the engine cannot update it.
	stuck string
	// podsAge is how old the oldest look at pods is, in a snapshot that was made without a hub.
	podsAge time.Duration
}

// Workload is one object and its copies.
type Workload struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Delivers is the type of the copies, where it is not the object's own.
	Delivers *metav1.TypeMeta `json:"delivers,omitempty"`
	// Generation is that of the hub object.
	Generation int64       `json:"generation,omitempty"`
	Created    metav1.Time `json:"created,omitzero"`

	muster.Verdict
	// Since is when it entered its state, and nil if that is not known.
	Since *metav1.Time `json:"since,omitempty"`
	// History is the binding's, newest first.
	History []work.Change `json:"history,omitempty"`
	// Replicas are the totals. A silent cluster's count as neither ready nor available.
	Replicas *muster.Replicas `json:"replicas,omitempty"`
	// Policy is the propagation policy that holds the object, as "Kind/name".
	Policy string `json:"policy,omitempty"`
	// Rule names the rule that judged the copies.
	Rule string `json:"rule,omitempty"`
	// Copies are sorted by cluster.
	Copies     []Copy            `json:"copies"`
	PassedOver []work.PassedOver `json:"passedOver,omitempty"`
	// Retained are the copies that stay in clusters which are no longer targets. They have no say in the state.
	Retained []RetainedCopy `json:"retained,omitempty"`
	// Omitted says what the hub left out to keep its record small.
	Omitted string `json:"omitted,omitempty"`
	// Rollout is the binding's record of a staged rollout.
	Rollout *work.Rollout `json:"rollout,omitempty"`
	// Application is the one whose mark it has, in a snapshot with applications.
	Application *application.ID `json:"application,omitempty"`
	// SelectorToAdd would deliver an object of an application that is Missing for want of it.
	SelectorToAdd *policy.ResourceSelector `json:"selectorToAdd,omitempty"`

	// partOf numbers the snapshot's applications that it is an object of, or is needed by.
	partOf []int
	// undelivered is true if one of them lacks it.
	undelivered bool
	// binding is the name of its binding.
	binding string
	// follows names the bindings of the workloads that it is a dependency of.
	follows []string
	// named is true when the query asks for it by name.
	named bool
	// healthySince is when its binding's Healthy condition last changed, in Unix seconds.
	healthySince int64
}

// RetainedCopy is one that muster has spared, until `muster prune` deletes it or its cluster is a target again.
type RetainedCopy struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// The reasons that this package gives a workload.
const (
	// ReasonNoPolicy is that of a hub object that no policy selects.
	ReasonNoPolicy = undelivered.NoPolicy
	// ReasonPending means that the engine has yet to see the latest change.
	ReasonPending = "Pending"
	// ReasonRemoving means that the object or its binding is deleted.
	ReasonRemoving = "Removing"
	// ReasonRetained, which the engine gives, means that nothing asks for the object and only retained copies are left.
	ReasonRetained = "Retained"
	// ReasonUnverified means that the user cannot read the object to compare it with its binding.
	ReasonUnverified = "Unverified"
	// ReasonStale stands in for good news in a stale snapshot.
	ReasonStale = "Stale"
)

// Ref names the workload as kubectl would take it, as in "deployment/nginx".
func (w *Workload) Ref() string { return strings.ToLower(w.Kind) + "/" + w.Name }

// Binding is the name of its binding, and empty if it has none.
func (w *Workload) Binding() string { return w.binding }

// Copy is a workload in one cluster.
type Copy struct {
	Cluster string `json:"cluster"`
	muster.Verdict
	// Since is when it entered its state, and nil if that is not known.
	Since *metav1.Time `json:"since,omitempty"`
	// Replicas are the last ones known when LastSeen is set.
	Replicas *muster.Replicas `json:"replicas,omitempty"`
	// Restarts is how often the containers of the copy's current pods have been restarted.
	Restarts int32 `json:"restarts,omitempty"`
	// Generation is the generation of the hub object that the cluster holds.
	Generation int64 `json:"generation,omitempty"`
	// LastSeen is when a silent cluster last answered.
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
	// Overrides names the override policies that shape the copy, as "Kind/name".
	Overrides []string `json:"overrides,omitempty"`
}

// Cluster is a member, or a context.
type Cluster struct {
	Name string `json:"name"`
	// Kind is Cluster, KubeFedCluster or Context.
	Kind     string                 `json:"kind"`
	Ready    metav1.ConditionStatus `json:"ready"`
	Reason   string                 `json:"reason,omitempty"`
	Message  string                 `json:"message,omitempty"`
	LastSeen *metav1.Time           `json:"lastSeen,omitempty"`
	Version  string                 `json:"version,omitempty"`
	Endpoint string                 `json:"endpoint,omitempty"`
	Mode     cluster.SyncMode       `json:"mode,omitempty"`
	Created  metav1.Time            `json:"created,omitzero"`

	Labels   map[string]string `json:"labels,omitempty"`
	Provider string            `json:"provider,omitempty"`
	Region   string            `json:"region,omitempty"`
	Zones    []string          `json:"zones,omitempty"`
	// Namespaces are the only ones in which the hub has rights, if it is limited.
	Namespaces []string `json:"namespaces,omitempty"`
	// Evacuating is true while the hub deletes every copy in the member.
	Evacuating bool               `json:"evacuating,omitempty"`
	Unclaimed  *cluster.Unclaimed `json:"unclaimed,omitempty"`

	// Credential is nil for an agent, and for a token that is not known to expire.
	Credential *cluster.Credential `json:"credential,omitempty"`
	// Cordon is empty while the member takes workloads.
	Cordon muster.Cordon `json:"cordon,omitempty"`

	// serves is empty until the cluster first answers.
	serves []cluster.APIEnablement
	// undiscovered are the group versions in which it may serve more.
	undiscovered []string
}

// Type says which clusters serve one version of a kind.
type Type struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Clusters   []Presence `json:"clusters"`
}

// Presence is a type in one cluster.
type Presence struct {
	Cluster  string          `json:"cluster"`
	Presence muster.Presence `json:"presence"`
	// OtherVersions are the other versions of the kind that the cluster serves.
	OtherVersions []string `json:"otherVersions,omitempty"`
}

func (s *Snapshot) warn(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// overlook warns that the list of workloads may be incomplete, which keeps a wait from passing.
func (s *Snapshot) overlook(why string) {
	s.warn(why)
	s.blindSpot = max(s.blindSpot, why)
}

// BlindSpot says why workloads that match the query may be missing, if they may.
func (s *Snapshot) BlindSpot() string { return s.blindSpot }

// finish sorts the snapshot, and makes exactly the lists that were asked for not nil.
func (s *Snapshot) finish(parts Parts) {
	slices.SortFunc(s.Workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	slices.Sort(s.Warnings)
	s.Applications = askedFor(parts&Applications != 0, s.Applications)
	s.Workloads = askedFor(parts&Workloads != 0 || s.memberships != nil, s.Workloads)
	s.Clusters = askedFor(parts&Clusters != 0, s.Clusters)
	s.Types = askedFor(parts&Types != 0, s.Types)
}

func askedFor[T any](asked bool, list []T) []T {
	switch {
	case !asked:
		return nil
	case list == nil:
		return []T{}
	}
	return list
}
