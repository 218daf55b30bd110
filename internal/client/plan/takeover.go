package plan

import (
	"regexp"
	"slices"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/workload"
)

var tagAndDigest = regexp.MustCompile(`"image":"[^"@]*:[^"@/]+@`)

// takeOverNote says what would disturb a copy that Karmada made, where muster differs on purpose.
func (c change) takeOverNote(wanted *desired.Copy) string {
	renames := slices.ContainsFunc(c.Workload.Overrides, func(o workload.Override) bool {
		return slices.Contains(wanted.Overrides, o.Source) &&
			slices.ContainsFunc(o.Overriders.ImageOverrider, func(image policy.ImageOverrider) bool { return image.Component != policy.Tag })
	})
	if renames && c.Final.Adopts(wanted) && tagAndDigest.Match(wanted.Manifest.JSON) {
		return "an overridden image keeps its digest, which Karmada drops: taking over Karmada's copy restarts its pods"
	}
	return ""
}
