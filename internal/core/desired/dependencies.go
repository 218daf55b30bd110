package desired

import (
	"slices"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
)

// Dependencies returns what the copies need beside them. It reads every distinct manifest, since an override may name another object.
func (s *State) Dependencies(kind *kinds.Kind) ([]kinds.Dependency, error) {
	var all []kinds.Dependency
	var read []*delivery.Manifest
	for _, wanted := range s.Copies {
		if wanted.Manifest == nil || slices.Contains(read, wanted.Manifest) {
			continue
		}
		named, err := kind.Dependencies(wanted.Manifest.Object())
		if err != nil {
			return nil, err
		}
		all, read = append(all, named...), append(read, wanted.Manifest)
	}
	return all, nil
}
