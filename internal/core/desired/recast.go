package desired

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

// Recast returns the state's copies as another template and overrides would render them, each at the replica count that it has now.
// seen returns a cluster as those overrides are to see it.
func (s *State) Recast(in Input, template *unstructured.Unstructured, overrides []workload.Override, seen func(*workload.Cluster) *workload.Cluster) []Copy {
	other := *in.Workload
	other.Overrides, in.Workload = overrides, &other
	demand, err := in.Kind.Demand(template)
	if err == nil && demand != nil && s.Replicas != nil && demand.Replicas != *s.Replicas && in.Kind.SetReplicas(template, *s.Replicas) == nil {
		demand, err = in.Kind.Demand(template)
	}
	holders := map[string]placement.Holder{}
	for _, holder := range s.Holders {
		holders[holder.Cluster] = holder
	}

	renderer, scaler := newRenderer(in, template, demand, s.Divided), scaler{in.Kind, map[scaling]*delivery.Manifest{}}
	copies := make([]Copy, len(s.Copies))
	for i, now := range s.Copies {
		holder := holders[now.Cluster]
		holder.Cluster, holder.Target = now.Cluster, now.Target
		wanted := renderer.copyFor(holder, seen(Find(in.Fleet, now.Cluster)))
		switch wanted.Suspended = now.Suspended; {
		case err != nil:
			wanted.Manifest, wanted.Err = nil, err
		case wanted.Manifest != nil && now.Manifest != nil && now.Manifest.Replicas != nil:
			wanted.Manifest = scaler.scale(wanted.Manifest, *now.Manifest.Replicas)
		}
		copies[i] = wanted
	}
	return copies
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
		scaled := *manifest
		scaled.JSON, scaled.Replicas, scaled.Revision.Replicas = delivery.Encode(object), &replicas, strconv.Itoa(int(replicas))
		s.made[key] = &scaled
	}
	return s.made[key]
}
