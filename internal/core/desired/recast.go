package desired

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

// Recast returns the plan's stops as another template and overrides would render them, each at the replica count that it has now.
// seen returns a cluster as those overrides are to see it.
func (p *Plan) Recast(in Input, template *unstructured.Unstructured, overrides []workload.Override, seen func(*workload.Cluster) *workload.Cluster) []Stop {
	other := *in.Workload
	other.Overrides, in.Workload = overrides, &other
	demand, err := in.Kind.Demand(template)
	if err == nil && demand != nil && p.Replicas != nil && demand.Replicas != *p.Replicas && in.Kind.SetReplicas(template, *p.Replicas) == nil {
		demand, err = in.Kind.Demand(template)
	}
	holders := map[string]placement.Holder{}
	for _, holder := range p.Holders {
		holders[holder.Cluster] = holder
	}

	renderer, scaler := newRenderer(in, template, demand, p.Divided), scaler{in.Kind, map[scaling]*delivery.Manifest{}}
	stops := make([]Stop, len(p.Stops))
	for i, now := range p.Stops {
		holder := holders[now.Cluster]
		holder.Cluster, holder.Target = now.Cluster, now.Target
		stop := renderer.stop(holder, seen(Find(in.Fleet, now.Cluster)))
		switch stop.Suspended = now.Suspended; {
		case err != nil:
			stop.Manifest, stop.Err = nil, err
		case stop.Manifest != nil && now.Manifest != nil && now.Manifest.Replicas != nil:
			stop.Manifest = scaler.scale(stop.Manifest, *now.Manifest.Replicas)
		}
		stops[i] = stop
	}
	return stops
}

// scaler makes each manifest at each count once.
type scaler struct {
	kind *kinds.Kind
	made map[scaling]*delivery.Manifest
}

type scaling struct {
	manifest *delivery.Manifest
	replicas int32
}

func (s scaler) scale(manifest *delivery.Manifest, replicas int32) *delivery.Manifest {
	if manifest.Revision.Replicas == "" || *manifest.Replicas == replicas {
		return manifest
	}
	key := scaling{manifest, replicas}
	if s.made[key] == nil {
		object := manifest.Object()
		if s.kind.SetReplicas(object, replicas) != nil {
			return manifest
		}
		revision := delivery.Revision{Content: manifest.Revision.Content, Replicas: strconv.Itoa(int(replicas))}
		s.made[key] = &delivery.Manifest{JSON: delivery.Encode(object), Revision: revision, Replicas: &replicas}
	}
	return s.made[key]
}
