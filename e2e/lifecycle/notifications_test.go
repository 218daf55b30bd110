//go:build long

package lifecycle

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/sandbox"
)

// receiver is a webhook on loopback that takes only signed messages.
type receiver struct {
	mu     sync.Mutex
	answer int
	heard  []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, _ := io.ReadAll(request.Body)
	var message muster.Notification
	switch {
	case r.answer != 0:
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(r.answer)
	case request.Header.Get(muster.SignatureHeader) != notify.Signature([]byte("key"), body) || json.Unmarshal(body, &message) != nil:
		r.heard = append(r.heard, "unsigned")
	case message.Workload != nil:
		r.heard = append(r.heard, string(message.Event)+" "+message.Workload.Name)
	default:
		r.heard = append(r.heard, strings.TrimSpace(string(message.Event)+" "+message.Member))
	}
}

func (r *receiver) answerWith(code int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = code
}

// hears waits for so many messages, and fails if they are others.
func (r *receiver) hears(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	await(t, fmt.Sprint(want), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		got, r.heard = append(got, r.heard...), nil
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("the receiver heard %q, not %q", got, want)
	}
}

const told = `{apiVersion: v1, kind: Namespace, metadata: {name: told}}
---
{apiVersion: v1, kind: Secret, metadata: {name: ops, namespace: muster-system}, stringData: {url: "%s/telltale", signingKey: key}}
---
{apiVersion: muster.dev/v1alpha1, kind: NotificationReceiver, metadata: {name: ops}, spec: {type: Webhook, secretRef: {name: ops}}}
---
{apiVersion: muster.dev/v1alpha1, kind: NotificationPolicy, metadata: {name: team, namespace: told}, spec: {receiver: ops, after: 4s}}
---
{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: all, namespace: told},
  spec: {resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], placement: {}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: told}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: told}}
`

const breakA = `{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: break, namespace: told},
  spec: {resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: a}],
    overrideRules: [{overriders: {plaintext: [{operator: replace, path: /no/such, value: x}]}}]}}`

func checkNotifications(t *testing.T, fleet *harness.Fleet) {
	t.Helper()
	ctx, r := t.Context(), &receiver{}
	server := httptest.NewServer(r)
	defer server.Close()
	kubectl := func(args ...string) string {
		return succeed(t, command(t, fleet, harness.Kubectl(t), append([]string{"-n", "told"}, args...)...))
	}
	awaitState := func(want string) {
		await(t, want, func() bool {
			return kubectl("get", "rb", "a-configmap", "--ignore-not-found", "-o", "jsonpath={.status.state}") == want
		})
	}
	mend := func() { kubectl("delete", "overridepolicy", "break") }
	test := func() { succeed(t, command(t, fleet, harness.Binary(t), "notify", "test", "team", "-n", "told")) }

	apply(t, fleet, fmt.Sprintf(told, server.URL))
	awaitState("Healthy")
	test()
	r.hears(t, "Test")

	t.Log("a flap is not told; a break and its recovery are, once each")
	apply(t, fleet, breakA)
	awaitState("Degraded")
	mend()
	awaitState("Healthy")
	time.Sleep(7 * time.Second)
	test()
	r.hears(t, "Test")
	apply(t, fleet, breakA)
	r.hears(t, "Degraded a")
	mend()
	r.hears(t, "Recovered a")

	t.Log("a silent member is one message")
	check(fleet.Cut(ctx, "north"))
	r.hears(t, "Unknown north")
	check(fleet.Restore(ctx, "north"))
	r.hears(t, "Recovered north")

	t.Log("a failing receiver shows in the status, and loses nothing across kill -9")
	r.answerWith(http.StatusTemporaryRedirect)
	apply(t, fleet, breakA)
	var objects string
	await(t, "the failure to show", func() bool {
		objects = kubectl("get", "notificationreceivers,notificationpolicies", "-o", "yaml")
		return strings.Count(objects, "reason: Redirected") == 2
	})
	check(fleet.Kill(sandbox.Hub))
	r.answerWith(0)
	check(fleet.Start(ctx, sandbox.Hub))
	r.hears(t, "Degraded a")
	mend()
	r.hears(t, "Recovered a")
	if log := string(must(os.ReadFile(fleet.Log(sandbox.Hub)))); strings.Contains(objects+log, "telltale") || strings.Contains(objects+log, server.URL) {
		t.Errorf("the receiver's address shows in\n%s\n%s", objects, log)
	}
	kubectl("delete", "namespace", "told", "--wait=false")
}
