package notifier

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"muster.dev/muster/api/muster"
)

func endpointOf(kind muster.ReceiverType, pairs ...string) (*endpoint, *failure) {
	secret := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		secret[pairs[i]] = []byte(pairs[i+1])
	}
	return newEndpoint(muster.NotificationReceiverSpec{Type: kind}, secret)
}

func TestAFailureNamesItsCauseAndNeverTheAddress(t *testing.T) {
	var followed atomic.Bool
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, err := strconv.Atoi(r.URL.Query().Get("code"))
		if err != nil {
			followed.Store(true)
			return
		}
		w.Header().Set("Location", "/telltale-elsewhere")
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, "telltale")
	})
	plain, secure, closed := httptest.NewServer(handler), httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	closed.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))

	for _, c := range []struct{ url, ca, want string }{
		{"\ufeff" + plain.URL + "/telltale?code=204\r\n", "", ""},
		{secure.URL + "/telltale?code=200", ca, ""},
		{secure.URL + "/telltale?code=200", "", "CertificateInvalid"},
		{plain.URL + "/telltale?code=302", "", "Redirected"},
		{plain.URL + "/telltale?code=307", "", "Redirected"},
		{plain.URL + "/telltale?code=429", "", "Rejected"},
		{closed.URL + "/telltale", "", "ConnectionRefused"},
		{strings.Replace(plain.URL, "http", "https", 1), "", "Unreachable"},
		{plain.URL, "telltale", reasonSecretInvalid},
		{"telltale", "", reasonSecretInvalid},
		{"http://%telltale", "", reasonSecretInvalid},
	} {
		e, f := endpointOf(muster.Slack, "url", c.url, "token", "telltale\n", "caBundle", c.ca)
		if f == nil {
			f = e.post(t.Context(), "id", []byte("{}"))
		}
		if f == nil {
			f = &failure{}
		}
		if f.reason != c.want || strings.Contains(f.message, "telltale") || strings.Contains(f.message, "127.0.0.1") {
			t.Errorf("%q: got %+v, want the reason %q", c.url, f, c.want)
		}
		if f.reason == "Rejected" && f.retryAfter != 7*time.Second {
			t.Errorf("it waits %s", f.retryAfter)
		}
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}
}

func TestAWebhookIsNeverUnsigned(t *testing.T) {
	if _, f := endpointOf(muster.Webhook, "url", "http://127.0.0.1"); f == nil || !strings.Contains(f.message, "signingKey") {
		t.Errorf("got %+v", f)
	}
}

func TestAnAlertmanagersAddressMayLackThePath(t *testing.T) {
	for _, path := range []string{"", "/", "/api/v2/alerts"} {
		if e, f := endpointOf(muster.Alertmanager, "url", "http://127.0.0.1"+path); f != nil || e.url != "http://127.0.0.1/api/v2/alerts" {
			t.Errorf("%q: got %+v, %+v", path, e, f)
		}
	}
}

func TestARefusedMessageHoldsBackOnlyItsOwnPolicy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		code, _ := strconv.Atoi(string(body))
		w.WriteHeader(code)
	}))
	defer server.Close()
	results := send(t.Context(), &endpoint{url: server.URL}, []parcel{
		{id: "1", from: "a", body: []byte("400")},
		{id: "2", from: "a", body: []byte("200")},
		{id: "3", from: "b", body: []byte("503")},
		{id: "4", from: "c", body: []byte("200")},
	})
	if len(results) != 2 || results[0].id != "1" || results[1].id != "3" {
		t.Errorf("got %+v", results)
	}
}
