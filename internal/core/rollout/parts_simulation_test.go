package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// unit is objects that must pass the stages together. It keeps its own account of what the members have run.
type unit struct {
	parts []*object
	// soaked has, for each stage, how long its clusters have all been Healthy with one set of versions, and passed the sets that
	// have lasted. good are those that the unit's lead has called Complete.
	soaked [3]map[string]time.Duration
	passed [3][][]string
	good   [][]string
	// approved are the versions that had reached the hub when a user last approved.
	approved sets.Set[string]
}

// partsReferee fails the test at a write that the members' own history does not justify.
type partsReferee struct {
	*hub
	units       []*unit
	asked, good sets.Set[string]
	seen        map[string]int
}

// well returns the versions that all of a stage's clusters hold and are Healthy with, or nil.
func (r *partsReferee) well(u *unit, stage int) []string {
	versions := make([]string, len(u.parts))
	for i, o := range u.parts {
		for _, cluster := range r.clusters {
			if stageByName(cluster) != stage || !o.placedIn(cluster) {
				continue
			}
			if c := o.copies[cluster]; c != nil && c.state != muster.Healthy || versions[i] != "" && versions[i] != o.in(cluster) {
				return nil
			}
			versions[i] = o.in(cluster)
		}
	}
	return versions
}

// wait lets time pass, and credits it to what the stages hold.
func (r *partsReferee) wait(d time.Duration) {
	r.now = r.now.Add(d)
	for _, u := range r.units {
		for stage := range u.soaked {
			versions := r.well(u, stage)
			if versions == nil {
				continue
			}
			id := strings.Join(versions, " ")
			before, known := u.soaked[stage][id]
			if u.soaked[stage][id] += d; before+d >= simulatedSoaks[stage] && (!known || before < simulatedSoaks[stage]) {
				u.passed[stage] = append(u.passed[stage], versions)
			}
		}
	}
}

// demandPassed requires that the first stages have soaked with a version, beside the same versions of the other parts.
func (r *partsReferee) demandPassed(o *object, version string, stages int, what string) {
	for _, u := range r.units {
		at := slices.Index(u.parts, o)
		if at < 0 {
			continue
		}
		if stages > 1 && !u.approved.Has(version) {
			r.t.Fatalf("%s %s of %s, which nobody has approved\n%s", what, version, o.key(), r.dump())
		}
		if !passedTogether(u.passed[:stages], at, version, make([]string, len(u.parts))) {
			r.t.Fatalf("%s %s of %s, but only these have soaked: %v\n%s", what, version, o.key(), u.passed, r.dump())
		}
	}
}

func passedTogether(stages [][][]string, at int, version string, beside []string) bool {
	if len(stages) == 0 {
		return true
	}
	beside[at] = version
	return slices.ContainsFunc(stages[0], func(versions []string) bool {
		merged := slices.Clone(beside)
		for i, v := range versions {
			if v != "" && merged[i] != "" && merged[i] != v {
				return false
			} else if v != "" {
				merged[i] = v
			}
		}
		return passedTogether(stages[1:], at, version, merged)
	})
}

func (r *partsReferee) judgeWrite(o *object, cluster, version string) {
	r.wait(0)
	if r.good.Has(version) {
		return
	}
	stage := stageByName(cluster)
	r.seen[fmt.Sprint(o.gvk.Kind, " in stage ", stage)]++
	r.demandPassed(o, version, stage, cluster+" receives")
	for _, u := range r.units {
		if stage == 1 && slices.Contains(u.parts, o) && !u.approved.Has(version) {
			r.t.Fatalf("%s receives %s of %s without an approval\n%s", cluster, version, o.key(), r.dump())
		}
	}
}

func (r *partsReferee) judgeRecord(o *object, next *work.Rollout) {
	if next == nil {
		r.t.Fatalf("%s is no longer staged\n%s", o.key(), r.dump())
	}
	if before := o.rollout(); before != nil && before.Phase == next.Phase && before.Number == next.Number {
		return
	}
	r.wait(0)
	if r.seen[string(next.Phase)]++; next.Phase != work.RolloutComplete {
		return
	}
	version := string(versionMark.FindSubmatch(o.shelf[next.StoredIn].Template)[1])
	if !r.good.Has(version) {
		r.demandPassed(o, version, len(simulatedSoaks), "called good:")
	}
	r.good.Insert(version)
	if u := r.units[0]; len(next.Follows) == 0 && len(r.units) == 1 {
		var versions []string
		for _, part := range u.parts {
			versions = append(versions, part.in("c1"))
		}
		u.good = append(u.good, versions)
	}
}

// demandRestored requires that a rollback leaves every cluster with versions that were once good together.
func (r *partsReferee) demandRestored() {
	u := r.units[0]
	if len(r.units) > 1 || len(u.good) == 0 {
		return
	}
	refuses, silent := r.refuses, r.silent
	r.refuses, r.silent = nil, nil
	r.settle()
	r.settle()
	r.refuses, r.silent = refuses, silent
	if lead := r.leadOf(u.parts[0]).rollout(); lead == nil || lead.Phase != work.RolloutRolledBack {
		return
	}
	r.seen["restored"]++
	for _, cluster := range r.clusters {
		if !slices.ContainsFunc(u.good, func(versions []string) bool {
			return !slices.ContainsFunc(u.parts, func(o *object) bool {
				good := versions[slices.Index(u.parts, o)]
				return o.placedIn(cluster) && good != "-" && good != o.in(cluster) // a new part has nothing to return to
			})
		}) {
			r.t.Fatalf("%s holds none of %v\n%s", cluster, u.good, r.dump())
		}
	}
}

func (r *partsReferee) edit(o *object, quality string) {
	r.seen["edit"]++
	if o.gvk == service || o.gvk == deployment && quality == "keyless" {
		quality = "v"
	}
	o.version = fmt.Sprint(quality, r.seen["edit"])
	r.asked.Insert(o.version)
}

func (r *partsReferee) approve(u *unit) {
	if r.ask(r.leadOf(u.parts[0]), approveNext) {
		u.approved = r.asked.Clone()
	}
}

func (r *partsReferee) happen(random *rand.Rand) {
	o, cluster := r.objects[random.IntN(len(r.objects))], r.clusters[random.IntN(len(r.clusters))]
	u := r.units[random.IntN(len(r.units))]
	switch n := random.IntN(1000); {
	case n < 5, o.version == "" && n < 50:
		// One apply, whose objects come in any order, and with passes between them.
		for _, i := range random.Perm(len(r.objects))[:1+random.IntN(len(r.objects))] {
			r.edit(r.objects[i], "v")
			r.pass(r.objects[random.IntN(len(r.objects))])
		}
	case n < 8:
		r.edit(o, []string{"v", "bad", "keyless"}[random.IntN(3)])
	case n < 14:
		r.silent[cluster] = true
	case n < 18:
		if c := o.copies[cluster]; c != nil && o.gvk == deployment {
			c.state = muster.Progressing
		}
	case n < 30:
		r.restart()
	case n < 32:
		r.ask(r.leadOf(u.parts[0]), pause)
	case n < 35:
		r.ask(r.leadOf(u.parts[0]), undoLast)
	case n < 50:
		r.demandRestored()
	case n < 70:
		r.ask(r.leadOf(u.parts[0]), Resume)
	case n < 130:
		r.approve(u)
	case n < 650:
		r.silent[cluster] = r.silent[cluster] && n%2 > 0
		r.report(cluster)
	default:
		r.wait(time.Duration(random.IntN(2000)) * time.Millisecond)
	}
}

// newPartsReferee sets up a workload with its configuration, two that share some, or an application that is yet to be installed.
func newPartsReferee(t *testing.T, seed uint64, seen map[string]int) *partsReferee {
	t.Helper()
	r := &partsReferee{hub: newHub(t, "a1", "b1", "b2", "b3", "c1"), asked: sets.New[string](), good: sets.New[string](), seen: seen}
	stages := simulatedStages + []string{"Halt", "Rollback", "Rollback"}[seed/3%3]
	config, password := r.add(configMap, "settings", ""), r.add(secret, "password", "")
	web := r.add(deployment, "web", "", config, password)
	together := [][]*object{{web, config, password}}
	switch seed % 3 {
	case 0:
		r.addPolicy("careful", []string{deployments, deployments + ", " + configMaps}[seed%2], stages)
		r.edit(web, "v")
	case 1:
		api := r.add(deployment, "api", "", config)
		r.addPolicy("careful", named("web"), stages)
		r.addPolicy("other", named("api"), strings.Replace(simulatedStages, "maxConcurrent: 2", "maxConcurrent: 3", 1)+"Rollback")
		r.edit(web, "v")
		r.edit(api, "v")
		together = append(together, []*object{api, config})
	default:
		worker, front := r.add(deployment, "worker", "", config), r.add(service, "front", "")
		worker.only = []string{"b2", "c1"}
		r.addPolicy("careful", wholeShop, stages)
		together[0] = append(together[0], worker, front)
	}
	for _, parts := range together {
		r.units = append(r.units, &unit{parts: parts, soaked: [3]map[string]time.Duration{{}, {}, {}}})
	}
	r.settle()
	return r
}

func TestNoClusterReceivesAnyPartBeforeItsGateOpens(t *testing.T) {
	seen := map[string]int{}
	for seed := range runs() {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			r := newPartsReferee(t, seed, seen)
			r.onRecord, r.onWrite, r.refuses = r.judgeRecord, r.judgeWrite, func() bool { return random.IntN(10) == 0 }
			for range 1200 {
				r.happen(random)
				for range random.IntN(len(r.objects)) {
					r.pass(r.objects[random.IntN(len(r.objects))])
				}
			}
			r.demandRecovery()
		})
	}
	for _, event := range []string{
		"Complete", "Halted", "RolledBack", "restored", "ConfigMap in stage 2", "Secret in stage 2", "Deployment in stage 2", "Service in stage 1",
	} {
		if seen[event] < 5 && !testing.Short() {
			t.Errorf("the runs met %q only %d times", event, seen[event])
		}
	}
	t.Log(seen)
}

// demandRecovery checks that whatever went before, good versions reach every cluster, and all then comes to rest.
func (r *partsReferee) demandRecovery() {
	r.refuses, r.silent = nil, nil
	for _, o := range r.objects {
		r.edit(o, "v")
	}
	for range 40 {
		r.run(1)
		r.now = r.now.Add(-time.Second)
		r.wait(time.Second)
		for _, u := range r.units {
			if !r.ask(r.leadOf(u.parts[0]), Resume) {
				r.approve(u)
			}
		}
	}
	records := r.records
	r.restart()
	r.run(3)
	for _, o := range r.objects {
		if o.rollout().Phase != work.RolloutComplete || o.binding.Status.State != muster.Healthy || r.records != records {
			r.t.Fatalf("%s is %s, after %d writes at rest\n%s", o.key(), o.binding.Status.State, r.records-records, r.dump())
		}
	}
}
