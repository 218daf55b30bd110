//go:build long

// Package hubfaults tests the faults of a hub's own machine: a damaged store, too little CPU, and input that would fill its memory.
package hubfaults

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestDamagedStoreStopsTheHubAndStaysAsItIs(t *testing.T) {
	fleet := harness.New(t, sandbox.Options{})
	sound, backup := filepath.Dir(fleet.DirectKubeconfig(sandbox.Hub)), filepath.Join(t.TempDir(), "hub.backup")
	must(exec.CommandContext(t.Context(), harness.Binary(t), "backup", backup, "--kubeconfig", fleet.Kubeconfig()).Output())
	check(fleet.Stop(sandbox.Hub))

	const db = "etcd/member/snap/db"
	log := "etcd/member/wal/" + filepath.Base(must(filepath.Glob(sound + "/etcd/member/wal/*.wal"))[0])
	cut := func(size int64) func(string) error { return func(path string) error { return os.Truncate(path, size) } }
	overwrite := func(from, size int64) func(string) error {
		return func(path string) error {
			file := must(os.OpenFile(path, os.O_WRONLY, 0))
			defer file.Close()
			_, err := file.WriteAt(bytes.Repeat([]byte{0xa5}, int(size)), from)
			return err
		}
	}
	for name, c := range map[string]struct {
		path   string
		damage func(string) error
	}{
		"cut log":         {log, cut(100_000)},
		"empty log":       {log, cut(0)},
		"overwritten log": {log, overwrite(50_000, 100)},
		"no log":          {"etcd/member/wal", os.RemoveAll},
		"cut db":          {db, cut(100_000)},
		"empty db":        {db, cut(0)},
		"db without head": {db, overwrite(0, 8192)},
		"db without body": {db, overwrite(8192, 1<<20)},
		"no db":           {db, os.Remove},
		"no store":        {"etcd", os.RemoveAll},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "hub")
			check(os.CopyFS(dir, os.DirFS(sound)))
			check(c.damage(filepath.Join(dir, c.path)))
			before := digest(dir)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			out, err := exec.CommandContext(ctx, harness.Binary(t), "serve", "--data-dir", dir, "--listen", "127.0.0.1:0").CombinedOutput()
			said := string(out)
			if err == nil || strings.Count(said, "\n") != 1 || !strings.Contains(said, filepath.Join(dir, c.path)) || !strings.Contains(said, "muster restore") {
				t.Errorf("the hub ends with %v, and says:\n%.2000s", err, said)
			}
			if digest(dir) != before {
				t.Error("the folder has changed")
			}
		})
	}

	t.Log("what the message says does restore it")
	check(os.Rename(sound+"/etcd", t.TempDir()+"/etcd"))
	must(exec.CommandContext(t.Context(), harness.Binary(t), "restore", backup, "--data-dir", sound).Output())
	check(fleet.Start(t.Context(), sandbox.Hub))

	t.Log("keys that are supplied before a first start are no sign of a lost store")
	check(fleet.Stop(sandbox.Hub))
	for _, name := range []string{"etcd", "format", "admin.kubeconfig"} {
		check(os.RemoveAll(filepath.Join(sound, name)))
	}
	check(fleet.Start(t.Context(), sandbox.Hub))
}

func digest(dir string) string {
	sum := sha256.New()
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if fmt.Fprintln(sum, path); err == nil && !entry.IsDir() {
			sum.Write(must(os.ReadFile(path)))
		}
		return err
	}))
	return string(sum.Sum(nil))
}

func TestStarvedHubStartsLateAndKeepsItsEngine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	hub := exec.CommandContext(t.Context(), harness.Binary(t), "serve", "--data-dir", dir, "--listen", "127.0.0.1:0")
	hub.Stderr = log
	check(hub.Start())
	ended := make(chan struct{})
	go func() { defer close(ended); _ = hub.Wait() }()
	t.Cleanup(func() { <-ended })
	said := func() string { return string(must(os.ReadFile(log.Name()))) }
	stall := func(d time.Duration) {
		_ = hub.Process.Signal(syscall.SIGSTOP) // an end shows below
		time.Sleep(d)
		_ = hub.Process.Signal(syscall.SIGCONT)
	}

	// It gets a fiftieth of the time for 100 s, which takes Kubernetes' start-up hooks past their deadlines.
	for started := time.Now(); !strings.Contains(said(), "hub is ready"); time.Sleep(20 * time.Millisecond) {
		select {
		case <-ended:
			t.Fatalf("the hub has ended:\n%.3000s", said())
		default:
		}
		if time.Since(started) < 100*time.Second {
			stall(time.Second)
		}
	}

	client := kubernetes.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "admin.kubeconfig"))))
	renewed := func() time.Time {
		return must(client.CoordinationV1().Leases("muster-system").Get(t.Context(), "muster-engine", metav1.GetOptions{})).Spec.RenewTime.Time
	}
	// The elector gives up only when it is stopped in the middle of a renewal.
	for try := 0; !strings.Contains(said(), "engine's lease") && try < 3; try++ {
		for last := renewed(); renewed().Equal(last); {
			time.Sleep(5 * time.Millisecond)
		}
		time.Sleep(time.Until(renewed().Add(2 * time.Second)))
		stall(13 * time.Second)
		time.Sleep(time.Second)
	}
	for thawed := time.Now(); renewed().Before(thawed); {
		time.Sleep(100 * time.Millisecond)
	}
	if t.Log(said()); strings.Contains(said(), "lost the engine's lease") {
		t.Error("the engine was rebuilt")
	}
}

func TestAliasesFillNoMemory(t *testing.T) {
	t.Parallel()
	bomb := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bomb}\nbig: &big " + strings.Repeat("x", 1<<20) + "\nmore: [" + strings.Repeat("*big,", 10_000) + "]\n"
	const refusal = "its YAML aliases expand to more than 16 MiB"

	health := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 500000; exec "$0" health -f -`, harness.Binary(t))
	health.Stdin = strings.NewReader(bomb)
	if out, err := health.CombinedOutput(); err == nil || !strings.Contains(string(out), refusal) {
		t.Errorf("muster health ends with %v, and says:\n%.1000s", err, out)
	}

	hub := must(harness.New(t, sandbox.Options{}).Client(sandbox.Hub)).CoreV1()
	_, applied := hub.ConfigMaps("default").Patch(t.Context(), "bomb", types.ApplyPatchType, []byte(bomb), metav1.PatchOptions{FieldManager: "test"})
	created := hub.RESTClient().Post().Namespace("default").Resource("configmaps").SetHeader("Content-Type", "application/yaml").
		Body([]byte(bomb)).Do(t.Context()).Into(&corev1.ConfigMap{})
	for _, err := range []error{applied, created} {
		if err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("the hub answers %v", err)
		}
	}
}

func TestFullHubRefusesOnlyNewWork(t *testing.T) {
	harness.New(t, sandbox.Options{Members: []sandbox.Member{{Name: "east", Bare: true}}, HubArgs: []string{"--max-workloads=2"}}).RunAlone(t, "testdata")
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
