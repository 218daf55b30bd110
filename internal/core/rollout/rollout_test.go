package rollout

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

const canaryFirst = "stages: [{name: canary, clusters: {clusterNames: [a]}, soak: 20s}, {name: rest}]"

// running returns a world whose first revision is Complete in a, b and c.
func running(t *testing.T, spec string) *world {
	t.Helper()
	w := newWorld(t, spec, "a", "b", "c")
	w.run(30)
	w.expect("1 Complete: v1 v1 v1")
	return w
}

func (w *world) expectMessage(want string) {
	w.t.Helper()
	if got := w.binding.Status.Message; got != want {
		w.t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestFirstRevisionIsStagedAndNeverRolledBack(t *testing.T) {
	w := newWorld(t, canaryFirst+", onFailure: Rollback", "a", "b")
	w.image = "bad"
	w.run(30)
	w.expect("1 Progressing: bad -")
	w.run(5)
	w.expect("1 Halted: bad -")
	w.expectMessage("revision 1 is halted: stage canary failed in a: its pods are Degraded")
}

func TestSoakStartsWithHealthOnTheNewRevision(t *testing.T) {
	w := running(t, canaryFirst)
	w.image = "slow"
	w.run(100)
	w.sites["a"].state = muster.Healthy
	w.run(20)
	w.expect("2 Progressing: slow v1 v1")
	w.run(2)
	w.expect("2 Progressing: slow slow slow")
	w.run(601)
	w.expectMessage("revision 2 is halted: stage rest failed in b: not Healthy after 10m0s: its pods are Progressing")
}

func TestSoakCountsOnlyWhatWasSeen(t *testing.T) {
	for name, c := range map[string]struct {
		interrupt func(*world)
		// left is the least that remains of a soak of 20 s, of which 11 are over.
		left int
	}{
		"restart": {func(w *world) { w.restart(time.Hour) }, 9},
		"silence": {func(w *world) { w.sites["a"].silent = true; w.run(700); w.sites["a"].silent = false }, 9},
		"lapse":   {func(w *world) { w.sites["a"].state = muster.Progressing; w.run(1); w.restart(0) }, 20},

		"a container's restart":        {func(w *world) { w.sites["a"].restarts++ }, 20},
		"one while the hub is down":    {func(w *world) { w.sites["a"].restarts++; w.restart(time.Minute) }, 20},
		"one while a member is silent": {func(w *world) { a := w.sites["a"]; a.silent, a.restarts = true, 1; w.run(5); a.silent = false }, 20},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, canaryFirst)
			w.image = "v2"
			w.run(13)
			c.interrupt(w)
			w.run(c.left)
			w.expect("2 Progressing: v2 v1 v1")
			w.run(5)
			w.expect("2 Complete: v2 v2 v2")
		})
	}
}

func TestCanaryThatRunsNothingBorrowsTheNextCluster(t *testing.T) {
	w := running(t, canaryFirst+", onFailure: Rollback")
	w.sites["a"].idle, w.image = true, "v2"
	w.run(20)
	w.expect("2 Progressing: v2 v2 v1")
	w.run(10)
	w.expect("2 Complete: v2 v2 v2")

	w.image = "bad"
	w.run(1)
	w.sites["a"].state = muster.Healthy
	w.pass()
	w.pass()
	for range 32 {
		w.sites["a"].state, w.sites["b"].state, w.now = muster.Healthy, muster.Degraded, w.now.Add(time.Second)
		if w.pass(); version(w.sites["c"].holds) != "v2" {
			t.Fatal("the bad revision got past the borrowed cluster")
		}
	}
	w.expectMessage("revision 3 is rolled back to 2: stage canary failed in b: its pods are Degraded")
}

func TestBorrowingWaitsForApproval(t *testing.T) {
	w := newWorld(t, "stages: [{name: canary, clusters: {clusterNames: [a]}, soak: 20s}, {name: rest, approval: Manual}]", "a", "b", "c")
	w.sites["a"].idle = true
	w.run(60)
	w.expect("1 Progressing: v1 - -")
	w.ask(Approve(w.rollout(), "rest"))
	w.run(20)
	w.expect("1 Progressing: v1 v1 -")
	w.run(10)
	w.expect("1 Complete: v1 v1 v1")
}

func TestRollbackKeepsTheFleetManaged(t *testing.T) {
	w := running(t, canaryFirst+", onFailure: Rollback")
	w.overrides = []workload.Override{flavour("+bad", nil)}
	w.run(40)
	w.expect("2 RolledBack: v1 v1 v1")

	w.join("d")
	w.sites["b"].holds = nil
	scale := parse[policy.Overriders](t, "{plaintext: [{path: /spec/replicas, operator: replace, value: 9}]}")
	w.replicas, w.overrides = 3, append(w.overrides, workload.Override{Clusters: &policy.ClusterAffinity{ClusterNames: []string{"c"}}, Overriders: scale})
	w.run(3)
	w.expect("2 RolledBack: v1 v1 v1 v1")
	if b, c := *w.sites["b"].holds.Replicas, *w.sites["c"].holds.Replicas; b != 3 || c != 9 {
		t.Errorf("b has %d replicas and c has %d", b, c)
	}

	w.overrides = nil
	w.run(1)
	w.expect("3 Complete: v1 v1 v1 v1") // back to the last good content takes no stage
}

func TestWaitingClustersKeepTheirShare(t *testing.T) {
	w := newWorld(t, canaryFirst, "a", "b", "c")
	w.placement = parse[policy.Placement](t, "{replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}}")
	w.run(30)
	w.image, w.replicas = "v2", 12
	w.run(3)
	w.expect("2 Progressing: v2 v1 v1")
	if got := *w.sites["c"].holds.Replicas; got != 4 {
		t.Errorf("c has %d replicas", got)
	}
	w.sites["c"].state = muster.Degraded
	w.pass()
	w.expectMessage("c: its pods are Degraded")
}

func TestNewLabelIsStagedAndNewMemberIsNot(t *testing.T) {
	w := newWorld(t, canaryFirst, "a", "b")
	gpu := map[string]string{"gpu": "yes"}
	w.overrides = []workload.Override{flavour("+gpu", &policy.ClusterAffinity{LabelSelector: &metav1.LabelSelector{MatchLabels: gpu}})}
	w.run(30)
	w.join("c")
	w.sites["c"].Labels = gpu
	w.run(1)
	w.expect("1 Complete: v1 v1 v1+gpu")

	w.sites["b"].Labels, w.sites["c"].Labels = gpu, nil
	w.run(15)
	w.expect("2 Progressing: v1 v1 v1+gpu")
	w.run(15)
	w.expect("2 Complete: v1 v1+gpu v1")
}

func TestPolicyAddedToARunningWorkload(t *testing.T) {
	w := newWorld(t, canaryFirst+", onFailure: Rollback", "a", "b")
	added := w.policy
	w.policy = nil
	w.run(2)
	w.expect("unstaged: v1 v1")
	unknown := *w

	w.policy, w.sites["b"].state = added, muster.Degraded
	for range 100 {
		w.pass()
		w.now = w.now.Add(time.Second)
	}
	w.expect("1 Progressing: v1 v1")
	w.run(2)
	w.expect("1 Complete: v1 v1")

	// With an edit at the same time, what was running is never seen.
	unknown.policy, unknown.image = added, "bad"
	unknown.run(40)
	unknown.expect("1 Halted: bad v1")
}

func TestPolicyDeleted(t *testing.T) {
	for image, want := range map[string]string{"slow": "unstaged: slow slow slow", "bad": "2 Halted: bad v1 v1"} {
		w := running(t, canaryFirst)
		w.image = image
		w.run(40)
		w.policy = nil
		w.run(2)
		w.expect(want)
		w.image = "v3"
		w.run(1)
		w.expect("unstaged: v3 v3 v3")
	}
}

func TestApprovalIsForOneRevision(t *testing.T) {
	w := newWorld(t, "stages: [{name: canary, clusters: {clusterNames: [a]}}, {name: rest, approval: Manual}]", "a", "b")
	w.run(5)
	request, err := Approve(w.rollout(), "")
	w.ask(request, err)
	w.image = "v2"
	w.run(5)
	w.ask(request, nil)
	w.run(5)
	w.expect("2 Progressing: v2 -")
	w.expectMessage("b: revision 2 awaits approval for stage rest")
	records := w.records
	if w.run(1000); w.records != records {
		t.Errorf("%d writes while waiting for approval", w.records-records)
	}
	w.ask(Approve(w.rollout(), "rest"))
	w.run(5)
	w.expect("2 Complete: v2 v2")
}

func TestUndoAndResume(t *testing.T) {
	w := running(t, canaryFirst)
	w.image = "v2"
	w.run(30)
	w.ask(Undo(w.rollout(), 0))
	w.run(2)
	w.expect("2 RolledBack: v1 v1 v1")
	w.expectMessage("revision 2 is rolled back to 1: a user undid it")
	w.ask(Resume(w.rollout()))
	w.run(10)
	w.expect("2 Progressing: v2 v1 v1")
	w.ask(Pause(), nil)
	w.run(100)
	w.expect("2 Progressing: v2 v1 v1")
	w.ask(Resume(w.rollout()))
	w.run(5)
	w.expect("2 Complete: v2 v2 v2")
}

func TestLastGoodRevisionOutlastsAnyNumberOfFailures(t *testing.T) {
	w := running(t, canaryFirst+", onFailure: Rollback, failureTolerance: 0s")
	for i := range 3 * historyLimit {
		w.image = fmt.Sprint("bad", i)
		w.run(4)
	}
	w.expect("16 RolledBack: v1 v1 v1")
	if kept := len(w.rollout().History); kept != historyLimit {
		t.Errorf("%d revisions are kept", kept)
	}
}

func TestRevisionOfAnotherObjectIsNeverDelivered(t *testing.T) {
	for _, change := range [][2]string{{`"shop"`, `"bank"`}, {`"name":"web"`, `"name":"db"`}, {"Deployment", "StatefulSet"}} {
		w := running(t, canaryFirst)
		w.image = "v2"
		w.run(1)
		good := w.shelf[w.rollout().History[0].StoredIn]
		good.Template = json.RawMessage(strings.Replace(string(good.Template), change[0], change[1], 1))
		w.sites["b"].holds = nil
		w.run(1)
		w.expect("2 Progressing: v2 - v1")
	}
}

func TestStoredRevision(t *testing.T) {
	content := &Content{Salt: "salt", Template: json.RawMessage(`{"data":{"password":"<aHVudGVyMg>"}}`)}
	for kind, resource := range map[string]schema.GroupVersionResource{"Secret": Secrets, "ConfigMap": ControllerRevisions} {
		shelf := ShelfOf(webKey, schema.GroupKind{Kind: kind})
		read := func(c *Content, name string) *Content {
			encoded, _ := json.Marshal(shelf.Object(c, 1, work.ObjectReference{}))
			stored, err := ReadStored(resource, []byte(strings.Replace(string(encoded), c.Name(), name, 1)))
			if err != nil {
				t.Fatal(err)
			}
			return stored.Content
		}
		guess := &Content{Template: content.Template}
		if shelf.Resource != resource || read(content, content.Name()) == nil || guess.Name() == content.Name() || read(guess, content.Name()) != nil {
			t.Errorf("a %s's revision is in the wrong place, cannot be read, or is not vouched for by its name", kind)
		}
	}
}

func TestRecordStaysSmall(t *testing.T) {
	w := newWorld(t, "stages: [{name: all}]")
	for i := range 1000 {
		w.join(fmt.Sprintf("production-eu-%04d", i))
	}
	w.image = "slow"
	w.run(3)
	w.now = w.now.Add(time.Minute)
	w.watch.clocks.Updated[0].Unready.Duration = time.Minute // has all the clocks recorded
	w.pass()
	encoded, _ := json.Marshal(w.rollout())
	if t.Log(len(encoded), "bytes"); len(w.rollout().Updated) != 1000 || w.rollout().Updated[999].Unready.Duration == 0 || len(encoded) > 80<<10 {
		t.Errorf("%d bytes for %d clusters on their way", len(encoded), len(w.rollout().Updated))
	}
}
