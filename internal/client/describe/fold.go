package describe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

// ownWords are those by which one cause differs from cluster to cluster: the name of a pod, or of a CronJob's run.
var ownWords = regexp.MustCompile(`\b(pod|run) \S+`)

// Apart returns each copy as a group of its own, the worst first.
func Apart(copies []view.Copy) (groups [][]view.Copy) {
	sorted := slices.Clone(copies)
	slices.SortStableFunc(sorted, func(a, b view.Copy) int {
		return slices.Index(muster.States, a.State) - slices.Index(muster.States, b.State)
	})
	return slices.Collect(slices.Chunk(sorted, 1))
}

// Fold groups the copies of which the same can be said, the worst first.
func Fold(copies []view.Copy) (groups [][]view.Copy) {
	type likeness struct {
		verdict             muster.Verdict
		replicas            muster.Replicas
		generation          int64
		overrides           string
		restarted, isSilent bool
	}
	index := map[likeness]int{}
	for _, alone := range Apart(copies) {
		c := alone[0]
		key := likeness{c.Verdict, *cmp.Or(c.Replicas, &muster.Replicas{}), c.Generation, strings.Join(c.Overrides, ","), c.Restarts > 0, c.LastSeen != nil}
		key.verdict.Message = ownWords.ReplaceAllString(c.Message, "")
		at, known := index[key]
		if !known {
			at, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], c)
	}
	return groups
}
