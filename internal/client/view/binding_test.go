package view

import (
	"errors"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// bound is a binding of the object {uid: "u", digest: "d"} whose copies have the given verdicts, the worst first.
func bound(copies ...work.ClusterStatus) *record {
	binding := &work.ResourceBinding{}
	binding.Spec.Resource = work.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", UID: "u", Digest: "d"}
	binding.Spec.Policy = &work.PolicyReference{Kind: "PropagationPolicy", Name: "web"}
	binding.Status.AggregatedStatus = copies
	if len(copies) > 0 {
		binding.Status.Verdict = copies[0].Verdict
	}
	return recordOf(binding)
}

func TestABindingCountsOnlyWhileItDescribesTheObject(t *testing.T) {
	var (
		healthy  = work.ClusterStatus{Verdict: muster.Verdict{State: muster.Healthy}}
		degraded = work.ClusterStatus{Verdict: muster.Degraded.Because("CrashLoopBackOff", "exits")}
		stuck    = work.ClusterStatus{Verdict: muster.Degraded.Because("RemovalFailed", "refused")}
		silent   = work.ClusterStatus{Verdict: muster.Unknown.Because("Unreachable", "refused"), LastSeen: &metav1.Time{}}
		same     = present{object: &hubObject{uid: "u", digest: "d"}}
		edited   = present{object: &hubObject{uid: "u", digest: "e"}}
		hidden   = present{unreadable: errors.New("forbidden")}
	)
	deleted := bound(healthy)
	deleted.deleted = true
	for name, c := range map[string]struct {
		record *record
		now    present
		// want is the workload's state and reason, then each copy's.
		want []string
	}{
		"current":               {bound(healthy), same, []string{"Healthy/", "Healthy/"}},
		"edited":                {bound(healthy), edited, []string{"Progressing/Pending", "Progressing/Pending"}},
		"fixed":                 {bound(degraded, silent), edited, []string{"Progressing/Pending", "Progressing/Pending", "Unknown/Unreachable"}},
		"recreated":             {bound(healthy), present{object: &hubObject{uid: "v", digest: "d"}}, []string{"Progressing/Pending", "Progressing/Pending"}},
		"policy edited":         {bound(healthy), present{object: same.object, policyChanged: true}, []string{"Progressing/Pending", "Progressing/Pending"}},
		"no status":             {bound(), same, []string{"Progressing/Pending"}},
		"object gone":           {bound(degraded, healthy), present{}, []string{"Progressing/Removing", "Progressing/Removing", "Progressing/Removing"}},
		"object being deleted":  {bound(healthy), present{object: &hubObject{uid: "u", digest: "d", deleted: true}}, []string{"Progressing/Removing", "Progressing/Removing"}},
		"binding being deleted": {deleted, same, []string{"Progressing/Removing", "Progressing/Removing"}},
		"removal stuck":         {bound(stuck, silent), present{}, []string{"Degraded/Removing", "Degraded/RemovalFailed", "Unknown/Unreachable"}},
		"unreadable":            {bound(healthy), hidden, []string{"Unknown/Unverified", "Unknown/Unverified"}},
		"unreadable and bad":    {bound(degraded), hidden, []string{"Degraded/CrashLoopBackOff", "Degraded/CrashLoopBackOff"}},
	} {
		before := slices.Clone(c.record.Copies)
		if got := verdicts(c.record.check(c.now)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		if !slices.EqualFunc(before, c.record.Copies, func(a, b Copy) bool { return a.Verdict == b.Verdict }) {
			t.Errorf("%s: the shared record was changed", name)
		}
	}
}

func TestAMembersSilenceShowsBeforeItReachesTheBinding(t *testing.T) {
	in := func(cluster string, finished bool) work.ClusterStatus {
		return work.ClusterStatus{
			ClusterName: cluster, Verdict: muster.Verdict{State: muster.Healthy}, Finished: finished,
			Replicas: &muster.Replicas{Desired: 2, Ready: 2, Available: 2},
		}
	}
	r := bound(in("east", false), in("north", true), in("west", false))
	r.Replicas = &muster.Replicas{Desired: 6, Ready: 6, Available: 6}
	lost := &Cluster{Reason: "NoAnswer", Message: "it does not answer in time", LastSeen: &metav1.Time{}}
	w := r.check(present{object: &hubObject{uid: "u", digest: "d"}, silent: map[string]*Cluster{"north": lost, "west": lost}})

	if got, want := verdicts(w), []string{"Unknown/NoAnswer", "Healthy/", "Healthy/", "Unknown/NoAnswer"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if want := (muster.Replicas{Desired: 6, Ready: 4, Available: 4}); *w.Replicas != want || w.Copies[2].LastSeen == nil {
		t.Errorf("got %+v, last seen %v; want %+v and a time", *w.Replicas, w.Copies[2].LastSeen, want)
	}
	if r.Replicas.Ready != 6 || r.Copies[2].State != muster.Healthy {
		t.Error("the shared record was changed")
	}
}

func verdicts(w Workload) []string {
	all := []string{string(w.State) + "/" + w.Reason}
	for _, c := range w.Copies {
		all = append(all, string(c.State)+"/"+c.Reason)
	}
	return all
}
