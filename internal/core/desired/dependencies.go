package desired

import (
	"slices"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
)

// Dependencies returns what the copies need beside them. It reads every distinct manifest, since an override may name another object.
func (p *Plan) Dependencies(kind *kinds.Kind) ([]kinds.Dependency, error) {
	var all []kinds.Dependency
	var read []*delivery.Manifest
	for _, stop := range p.Stops {
		if stop.Manifest == nil || slices.Contains(read, stop.Manifest) {
			continue
		}
		named, err := kind.Dependencies(stop.Manifest.Object())
		if err != nil {
			return nil, err
		}
		all, read = append(all, named...), append(read, stop.Manifest)
	}
	return all, nil
}
