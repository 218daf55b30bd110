//go:build long

package operations

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gopkg.in/go-jose/go-jose.v2"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

// issuer is an OpenID provider.
type issuer struct {
	url    string
	signer jose.Signer
	// config is the file that has an API server trust it.
	config string
}

func startIssuer(t *testing.T) issuer {
	t.Helper()
	key, mux := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), http.NewServeMux()
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": %q}`, server.URL, server.URL+"/keys")
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		check(json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public()}}}))
	})

	config := filepath.Join(t.TempDir(), "oidc.yaml")
	check(os.WriteFile(config, fmt.Appendf(nil, `
apiVersion: apiserver.config.k8s.io/v1
kind: AuthenticationConfiguration
jwt:
- issuer: {url: %q, audiences: [muster], certificateAuthority: %q}
  claimMappings: {username: {claim: sub, prefix: "oidc:"}}
`, server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), 0o600))
	return issuer{server.URL, must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)), config}
}

func (i issuer) token(audience string) string {
	claims := fmt.Appendf(nil, `{"iss": %q, "aud": %q, "sub": "developer", "exp": %d}`, i.url, audience, time.Now().Add(time.Hour).Unix())
	return must(must(i.signer.Sign(claims)).CompactSerialize())
}

func checkLogin(t *testing.T, fleet *harness.Fleet, provider issuer) {
	t.Helper()
	client := func(audience string) kubernetes.Interface {
		config := rest.AnonymousClientConfig(must(fleet.Config(sandbox.Hub)))
		config.BearerToken = provider.token(audience)
		return must(kubernetes.NewForConfig(config))
	}
	await(t, "the hub to accept the provider's token", func(ctx context.Context) bool {
		review, err := client("muster").AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		return err == nil && review.Status.UserInfo.Username == "oidc:developer"
	})
	if _, err := client("muster").CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("a user with no role lists Secrets: got %v, want Forbidden", err)
	}
	if _, err := client("another").Discovery().ServerVersion(); !apierrors.IsUnauthorized(err) {
		t.Errorf("a token for another audience: got %v, want Unauthorized", err)
	}
}
