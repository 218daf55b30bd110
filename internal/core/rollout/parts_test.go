package rollout

import (
	"fmt"
	"testing"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

const (
	deployments  = "{apiVersion: apps/v1, kind: Deployment}"
	configMaps   = "{apiVersion: v1, kind: ConfigMap}"
	wholeShop    = "{application: shop}"
	rollingBack  = canaryFirst + ", failureTolerance: 3s, onFailure: Rollback"
	withApproval = "stages: [{name: canary, clusters: {clusterNames: [a]}}, {name: rest, approval: Manual}]"
)

func named(name string) string { return "{apiVersion: apps/v1, kind: Deployment, name: " + name + "}" }

// configured returns a hub on which a Deployment and its ConfigMap are Complete in a, b and c.
func configured(t *testing.T, selector, spec string) (h *hub, web, config *object) {
	t.Helper()
	h = newHub(t, "a", "b", "c")
	h.addPolicy("careful", selector, spec)
	config = h.add(configMap, "settings", "")
	web = h.add(deployment, "web", "v1", config)
	h.settle()
	config.version = "c1"
	h.run(5)
	h.ask(web, approveNext)
	h.run(25)
	h.expect(web, "1 Complete: v1 v1 v1")
	h.expect(config, "1 Complete: c1 c1 c1")
	return h, web, config
}

func TestBadConfigurationStopsAtTheCanaryInAnyOrder(t *testing.T) {
	for _, selector := range []string{deployments, deployments + ", " + configMaps, wholeShop} {
		// How many seconds after the ConfigMap the Deployment is edited.
		for _, gap := range []int{-1, 0, 1, 5, 10} {
			t.Run(fmt.Sprint(selector, gap), func(t *testing.T) {
				h, web, config := configured(t, selector, "stages: [{name: canary, clusters: {clusterNames: [a]}}, {name: rest}], onFailure: Rollback")
				h.onWrite = func(o *object, cluster, version string) {
					if cluster != "a" {
						t.Fatalf("%s gets %s of %s", cluster, version, o.key())
					}
				}
				if gap < 0 {
					web.version = "v2"
					h.run(-gap)
				}
				config.version = "bad"
				h.run(max(gap, 0))
				web.version = "v2"
				h.run(40)
				h.expect(web, fmt.Sprintf("%d RolledBack: v1 v1 v1", web.rollout().Number))
				h.expect(config, "2 RolledBack: c1 c1 c1")
				h.expectMessage(config, "revision 2 is rolled back to 1 with Deployment web: stage canary failed in a: its pods are Degraded")
				if got := web.copies["a"].startedWith; got != "c1" || gap < 2 && web.rollout().Number != 2 {
					t.Errorf("revision %d is rolled back to pods that read %s", web.rollout().Number, got)
				}
			})
		}
	}
}

func TestPodsThatPredateTheConfigurationVouchForOneMoreCluster(t *testing.T) {
	h, web, config := configured(t, deployments, rollingBack)
	web.version = "v2"
	h.run(10)
	config.version = "bad"
	h.onWrite = func(o *object, cluster, version string) {
		if cluster == "c" || cluster == "a" && o == web && version == "v2" {
			t.Fatalf("%s gets %s of %s", cluster, version, o.key())
		}
	}
	h.run(21)
	h.expect(config, "2 Progressing: bad c1 c1")
	h.run(10)
	h.expectMessage(web, "revision 3 is rolled back to 1: stage rest failed in b: its pods are Degraded")
	h.expect(config, "2 RolledBack: c1 c1 c1")
}

func TestRemovedKeyFailsWithoutARestart(t *testing.T) {
	for _, selector := range []string{deployments, wholeShop} {
		h, web, config := configured(t, selector, rollingBack)
		config.version = "keyless"
		h.run(10)
		h.expect(config, "2 RolledBack: c1 c1 c1")
		h.expectMessage(web, `revision 2 is rolled back to 1: stage canary failed in a: `+
			`ConfigMap settings no longer has the key "key", without which no new pod of Deployment web can start`)
	}
}

func TestConfigurationAloneIsStagedAndUndone(t *testing.T) {
	h, web, config := configured(t, deployments, withApproval)
	h.onWrite = func(o *object, cluster, _ string) {
		if o == web {
			t.Fatalf("the pods in %s are restarted", cluster)
		}
	}
	config.version = "c2"
	h.run(60)
	h.expect(config, "2 Progressing: c2 c1 c1")
	h.expectMessage(config, "b: holds revision 1; revision 2 awaits approval for stage rest (and 1 more Progressing)")
	h.ask(web, approveNext)
	h.run(3)
	h.expect(config, "2 Complete: c2 c2 c2")
	h.ask(web, undoLast)
	h.run(2)
	h.expect(config, "2 RolledBack: c1 c1 c1")
	h.ask(web, Resume)
	h.run(30)
	h.expect(web, "2 Progressing: v1 v1 v1")
	h.expect(config, "3 Progressing: c2 c1 c1")
}

func TestRollbackLeavesConfigurationThatWentOutEarlier(t *testing.T) {
	h, web, config := configured(t, deployments, rollingBack)
	config.version = "c2"
	h.run(30)
	web.version = "bad"
	h.run(10)
	h.expect(web, "3 RolledBack: v1 v1 v1")
	h.expect(config, "2 Complete: c2 c2 c2")

	h.ask(web, func(r *work.Rollout) (Request, error) { return Undo(r, 1) })
	h.run(2)
	h.expect(config, "2 RolledBack: c1 c1 c1")
}

func TestMendingOnePartRetriesThemAll(t *testing.T) {
	h, web, config := configured(t, deployments, rollingBack)
	web.version, config.version = "v2", "bad"
	h.run(10)
	config.version = "c3"
	h.run(30)
	h.expect(web, "3 Complete: v2 v2 v2")

	web.version, config.version = "bad", "c4"
	h.run(10)
	h.expect(config, "4 RolledBack: c3 c3 c3")
	web.version = "v3"
	h.run(30)
	h.expect(config, "5 Complete: c4 c4 c4")
}

func TestHaltedPartsGoOnFromWhereTheyStopped(t *testing.T) {
	h, web, config := configured(t, deployments, canaryFirst+", failureTolerance: 0s")
	web.version, config.version = "v2", "c2"
	h.run(10)
	web.copies["a"].state = muster.Degraded
	h.run(30)
	h.expect(config, "2 Halted: c2 c1 c1")
	h.onWrite = func(o *object, cluster, version string) {
		if cluster == "a" {
			t.Fatalf("the canary gets %s of %s", version, o.key())
		}
	}
	h.ask(web, Resume)
	h.run(25)
	h.expect(web, "2 Complete: v2 v2 v2")
	h.expect(config, "3 Complete: c2 c2 c2")
}

func TestClusterWithoutAUserGetsConfigurationLast(t *testing.T) {
	h, web, config := configured(t, deployments, canaryFirst)
	web.only, config.version = []string{"b", "c"}, "c2"
	h.run(8)
	h.expect(config, "2 Progressing: c1 c2 c2")
	h.run(8)
	h.expect(config, "2 Complete: c2 c2 c2")
}

func TestUnstagedAnnotation(t *testing.T) {
	for _, selector := range []string{deployments, wholeShop} {
		h, web, config := configured(t, selector, withApproval)
		config.annotations, config.version = map[string]string{muster.UnstagedAnnotation: "true"}, "c2"
		h.run(1)
		h.expect(config, "unstaged: c2 c2 c2")
		h.expect(web, "1 Complete: v1 v1 v1")
	}
}

func TestDeletedPolicyLetsOutNoFailedPart(t *testing.T) {
	for _, selector := range []string{deployments, wholeShop} {
		h, web, config := configured(t, selector, rollingBack)
		web.version, config.version = "v2", "bad"
		h.run(10)
		h.policies = nil
		h.run(5)
		h.expect(web, "2 RolledBack: v1 v1 v1")
		h.expect(config, "2 RolledBack: c1 c1 c1")
	}
}

func TestApplicationAdvancesAndFailsAsOne(t *testing.T) {
	h, web, config := configured(t, wholeShop, rollingBack)
	db, front := h.add(deployment, "db", "d1"), h.add(service, "front", "s1")
	db.only = []string{"b", "c"}
	h.run(15)
	h.expect(db, "1 Progressing: - - -") // it has no copy in the canary, and waits for it all the same
	h.run(15)
	h.expect(db, "1 Complete: - d1 d1")

	web.version, config.version, front.version, db.version = "v2", "c2", "s2", "bad"
	h.run(20)
	h.expect(front, "2 Progressing: s2 s1 s1")
	h.run(15)
	h.expectMessage(web, "revision 3 is rolled back to 2: stage rest failed in b: Deployment db: its pods are Degraded")
	h.expect(front, "2 RolledBack: s1 s1 s1")
	h.expect(config, "2 RolledBack: c1 c1 c1")
	h.expect(db, "2 RolledBack: - d1 d1")

	// A part that the revision leaves as it is must be Healthy too.
	db.version, db.only = "d1", nil
	h.run(40)
	front.version = "s3"
	h.run(5)
	db.copies["a"].state = muster.Suspended
	for range 60 {
		h.settle()
		h.now = h.now.Add(longestTick)
	}
	h.expectMessage(front, fmt.Sprintf("b: holds revision 3; revision %d is in stage canary (and 1 more Progressing)", front.rollout().Number))
	if got := Holdup(web.rollout()); got != fmt.Sprintf("revision %d waits for Deployment db in a", web.rollout().Number) {
		t.Error(got)
	}
}

// sharing returns a hub on which two Deployments with their own policies use one ConfigMap.
func sharing(t *testing.T, first, second string) (h *hub, web, api, config *object) {
	t.Helper()
	h, web, config = configured(t, named("web"), first)
	h.addPolicy("other", named("api"), second)
	api = h.add(deployment, "api", "a1", config)
	h.run(5)
	h.ask(api, approveNext)
	h.run(25)
	h.expect(api, "1 Complete: a1 a1 a1")
	return h, web, api, config
}

func TestSharedConfigurationWaitsForEveryUser(t *testing.T) {
	h, web, api, config := sharing(t, rollingBack, withApproval)
	web.version = "v2"
	h.run(30)
	h.expect(web, "2 Complete: v2 v2 v2")
	h.expect(api, "1 Complete: a1 a1 a1")

	web.version, config.version = "v3", "c2"
	h.run(700)
	h.expect(config, "2 Progressing: c2 c1 c1")
	h.expect(web, "3 Progressing: v3 v2 v2")
	h.expectMessage(config, "b: holds revision 1; revision 2 waits for Deployment api (and 1 more Progressing)")
	h.expectMessage(web, "b: holds revision 2; it waits for ConfigMap settings (and 1 more Progressing)")
	h.ask(api, approveNext)
	h.run(5)
	h.expect(web, "3 Complete: v3 v3 v3")
	h.expect(config, "2 Complete: c2 c2 c2")
}

func TestFailureOfOneUserStopsTheOthers(t *testing.T) {
	h, web, api, config := sharing(t, rollingBack, withApproval)
	web.version, api.version, config.version = "bad", "a2", "c2"
	h.run(10)
	h.expect(api, "2 RolledBack: a1 a1 a1")
	h.expect(config, "2 RolledBack: c1 c1 c1")
	web.version = "v2"
	h.run(5)
	h.expect(api, "3 Progressing: a2 a1 a1")
	h.expect(config, "3 Progressing: c2 c1 c1")
}

func TestUsersWithContraryStagesTakeTurns(t *testing.T) {
	const otherWay = "stages: [{name: canary, clusters: {clusterNames: [b]}, soak: 20s}, {name: rest%s}]"
	h, web, api, config := sharing(t, canaryFirst, fmt.Sprintf(otherWay, ""))
	web.version, api.version, config.version = "v2", "a2", "c2"
	h.run(15)
	h.expect(config, "2 Progressing: c1 c2 c1") // api comes first in the alphabet
	h.expect(web, "2 Progressing: v1 v1 v1")
	h.run(20)
	h.expect(config, "2 Progressing: c2 c2 c1")
	h.run(20)
	h.expect(config, "2 Complete: c2 c2 c2")

	// No turn is taken past an approval.
	h, _, _, config = sharing(t, "stages: [{name: canary, clusters: {clusterNames: [a]}}, {name: rest, approval: Manual}]",
		fmt.Sprintf(otherWay, ", approval: Manual"))
	config.version = "c2"
	h.run(60)
	h.expect(config, "2 Progressing: c1 c1 c1")
}

// An earlier release knew of no links, and stored the same rollout for a workload that has no parts.
func TestRolloutOfAnEarlierReleaseGoesOn(t *testing.T) {
	for _, selector := range []string{deployments, deployments + ", " + configMaps} {
		h := newHub(t, "a", "b", "c")
		h.addPolicy("careful", selector, withApproval)
		config, password := h.add(configMap, "settings", "c1"), h.add(secret, "password", "p1")
		web := h.add(deployment, "web", "v1", config, password)
		unlinked := func() {
			for range 10 {
				for _, o := range h.objects {
					h.links = Links{}
					h.pass(o)
				}
				h.now = h.now.Add(longestTick)
				for _, cluster := range h.clusters {
					h.report(cluster)
				}
			}
		}
		unlinked()
		h.ask(web, approveNext)
		h.ask(config, approveNext)
		unlinked()
		web.version, config.version = "v2", "c2"
		unlinked()

		stored := h.dump()
		h.onWrite = func(o *object, cluster, version string) {
			t.Fatalf("%s gets %s of %s after\n%s", cluster, version, o.key(), stored)
		}
		h.onRecord = func(o *object, next *work.Rollout) {
			if o.rollout() != nil {
				t.Fatalf("%s records %+v after\n%s", o.key(), next, stored)
			}
		}
		h.restart()
		h.run(30)
		h.expect(password, "1 Complete: p1 p1 p1")

		h.onWrite, h.onRecord = nil, nil
		h.ask(web, approveNext)
		h.ask(config, approveNext)
		h.run(5)
		h.expect(web, "2 Complete: v2 v2 v2")
		config.version = "c3"
		h.run(30)
		h.expect(web, "3 Progressing: v2 v2 v2")
	}
}
