package page

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/application"
)

// row is as much of a workload as the grid shows.
type row struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Application is as in "namespace/name".
	Application string `json:"application,omitempty"`
	muster.Verdict
	Since string  `json:"since,omitempty"`
	Ready string  `json:"ready,omitempty"`
	Cells []cells `json:"cells"`
	// Retained has the reason for each retained copy, by cluster.
	Retained map[string]string `json:"retained,omitempty"`
	// Version changes with anything in the workload, which tells the page when to fetch the rest again.
	Version int `json:"version"`
}

// cells are the copies that look alike. In a large fleet that is most of a row.
type cells struct {
	look
	Clusters []string `json:"clusters"`
}

type look struct {
	State   muster.State `json:"state"`
	Reason  string       `json:"reason,omitempty"`
	Message string       `json:"message,omitempty"`
	Since   string       `json:"since,omitempty"`
	Ready   string       `json:"ready,omitempty"`
}

// workloadID is as in "shop/deployment.apps/cart".
func workloadID(w *view.Workload) string {
	kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind()
	return path.Join(w.Namespace, strings.ToLower(kind.String()), w.Name)
}

func rowOf(w *view.Workload, version int) row {
	r := row{
		Group: schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).Group, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name,
		Verdict: w.Verdict, Since: timeOf(w.Since), Ready: readiness(w.Replicas, w.Reason == view.ReasonStale), Cells: []cells{}, Version: version,
	}
	if w.Application != nil {
		r.Application = w.Application.String()
	}
	for _, c := range w.Copies {
		seen := lookOf(&c)
		at := slices.IndexFunc(r.Cells, func(alike cells) bool { return alike.look == seen })
		if at < 0 {
			at, r.Cells = len(r.Cells), append(r.Cells, cells{look: seen})
		}
		r.Cells[at].Clusters = append(r.Cells[at].Clusters, c.Cluster)
	}
	if len(w.Retained) > 0 {
		r.Retained = map[string]string{}
	}
	for _, retained := range w.Retained {
		r.Retained[retained.Cluster] = retained.Reason
	}
	return r
}

func lookOf(c *view.Copy) look {
	seen := look{State: c.State, Reason: c.Reason, Ready: readiness(c.Replicas, c.LastSeen != nil || c.Reason == view.ReasonStale)}
	// Healthy copies are most of a fleet, and would no longer look alike with their times.
	if c.State != muster.Healthy {
		seen.Message, seen.Since = c.Message, timeOf(c.Since)
	}
	return seen
}

// readiness is as in "1/2", or "?/2" for counters that nothing vouches for.
func readiness(r *muster.Replicas, isRemembered bool) string {
	if r != nil && isRemembered {
		return fmt.Sprintf("?/%d", r.Desired)
	}
	return r.ReadyFraction()
}

func timeOf(t *metav1.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// heading is as much of an application as the grid shows above its rows.
type heading struct {
	muster.Verdict
	Tool application.Tool `json:"tool,omitempty"`
}

func headingOf(a *view.Application) any { return heading{a.Verdict, a.Tool} }
