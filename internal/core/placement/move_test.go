package placement

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
)

const grace = defaultGraceSeconds * time.Second

func TestTheSourceShrinksAsTheDestinationBecomesAvailable(t *testing.T) {
	w := newWorld(t, 6, "a", "b").policy("placement: {%s}", weights("a:1"))
	w.want("a:6")
	w.converge()
	w.policy("placement: {%s}", even).want("a:6 b:3")
	w.wantRecheck(grace)
	w.runs("b", 2)
	w.want("a:4 b:3")
	w.runs("b", 1)
	w.want("a:4 b:3")
	w.runs("b", 3)
	w.want("a:3 b:3")

	clear(w.Copies)
	*w.Replicas = 4
	w.want("a:2 b:2") // scaling down is no move, and waits for nothing
}

func TestGraceEndsAMoveUnlessTheDestinationIsSilent(t *testing.T) {
	w := newWorld(t, 2, "a", "b").policy("placement: {clusterAffinity: {clusterNames: [a]}}")
	w.want("a:2")
	w.policy("placement: {clusterAffinity: {clusterNames: [b]}}").want("(a:2) b:2")
	w.silence("b")
	w.pass(grace)
	w.want("(a:2) b:2")
	w.restore("b")
	w.want("b:2")
}

func TestADuplicatedMoveWaitsForItsDestinationAlone(t *testing.T) {
	w := newWorld(t, 2, "a", "b", "c").policy("placement: {clusterAffinity: {clusterNames: [a, c]}}")
	w.Replicas = nil
	w.want("a c")
	w.converge()
	w.policy("placement: {clusterAffinity: {clusterNames: [b, c]}}").want("(a) b c")
	w.silence("c")
	w.runs("b", 0)
	w.want("b c")
	w.policy("placement: {clusterAffinity: {clusterNames: [b]}}").want("b")
}

func TestSilenceWithoutFailoverMovesNothing(t *testing.T) {
	w := newWorld(t, 6, "a", "b").policy("placement: {%s}", even)
	w.want("a:3 b:3")
	w.silence("b")
	w.pass(24 * time.Hour)
	w.want("a:3 b:3")
	*w.Replicas = 8
	w.want("a:5 b:3")
	*w.Replicas = 2
	w.want("a:1 b:1")
}

func TestClusterFailover(t *testing.T) {
	w := newWorld(t, 6, "a", "b", "c").policy("placement: {%s}, failover: {cluster: {}}", even)
	w.want("a:2 b:2 c:2")
	w.converge()
	w.silence("b")
	w.want("a:2 b:2 c:2")
	w.wantRecheck(defaultToleration)
	w.pass(defaultToleration)
	w.want("a:3 (b:2) c:3")
	w.converge()
	w.want("a:3 c:3")
	w.converge()
	w.restore("b")
	w.want("a:3 c:3")
	w.RescheduleAt = w.Now.Add(time.Millisecond)
	w.want("a:3 b:2 c:3")
	w.converge()
	w.want("a:2 b:2 c:2")
}

func TestFailoverToTheNextGroup(t *testing.T) {
	w := newWorld(t, 2, "a", "b", "c").policy(`failover: {cluster: {purgeMode: Directly}}, placement: {
		clusterTolerations: [{key: cluster.karmada.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}],
		clusterAffinities: [{affinityName: main, clusterNames: [a]}, {affinityName: backup, clusterNames: [b]}]}`)
	w.want("a:2")
	w.silence("a")
	w.pass(10 * time.Second)
	w.want("b:2")
	w.pass(time.Hour)
	w.silence("b")
	w.pass(time.Hour)
	w.want("b:2") // there is nowhere to go
	w.restore("b")
	w.restore("a")
	w.want("b:2")
}

func TestMostMembersSilentAtOnceMovesNothing(t *testing.T) {
	w := newWorld(t, 6, "a", "b", "c").policy("placement: {%s}, failover: {cluster: {purgeMode: Directly}}", even)
	w.want("a:2 b:2 c:2")
	w.silence("a")
	w.pass(10 * time.Second)
	w.silence("b")
	w.pass(time.Hour)
	w.want("a:2 b:2 c:2")
	w.restore("a")
	w.want("a:2 b:2 c:2") // b may be about to answer too
	w.pass(outageWindow)
	w.want("a:3 c:3")
	w.silence("a")
	w.pass(defaultToleration)
	w.want("c:6")
}

func TestApplicationFailover(t *testing.T) {
	for mode, steps := range map[string][2]string{
		"Directly":   {"b:2", "b:2"},
		"Gracefully": {"(a:2) b:2", "b:2"},
		"Never":      {"b:2 !a", "b:2 !a"},
	} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, 2, "a").policy(`placement: {spreadConstraints: [{maxGroups: 1}]},
				failover: {application: {purgeMode: %s, decisionConditions: {tolerationSeconds: 20}}}`, mode)
			w.wantRefusal("", "waiting for clusters to report their types and free capacity")
			w.pass(factsWait)
			w.want("a:2")
			w.Fleet = newWorld(t, 0, "a", "b").Fleet
			w.Copies["a"] = Copy{State: muster.Degraded, Since: w.Now}
			w.want("a:2")
			w.pass(20 * time.Second)
			w.want(steps[0])
			w.converge()
			w.want(steps[1])
			w.Copies["b"] = Copy{State: muster.Degraded, Since: w.Now}
			w.pass(20 * time.Second)
			w.want(steps[1]) // a is not tried again so soon
		})
	}
}

func TestAFaultEverywhereMovesNothing(t *testing.T) {
	w := newWorld(t, 4, "a", "b").policy("placement: {%s}, failover: {application: {decisionConditions: {tolerationSeconds: 20}}}", even)
	w.want("a:2 b:2")
	for _, name := range []string{"a", "b"} {
		w.Copies[name] = Copy{State: muster.Degraded, Since: w.Now}
		w.pass(10 * time.Second)
	}
	w.want("a:2 b:2")
	w.pass(time.Hour)
	w.want("a:2 b:2")
}

func TestTaints(t *testing.T) {
	w := newWorld(t, 4, "a", "b").policy("placement: {%s, clusterTolerations: [{key: soon, operator: Exists, tolerationSeconds: 60}]}", even)
	w.want("a:2 b:2")
	w.cluster("a").Taints = []corev1.Taint{{Key: "busy", Effect: corev1.TaintEffectNoSchedule}}
	*w.Replicas = 6
	w.want("a:2 b:4")
	w.converge()
	w.cluster("a").Taints = append(w.cluster("a").Taints, corev1.Taint{Key: "soon", Effect: corev1.TaintEffectNoExecute, TimeAdded: &metav1.Time{Time: w.Now}})
	w.want("a:2 b:4")
	w.pass(time.Minute)
	w.want("(a:2) b:6")
	w.converge()
	w.want("b:6")
	w.cluster("b").Taints = w.cluster("a").Taints
	w.wantRefusal("b:6", "0/2 clusters fit: 2 have a taint that is not tolerated")
}

func TestAFullMemberShedsAndIsOfferedReplicasWithGrowingDelay(t *testing.T) {
	w := newWorld(t, 8, "a", "b").policy("placement: {%s}", even)
	w.want("a:4 b:4")
	w.converge()
	w.full("a", 4, 1) // a rolling update's surge
	w.pass(time.Hour)
	w.want("a:4 b:4")

	for _, delay := range []time.Duration{firstBackOff, 2 * firstBackOff, 4 * firstBackOff} {
		w.full("a", 1, 3)
		w.pass(unschedulableWait)
		w.want("a:1 b:7")
		w.converge()
		w.pass(delay - time.Second)
		w.want("a:1 b:7")
		w.pass(time.Second)
		w.want("a:4 b:7")
	}
	w.runs("a", 4)
	w.want("a:4 b:4")
	w.pass(longestBackOff)
	if left := w.place().Placed.BackOffs; left != nil {
		t.Errorf("still remembers %v", left)
	}
}
