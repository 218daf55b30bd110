//go:build long

package lifecycle

import (
	"os"
	"testing"
	"time"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/kube/token"
	"muster.dev/muster/internal/sandbox"
)

// TestShortestTokens lets real time pass: the first token runs out while its successors keep the member Ready.
func TestShortestTokens(t *testing.T) {
	if os.Getenv("MUSTER_REAL_TIME") == "" {
		t.Skip("it waits for 12 minutes; set MUSTER_REAL_TIME")
	}
	fleet := harness.New(t, sandbox.Options{Members: []sandbox.Member{{Name: "east", Bare: true}}})
	get := func(path string) string {
		return succeed(t, command(t, fleet, harness.Kubectl(t), "get", "cluster", "east", "-o", "jsonpath="+path))
	}
	succeed(t, command(t, fleet, harness.Binary(t), "join", "east", "--cluster-context=east", "--token-lifetime="+token.ShortestLifetime.String()))
	ready, tokens := get("{.status.conditions}"), map[string]bool{}
	// A server goes on taking a token for a minute after it has expired.
	for turn := range (token.ShortestLifetime + 90*time.Second) / (10 * time.Second) {
		if time.Sleep(10 * time.Second); turn == 25 {
			check(fleet.Kill(sandbox.Hub))
			check(fleet.Start(t.Context(), sandbox.Hub))
		}
		if now := get("{.status.conditions}"); now != ready {
			t.Fatalf("the conditions were %s, and are %s", ready, now)
		}
		tokens[get("{.status.credential.expires}")] = true
	}
	if len(tokens) < 4 {
		t.Errorf("the tokens were %v", tokens)
	}
}
