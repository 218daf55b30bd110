package e2e

import (
	"net/http"
	"testing"

	"k8s.io/client-go/rest"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

func TestAnonymousCallsReachOnlyHealth(t *testing.T) {
	config, err := harness.Shared(t).Config(sandbox.Hub)
	if err != nil {
		t.Fatal(err)
	}
	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(config))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]int{
		"/healthz":        http.StatusOK,
		"/livez":          http.StatusOK,
		"/readyz":         http.StatusOK,
		"/version":        http.StatusUnauthorized,
		"/metrics":        http.StatusUnauthorized,
		"/apis":           http.StatusUnauthorized,
		"/api/v1/secrets": http.StatusUnauthorized,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host+path, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("GET %s: status %d, want %d", path, response.StatusCode, want)
		}
	}
}
