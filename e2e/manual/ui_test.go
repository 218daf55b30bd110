//go:build long

package manual

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/e2e/browser"
	"muster.dev/muster/e2e/harness"
)

// These are in testdata/ui.yaml.
const (
	markup     = `<img src=x onerror=alert(1)>`
	secretData = `hunter2|aHVudGVyMg`
	cartID     = "ui/deployment.apps/cart"
	cartRow    = `tr[data-key="` + cartID + `"] `
)

type pageTest struct {
	*browser.Browser
	t     *testing.T
	fleet *harness.Fleet
}

// TestPage is one story, since each step needs the browser and the workloads that the last one left.
func TestPage(t *testing.T) {
	p := pageTest{browser.Start(t), t, harness.Shared(t)}
	p.kubectl("apply", "-f", "testdata/ui.yaml")
	t.Cleanup(func() { p.kubectl("delete", "namespace", "ui", "--wait=false") })
	address, stop := p.serve(p.fleet.Kubeconfig())

	p.Open(address + "?namespace=ui")
	p.Await(cartRow+"[data-cluster]", `^east: Healthy.* 2/2 ready\nwest: Healthy.* 2/2 ready$`)
	p.Eval("window.loadedOnce = true")
	p.showsAWorkloadByKeyboard()
	p.showsABrokenImage()
	p.leadsFromACrashToItsLog()
	p.saysNothingFalseInPassing()
	p.showsACutMember()
	p.keepsSecrets(address)
	p.Click(`nav a[href*="view=types"]`)
	p.Await(`tr[data-key="Deployment apps/v1"]`, `Present Present Present$`)
	if p.Eval("window.loadedOnce") != "true" {
		t.Error("the page was loaded again")
	}
	if errors := p.Errors(); len(errors) > 0 {
		t.Errorf("the console has errors: %q", errors)
	}

	p.Open(address + "?namespace=ui&kind=Deployment&state=Healthy,Unknown")
	p.Await(".grid tbody th", `^cart ui · Deployment$`)
	p.Await(cartRow+"[data-cluster]", `^east: Healthy.*\nwest: Healthy`)
	stop()
	p.Await("#notices", "lost its connection")
	p.Await(cartRow+"[data-cluster]", `^east: Unknown.*\nwest: Unknown`)

	p.showsATenantItsNamespace()
	p.worksWithoutAHub()
}

func (p pageTest) showsAWorkloadByKeyboard() {
	p.Press("/cart deploy" + browser.Down + browser.Enter)
	p.Await("#panel .copies tr", `(?m)^east Healthy for \w+ 2 2 2/2 2 2 1\nwest Healthy for \w+ 2 2 2/2 2 2 1\nTotal 4 4 4/4 4 4$`)
	p.Await("#panel section", `Policy PropagationPolicy/cart Placement selects east, west by name .* `+
		`Overrides OverridePolicy/western in west add labels: side=west (?s:.*)north is not selected`)
	p.Await("#panel .pods li", `^cart-\S+ Running · 1/1 ready .*\ncart-\S+ Running`)
	p.Press(browser.Escape)
	p.Await(":focus", "^cart$")
	if query := p.Eval("location.search"); query != "?namespace=ui&q=cart+deploy" {
		p.t.Errorf("the address has %s", query)
	}
}

func (p pageTest) showsABrokenImage() {
	p.kubectl("-n", "ui", "set", "image", "deploy/cart", "app=typo"+markup)
	p.Await(cartRow+"[data-cluster]", `^east: Degraded.*\nwest: Degraded`)
	p.Await(cartRow+".cause", regexp.QuoteMeta(markup))
	p.Click(cartRow + "[data-cluster=west]")
	p.Await("#panel .note", regexp.QuoteMeta(markup))
	p.Await(`#panel [data-key="Recent events"]`, regexp.QuoteMeta(markup))
	if images := p.Eval("document.querySelectorAll('#body img').length"); images != "0" {
		p.t.Errorf("a message became %s images", images)
	}
	p.Press(browser.Escape)
	p.kubectl("-n", "ui", "set", "image", "deploy/cart", "app=nginx")
	p.Await(cartRow+"[data-cluster]", `^east: Healthy.*\nwest: Healthy`)
}

func (p pageTest) leadsFromACrashToItsLog() {
	crash := `[{"op": "add", "path": "/spec/template/spec/containers/0/command", "value": ["sh", "-c", "echo '` + markup + `'; exit 1"]}]`
	p.kubectl("-n", "ui", "patch", "deploy/cart", "--type=json", "-p", crash)
	p.Await(cartRow+"[data-cluster=west]", `^west: Degraded, CrashLoopBackOff`)
	p.Click(cartRow + "[data-cluster=west]")
	p.Await("#panel .pods li", `^cart-\S+ .* container app: exit code 1`)
	p.Press("l")
	p.Await("#panel .log pre", regexp.QuoteMeta(markup))
	p.Await("#panel [data-key=History] li", `(?m)^Degraded in .*west.* · CrashLoopBackOff`)
	if images := p.Eval("document.querySelectorAll('#body img').length"); images != "0" {
		p.t.Errorf("a log became %s images", images)
	}
	p.Press(browser.Escape)
	p.kubectl("-n", "ui", "patch", "deploy/cart", "--type=json", "-p", `[{"op": "remove", "path": "/spec/template/spec/containers/0/command"}]`)
	p.Await(cartRow+"[data-cluster]", `^east: Healthy.*\nwest: Healthy`)
}

// recording gathers every text that the grid's rows and the panel show from now on.
const recording = `(window.shown = new Set(), window.recorder ??= new MutationObserver(() => {
	for (const e of document.querySelectorAll('.grid tbody tr, #panel > *')) shown.add(e.innerText.replace(/\s+/g, ' '));
}), recorder.observe(document.body, {subtree: true, childList: true, characterData: true}))`

func (p pageTest) saysNothingFalseInPassing() {
	const brief = "ui/deployment.apps/brief"
	before := p.Eval("location.search")
	visit := func(query string) {
		p.Eval("import('./assets/route.js').then((route) => route.go(arguments[0]))", query)
	}
	refute := func(doing, falsehood string) {
		for text := range strings.Lines(p.Eval(`[...shown].join('\n')`)) {
			if regexp.MustCompile(falsehood).MatchString(text) {
				p.t.Errorf("while it was being %s, the page said: %s", doing, text)
			}
		}
	}
	const badNews = `Degraded|Missing|Unknown|NoPolicy|no policy|undefined|NaN|cannot|not yours`
	visit("?namespace=ui&q=brief&workload=" + brief)
	p.Await("#panel .empty h2", "No such workload now")
	p.Eval(recording)
	p.kubectl("-n", "ui", "create", "deployment", "brief", "--image=nginx")
	p.Await("#panel .verdict", "^Healthy")
	refute("created", badNews+"|[Rr]emov|deleted")

	p.Eval(recording)
	p.kubectl("-n", "ui", "delete", "deployment", "brief")
	p.Await("#panel .empty h2", "No such workload now")
	refute("deleted", badNews)
	visit(before)
}

func (p pageTest) showsACutMember() {
	reset := func() {
		if err := p.fleet.Reset(context.WithoutCancel(p.t.Context())); err != nil {
			p.t.Error(err)
		}
	}
	defer reset()
	if err := p.fleet.Cut(p.t.Context(), "west"); err != nil {
		p.t.Fatal(err)
	}
	p.Await(cartRow+"[data-cluster]", `^east: Healthy.*\nwest: Unknown.* \?/2 ready$`)
	p.Await(".grid .cluster[data-key=west]", `^west (Not ready|Unknown)$`)
	p.Click(".grid .cluster[data-key=west] a")
	p.Await("#panel > *", `Last seen \w+ ago(?s:.*) cart ui · Deployment Unknown`)
	p.Click(`#panel [data-key="` + cartID + `"] a`)
	p.Await("#panel .copies [data-key=west]", `^west Unknown (for \w+ )?2 2 \?/2 2 \? `)
	p.Await("#panel .copy", `cannot read its pods and events: west is silent`)
	p.Click(`nav a[href*="view=types"]`)
	p.Await(`tr[data-key="Deployment apps/v1"]`, `Present Present Present, last known$`)
}

func (p pageTest) keepsSecrets(address string) {
	for _, path := range []string{"api/stream", "api/workload?id=ui/secret/cart"} {
		request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, address+path, nil)
		if err != nil {
			p.t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			p.t.Fatal(err)
		}
		all := firstLine(p.t, response.Body)
		response.Body.Close()
		if !strings.Contains(all, `"kind":"Secret"`) || regexp.MustCompile(secretData).MatchString(all) {
			p.t.Errorf("%s should have the Secret, and not its data: %s", path, all)
		}
	}
}

func (p pageTest) showsATenantItsNamespace() {
	config, err := clientcmd.LoadFromFile(p.fleet.Kubeconfig())
	if err != nil {
		p.t.Fatal(err)
	}
	hub := config.Contexts[config.CurrentContext]
	hub.Namespace, config.AuthInfos[hub.AuthInfo].Impersonate = "ui", "tenant"
	kubeconfig := filepath.Join(p.t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		p.t.Fatal(err)
	}
	address, _ := p.serve(kubeconfig)
	p.Open(address)
	p.Await(".source", "namespace ui$")
	p.Await(cartRow+"[data-cluster]", `^east: Healthy.*\nwest: Healthy`)

	// The tenant may read pods, and not their logs.
	p.Click(cartRow + "a")
	p.Await("#panel .pods li", `^cart-\S+ Running`)
	p.Click("#panel .log-link")
	p.Await("#panel .log", `cannot read the log: .*"tenant" cannot get pods/log`)
	p.Press(browser.Escape + "a")
	p.Await(".grid tbody th", `^store ui · instance · 3 objects\ncart ui · Service\n`)
	p.Await(".grid .group", `Missing NoPolicy service/cart: `)
}

func (p pageTest) worksWithoutAHub() {
	address, _ := p.serve(p.fleet.Kubeconfig(), "--contexts=east,north", "--namespace=ui")
	p.Open(address + "?workload=" + cartID)
	p.Await(cartRow+".cell", `^east: Healthy.* 2/2 ready\nno copy$`)
	p.Await(`#panel [data-key="Recent events"]`, `ScalingReplicaSet .* east`)
	p.Await("#panel .pods li", `^cart-\S+ Running`)
}

func (p pageTest) kubectl(args ...string) {
	p.t.Helper()
	kubectl := exec.CommandContext(context.WithoutCancel(p.t.Context()), harness.Kubectl(p.t), append(args, "--kubeconfig", p.fleet.Kubeconfig())...)
	if out, err := kubectl.CombinedOutput(); err != nil {
		p.t.Fatalf("kubectl %s: %v\n%s", args, err, out)
	}
}

// serve runs muster ui until stop is called or the test ends.
func (p pageTest) serve(kubeconfig string, flags ...string) (address string, stop func()) {
	p.t.Helper()
	ctx, stop := context.WithCancel(p.t.Context())
	ui := exec.CommandContext(ctx, harness.Binary(p.t), append([]string{"ui", "--kubeconfig", kubeconfig}, flags...)...)
	ui.Stderr, ui.Cancel = p.t.Output(), func() error { return ui.Process.Signal(os.Interrupt) }
	out, err := ui.StdoutPipe()
	if err == nil {
		err = ui.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		if err := ui.Wait(); !ui.ProcessState.Success() {
			p.t.Errorf("muster ui: %v", err)
		}
	})
	return firstLine(p.t, out), stop
}

func firstLine(t *testing.T, from io.Reader) string {
	t.Helper()
	line, err := bufio.NewReader(from).ReadString('\n')
	if err != nil {
		t.Fatalf("read %q: %v", line, err)
	}
	return strings.TrimSpace(line)
}
