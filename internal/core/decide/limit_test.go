package decide_test

import (
	"math/rand/v2"
	"testing"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/workload"
)

func TestNothingOfALimitedNamespaceIsWrittenToAForbiddenCluster(t *testing.T) {
	selectors := []string{
		"", "kubernetes.io/metadata.name=east", "kubernetes.io/metadata.name!=west", "kubernetes.io/metadata.name in (north,west)", "env=none", "((",
	}
	events := []event{
		only("east"), only("west"), only("east", "north", "west"), byLabel, edited, recreated, noPolicy, anotherPolicy, westTainted, allMislabelled,
		failover(policy.PurgeGracefully), failover(policy.PurgeDirectly), neededInWest, usedBy(), stored, stored, stored,
		edit(func(r *rules) { r.divided = !r.divided }),
		usedBy(decide.User{Binding: "api", NamesIn: []string{"east", "north"}, MayUseIn: []string{"west"}}),
		annotated(muster.DrainAnnotation, "east"),
	}
	applied, refused := 0, 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 17))
		var limit workload.ClusterLimit
		s := play([]role{web, data, config, pg, fedWeb}[seed%5], fact(func(f *decide.Facts) { f.Limit = limit }))
		for step := range 25 {
			if random.IntN(6) == 0 {
				limit = workload.ClusterLimitOf(map[string]string{muster.ClusterSelectorAnnotation: selectors[random.IntN(len(selectors))]})
			}
			events[random.IntN(len(events))](s)
			d := s.decide()
			fleet := s.facts(s.view, &s.binding, d.Desired.RecheckAt).Fleet
			for _, action := range d.Actions {
				switch allowed := limit.Allows(desired.Find(fleet, action.Cluster)); {
				case action.Verb == decide.Apply && !allowed:
					t.Fatalf("seed %d, step %d: %s is applied in %s", seed, step, s.name, action.Cluster)
				case action.Verb == decide.Delete && action.Removal.Cause == "" && s.kind == claim && !s.rules.prune:
					t.Fatalf("seed %d, step %d: a limit deletes a claim in %s", seed, step, action.Cluster)
				case action.Verb == decide.Apply && limit.IsSet():
					applied++
				case !allowed:
					refused++
				}
			}
		}
	}
	if applied < 100 || refused < 100 {
		t.Errorf("only %d copies were allowed and %d forbidden", applied, refused)
	}
}
