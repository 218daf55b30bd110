//go:build long

package chaos

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
	"muster.dev/muster/internal/sandbox"
)

const namespace = "chaos"

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	notes       = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "notes"}
)

// world is a hub, and members that run no controller: the test plays that part, and so knows the truth.
type world struct {
	t       *testing.T
	fleet   *sandbox.Fleet
	hubName string // of the cluster whose API server the engine runs against
	hub     hubcache.Clients
	engine  runner
	members []*member
	ledger  *ledger
}

type member struct {
	name string
	hubcache.Clients
	proxy *proxy
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// eventually repeats a check until it passes, and returns how long that took.
func (w *world) eventually(check func() error) time.Duration {
	w.t.Helper()
	for started := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		err := check()
		if err == nil {
			return time.Since(started)
		}
		if time.Since(started) > 90*time.Second {
			log, _ := os.ReadFile(w.fleet.Log(sandbox.Hub))
			w.t.Fatalf("%v\nthe hub's log ends:\n%s", err, log[max(0, len(log)-3000):])
		}
	}
}

func newWorld(t *testing.T, names ...string) *world {
	t.Helper()
	const host = "host"
	w := &world{t: t, ledger: newLedger(t), hubName: sandbox.Hub}
	options := sandbox.Options{Binary: harness.Binary(t), Dir: t.TempDir(), HubArgs: []string{"--silence-after=" + silenceAfter.String()}}
	// No controller would remove that plugin's finalizer from a claim.
	unprotected := []string{"--disable-admission-plugins=StorageObjectInUseProtection"}
	for _, name := range names {
		options.Members = append(options.Members, sandbox.Member{Name: name, Bare: true, APIServerArgs: unprotected})
	}
	if *inProcess {
		options.Members, w.hubName = append(options.Members, sandbox.Member{Name: host, Bare: true, APIServerArgs: unprotected}), host
	}
	var err error
	w.fleet, err = sandbox.Start(t.Context(), options)
	w.must(err)
	t.Cleanup(w.fleet.Close)

	config, err := w.fleet.Config(w.hubName)
	w.must(err)
	w.hub, err = hubcache.Dial(config)
	w.must(err)
	if w.engine = (hubProcess{w}); *inProcess {
		w.engine.kill()
		w.engine = &localEngine{world: w, config: config}
		w.engine.start()
	}
	w.prepare(w.hub)
	for _, name := range names {
		w.join(name)
	}
	mirror.Start(t.Context(), w.hub.JSON, mirror.Options[work.ResourceBinding]{Resource: work.ResourceBindings, Changed: w.ledger.bindingChanged})
	mirror.Start(t.Context(), w.hub.JSON, mirror.Options[appsv1.Deployment]{Resource: deployments, Changed: w.ledger.hubObjectChanged})
	return w
}

func (w *world) prepare(server hubcache.Clients) {
	_, err := hubcache.Ensure(w.t.Context(), server.Typed.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	w.must(err)
	w.installType(server)
}

func (w *world) join(name string) {
	config, err := w.fleet.Config(name)
	w.must(err)
	m := &member{name: name}
	m.Clients, err = hubcache.Dial(config)
	w.must(err)
	m.proxy, err = newProxy(config, func(object string) { w.ledger.deleting(object, name) })
	w.must(err)
	w.t.Cleanup(func() { m.proxy.set(dropping); m.proxy.CloseClientConnections(); m.proxy.Close() })
	w.members = append(w.members, m)

	w.prepare(m.Clients)
	w.storeCredential(m)
	_, err = w.hub.JSON.Resource(cluster.Clusters, "").Patch(w.t.Context(), name, types.ApplyPatchType, cluster.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: cluster.GroupVersion.String(), Kind: "Cluster"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       cluster.Spec{SyncMode: cluster.Push, APIEndpoint: m.proxy.URL, SecretRef: &cluster.SecretReference{Namespace: muster.SystemNamespace, Name: name}},
	})
	w.must(err)
	mirror.Start(w.t.Context(), m.JSON, mirror.Options[appsv1.Deployment]{
		Resource: deployments, LabelSelector: muster.HubLabel,
		Changed: func(change mirror.Change[appsv1.Deployment]) {
			if change.New != nil && change.New.Status.ObservedGeneration != change.New.Generation {
				go w.control(m, change.New.DeepCopy())
			}
		},
	})
	mirror.Start(w.t.Context(), m.JSON, mirror.Options[corev1.PersistentVolumeClaim]{
		Resource: claims,
		Changed: func(change mirror.Change[corev1.PersistentVolumeClaim]) {
			if change.New != nil && change.New.Status.Phase != corev1.ClaimBound {
				go w.bind(m, change.New.DeepCopy())
			}
		},
	})
}

// bind is the member's volume controller.
func (w *world) bind(m *member, claim *corev1.PersistentVolumeClaim) {
	claim.Status.Phase = corev1.ClaimBound
	// It fails only when the claim has changed or gone, and the watch then brings that.
	_, _ = m.Typed.CoreV1().PersistentVolumeClaims(namespace).UpdateStatus(w.t.Context(), claim, metav1.UpdateOptions{})
}

// control is the member's Deployment controller. Pods of a bad image never become ready.
func (w *world) control(m *member, d *appsv1.Deployment) {
	count, image := *d.Spec.Replicas, imageOf(d)
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: count, UpdatedReplicas: count}
	if isGood(image) {
		d.Status.ReadyReplicas, d.Status.AvailableReplicas = count, count
	}
	w.ledger.running(d.Name, image, m.name)
	// It fails only when the copy has changed or gone, and the watch then brings that.
	_, _ = m.Typed.AppsV1().Deployments(namespace).UpdateStatus(w.t.Context(), d, metav1.UpdateOptions{})
}

func imageOf(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Image }

func (w *world) storeCredential(m *member) {
	_, token, _ := m.proxy.state()
	_, err := w.hub.JSON.Resource(corev1.SchemeGroupVersion.WithResource("secrets"), muster.SystemNamespace).Patch(w.t.Context(), m.name, types.ApplyPatchType, corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: m.name},
		Data: map[string][]byte{
			cluster.TokenKey:    []byte(token),
			cluster.CABundleKey: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.proxy.Certificate().Raw}),
		},
	})
	w.must(err)
}

const noteDefinition = `{"metadata": {"name": "notes.example.com"}, "spec": {
	"group": "example.com", "scope": "Namespaced", "names": {"kind": "Note", "plural": "notes"},
	"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {
		"type": "object", "properties": {"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}}}]}}`

func (w *world) installType(server hubcache.Clients) {
	var crd apiextensionsv1.CustomResourceDefinition
	w.must(json.Unmarshal([]byte(noteDefinition), &crd))
	w.must(server.Install(w.t.Context(), &crd))
}

func (w *world) removeType(m *member) {
	const name = "notes.example.com"
	definitions := m.JSON.Resource(hubcache.CRDs, "")
	w.must(definitions.Delete(w.t.Context(), name, metav1.DeleteOptions{}))
	w.eventually(func() error {
		if _, err := definitions.Get(w.t.Context(), name); !kube.IsAbsent(err, name) {
			return errors.New("the CRD is still in " + m.name)
		}
		return nil
	})
}
