package notify_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

var (
	healthy     = muster.Verdict{State: muster.Healthy}
	progressing = muster.Verdict{State: muster.Progressing}
	crashing    = muster.Degraded.Because("CrashLoopBackOff", "it exits")
	obscure     = muster.Unknown.Because("StatusNotUnderstood", "it says nothing")
	silent      = muster.Unknown.Because("NoAnswer", "it does not answer")
)

// world is a hub with the members east and west, whose leader is replaced every second: only what is stored lasts.
type world struct {
	*testing.T
	now              time.Time
	kind             muster.ReceiverType
	policies         []*notify.Policy
	bindings         map[string]*work.ResourceBinding
	down             map[string]bool
	stale, unchecked bool
	receiverDown     bool
	heard            []muster.Notification
	writes           int
}

func newWorld(t *testing.T, events ...muster.Event) *world {
	t.Helper()
	w := &world{T: t, now: time.Date(2026, 1, 2, 3, 4, 5, 9e8, time.UTC), bindings: map[string]*work.ResourceBinding{}, down: map[string]bool{}}
	w.addPolicy("shop", muster.NotificationPolicySpec{Events: events})
	w.set("shop/web", healthy, healthy)
	w.pass(1)
	w.writes = 0
	return w
}

func (w *world) addPolicy(namespace string, spec muster.NotificationPolicySpec) {
	spec.Receiver, spec.After = "ops", "10s"
	head := metav1.ObjectMeta{Namespace: namespace, Name: "team", UID: types.UID(fmt.Sprint(len(w.policies)))}
	w.policies = append(w.policies, notify.NewPolicy(&muster.NotificationPolicy{ObjectMeta: head, Spec: spec}))
}

func (w *world) set(id string, east, west muster.Verdict) {
	next, previous := &work.ResourceBinding{}, w.bindings[id]
	if previous == nil {
		previous = &work.ResourceBinding{}
	}
	next.Namespace, next.Name = binding.SplitID(id)
	next.Spec.Resource = work.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Namespace: next.Namespace, Name: next.Name}
	next.Status.AggregatedStatus = []work.ClusterStatus{{ClusterName: "east", Verdict: east}, {ClusterName: "west", Verdict: west}}
	if next.Status.Verdict = east; west.State.WorseThan(east.State) {
		next.Status.Verdict = west
	}
	binding.RecordChanges(next, previous, w.now)
	w.bindings[id] = next
}

func (w *world) pass(seconds int) {
	for range seconds {
		facts := notify.Facts{
			Now: w.now, Stale: w.stale,
			Checked: func(workload.Key) bool { return !w.unchecked },
			Object: func(key workload.Key) metav1.Object {
				return &metav1.ObjectMeta{Labels: map[string]string{"app": key.Name}}
			},
			Member: func(name string) (joined, ready bool) { return true, !w.down[name] },
		}
		for _, b := range w.bindings {
			facts.Bindings = append(facts.Bindings, b)
		}
		for i, p := range w.policies {
			var delivered []string
			if !w.receiverDown {
				for _, n := range p.Status.Queue {
					w.heard, delivered = append(w.heard, n), append(delivered, n.ID)
				}
			}
			next, stored := *p.NotificationPolicy, &muster.NotificationPolicy{}
			if next.Status = notify.Step(p, facts, notify.Audience{Type: w.kind, Policies: w.policies}, delivered); !wire.Equal(p.Status, next.Status) {
				w.writes++
			}
			if encoded, err := json.Marshal(next); err != nil || len(encoded) > 1400<<10 || json.Unmarshal(encoded, stored) != nil {
				w.Fatalf("a status of %d bytes cannot be stored: %v", len(encoded), err)
			}
			w.policies[i] = notify.NewPolicy(stored)
		}
		w.now = w.now.Add(time.Second)
	}
}

// hears lets well over the delay pass, and wants exactly these messages since the last call.
func (w *world) hears(want ...string) {
	w.Helper()
	w.pass(15)
	var got []string
	for _, n := range w.heard {
		subject := n.Member
		if n.Workload != nil {
			subject = n.Workload.Name
		}
		got = append(got, strings.TrimSuffix(fmt.Sprint(n.Event, " ", subject, " ends ", n.Ends), " ends "))
	}
	if w.heard = nil; !slices.Equal(got, want) {
		w.Fatalf("the receiver heard %q, want %q", got, want)
	}
}

func TestOneMessageForABreakAndOneForTheRecovery(t *testing.T) {
	w := newWorld(t)
	w.set("shop/web", crashing, crashing)
	w.set("other/api", crashing, crashing)
	w.hears("Degraded web")
	for _, interlude := range []muster.Verdict{progressing, healthy, muster.Degraded.Because("Error", "another cause")} {
		w.set("shop/web", healthy, interlude)
		w.pass(10)
		w.set("shop/web", healthy, crashing)
		w.hears()
	}
	w.set("shop/web", healthy, healthy)
	w.hears("Recovered web ends Degraded")
	if w.writes = 0; w.policies[0].Status.Firing != 0 {
		t.Errorf("the status is %+v", w.policies[0].Status)
	}
	if w.hears(); w.writes > 0 {
		t.Errorf("%d writes at rest", w.writes)
	}
}

func TestAFlapCostsNoMessageAndNoWrite(t *testing.T) {
	w := newWorld(t)
	for _, trouble := range []muster.Verdict{crashing, silent, obscure} {
		w.set("shop/web", healthy, trouble)
		w.pass(11) // the last look is 10 s after the first
		w.set("shop/web", healthy, healthy)
	}
	if w.hears(); w.writes > 0 {
		t.Errorf("%d writes", w.writes)
	}
}

func TestARecoveryNeedsEvidence(t *testing.T) {
	for name, doubt := range map[string]func(*world){
		"a stale view":       func(w *world) { w.stale = true },
		"a new leader":       func(w *world) { w.unchecked = true },
		"a member just lost": func(w *world) { w.down["west"] = true },
		"a silent copy":      func(w *world) { w.set("shop/web", healthy, silent) },
		"a copy on its way":  func(w *world) { w.set("shop/web", healthy, progressing) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, muster.EventDegraded, muster.EventRecovered)
			w.set("shop/web", healthy, crashing)
			w.hears("Degraded web")
			w.set("shop/web", healthy, healthy)
			doubt(w)
			w.hears()
		})
	}
}

func TestANewLeaderTellsNothingThatItHasNotChecked(t *testing.T) {
	w := newWorld(t)
	w.set("shop/web", crashing, silent)
	w.unchecked = true
	w.hears()
	w.unchecked = false
	w.hears("Degraded web", "Unknown west")
}

func TestAWorseStateReplacesAnAlertAndADeletionIsNoRecovery(t *testing.T) {
	w := newWorld(t)
	w.set("shop/web", healthy, obscure)
	w.hears("Unknown web")
	w.set("shop/web", crashing, obscure)
	w.hears("Degraded web ends Unknown")
	delete(w.bindings, "shop/web")
	w.hears("Closed web ends Degraded")
}

func TestASilentMemberIsOneMessage(t *testing.T) {
	w := newWorld(t)
	w.addPolicy("other", muster.NotificationPolicySpec{})
	w.addPolicy(muster.SystemNamespace, muster.NotificationPolicySpec{})
	all := func(west muster.Verdict) {
		for i := range 500 {
			w.set(fmt.Sprint("shop/w", i), healthy, west)
			w.set(fmt.Sprint("other/w", i), healthy, west)
		}
	}
	all(silent)
	w.down["west"] = true
	w.hears("Unknown west")
	w.down["west"] = false // the bindings follow later
	w.hears()
	all(healthy)
	w.hears("Recovered west ends Unknown")
}

func TestNothingIsLostWhileTheReceiverIsDown(t *testing.T) {
	w := newWorld(t)
	w.receiverDown = true
	w.set("shop/web", healthy, crashing)
	w.hears()
	w.set("shop/web", healthy, healthy)
	w.hears()
	w.receiverDown = false
	w.hears("Degraded web", "Recovered web ends Degraded")

	w.receiverDown = true
	w.set("shop/web", healthy, crashing)
	w.hears()
	w.now = w.now.Add(notify.MaxAge)
	if w.hears(); w.policies[0].Status.Dropped != 1 || w.policies[0].Status.Queued != 0 {
		t.Errorf("a day later the status is %+v", w.policies[0].Status)
	}
}

func TestAStormFitsTheStatusAndIsToldOf(t *testing.T) {
	w := newWorld(t)
	for i := range notify.MaxAlerts + 50 {
		w.set(fmt.Sprint("shop/w", i), healthy, muster.Degraded.Because("Error", "%s", strings.Repeat("<", 512)))
	}
	w.pass(20)
	last := w.heard[len(w.heard)-1]
	if len(w.heard) != notify.MaxAlerts+1 || last.Event != muster.EventOverflow || !strings.HasPrefix(last.Message, "50 more") {
		t.Errorf("%d messages, of which the last is %+v", len(w.heard), last)
	}
}

func TestRolloutsAndRetainedCopies(t *testing.T) {
	w := newWorld(t)
	spec := &w.bindings["shop/web"].Spec
	await := func(revision int64) {
		spec.Rollout = &work.Rollout{
			Revision: work.Revision{Number: revision, Phase: work.RolloutProgressing},
			Stages:   []work.StageProgress{{Name: "canary", State: work.StagePassed}, {Name: "rest", State: work.StageAwaitingApproval}},
		}
	}
	await(2)
	w.pass(5)
	await(3)
	w.hears("RolloutAwaitingApproval web")
	spec.Rollout.Phase, spec.Rollout.Failure = work.RolloutRolledBack, &work.RolloutFailure{Reason: "Undone"}
	w.hears()
	spec.Rollout.Failure = &work.RolloutFailure{Stage: "rest", Cluster: "west", Reason: "Error"}
	w.hears("RolloutFailed web")
	spec.Retained = []work.RetainedCopy{{Cluster: "north", Reason: work.HoldsData}, {Cluster: "south", Reason: work.HoldsData}}
	w.hears("CopyRetained web")
	spec.Retained = nil
	w.hears()
	w.kind, spec.Rollout = muster.Alertmanager, nil
	w.hears("Closed web ends RolloutFailed")
}

func TestEventsAndSelectorsNarrowWhatIsTold(t *testing.T) {
	w := newWorld(t, muster.EventRecovered)
	w.addPolicy("shop", muster.NotificationPolicySpec{Events: []muster.Event{muster.EventUnknown}, ResourceSelectors: []policy.ResourceSelector{
		{APIVersion: "apps/v1", Kind: "Deployment", LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "api"}}},
	}})
	w.set("shop/web", crashing, obscure)
	w.set("shop/api", crashing, obscure)
	w.hears("Unknown api")
	w.set("shop/web", healthy, healthy)
	w.hears("Recovered web ends Degraded")
}

func TestANewReceiverIsToldAfresh(t *testing.T) {
	w := newWorld(t)
	w.set("shop/web", healthy, crashing)
	w.hears("Degraded web")
	w.policies[0].Spec.Receiver = "pager"
	w.hears("Degraded web")
}
