package cause

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestChooseLog(t *testing.T) {
	const (
		up       = "ready: true, state: {running: {startedAt: <10>}}"
		finished = "ready: true, state: {terminated: {exitCode: 0, reason: Completed}}"
		ended    = "exit code 3"
	)
	statuses := func(init, app, side string) string {
		return "phase: Running, initContainerStatuses: [{name: init, " + init + "}], containerStatuses: [{name: app, " + app + "}, {name: side, " + side + "}]"
	}
	initializing := "state: {waiting: {reason: PodInitializing}}"
	looping := "restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {" + exited + "}"
	for name, c := range map[string]struct {
		metadata, status string
		want             Log
	}{
		"all is well":             {"", statuses(finished, up, up), Log{"app", false, 1, NoTrouble, ""}},
		"a default container":     {"annotations: {kubectl.kubernetes.io/default-container: side}", statuses(finished, up, up), Log{"side", false, 1, NoTrouble, ""}},
		"a default that is wrong": {"annotations: {kubectl.kubernetes.io/default-container: nope}", statuses(finished, up, up), Log{"app", false, 1, NoTrouble, ""}},
		"the second one loops":    {"", statuses(finished, up, looping), Log{"side", true, 8, Crashed, ended}},
		"an init container loops": {"", statuses(looping, initializing, initializing), Log{"init", true, 8, Crashed, ended}},
		"an init container hangs": {"", statuses("state: {running: {startedAt: <10>}}", initializing, initializing), Log{"init", false, 1, NotReady, ""}},
		"it has just exited":      {"", app("restartCount: 2, state: {" + exited + "}, lastState: {" + exited + "}"), Log{"app", false, 3, Crashed, ended}},
		"it is up for a moment":   {"", upAgain(2, 3, "<40>", "<41>", "<45>"), Log{"app", true, 2, Crashed, ended}},
		"it has recovered":        {"", upAgain(2, 3, "<20>", "<21>", "<25>"), Log{"app", false, 3, NoTrouble, ""}},
		"a long run was no loop":  {"", upAgain(1, 3, "<<10>>", "<41>", "<45>"), Log{"app", false, 2, NoTrouble, ""}},
		"out of memory":           {"", app("state: {terminated: {exitCode: 137, reason: OOMKilled}}"), Log{"app", false, 1, Crashed, "OOMKilled, exit code 137"}},
		"a crash explains more":   {"", statuses(finished, "state: {running: {startedAt: <10>}}", looping), Log{"side", true, 8, Crashed, ended}},
		"no image":                {"", badImage, Log{"app", false, 0, CannotStart, "ErrImagePull"}},
		"no node":                 {"", pending(noRoom), Log{"app", false, 0, NoTrouble, "the pod is Pending"}},
		"it is being deleted":     {"deletionTimestamp: <40>", app("state: {" + exited + "}"), Log{"app", false, 1, NoTrouble, ended}},
	} {
		text := "{metadata: {" + c.metadata + "}, status: {" + c.status + "}, " +
			"spec: {restartPolicy: Always, initContainers: [{name: init}], containers: [{name: app}, {name: side}]}}"
		if got := ChooseLog(&parse[corev1.Pod](t, text)[0], now); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestLatestLog(t *testing.T) {
	restarted := &parse[corev1.Pod](t, own(upAgain(2, 3, "<40>", "<41>", "<45>"))...)[0]
	if got := LatestLog(restarted, "app", false, now); got.Previous || got.Run != 3 {
		t.Errorf("the current run is %+v", got)
	}
	if got := LatestLog(restarted, "app", true, now); !got.Previous || got.Run != 2 {
		t.Errorf("the previous run is %+v", got)
	}
	if got := LatestLog(&parse[corev1.Pod](t, own(creating)...)[0], "app", true, now); got.Run != 0 {
		t.Errorf("a container that never ran has the previous run %+v", got)
	}
}
