// Package prune has the engine delete retained copies, and finds out what became of each.
// It deletes nothing itself: it puts a request on the binding, which the engine takes through its deletion gate.
package prune

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/client/view"
)

// Outcome is what became of a copy.
type Outcome string

// Only Deleted and Gone are a success.
const (
	// Deleted means that the copy is no longer in its cluster.
	Deleted Outcome = "Deleted"
	// Gone means that muster no longer holds the copy, and that nothing says how that came about.
	Gone Outcome = "Gone"
	// Left means that the copy is still in its cluster, and that muster no longer manages it.
	Left Outcome = "Left"
	// Refused means that the copy stays, and that no request for its deletion stands.
	Refused Outcome = "Refused"
	// Pending means that the copy is still there, and that the request stands until the engine can carry it out.
	Pending Outcome = "Pending"
)

// Copy is a retained copy. Its JSON form is public.
type Copy struct {
	// APIVersion, Kind, Namespace and Name are those of the hub object.
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	view.RetainedCopy
	// Outcome is empty for a copy that is only listed. Detail explains it.
	Outcome Outcome `json:"outcome,omitempty"`
	Detail  string  `json:"detail,omitempty"`

	workload *view.Workload
}

// Ref names the hub object as kubectl would take it.
func (c *Copy) Ref() string { return c.workload.Ref() }

func (c *Copy) String() string {
	if c.Namespace == "" {
		return fmt.Sprintf("%s in %s", c.Ref(), c.Cluster)
	}
	return fmt.Sprintf("%s (namespace %s) in %s", c.Ref(), c.Namespace, c.Cluster)
}

// Succeeded reports whether the copy is no longer retained, as was asked.
func (c *Copy) Succeeded() bool { return c.Outcome == Deleted || c.Outcome == Gone }

// isContainer reports whether the copy's deletion takes other objects with it. It is released instead while it holds any.
func (c *Copy) isContainer() bool {
	kind := schema.FromAPIVersionAndKind(c.APIVersion, c.Kind).GroupKind()
	if delivers := c.workload.Delivers; delivers != nil {
		kind = delivers.GroupVersionKind().GroupKind()
	}
	return kind == schema.GroupKind{Kind: "Namespace"} || kind == schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
}

// Find returns a snapshot's retained copies in some clusters, or with none in all. Namespaces and CRDs come last.
func Find(s *view.Snapshot, clusters []string) []*Copy {
	var contents, containers []*Copy
	for i := range s.Workloads {
		w := &s.Workloads[i]
		for _, retained := range w.Retained {
			c := &Copy{APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, RetainedCopy: retained, workload: w}
			switch {
			case len(clusters) > 0 && !slices.Contains(clusters, c.Cluster):
			case c.isContainer():
				containers = append(containers, c)
			default:
				contents = append(contents, c)
			}
		}
	}
	return append(contents, containers...)
}

// CheckChoice refuses a cluster that the hub does not know, and a copy that is asked for by name and cluster but is not retained.
func CheckChoice(s *view.Snapshot, query view.Query, clusters []string) error {
	for _, cluster := range clusters {
		listed := slices.ContainsFunc(s.Clusters, func(c view.Cluster) bool { return c.Name == cluster })
		// A user who may not list clusters has only the bindings to go by.
		if !listed && len(s.Clusters) > 0 && len(s.Warnings) == 0 {
			return fmt.Errorf("the hub has no cluster %q: `muster clusters` lists them", cluster)
		}
		for i := range s.Workloads {
			w := &s.Workloads[i]
			at := slices.IndexFunc(w.Copies, func(c view.Copy) bool { return c.Cluster == cluster })
			if at >= 0 && query.Named() {
				state := cmp.Or(w.Copies[at].Reason, string(w.Copies[at].State))
				return fmt.Errorf("the copy of %s in %s is not retained (it reads %s), so it cannot be pruned", w.Ref(), cluster, state)
			}
		}
	}
	return nil
}
