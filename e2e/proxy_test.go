package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/hub/proxy"
	"muster.dev/muster/internal/sandbox"
)

// proxyScene is two namespaces, each with a pod and a Secret in east, and users of the hub.
type proxyScene struct {
	fleet       *harness.Fleet
	hub         kubernetes.Interface
	shop, other string
	users       map[string]*rest.Config
}

func TestClusterProxy(t *testing.T) {
	s := newProxyScene(t)
	t.Run("rights", s.checkRights)
	t.Run("paths and headers", s.checkPathsAndHeaders)
	t.Run("streams", s.checkStreamLimit)
	t.Run("port-forward", s.checkPortForward)
}

func newProxyScene(t *testing.T) *proxyScene {
	t.Helper()
	fleet, ctx, suffix := harness.Shared(t), t.Context(), rand.String(4)
	s := &proxyScene{fleet: fleet, shop: "shop-" + suffix, other: "other-" + suffix, users: map[string]*rest.Config{}}
	east := kubernetes.NewForConfigOrDie(configOf(t, fleet, "east"))
	s.hub = kubernetes.NewForConfigOrDie(configOf(t, fleet, sandbox.Hub))
	for _, namespace := range []string{s.shop, s.other} {
		for _, client := range []kubernetes.Interface{s.hub, east} {
			_, err := client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
			succeed(t, err)
			t.Cleanup(func() {
				succeed(t, client.CoreV1().Namespaces().Delete(context.WithoutCancel(ctx), namespace, metav1.DeleteOptions{}))
			})
		}
		core, named := east.CoreV1(), metav1.ObjectMeta{Name: "app"}
		_, err := core.Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: named}, metav1.CreateOptions{})
		succeed(t, err)
		awaitThat(ctx, t, "a running pod", func() bool {
			pod := &corev1.Pod{ObjectMeta: named, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "nginx"}}}}
			_, _ = core.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}) // it fails until there is a service account
			pod, err := core.Pods(namespace).Get(ctx, "app", metav1.GetOptions{})
			return err == nil && pod.Status.Phase == corev1.PodRunning
		})
	}
	type roles = map[string]string // by namespace
	s.addUser(t, "viewer", roles{s.shop: "view"})
	s.addUser(t, "editor", roles{s.shop: "edit"})
	s.addUser(t, "stranger", roles{s.other: "edit"})
	s.addUser(t, "auditor", roles{"": "view"})
	s.addUser(t, "bare", roles{"": "muster:cluster-proxy"})
	s.addUser(t, "operator", roles{s.shop: "admin", "": "muster:cluster-proxy"})
	s.addUser(t, "admin", roles{"": "cluster-admin"})
	// The hub learns of bindings in order, so all are in force once the last of each sort is.
	awaitThat(ctx, t, "the users' rights", func() bool {
		admin, _ := s.ask(t, "admin", "GET", "/api/v1/nodes", nil)
		operator, _ := s.ask(t, "operator", "GET", "/api/v1/namespaces/SHOP/secrets", nil)
		return admin == http.StatusOK && operator == http.StatusOK
	})
	return s
}

func (s *proxyScene) addUser(t *testing.T, name string, roles map[string]string) {
	t.Helper()
	ctx, accounts, rbac := t.Context(), s.hub.CoreV1().ServiceAccounts(s.shop), s.hub.RbacV1()
	_, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	succeed(t, err)
	token, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	succeed(t, err)
	s.users[name] = rest.AnonymousClientConfig(configOf(t, s.fleet, sandbox.Hub))
	s.users[name].BearerToken = token.Status.Token
	for namespace, role := range roles {
		binding := rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: s.shop + "-" + name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.shop, Name: name}},
		}
		if namespace != "" {
			_, err = rbac.RoleBindings(namespace).Create(ctx, &binding, metav1.CreateOptions{})
		} else {
			_, err = rbac.ClusterRoleBindings().Create(ctx, new(rbacv1.ClusterRoleBinding(binding)), metav1.CreateOptions{})
			t.Cleanup(func() {
				succeed(t, rbac.ClusterRoleBindings().Delete(context.WithoutCancel(ctx), binding.Name, metav1.DeleteOptions{}))
			})
		}
		succeed(t, err)
	}
}

func (s *proxyScene) url(path string) string {
	return s.users["admin"].Host + cluster.ProxyPath("east") + strings.NewReplacer("SHOP", s.shop, "OTHER", s.other).Replace(path)
}

// open sends a request to east by the proxy, with the path as it is written.
func (s *proxyScene) open(t *testing.T, user, method, path string, header http.Header) *http.Response {
	t.Helper()
	transport, err := rest.TransportFor(s.users[user])
	succeed(t, err)
	var body io.Reader
	if method == http.MethodPost {
		body = strings.NewReader(`{"metadata": {"name": "new"}}`)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, s.url(path), body)
	succeed(t, err)
	if header != nil {
		request.Header = header
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	succeed(t, err)
	return response
}

func (s *proxyScene) ask(t *testing.T, user, method, path string, header http.Header) (int, string) {
	t.Helper()
	response := s.open(t, user, method, path, header)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	succeed(t, err)
	return response.StatusCode, string(body)
}

// try returns whether a request was served, and fails the test unless it was that or refused by the proxy.
func (s *proxyScene) try(t *testing.T, user, method, path string) bool {
	t.Helper()
	var served bool
	var answer string
	switch method {
	case "WebSocket", "SPDY":
		address, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url(path+"?command=echo&command=in&stdout=true"), nil)
		succeed(t, err)
		executor, err := remotecommand.NewSPDYExecutor(s.users[user], http.MethodPost, address.URL)
		if method == "WebSocket" {
			executor, err = remotecommand.NewWebSocketExecutor(s.users[user], http.MethodGet, address.URL.String())
		}
		succeed(t, err)
		var out bytes.Buffer
		err = executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: &out})
		served, answer = err == nil && out.String() == "in\n", fmt.Sprint(err)
	default:
		code, body := s.ask(t, user, method, path, nil)
		served, answer = code/100 == 2, body
	}
	if !served && !regexp.MustCompile(`:`+user+`\\?" cannot .* in east`).MatchString(answer) {
		t.Errorf("%s: %s %s: %s", user, method, path, answer)
	}
	return served
}

func (s *proxyScene) checkRights(t *testing.T) {
	const (
		shop, rbac = "/api/v1/namespaces/SHOP", "/apis/rbac.authorization.k8s.io/v1/namespaces/SHOP"
		readers    = "viewer editor auditor operator admin"
		trusted    = "operator admin"
	)
	for _, row := range []struct{ method, path, allowed string }{
		{"GET", "/version", "viewer editor stranger auditor bare operator admin"},
		{"GET", shop + "/pods", readers},
		{"GET", shop + "/pods/app/log", readers},
		{"GET", shop + "/events", readers},
		{"GET", "/apis/apps/v1/namespaces/SHOP/deployments", readers},
		{"GET", "/api/v1/namespaces/OTHER/pods/app/log", "stranger auditor admin"},
		{"GET", shop + "/secrets", trusted},
		{"GET", shop + "/secrets/app", trusted},
		{"GET", shop + "/configmaps", trusted},
		{"GET", "/api/v1/namespaces/OTHER/secrets/app", "admin"},
		{"WebSocket", shop + "/pods/app/exec", trusted},
		{"SPDY", shop + "/pods/app/exec", trusted},
		{"WebSocket", "/api/v1/namespaces/OTHER/pods/app/exec", "admin"},
		{"POST", shop + "/configmaps?dryRun=All", trusted},
		{"DELETE", shop + "/pods/app?dryRun=All", trusted},
		{"POST", rbac + "/roles?dryRun=All", "admin"},
		{"GET", "/api/v1/namespaces/kube-system/pods", "admin"},
		{"GET", "/api/v1/namespaces/muster-system/secrets", "admin"},
		{"GET", "/api/v1/pods", "admin"},
		{"GET", "/api/v1/nodes", "admin"},
	} {
		for user := range s.users {
			want := strings.Contains(row.allowed, user)
			if got := s.try(t, user, row.method, row.path); got != want {
				t.Errorf("%s may %s %s: %t, want %t", user, row.method, row.path, got, want)
			}
		}
	}
}

func (s *proxyScene) checkPathsAndHeaders(t *testing.T) {
	const shop = "/api/v1/namespaces/SHOP"
	for _, path := range []string{
		shop + "/pods/../secrets/app", shop + "/pods/app/log/../../../secrets/app", shop + "/pods/%2e%2e/secrets/app",
		shop + "/pods/..%2Fsecrets%2Fapp", shop + "/pods/..%252Fsecrets", shop + "%2F..%2FOTHER/pods", shop + "//pods", "/version/../api/v1/secrets",
	} {
		if code, body := s.ask(t, "viewer", "GET", path, nil); code != http.StatusBadRequest {
			t.Errorf("%s: %d %s", path, code, body)
		}
	}
	account := "system:serviceaccount:" + s.shop + ":"
	for _, c := range []struct {
		user, path string
		header     http.Header
		want       int
	}{
		{"viewer", "/secrets", http.Header{"Impersonate-User": {account + "admin"}}, http.StatusForbidden},
		{"viewer", "/pods", http.Header{"Impersonate-User": {"x"}, "Impersonate-Group": {"system:masters"}}, http.StatusForbidden},
		{"viewer", "/secrets", http.Header{"X-Remote-User": {account + "admin"}, "X-Remote-Group": {"system:masters"}}, http.StatusForbidden},
		// The hub lets an admin act as the viewer. East knows no such user, and would refuse if the header reached it.
		{"admin", "/pods", http.Header{"Impersonate-User": {account + "viewer"}}, http.StatusOK},
		{"admin", "/secrets", http.Header{"Impersonate-User": {account + "viewer"}}, http.StatusForbidden},
	} {
		if code, body := s.ask(t, c.user, "GET", shop+c.path, c.header); code != c.want {
			t.Errorf("%s with %v: %s: %d %s", c.user, c.header, c.path, code, body)
		}
	}
}

func (s *proxyScene) checkStreamLimit(t *testing.T) {
	const watch, follow = "/api/v1/namespaces/SHOP/pods?watch=true", "/api/v1/namespaces/SHOP/pods/app/log?follow=true"
	var last io.Closer
	for i := range proxy.DefaultStreams {
		response := s.open(t, "viewer", "GET", watch, nil)
		defer response.Body.Close()
		if event, err := bufio.NewReader(response.Body).ReadString('\n'); !strings.Contains(event, `"ADDED"`) {
			t.Fatalf("watch %d: %s %v", i, event, err)
		}
		last = response.Body
	}
	status := func(user, path string) int {
		response := s.open(t, user, "GET", path, nil)
		defer response.Body.Close()
		return response.StatusCode
	}
	if code, body := s.ask(t, "viewer", "GET", follow, nil); code != http.StatusTooManyRequests || !strings.Contains(body, "which is the limit") {
		t.Errorf("past the limit: %d %s", code, body)
	}
	if status("viewer", "/api/v1/namespaces/SHOP/pods") != http.StatusOK || status("editor", follow) != http.StatusOK {
		t.Error("the limit stops a list, or another user")
	}
	succeed(t, last.Close())
	awaitThat(t.Context(), t, "a stream to be free", func() bool { return status("viewer", follow) == http.StatusOK })
}

func (s *proxyScene) checkPortForward(t *testing.T) {
	through := pods.Through(s.users["operator"], "east")
	kubectl := exec.CommandContext(t.Context(), harness.Kubectl(t), "--kubeconfig", s.fleet.Kubeconfig(), "--server", through.Host,
		"--as", "system:serviceaccount:"+s.shop+":operator", "-n", s.shop, "port-forward", "--address", "127.0.0.1", "pod/app", ":80")
	out, err := kubectl.StdoutPipe()
	succeed(t, err)
	kubectl.Stderr = kubectl.Stdout
	succeed(t, kubectl.Start())
	t.Cleanup(func() { _ = kubectl.Wait() }) // it is killed
	said, _ := bufio.NewReader(out).ReadString('\n')
	address := regexp.MustCompile(`from (127\S+)`).FindStringSubmatch(said)
	if address == nil {
		t.Fatalf("kubectl says %q", said)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address[1], nil)
	succeed(t, err)
	response, err := http.DefaultClient.Do(request)
	succeed(t, err)
	defer response.Body.Close()
	if page, err := io.ReadAll(response.Body); string(page) != "port 80 of the simulated pod app\n" {
		t.Errorf("the pod answers %q, %v", page, err)
	}
}
