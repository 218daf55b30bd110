package page

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

// row is as much of a workload as the grid shows.
type row struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	muster.Verdict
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
	State  muster.State `json:"state"`
	Reason string       `json:"reason,omitempty"`
	Ready  string       `json:"ready,omitempty"`
}

// workloadID is as in "shop/deployment.apps/cart".
func workloadID(w *view.Workload) string {
	kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind()
	return path.Join(w.Namespace, strings.ToLower(kind.String()), w.Name)
}

func rowOf(w *view.Workload, version int) row {
	r := row{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, Verdict: w.Verdict, Ready: w.Replicas.ReadyFraction(), Cells: []cells{}, Version: version}
	for _, c := range w.Copies {
		seen := look{State: c.State, Reason: c.Reason, Ready: c.Replicas.ReadyFraction()}
		if c.LastSeen != nil && c.Replicas != nil {
			seen.Ready = fmt.Sprintf("?/%d", c.Replicas.Desired)
		}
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
