package fleet

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
	"muster.dev/muster/internal/kube/token"
)

// credential is all that is kept of a Secret.
type credential struct {
	Token    string
	CABundle []byte
	// Exec is the JSON of an exec plugin, which takes the place of the token.
	Exec    string
	Renewal token.Schedule
}

func digestCredential(answer json.RawMessage) (*credential, error) {
	secret, err := kube.Decode[corev1.Secret](answer, nil)
	if err != nil {
		return nil, err
	}
	return &credential{
		Token: strings.TrimSpace(string(secret.Data[cluster.TokenKey])), CABundle: secret.Data[cluster.CABundleKey],
		Exec: string(secret.Data[cluster.ExecKey]), Renewal: token.ScheduleOf(secret),
	}, nil
}

// route is everything that a connection depends on. A member is reconnected when it changes.
type route struct {
	Endpoint
	Credential *credential
	Namespaces string
}

// credentials returns the Secrets of a namespace that some registration refers to. The caller holds the lock.
func (f *Fleet) credentials(ctx context.Context, namespace string) *mirror.Mirror[credential] {
	if f.secrets[namespace] == nil {
		wake := func(matches func(types.NamespacedName) bool) {
			for name, e := range f.Snapshot().entries {
				if matches(e.holder.Secret) {
					f.queue.Add(name)
				}
			}
		}
		f.secrets[namespace] = mirror.Start(ctx, f.hub.JSON, mirror.Options[credential]{
			Resource:   corev1.SchemeGroupVersion.WithResource("secrets"),
			Namespaces: []string{namespace},
			Heartbeat:  hubcache.Heartbeat,
			Digest:     digestCredential,
			Changed: func(change mirror.Change[credential]) {
				if !change.Listed {
					wake(func(secret types.NamespacedName) bool { return secret == change.Name })
				}
			},
			HealthChanged: func() { wake(func(secret types.NamespacedName) bool { return secret.Namespace == namespace }) },
		})
	}
	return f.secrets[namespace]
}

// routeOf reports false until the registration's Secret has been looked for.
func (f *Fleet) routeOf(ctx context.Context, r *Registration) (route, bool) {
	to := route{Endpoint: r.Endpoint, Namespaces: r.Annotations[muster.NamespacesAnnotation]}
	if r.Secret.Namespace == "" || r.Secret.Name == "" {
		return to, true
	}
	f.mu.Lock()
	secrets := f.credentials(ctx, r.Secret.Namespace)
	f.mu.Unlock()
	synced := secrets.Synced()
	to.Credential = secrets.Get(r.Secret.Namespace, r.Secret.Name)
	return to, synced
}

// Means are what a process has for reaching members, besides their Secrets.
type Means struct {
	// Agents is nil where there is no way to a Pull member.
	Agents  AgentDialer
	Plugins ExecPlugins
}

func isBearerToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' })
}

// access turns a route into a client's configuration, or says what is wrong with it.
func (r route) access(means Means) member.Access {
	problem := func(reason, format string, args ...any) member.Access {
		return member.Access{Problem: &workload.Silence{Reason: reason, Message: fmt.Sprintf(format, args...)}}
	}
	switch {
	case r.Agent != nil && means.Agents == nil:
		return problem("PullUnsupported", "it is a Pull member, which only `muster serve` can reach")
	case r.Agent != nil:
		return member.Access{Config: means.Agents.config(r.Agent), Namespaces: r.namespaces()}
	case r.Address == "":
		return problem("EndpointInvalid", "it has no apiEndpoint")
	case r.Secret.Name == "":
		return problem("SecretMissing", "it has no secretRef")
	case r.Credential == nil:
		return problem("SecretMissing", "its Secret %s does not exist", r.Secret)
	case r.Credential.Exec == "" && !isBearerToken(r.Credential.Token):
		return problem("SecretInvalid", "its Secret %s needs the key %q, with a bearer token on one line", r.Secret, cluster.TokenKey)
	}

	config := &rest.Config{Host: r.Address, BearerToken: r.Credential.Token}
	if !strings.Contains(r.Address, "://") {
		config.Host = "https://" + r.Address
	}
	if config.Insecure = r.Insecure; !r.Insecure {
		if config.CAData = r.CABundle; len(config.CAData) == 0 {
			config.CAData = r.Credential.CABundle
		}
		if len(config.CAData) > 0 && !x509.NewCertPool().AppendCertsFromPEM(config.CAData) {
			return problem("CertificateInvalid", "its caBundle holds no PEM certificate")
		}
	}
	if r.ProxyURL != "" {
		proxy, err := url.Parse(r.ProxyURL)
		if err != nil {
			return problem("EndpointInvalid", "its proxyURL is not a URL") // the URL may hold a password
		}
		config.Proxy = http.ProxyURL(proxy)
		config.Wrap(r.addProxyHeader)
	}
	if r.Credential.Exec != "" {
		plugin, refusal := means.Plugins.prepare(r.Secret, r.Credential.Exec, config)
		if refusal != nil {
			return member.Access{Problem: refusal}
		}
		config.BearerToken = ""
		config.Wrap(plugin.authenticate)
	}
	return member.Access{Config: config, Namespaces: r.namespaces()}
}

func (r route) namespaces() []string {
	if r.Namespaces == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(r.Namespaces, " ", ""), ",")
}

func (r route) addProxyHeader(next http.RoundTripper) http.RoundTripper {
	if transport, ok := next.(*http.Transport); ok {
		transport.ProxyConnectHeader = http.Header{}
		for name, values := range r.ProxyHeader {
			transport.ProxyConnectHeader[http.CanonicalHeaderKey(name)] = strings.Split(values, ",")
		}
	}
	return next
}
